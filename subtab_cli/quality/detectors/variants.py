"""Several spellings of one value, with the one that is probably right."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from subtab_cli.columns.roles import Role, role_of
from subtab_cli.quality.assessment import Reason, Suspect
from subtab_cli.quality.fields import Field
from subtab_cli.quality.results import RULE_CONFIDENCE, Finding, Severity
from subtab_cli.quality.similarity import fingerprint, is_slip, near_duplicates, siblings
from subtab_cli.quality.survey import Survey
from subtab_cli.quality.suspects import by_text, open_suspects
from subtab_cli.quality.text_patterns import shape
from subtab_cli.table.sampling.encoded import MISSING

TURN = 50

# These bound the time taken.
_LONGEST_TEXT = 300
_MOST_NAMES = 5000

# The thresholds below were chosen by experiment.
#: A column with at most so many values holds categories. One with more holds names.
_MOST_CATEGORIES = 50
#: A column of identifiers is skipped unless each value has so many rows on average.
_ROWS_PER_IDENTIFIER = 3
#: Among names, the right spelling is so many times as common as another with the same words.
_TIMES_AMONG_NAMES = 3
#: So many evenly split pairs, beyond twice the uneven ones, show that such pairs are two names.
_EVEN_PAIRS = 5
#: Places in another form fill under this share of the rows, and so many values establish a form.
_OTHER_FORM_SHARE, _FEWEST_PLACES = 0.3, 10
#: Codes of states and countries have at most so many letters.
_LONGEST_CODE = 3
#: Only a category with this share of the rows can have an abbreviation.
_COMMON_SHARE = 0.05
#: The right spelling is so many times as common as an abbreviation, or as a certain error.
_TIMES = 10
#: In texts shorter than this, letter case may tell two codes or units apart.
_SHORTEST_WORD = 4
#: A dependency proves a spelling only if it holds in so many rows without the commonest value,
#: and so many rows with the same key have the right spelling.
_SUPPORTING_ROWS, _AGREEING_ROWS = 20, 2
#: It also needs so many keys. A few groups, such as regions, may each have one value by chance.
_SUPPORTING_KEYS = 8
#: The strength (Cohen's kappa) from which a dependent column can tell two names apart.
_TELLING = 0.6
#: From this confidence on, a text that differs from another only in a number is a misspelling.
_SURE = 0.9

_DIGITS = re.compile(r"\d+")


def detect(survey: Survey) -> Iterator[Finding]:
    misspelt = dict(open_suspects(survey, Reason.SPELLING))
    for field in survey.text_fields:
        texts = {text: n for text, n in field.open_texts().items() if len(text) <= _LONGEST_TEXT}
        role = role_of(field.cells)
        varied = len(texts) > field.tallied / _ROWS_PER_IDENTIFIER
        right: dict[str, str] = {}
        unsure: dict[str, str] = {}
        if len(texts) > 1 and not (role is Role.IDENTIFIER and varied):
            right, unsure = _by_tokens(texts)
            if len(texts) > _MOST_CATEGORIES:
                right, unsure = {}, unsure | right
            right |= _by_form(field, texts) if field.type else _by_abbreviation(texts)
        chances = dict.fromkeys(right, RULE_CONFIDENCE)
        for text, usual, chance in _misspellings(survey, field, misspelt.get(field, [])):
            right.setdefault(text, usual)
            chances[text] = max(chance, chances.get(text, 0))
        right = {t: usual for t, usual in right.items() if chances[t] >= survey.min_confidence}
        if right:
            wrong = sorted(right, key=lambda text: -chances[text])
            message = "other spellings of a commoner value"
            sure = _certain(survey, field, right) if field.tally.complete else ()
            finding = field.flag_texts(
                "variants", Severity.WARNING, message, wrong, repair=right, certain=sure
            )
            yield replace(finding, confidence=by_text(field.column.text, chances))
        if role is Role.NAME and len(texts) <= _MOST_NAMES:
            unsure |= near_duplicates([text for text in texts if text not in right])
        if alike := {text: other for text, other in unsure.items() if text not in right}:
            message = "values that are nearly the same as another"
            yield field.flag_texts(
                "near-duplicates", Severity.INFO, message, [*alike], repair=alike
            )


def _misspellings(
    survey: Survey, field: Field, found: list[Suspect]
) -> Iterator[tuple[str, str, float]]:
    """Each suspect text, its right spelling, and the mean confidence over all its cells."""
    if not found or not field.is_text:
        return
    at = survey.fields.index(field)
    cells = survey.assessment.cells[at]
    sums = np.bincount(cells.codes + 2, survey.assessment.probabilities(at))[2:]
    determined = [
        own.codes
        for own, scored in zip(survey.assessment.cells, survey.assessment.scores, strict=True)
        if any(key == (at,) and strength >= _TELLING for key, strength in scored.evidence.keys)
    ]

    @cache
    def held(code: int) -> list[set[int]]:
        rows = np.flatnonzero(cells.codes == code)
        return [set(codes[rows].tolist()) - {MISSING} for codes in determined]

    def differs(code: int, usual: int) -> bool:
        """Whether two names differ in all that they determine, as Redding and Reading in state."""
        pairs = [(a, b) for a, b in zip(held(code), held(usual), strict=True) if a and b]
        return bool(pairs) and all(a.isdisjoint(b) for a, b in pairs)

    for each in {cells.codes[one.position]: one for one in found}.values():
        code = cells.codes[each.position]
        chance = round(float(sums[code] / cells.counts[code]), 2)
        text, usual = cells.values[code], cells.values[each.right]
        # A number in a text can be mistyped, but that needs strong evidence.
        mistyped = _DIGITS.search(usual) and (chance >= _SURE or shape(text) != shape(usual))
        related = siblings(text, usual) and not mistyped
        if not related and is_slip(text, usual) and not differs(code, each.right):
            yield text, usual, chance


def _by_tokens(texts: dict[str, int]) -> tuple[dict[str, str], dict[str, str]]:
    """Map texts to a commoner one with the same fingerprint: the wrong ones, then the unsure."""
    first: dict[str, str] = {}
    wrong, unsure = {}, {}
    for text, count in texts.items():
        usual = first.setdefault(fingerprint(text) or text, text)
        if usual is text:
            continue
        # Letter case can distinguish short codes, and word order can distinguish two routes.
        telling = len(text) <= 2 or sorted(text.split()) == sorted(usual.split())
        times = 1 if len(texts) <= _MOST_CATEGORIES and not telling else _TIMES_AMONG_NAMES
        if texts[usual] >= times * count:
            wrong[text] = usual
        elif not telling:
            unsure[text] = usual
    if len(unsure) > 2 * len(wrong) + _EVEN_PAIRS:
        return {}, unsure | wrong
    return wrong, unsure


def _by_form(field: Field, texts: dict[str, int]) -> dict[str, str]:
    """Places in another form than the column's usual one, such as a name among codes."""
    if not field.type or not field.type.folds:
        return {}
    for convert in field.type.conversions.values():
        forms = {text: form for text in texts if (form := convert(text))}
        other = {text: form for text, form in forms.items() if form != text}
        if field.rows_of(other) < _OTHER_FORM_SHARE * field.rows_of(forms):
            # A few values that happen to be codes do not make a column one of codes.
            settled = len(forms) - len(other) >= _FEWEST_PLACES
            return {
                text: form
                for text, form in other.items()
                if min(len(text), len(form)) <= _LONGEST_CODE and (settled or form in texts)
            }
    return {}


