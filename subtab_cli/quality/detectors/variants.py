"""Several spellings of one value, with the one that is probably right."""

from collections.abc import Iterator

import numpy as np

from subtab_cli.columns.places import countries, folded, us_states
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.slips import certain_slips
from subtab_cli.quality.spelling import (
    differing,
    fingerprint,
    near,
    neighbours,
    runs,
    siblings,
    sound,
)
from subtab_cli.quality.survey import Field, Survey
from subtab_cli.quality.text_patterns import Level, shape
from subtab_cli.stats.dependencies import dependencies

TURN = 50

#: Rare values are compared with common ones, never with each other, and only so many times.
_COMMON = 1000
_COMPARISONS = 2_000_000
_EDITS = 20
_FEW = 50
_PLACES = 10
_PROBED = 150
_LONGEST = 300
_SORTED = 5000
#: A column tells things apart if this one fixes it so strongly.
_WITNESS = 0.6


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.text_fields:
        texts = {text: n for text, n in field.open_texts().items() if len(text) <= _LONGEST}
        role = role_of(field.cells)
        if len(texts) < 2 or (role is Role.IDENTIFIER and len(texts) > field.tallied / 3):
            continue
        right, unsure = _by_tokens(texts)
        if len(texts) > _FEW:
            unsure |= {text: right.pop(text) for text in _other_things(survey, field, right)}
        right |= _by_form(field, texts) if field.type else _by_abbreviation(texts)
        rest = {text: n for text, n in texts.items() if text not in right}
        right |= _by_edits(survey, field, rest | {text: field.texts[text] for text in field.blanks})
        if right:
            wrong = [text for text in texts if text in right]
            message = "other spellings of a commoner value"
            sure = certain_slips(right, field.texts) if field.tally.complete else ()
            yield field.flag_texts(
                "variants", Severity.WARNING, message, wrong, repair=right, certain=sure
            )
        if role is Role.NAME and len(texts) <= _SORTED:
            unsure |= neighbours([text for text in texts if text not in right])
        if alike := {text: other for text, other in unsure.items() if text not in right}:
            message = "values that are nearly the same as another"
            yield field.flag_texts(
                "near-duplicates", Severity.INFO, message, [*alike], repair=alike
            )


def _by_tokens(texts: dict[str, int]) -> tuple[dict[str, str], dict[str, str]]:
    """Spellings with the words of a commoner one: those that are wrong, and those that may be."""
    first: dict[str, str] = {}
    wrong, unsure = {}, {}
    for text, count in texts.items():
        usual = first.setdefault(fingerprint(text) or text, text)
        if usual is text:
            continue
        # Case may be all that tells short codes apart, and order two routes.
        telling = len(text) <= 2 or sorted(text.split()) == sorted(usual.split())
        if texts[usual] >= count * (1 if len(texts) <= _FEW and not telling else 3):
            wrong[text] = usual
        elif not telling:
            unsure[text] = usual
    # Among names, many such pairs are different things, and then the uneven ones are too.
    return ({}, unsure | wrong) if len(unsure) > 2 * len(wrong) + 5 else (wrong, unsure)


def _by_form(field: Field, texts: dict[str, int]) -> dict[str, str]:
    """Places in another form than the column's usual one, such as a name among codes."""
    if not field.type or not field.type.folds:
        return {}
    for convert in field.type.conversions.values():
        forms = {text: form for text in texts if (form := convert(text))}
        other = {text: form for text, form in forms.items() if form != text}
        if field.rows_of(other) < 0.3 * field.rows_of(forms):
            # A few values that happen to be codes do not make a column one of codes.
            settled = len(forms) - len(other) >= _PLACES
            return {
                text: form
                for text, form in other.items()
                if min(len(text), len(form)) <= 3 and (settled or form in texts)
            }
    return {}


def _by_abbreviation(texts: dict[str, int]) -> dict[str, str]:
    """Among a few categories, rare words that cut a common one short or spell it out."""
    words = {text: text.casefold().removesuffix(".") for text in texts if len(texts) <= _FEW}
    words = {text: word for text, word in words.items() if word.isalpha()}
    total, right = sum(texts.values()), {}
    common = {text: word for text, word in words.items() if texts[text] >= 0.05 * total}
    for text, word in words.items():
        fits = [
            usual
            for usual, own in common.items()
            if own != word and (own.startswith(word) or word.startswith(own))
        ]
        # Codes such as A and AB differ by a capital, as a word and its short form do not.
        worded = len(fits) == 1 and len(long := max(text, *fits, key=len)) > 1
        if worded and (long[1:].islower() or len(long) > 3) and 10 * texts[text] <= texts[fits[0]]:
            right[text] = fits[0]
    # One such pair may be chance, but a second way of writing touches several categories.
    return right if len(set(right.values())) >= max(2, len(common) / 2) else {}


