"""Codes and other structured text whose shape differs from the rest of their column."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from subtab_cli.quality.assessment import Reason
from subtab_cli.quality.fields import Field, quoted
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.quality.suspects import findings
from subtab_cli.quality.text_patterns import ShapeDetail, pattern, shape, shapes
from subtab_cli.table.sql import literal

TURN = 60

# The thresholds below were chosen by experiment.
_FEWEST_ROWS = 20
#: To skip ordinary text quickly, about so many values are tried first. This share of them must
#: look like codes, and the usual shapes must cover that share of their rows.
_PROBED_VALUES, _CODE_SHARE, _PROBE_COVER = 200, 0.7, 0.75
#: Text without digits looks like a code up to this length, or up to that length in capitals.
_LONGEST_CODE, _LONGEST_UPPER_CODE = 2, 4
#: A format has at most so many shapes. Each has this share of the rows, and together that share.
_MOST_SHAPES, _SHAPE_SHARE, _COVER = 4, 0.04, 0.9
#: From this share of the rows on, a shape's variants in case or punctuation are errors.
_DOMINANT_SHARE = 0.8
#: An exact shape is the format if it has the first share of the rows, and the second with its
#: variants in case or punctuation. Other lengths may have at most the third.
_EXACT_SHARE, _EXACT_COVER, _OTHER_LENGTHS_SHARE = 0.7, 0.95, 0.03
#: A format is established by so many distinct values, and so many for each of its shapes.
_FEWEST_VALUES, _VALUES_PER_SHAPE = 12, 5
#: Otherwise an odd value has at most so many rows on average, and all have at most this share.
_RARE_ROWS, _RARE_SHARE = 3, 1 / 30
#: Codes that mix capitals and digits differently in over this share of the rows do so by design.
_ALPHANUMERIC_SHARE = 0.05
_PUNCTUATION = re.compile(r"[\W_]")


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.text_fields:
        texts = field.open_texts()
        if texts and not field.type and field.tallied >= _FEWEST_ROWS:
            yield from _deviants(field, texts)
    message = "characters or words that are unusual for the column, as typos make"
    yield from findings(survey, Reason.CHARACTERS, "format", message)


def _deviants(field: Field, texts: dict[str, int]) -> Iterator[Finding]:
    """The cells of an unusual shape, at the most detailed level at which there is a format."""
    probe = list(texts)[:: max(1, len(texts) // _PROBED_VALUES)]
    if sum(map(_is_code, probe)) < _CODE_SHARE * len(probe):
        return
    for level in ShapeDetail:
        if not _usual(shapes(probe, map(texts.__getitem__, probe), level), level, _PROBE_COVER):
            continue
        forms = {text: shape(text, level) for text in texts}
        rows: Counter[str] = Counter()
        for text, form in forms.items():
            rows[form] += texts[text]
        usual = _usual(rows, level, _EXACT_COVER if level is ShapeDetail.EXACT else _COVER)
        odd = [text for text, form in forms.items() if form not in usual]
        # Among a few categories, a value of another shape is a category too, unless it is rare.
        varied = len(texts) - len(odd) >= max(_FEWEST_VALUES, _VALUES_PER_SHAPE * len(usual))
        most_rows = min(_RARE_ROWS * len(odd), _RARE_SHARE * field.tallied)
        rare = level is ShapeDetail.EXACT and field.rows_of(odd) <= most_rows
        if not usual or not (varied or rare):
            continue
        fits = f"regexp_full_match({field.column.text}, {literal(pattern(usual, level))})"
        example = next(text for text, form in forms.items() if form == usual[0])
        sure = level is not ShapeDetail.RUNS or len(usual) == 1 or _has_new_characters(odd, usual)
        finding = field.flag_texts(
            "format",
            Severity.WARNING if sure and not _alphanumeric(field, texts, odd) else Severity.INFO,
            "not in the column's usual format",
            odd,
            rule=f"NOT {field.column.missing} AND NOT {fits}",
        )
        yield replace(finding, examples=(*finding.examples, f"unlike {quoted(example)}"))
        return


def _is_code(text: str) -> bool:
    longest = _LONGEST_UPPER_CODE if text.isupper() else _LONGEST_CODE
    return len(text) <= longest or any(map(str.isdigit, text))


def _usual(rows: Counter[str], level: ShapeDetail, cover: float) -> list[str]:
    """The shapes that make up a column's format, commonest first; none if it has no format."""
    total = rows.total()
    ranked = rows.most_common()
    top = ranked[0][0]
    # Shapes that differ from the commonest only in punctuation or case.
    variants = [form for form, _ in ranked[1:] if _bare(form) == _bare(top)]
    if level is ShapeDetail.EXACT:
        other_lengths = sum(n for form, n in ranked[1:] if shape(form) == shape(top))
        covered = rows[top] + sum(rows[form] for form in variants) >= cover * total
        one_length = other_lengths <= _OTHER_LENGTHS_SHARE * total
        return [top] if covered and one_length and rows[top] >= _EXACT_SHARE * total else []
    usual = [form for form, n in ranked[:_MOST_SHAPES] if n >= _SHAPE_SHARE * total]
    if sum(rows[form] for form in usual) < cover * total:
        return []
    dominant = rows[top] >= _DOMINANT_SHARE * total
    return [form for form in usual if not (dominant and form in variants)]


def _alphanumeric(field: Field, texts: dict[str, int], odd: list[str]) -> bool:
    """Whether the column holds codes of one length that freely mix capitals and digits."""
    code = re.compile(f"[A-Z0-9]{{{len(next(iter(texts)))}}}")
    return field.rows_of(odd) > _ALPHANUMERIC_SHARE * field.tallied and all(
        map(code.fullmatch, texts)
    )


def _bare(form: str) -> str:
    return _PUNCTUATION.sub("", form).lower()


def _has_new_characters(odd: list[str], usual: list[str]) -> bool:
    """Whether most odd cells have a kind of character that no usual one has."""
    known = set("".join(usual))
    return 2 * sum(not known.issuperset(shape(text)) for text in odd) >= len(odd)
