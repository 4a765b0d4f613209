"""Turning the cells that the model suspects into findings, each with its reason in plain words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from subtab_cli.quality.assessment import Reason, Suspect
from subtab_cli.quality.fields import EXAMPLES, Field, quoted
from subtab_cli.quality.results import ERROR_CONFIDENCE, RULE_CONFIDENCE, Finding, Repair, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.table.scans.samples import flags_in
from subtab_cli.table.sql import ROW, among, lookup

#: That a rule finds a value extreme multiplies the model's odds by this much.
_RULE_ODDS = 20
#: Of two rows with one key, either may hold the wrong value.
_EITHER_ROW = 0.5


def open_suspects(survey: Survey, reason: Reason) -> Iterator[tuple[Field, list[Suspect]]]:
    """Each column's suspect cells with one reason, the surest first, but for claimed values."""
    for at, (field, found) in enumerate(zip(survey.fields, survey.suspects, strict=True)):
        cells = survey.assessment.cells[at]
        own = [
            each
            for each in found
            if each.reason is reason
            and (
                (code := cells.codes[each.position]) < 0 or cells.values[code] not in field.claimed
            )
        ]
        if own and not (field.voted and reason not in (Reason.SPELLING, Reason.CHARACTERS)):
            yield field, sorted(own, key=lambda each: -each.confidence)


def findings(survey: Survey, reason: Reason, kind: str, message: str) -> Iterator[Finding]:
    """One finding for each column that has suspect cells with a reason.

    `{keys}` in the message stands for the columns whose votes show that.
    """
    for field, found in open_suspects(survey, reason):
        yield _finding(survey, field, found, kind, message)


def _finding(
    survey: Survey, field: Field, found: Sequence[Suspect], kind: str, message: str
) -> Finding:
    assessment, listed = survey.assessment, found[: survey.listed]
    numbers = assessment.rows.rows[[each.position for each in listed]].tolist()
    used = Counter(each.key for each in listed if each.key)
    keys = {key: [survey.fields[at] for at in key] for key, _ in used.most_common()}
    signatures = {key: field.signature(own) for key, own in keys.items()}
    own, *signed = _texts(survey, [f"coalesce({field.column.text}, '')", *signatures.values()])
    signed_by = dict(zip(keys, signed, strict=True))
    codes = assessment.cells[survey.fields.index(field)].codes
    spelled = dict(zip(codes.tolist(), own, strict=True))
    rights: dict[tuple[int, ...], dict[str, str]] = defaultdict(dict)
    examples: dict[str, None] = {}
    for each in listed:
        example = quoted(own[each.position]) if own[each.position] else "a gap"
        if each.key:
            signature = signed_by[each.key][each.position]
            rights[each.key][signature] = spelled[each.right]
            holder = quoted(signature.rpartition("→")[0].replace("→", ", "))
            example = f"{holder} has {example} → {quoted(spelled[each.right])}"
        if each.key or own[each.position]:
            examples[example] = None
    right, steps = field.column.text, []
    for key, answers in rights.items():
        right = lookup(signatures[key], answers, right)
        value = lookup(signatures[key], answers, field.column.text)
        steps.append(Repair(field.name, among(signatures[key], [*answers]), value))
    main = [key.name for key in next(iter(keys.values()), [])]
    chances = {str(n): round(each.confidence, 2) for n, each in zip(numbers, listed, strict=True)}
    return Finding(
        kind,
        (*main, field.name),
        Severity.WARNING,
        len(found),
        message.format(keys=" and ".join(main) + (", or another key" if len(keys) > 1 else "")),
        among(ROW, sorted(numbers), "BIGINT"),
        tuple(examples)[:EXAMPLES],
        (field.name,),
        {field.name: right} if rights else {},
        partial=len(listed) < len(found) or not assessment.complete,
        graded=tuple(steps),
        confidence=by_text(f"{ROW}::VARCHAR", chances),
    )


def weighed(survey: Survey, finding: Finding) -> Finding:
    """A rule's finding with its confidence. Under the least confidence, it suspects no cell.

    The model weighs extreme values, and those that it takes for facts become info.
    """
    if not finding.suspects or finding.confidence != "NULL":
        return finding
    chance = ERROR_CONFIDENCE if finding.severity is Severity.ERROR else RULE_CONFIDENCE
    if finding.kind == "key-violation":
        chance = _EITHER_ROW
    elif finding.kind == "extreme" and survey.assessment.scores:
        (flags,) = flags_in(survey.assessment.rows, [finding.where])
        column = [own.name for own in survey.fields].index(finding.suspects[0])
        numbers = survey.assessment.cells[column].numbers[flags]
        # A wrong sign is not merely unusual.
        if flags.any() and (numbers >= 0).all():
            alone = survey.assessment.probabilities(column)[flags].mean()
            chance = round(float(_RULE_ODDS * alone / (_RULE_ODDS * alone + 1 - alone)), 2)
            if chance < survey.min_confidence:
                return replace(finding, severity=Severity.INFO, suspects=())
    if chance < survey.min_confidence:
        return replace(finding, suspects=())
    return replace(finding, confidence=str(chance))


def by_text(sql: str, chances: dict[str, float]) -> str:
    """SQL for the confidence that goes with a text, or else for their mean."""
    mean = round(sum(chances.values()) / len(chances), 2)
    return lookup(sql, {text: p for text, p in chances.items() if p != mean}, str(mean), "DOUBLE")


def _texts(survey: Survey, expressions: Sequence[str]) -> list[list[str]]:
    """The values of some SQL in each scored row."""
    table = survey.assessment.rows.table
    cells = ", ".join(f"coalesce({sql}, '') AS c{at}" for at, sql in enumerate(expressions))
    arrays = table.engine.arrays(f"SELECT {cells} FROM ({table.source}) ORDER BY {ROW}")
    return [each.tolist() for each in arrays]