def _by_edits(survey: Survey, field: Field, texts: dict[str, int]) -> dict[str, str]:
    ranked = sorted(texts, key=lambda text: -texts[text])
    common = [text for text in ranked[:_COMMON] if texts[text] >= (2 if len(text) >= 10 else 4)]
    if not common:
        return {}
    rare = [t for t in ranked if 2 * texts[t] <= texts[common[0]] and t not in field.blanks]
    if field.type and field.type.members is not None:
        rare = [text for text in rare if not field.type.accepts(text)]
    if rare and _crowded(common):
        # Among codes that lie close together, only a foreign shape shows a slip.
        usual_shapes = {shape(text, Level.EXACT) for text in common}
        rare = [text for text in rare if shape(text, Level.EXACT) not in usual_shapes]
    rare = rare[-_COMPARISONS // len(common) :]
    # Among many names only a single edit can count, and that is far quicker to look for.
    names = len(rare) > _COMMON and field.rows_of(rare) > 0.3 * field.tallied
    best: dict[str, tuple[int, int, str]] = {}
    for text, usual, edits in near(rare, common, 1 if names else _EDITS):
        choice = edits, -texts[usual], usual
        if choice < best.get(text, (_EDITS + 1,)) and _misspells(text, usual, edits, texts):
            best[text] = choice
    right = {text: usual for text, (*_, usual) in best.items()}
    others = [text for text in rare if text not in best and texts[text] <= 3]
    plain = {
        text: usual for text, (edits, _, usual) in best.items() if _plainly(text, usual, edits)
    }
    if len(others) <= len(best):
        # Slips scatter over many spellings. One that many rows share may be a value of its own.
        scattered = 2 * sum(texts[text] <= 3 for text in best) >= len(best) or len(best) >= 4
        return {t: usual for t, usual in right.items() if texts[t] <= 3 or t in plain or scattered}
    for text in _other_things(survey, field, plain):
        del plain[text]
    return {text: plain[text] for text in _no_accidents([*plain], others, common)}


def _no_accidents(alike: list[str], others: list[str], common: list[str]) -> list[str]:
    """The slips among rare values that are like common ones, given the `others` that are not."""
    if not alike:
        return []
    # A slip of the finger makes runs of letters that no name has, as a real name seldom does.
    known = set().union(*map(runs, (*others, *common)))
    strange = [text for text in alike if not runs(text) <= known]
    share = len(strange) / len(alike)
    slips = alike if share >= 0.5 else strange if share >= 0.2 else []
    probe, pool = others[:: len(others) // _PROBED + 1], others[:: len(others) // _COMMON + 1]
    twins = sum(_plainly(*pair) and not siblings(*pair[:2]) for pair in near(probe, pool, 1))
    by_chance = twins / (len(probe) * len(pool)) * len(others) * len(common)
    return slips if len(slips) > 6 * by_chance else []


def _other_things(survey: Survey, field: Field, right: dict[str, str]) -> list[str]:
    """The texts whose rows differ from their likeness's in half the columns that this one fixes.

    Redding is no slip for Reading if it lies in another state.
    """
    if not right:
        return []
    cells = [each.cells for each in survey.fields]
    fixed = dependencies(cells, _WITNESS, survey.table.seed, on=survey.fields.index(field))
    code = {text: at for at, text in enumerate(field.cells.values.tolist())}

    def differs(text: str, usual: str) -> bool:
        ours, theirs = (np.flatnonzero(field.cells.codes == code[each]) for each in (text, usual))
        witnesses = (cells[each.value].codes for each in fixed)
        shared = sum(not set(codes[ours]).isdisjoint(codes[theirs]) for codes in witnesses)
        return 2 * shared <= len(fixed)

    sampled = (pair for pair in right.items() if fixed and code.keys() >= set(pair))
    return [text for text, usual in sampled if differs(text, usual)]


def _misspells(text: str, usual: str, edits: int, texts: dict[str, int]) -> bool:
    # A slip is rare: a few rows, or a small share of those that hold the right spelling.
    count, share = texts[text], 0.1 if edits == 1 else 0.02
    times = 2 if count == 1 and _plainly(text, usual, edits) else 4
    if times * count > texts[usual] or count > max(3, share * texts[usual]):
        return False
    # Words that the two share are no sign that the other words are the same.
    length = len(differing(usual, text))
    allowed = max(1, (length + 1) // 4)
    if edits > allowed + (length >= 6 and edits == allowed + 1 and sound(text) == sound(usual)):
        return False
    places = (us_states(), countries())
    real = any(folded(text) in known and folded(usual) in known for known in places)
    return len(usual) > 1 and not real and not siblings(text, usual)


def _plainly(text: str, usual: str, edits: int) -> bool:
    """Whether a text is a slip even among names: one edit in a long word, and not its start."""
    ours, theirs = differing(text, usual), differing(usual, text)
    return edits == 1 and len(theirs) >= 5 and len(usual) >= 7 and ours[:1] == theirs[:1]


def _crowded(common: list[str]) -> bool:
    """Whether many values that are surely right are one edit from another."""
    probe = common[:_PROBED]
    close = {text for text, other, _ in near(probe, common, 1) if shape(text) == shape(other)}
    return len(close) > max(3, 0.3 * len(probe))
