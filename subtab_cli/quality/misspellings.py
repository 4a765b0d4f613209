"""Finding the rare values of a column that are misspellings of common ones, by edit distance."""

from collections.abc import Mapping

import numpy as np

from subtab_cli.columns.places import countries, folded, us_states
from subtab_cli.quality.similarity import differing, near, siblings, soundex, trigrams
from subtab_cli.quality.survey import Field, Survey
from subtab_cli.quality.text_patterns import ShapeDetail, shape
from subtab_cli.stats.dependencies import dependencies

# These bound the time taken. Rare values are compared only with common ones.
_MOST_COMMON = 1000
_MOST_COMPARISONS = 2_000_000
_MOST_EDITS = 20
_PROBED_VALUES = 150

# The thresholds below were chosen by experiment.
#: A right spelling is in at least so many rows. A text of `_LONG` characters needs fewer.
_COMMON_ROWS, _COMMON_ROWS_IF_LONG, _LONG = 4, 2, 10
#: More rows than this seldom share one typo, unless they are a small share of those with the right
#: spelling: the first share for one edit, and the second for several.
_RARE_ROWS, _ONE_EDIT_SHARE, _MANY_EDITS_SHARE = 3, 0.1, 0.02
#: The right spelling is so many times as common as a misspelling, or as a single obvious one.
_TIMES, _TIMES_IF_OBVIOUS = 4, 2
#: One edit is allowed for so many characters, and one more from `_SOUNDED` on if Soundex agrees.
_CHARACTERS_PER_EDIT, _SOUNDED = 4, 6
#: An obvious typo is in a word and in a whole text that are at least this long.
_OBVIOUS_WORD, _OBVIOUS_TEXT = 5, 7
#: A column holds names if its rare values are very many and fill this share of its rows.
_NAMES_SHARE = 0.3
#: So many misspellings show that the column was typed by hand.
_MANY_MISSPELLINGS = 4
#: A column holds codes if more than so many common values, and this share, are one edit apart.
_CLOSE_CODES, _CLOSE_CODES_SHARE = 3, 0.3
#: If the first share of the candidates has an unseen trigram, all of them are taken as typos. From
#: the second share on, only those that have one are.
_ALL_TYPOS_SHARE, _SOME_TYPOS_SHARE = 0.5, 0.2
#: Typos must be this many times as numerous as the near matches that chance gives among names.
_TIMES_CHANCE = 6
#: The strength (Cohen's kappa) from which a dependent column can tell two names apart.
_TELLING_STRENGTH = 0.6


def misspellings(survey: Survey, field: Field, texts: dict[str, int]) -> dict[str, str]:
    """Map each probable misspelling to its right spelling, given the count of each text."""
    ranked = sorted(texts, key=lambda text: -texts[text])
    common = [
        text
        for text in ranked[:_MOST_COMMON]
        if texts[text] >= (_COMMON_ROWS_IF_LONG if len(text) >= _LONG else _COMMON_ROWS)
    ]
    if not common:
        return {}
    rare = _candidates(field, [t for t in ranked if 2 * texts[t] <= texts[common[0]]], common)
    right, obvious = _nearest(field, texts, rare, common)
    unmatched = [text for text in rare if text not in right and texts[text] <= _RARE_ROWS]
    if len(unmatched) <= len(right):
        return _among_categories(right, obvious, texts)
    # Most rare values resemble no common one, so the column holds names and needs more evidence.
    for text in different_things(survey, field, obvious):
        del obvious[text]
    return {text: obvious[text] for text in _beyond_chance([*obvious], unmatched, common)}


def different_things(survey: Survey, field: Field, right: Mapping[str, str]) -> list[str]:
    """The texts that name something other than their supposed `right` spelling does.

    The rows of the two must differ in at least half of the columns that `field` determines. For
    example, Redding is no misspelling of Reading if it lies in another state.
    """
    if not right:
        return []
    cells = [each.cells for each in survey.fields]
    determined = dependencies(
        cells, _TELLING_STRENGTH, survey.table.seed, on=survey.fields.index(field)
    )
    code = {text: at for at, text in enumerate(field.cells.values.tolist())}

    def differs(text: str, usual: str) -> bool:
        ours, theirs = (np.flatnonzero(field.cells.codes == code[each]) for each in (text, usual))
        columns = (cells[each.value].codes for each in determined)
        shared = sum(not set(codes[ours]).isdisjoint(codes[theirs]) for codes in columns)
        return 2 * shared <= len(determined)

    sampled = (pair for pair in right.items() if determined and code.keys() >= set(pair))
    return [text for text, usual in sampled if differs(text, usual)]