def _by_abbreviation(texts: dict[str, int]) -> dict[str, str]:
    """Among a few categories, rare words that abbreviate or expand a common one."""
    words = {
        text: text.casefold().removesuffix(".") for text in texts if len(texts) <= _MOST_CATEGORIES
    }
    words = {text: word for text, word in words.items() if word.isalpha()}
    total, right = sum(texts.values()), {}
    common = {text: word for text, word in words.items() if texts[text] >= _COMMON_SHARE * total}
    for text, word in words.items():
        fits = [
            usual
            for usual, own in common.items()
            if own != word and (own.startswith(word) or word.startswith(own))
        ]
        if len(fits) != 1 or _TIMES * texts[text] > texts[fits[0]]:
            continue
        # The longer text must be a word. A and AB are two codes.
        longer = max(text, fits[0], key=len)
        if longer[1:].islower() or len(longer) >= _SHORTEST_WORD:
            right[text] = fits[0]
    # One such pair may be chance, so several categories must be affected.
    return right if len(set(right.values())) >= max(2, len(common) / 2) else {}


def _certain(survey: Survey, field: Field, right: dict[str, str]) -> set[str]:
    """The variants that are safe to rewrite: those in the wrong letter case, and proven ones.

    Similarity alone is never enough, since Daniela is one letter from Daniel.
    """
    counts = field.texts
    rare = {t: usual for t, usual in right.items() if _TIMES * counts[t] <= counts.get(usual, 0)}
    categories = len(counts) - len(right) <= _MOST_CATEGORIES
    certain = {text for text, usual in rare.items() if categories and _differs_in_case(text, usual)}
    unproven = {
        text: usual
        for text, usual in rare.items()
        if text not in certain and _DIGITS.findall(text) == _DIGITS.findall(usual)
    }
    if unproven and survey.sample.whole:
        certain.update(_proven(survey, field, unproven, right))
    return certain


def _proven(
    survey: Survey, field: Field, candidates: dict[str, str], variants: dict[str, str]
) -> Iterator[str]:
    """The candidates whose right spelling another column proves, as a ZIP code does for a city.

    That column must determine this one in every row that has no variant, and must give the right
    spelling in every row of the candidate.
    """
    code = {text: at for at, text in enumerate(field.cells.values.tolist())}
    codes = field.cells.codes
    ignored = [code[text] for text in (*variants, *field.claimed) if text in code]
    trusted = (codes >= 0) & ~np.isin(codes, ignored)
    for key in (other.cells for other in survey.fields if other is not field):
        rows = trusted & (key.codes >= 0)
        keys, values = key.codes[rows], codes[rows]
        # Two more slots take the negative codes of missing and invalid keys.
        value_of = np.full(len(key.values) + 2, -1)
        value_of[keys] = values
        if not len(keys) or (value_of[keys] != values).any():
            continue
        agreeing = np.bincount(keys, minlength=len(value_of))
        shared = np.bincount(values[agreeing[keys] > 1], minlength=1)
        if shared.sum() - shared.max() < _SUPPORTING_ROWS:
            continue
        if (agreeing >= _AGREEING_ROWS).sum() < _SUPPORTING_KEYS:
            continue
        value_of[agreeing < _AGREEING_ROWS] = -1
        for text, usual in candidates.items():
            if (value_of[key.codes[codes == code[text]]] == code[usual]).all():
                yield text


def _differs_in_case(text: str, usual: str) -> bool:
    """Whether two texts differ only in spacing, and in being lower, upper or title case.

    >>> _differs_in_case("NEW  YORK", "New York"), _differs_in_case("MBps", "Mbps")
    (True, False)
    """
    both = {" ".join(text.split()), usual}
    cases = {usual.lower(), usual.upper(), usual.title(), usual.capitalize()}
    return len(usual) >= _SHORTEST_WORD and both <= cases
