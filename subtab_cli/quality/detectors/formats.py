"""Codes and other structured text whose shape differs from the rest of their column."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Field, Survey, quoted
from subtab_cli.quality.text_patterns import Level, pattern, shape, shapes
from subtab_cli.table.sql import literal

TURN = 60

_FEWEST_ROWS = 20
_FEWEST_VALUES = 12
_PROBED = 200
#: A shape with this share of the rows is one of the column's own, and those must hold `_COVER`.
_USUAL = 0.04
_COVER = 0.9
_PUNCTUATION = re.compile(r"[\W_]")


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.text_fields:
        texts = field.open_texts()
        if texts and not field.type and field.tallied >= _FEWEST_ROWS:
            yield from _deviants(field, texts)


def _deviants(field: Field, texts: dict[str, int]) -> Iterator[Finding]:
    """The odd cells at the most detailed level at which the column has a format."""
    probe = list(texts)[:: max(1, len(texts) // _PROBED)]
    coded = sum(
        (text.isupper() and len(text) <= 4) or len(text) <= 2 or any(map(str.isdigit, text))
        for text in probe
    )
    for level in Level if coded >= 0.7 * len(probe) else ():
        if not _usual(shapes(probe, map(texts.__getitem__, probe), level), level, 0.75):
            continue
        forms = {text: shape(text, level) for text in texts}
        rows: Counter[str] = Counter()
        for text, form in forms.items():
            rows[form] += texts[text]
        usual = _usual(rows, level, _COVER)
        odd = [text for text, form in forms.items() if form not in usual]
        # Among a few categories, a value of another shape is one more, unless it is very rare.
        varied = len(texts) - len(odd) >= max(_FEWEST_VALUES, 5 * len(usual))
        rare = level is Level.EXACT and field.rows_of(odd) <= min(3 * len(odd), field.tallied / 30)
        if not usual or not (varied or rare):
            continue
        fits = f"regexp_full_match({field.column.text}, {literal(pattern(usual, level))})"
        example = next(text for text, form in forms.items() if form == usual[0])
        sure = level is not Level.RUNS or len(usual) == 1 or _foreign(odd, usual)
        finding = field.flag_texts(
            "format",
            Severity.WARNING if sure and not _one_alphabet(field, texts, odd) else Severity.INFO,
            "not in the column's usual format",
            odd,
            rule=f"NOT {field.column.missing} AND NOT {fits}",
        )
        yield replace(finding, examples=(*finding.examples, f"unlike {quoted(example)}"))
        return


def _usual(rows: Counter[str], level: Level, cover: float) -> list[str]:
    """The shapes that make up a column's format, commonest first; none if it has no format."""
    total = rows.total()
    ranked = rows.most_common()
    top = ranked[0][0]
    # The same characters with other punctuation or case are a deviation, however common.
    recast = [form for form, _ in ranked[1:] if _bare(form) == _bare(top)]
    if level is Level.EXACT:
        # Numbers of other lengths are no deviation, unless nearly all have one length.
        longer = sum(n for form, n in ranked[1:] if shape(form) == shape(top))
        held = rows[top] + sum(rows[form] for form in recast)
        strict = held >= max(cover, 0.95 if cover == _COVER else 0) * total
        return [top] if strict and longer <= 0.03 * total and rows[top] >= 0.7 * total else []
    usual = [form for form, n in ranked[:4] if n >= _USUAL * total]
    if sum(rows[form] for form in usual) < cover * total:
        return []
    return usual if rows[top] < 0.8 * total else [form for form in usual if form not in recast]


def _one_alphabet(field: Field, texts: dict[str, int], odd: list[str]) -> bool:
    """Whether codes of one length mix capitals and digits too freely for that to be slips."""
    code = re.compile(f"[A-Z0-9]{{{len(next(iter(texts)))}}}")
    return field.rows_of(odd) > 0.05 * field.tallied and all(map(code.fullmatch, texts))


def _bare(form: str) -> str:
    return _PUNCTUATION.sub("", form).lower()


def _foreign(odd: list[str], usual: list[str]) -> bool:
    """Whether most odd cells have a kind of character that no usual one has."""
    known = set("".join(usual))
    return 2 * sum(not known.issuperset(shape(text)) for text in odd) >= len(odd)