def _candidates(field: Field, rare: list[str], common: list[str]) -> list[str]:
    """The rare values that are worth comparing with the common ones."""
    rare = [text for text in rare if text not in field.blanks]
    if field.type and field.type.members is not None:
        rare = [text for text in rare if not field.type.accepts(text)]
    if rare and _are_codes(common):
        # Valid codes are often one edit apart, so only an unusual shape shows an error.
        usual_shapes = {shape(text, ShapeDetail.EXACT) for text in common}
        rare = [text for text in rare if shape(text, ShapeDetail.EXACT) not in usual_shapes]
    return rare[-_MOST_COMPARISONS // len(common) :]


def _nearest(
    field: Field, texts: dict[str, int], rare: list[str], common: list[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The nearest common value that each rare one may misspell, and the obvious ones of those."""
    # Among many names only a single edit counts, and searching for that is far quicker.
    names = len(rare) > _MOST_COMMON and field.rows_of(rare) > _NAMES_SHARE * field.tallied
    best: dict[str, tuple[int, int, str]] = {}
    for text, usual, edits in near(rare, common, 1 if names else _MOST_EDITS):
        choice = edits, -texts[usual], usual
        if choice < best.get(text, (_MOST_EDITS + 1,)) and _may_misspell(text, usual, edits, texts):
            best[text] = choice
    right = {text: usual for text, (*_, usual) in best.items()}
    return right, {t: usual for t, usual in right.items() if _is_obvious(t, usual, best[t][0])}


def _among_categories(
    right: dict[str, str], obvious: dict[str, str], texts: dict[str, int]
) -> dict[str, str]:
    """Drop near matches that many rows share, which may be categories, unless typos abound."""
    rare = {text for text in right if texts[text] <= _RARE_ROWS}
    if 2 * len(rare) >= len(right) or len(right) >= _MANY_MISSPELLINGS:
        return right
    return {text: usual for text, usual in right.items() if text in rare or text in obvious}


def _beyond_chance(matched: list[str], unmatched: list[str], common: list[str]) -> list[str]:
    """The typos among rare names that nearly match a common one, given the names that do not."""
    if not matched:
        return []
    # A typo often makes a trigram that no other name has. A real name seldom does.
    known = set().union(*map(trigrams, (*unmatched, *common)))
    unseen = [text for text in matched if not trigrams(text) <= known]
    share = len(unseen) / len(matched)
    typos = matched if share >= _ALL_TYPOS_SHARE else unseen if share >= _SOME_TYPOS_SHARE else []
    # How often real names nearly match each other tells how many matches chance would give.
    probe, pool = (unmatched[:: len(unmatched) // n + 1] for n in (_PROBED_VALUES, _MOST_COMMON))
    pairs = sum(_is_obvious(*pair) and not siblings(*pair[:2]) for pair in near(probe, pool, 1))
    by_chance = pairs / (len(probe) * len(pool)) * len(unmatched) * len(common)
    return typos if len(typos) > _TIMES_CHANCE * by_chance else []


def _may_misspell(text: str, usual: str, edits: int, texts: dict[str, int]) -> bool:
    """Whether a text is rare enough, and close enough to the usual one, to be a misspelling."""
    count, share = texts[text], _ONE_EDIT_SHARE if edits == 1 else _MANY_EDITS_SHARE
    times = _TIMES_IF_OBVIOUS if count == 1 and _is_obvious(text, usual, edits) else _TIMES
    if times * count > texts[usual] or count > max(_RARE_ROWS, share * texts[usual]):
        return False
    # Only the words that differ count towards the length.
    length = len(differing(usual, text))
    allowed = max(1, (length + 1) // _CHARACTERS_PER_EDIT)
    if edits == allowed + 1 and length >= _SOUNDED and soundex(text) == soundex(usual):
        allowed += 1
    if edits > allowed:
        return False
    places = (us_states(), countries())
    both_real = any(folded(text) in known and folded(usual) in known for known in places)
    return len(usual) > 1 and not both_real and not siblings(text, usual)


def _is_obvious(text: str, usual: str, edits: int) -> bool:
    """Whether the difference is one edit in a long word, after its first letter."""
    ours, theirs = differing(text, usual), differing(usual, text)
    long = len(theirs) >= _OBVIOUS_WORD and len(usual) >= _OBVIOUS_TEXT
    return edits == 1 and long and ours[:1] == theirs[:1]


def _are_codes(common: list[str]) -> bool:
    """Whether many of the common values are one edit from another of the same shape."""
    probe = common[:_PROBED_VALUES]
    close = {text for text, other, _ in near(probe, common, 1) if shape(text) == shape(other)}
    return len(close) > max(_CLOSE_CODES, _CLOSE_CODES_SHARE * len(probe))
