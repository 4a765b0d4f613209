"""Evidence on each distinct text of a column: similar texts, and how rare its parts are."""

import re
from collections.abc import Sequence

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints

# These bound the time taken.
#: Only so many characters of a text are read, and so many of a word.
_LONGEST_TEXT, _LONGEST_WORD = 72, 20
#: At most so many rare texts are compared with so many common ones, for more than one edit.
_RARE, _COMMON = 4000, 200

#: The letters a to z, and one symbol for every other character.
LETTERS = 27
_WORD = re.compile(r"[^\W\d_]{2,}")
#: The base of the polynomial hashes. It is odd, so it has an inverse modulo 2^64.
_BASE = 0x9E3779B97F4A7C15
_POWERS = np.array([pow(_BASE, at, 2**64) for at in range(_LONGEST_TEXT + 2)], np.uint64)
_INVERSE = np.uint64(pow(_BASE, -1, 2**64))
_CLASSES = np.arange(129, dtype=np.uint8)
_CLASSES[48:58], _CLASSES[65:91], _CLASSES[97:123] = b"9Aa"
_DIGIT = ord("9")


def spelling_evidence(
    texts: Sequence[str], counts: Ints, surprise: Array
) -> tuple[dict[str, Array], Ints]:
    """The features of each text, and the commoner text that it most resembles, or -1.

    `surprise` is the negative log probability of each letter after two others in ordinary text.
    """
    chars = characters(texts)
    filled = chars > 0
    lengths = filled.sum(axis=1)
    classes = _CLASSES[np.minimum(chars, 128)]
    runs = filled & (classes != np.roll(classes, 1, axis=1))
    letters = surprise[letter_trigrams(chars)] * np.isin(classes[:, 1:], list(b"Aa"))
    found = {
        "length": np.log1p(lengths),
        "digits": (classes == _DIGIT).sum(axis=1) / np.maximum(lengths, 1),
        "worst_letter": letters.max(axis=1) / 4,
        "worst_letters": (letters[:, 1:] + letters[:, :-1]).max(axis=1) / 8,
    }
    forms = {
        "length": lengths,
        "shape": classes @ _POWERS[: chars.shape[1]],
        "runs": (classes * runs * _POWERS[runs.cumsum(axis=1)]).sum(axis=1),
    }
    for name, form in forms.items():
        found |= form_evidence(name, form, counts)
    wide, kinds = chars.astype(np.uint64), classes.astype(np.uint64)
    pairs = wide[:, :-1] << 21 | wide[:, 1:]
    parts = {
        "character": wide[:, 1:],
        "bigram": pairs,
        "trigram": pairs << 21 | np.roll(wide, -2, axis=1)[:, :-1],
        "classes": kinds[:, :-1] << 16 | kinds[:, 1:] << 8 | np.roll(kinds, -2, axis=1)[:, :-1],
    }
    for name, part in parts.items():
        found |= _part_evidence(name, part, filled[:, 1:] | filled[:, :-1])
    neighbour, crowd = one_edit_neighbours(chars, counts)
    similar, similarity = _most_similar(texts, counts)
    found |= _edit_evidence(chars, classes, counts, neighbour) | _word_evidence(texts, counts)
    found |= {
        "crowd": np.log1p(crowd),
        "similarity": similarity,
        "similar_times": np.log(counts[similar] / counts) * (similar >= 0) / 2,
    }
    return found, np.where((neighbour >= 0) & (counts[neighbour] > counts), neighbour, similar)


def characters(texts: Sequence[str], longest: int = _LONGEST_TEXT) -> Array:
    """One row of code points for each text, with at least one zero before and after them."""
    width = max(min(max(map(len, texts)), longest), 1)
    chars = np.zeros((len(texts), width + 2), np.uint32)
    chars[:, 1:-1] = np.array(texts, f"U{width}").view(np.uint32).reshape(-1, width)
    return chars


def letter_trigrams(chars: Array) -> Ints:
    """A number for each character after the first, with the two before it. Case is ignored."""
    lower = (chars | 32).astype(np.int32) - ord("a") + 1
    letters = lower * ((lower > 0) & (lower < LETTERS))
    before = np.roll(letters, 2, axis=1) * LETTERS + np.roll(letters, 1, axis=1)
    return (before * LETTERS + letters)[:, 1:]


def form_evidence(name: str, forms: Array, counts: Ints) -> dict[str, Array]:
    """How rare each value's form is among the rows and the values, and how varied forms are."""
    _, at, values = np.unique(forms, return_inverse=True, return_counts=True)
    shares = np.bincount(at, counts) / counts.sum()
    return {
        f"{name}_rows": np.log(shares[at] / shares.max()) / 3,
        f"{name}_values": np.log(values[at]) / 3,
        f"{name}_top": np.full(len(at), shares.max()),
    }


def _part_evidence(name: str, parts: Array, present: Array) -> dict[str, Array]:
    """How often each text's rarest part occurs among the texts, and how many occur only once."""
    _, at, times = np.unique(parts[present], return_inverse=True, return_counts=True)
    seen = np.full(parts.shape, len(at), np.int32)
    seen[present] = times[at]
    return {
        f"{name}_rarest": np.log(seen.min(axis=1)) / 3,
        f"{name}_unseen": np.log1p((seen == 1).sum(axis=1)),
    }


def one_edit_neighbours(chars: Array, counts: Ints) -> tuple[Ints, Ints]:
    """Each text's commonest neighbour, or -1, and the size of its largest set of neighbours.

    Two texts are neighbours if deleting at most one character from each makes them equal. Hashes
    of all such deletions are sorted, so the time is nearly linear.
    """
    order = np.argsort(-counts, kind="stable")
    ranked = chars[order]
    sums = (ranked * _POWERS[: chars.shape[1]]).cumsum(axis=1)
    hashes = sums[:, :-1] + (sums[:, -1:] - sums[:, 1:]) * _INVERSE
    # Deleting any character of a run gives the same text. The first final zero gives it whole.
    fresh = ranked[:, 1:] != ranked[:, :-1]
    bits = np.uint64(len(chars).bit_length())
    rank = np.nonzero(fresh)[0].astype(np.uint64)
    packed = np.sort((hashes[fresh] * np.uint64(_BASE)) >> bits << bits | rank)
    keys = packed >> bits
    owners = (packed - (keys << bits)).astype(np.intp)
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    sizes = np.diff(starts, append=len(keys))
    first, size = np.repeat(starts, sizes), np.repeat(sizes, sizes)
    shared = np.flatnonzero(size > 1)
    best, crowd = np.full(len(chars), len(chars)), np.zeros(len(chars), np.intp)
    texts = order[owners[shared]]
    np.minimum.at(best, texts, owners[first[shared] + (first[shared] == shared)])
    np.maximum.at(crowd, texts, size[shared] - 1)
    return np.append(order, -1)[best], crowd


def _edit_evidence(chars: Array, classes: Array, counts: Ints, other: Ints) -> dict[str, Array]:
    """How each text differs from its neighbour."""
    has, rows = other >= 0, np.arange(len(chars))
    place = (chars != chars[other]).argmax(axis=1)
    ours, theirs = chars[rows, place], chars[other, place]
    lengths = (chars > 0).sum(axis=1)
    longer = lengths - lengths[other]
    found = {
        "neighbour": has,
        "neighbour_times": np.log(counts[other] / counts) / 2,
        "inserted": longer > 0,
        "deleted": longer < 0,
        "transposed": chars.sum(axis=1) == chars.sum(axis=1)[other],
        "recased": (ours ^ theirs) == 32,
        "edits_digit": np.where(longer > 0, classes[rows, place], classes[other, place]) == _DIGIT,
        "same_shape": (classes == classes[other]).all(axis=1),
        "edits_first": place == 1,
        "edits_last": place >= np.maximum(lengths, lengths[other]),
    }
    return {name: each * has for name, each in found.items()}


def _most_similar(texts: Sequence[str], counts: Ints) -> tuple[Ints, Floats]:
    """For each rare text, the most similar of those that are twice as common, and how similar."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cdist

    order = np.argsort(-counts, kind="stable")
    common = order[:_COMMON][counts[order[:_COMMON]] > 1]
    rare = order[2 * counts[order] <= counts.max()][-_RARE:]
    similar, similarity = np.full(len(texts), -1), np.zeros(len(texts))
    if len(rare):
        # The edit distance is quickest for up to 64 characters.
        sides = ([texts[at][:64].lower() for at in side.tolist()] for side in (rare, common))
        scores = cdist(*sides, scorer=OSA.normalized_similarity)
        scores *= 2 * counts[rare, None] <= counts[common]
        similarity[rare] = scores.max(axis=1)
        similar[rare] = np.where(similarity[rare] >= 0.5, common[scores.argmax(axis=1)], -1)
    return similar, similarity


def _word_evidence(texts: Sequence[str], counts: Ints) -> dict[str, Array]:
    """How rare each text's words are, and whether a rare one resembles a commoner word."""
    split = [_WORD.findall(text, 0, _LONGEST_TEXT) for text in texts]
    number: dict[str, int] = {}
    words = np.array([number.setdefault(word, len(number)) for own in split for word in own])
    if not number:
        return {}
    sizes = np.fromiter(map(len, split), int, len(split))
    owners = np.repeat(np.arange(len(texts)), sizes)
    rows, values = np.bincount(words, counts[owners]).astype(int), np.bincount(words)
    other, _ = one_edit_neighbours(characters([*number], _LONGEST_WORD), rows)
    times = np.log(rows[other] / rows).clip(0) * (other >= 0)
    lengths = np.fromiter(map(len, number), int, len(number))
    joined = [
        len(word) > 5 and n == 1 and any(word[:at] in number and word[at:] in number for at in cuts)
        for word, n in zip(number, values.tolist(), strict=True)
        for cuts in [range(2, len(word) - 1)]
    ]

    def greatest(of_word: Array) -> Floats:
        found = np.zeros(len(texts))
        np.maximum.at(found, owners, of_word[words].astype(float))
        return found

    return {
        "words": np.log1p(sizes),
        "word_rarest": greatest(1 / values),
        "word_times": greatest(times * (lengths > 3)) / 2,
        "long_word_times": greatest(times * (lengths > 5)) / 2,
        "short_word_times": greatest(times * (lengths <= 3)) / 2,
        "word_neighbour": greatest((other >= 0) * (rows == 1) * np.minimum(lengths, 10)) / 5,
        "word_joined": greatest(np.array(joined)),
    }
