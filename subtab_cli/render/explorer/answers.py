"""Findings, rules and patterns, as entries that lead to their rows."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from subtab_cli.api.explorer.steps import Step
from subtab_cli.explore.patterns.results import Round
from subtab_cli.mining.results import Rules, condition, in_words
from subtab_cli.quality.results import Profile
from subtab_cli.render.explorer.entry import BLANK, ListEntry, remark, remarks
from subtab_cli.render.patterns import pattern_figures, pattern_words
from subtab_cli.render.profile import finding_lines
from subtab_cli.render.text import hanging, plain
from subtab_cli.table.predicates import And, Not
from subtab_cli.words import listing, percent, plural


def finding_entries(profile: Profile, width: int) -> Iterator[ListEntry]:
    count = len(profile.findings)
    title = f"{plural(count, 'finding')}, the worst first." if count else "No findings."
    yield from (remark(title, "bold", width), BLANK)
    for number, one in enumerate(profile.findings, 1):
        words = f"{one.kind} in {listing(one.columns, 2)}" if one.columns else one.kind
        step = Step(f"some {words}" if one.partial else words, f"coalesce({one.where}, false)")
        lines = finding_lines(number, one, profile.rows, width, len(str(count)))
        yield ListEntry(list(lines), step, name=next(iter(one.columns), None))


def rule_entries(rules: Rules, width: int) -> Iterator[ListEntry]:
    if not len(rules):
        yield remark("No rule holds in enough of these rows.", "bold", width)
        return
    yield from (remark("Values that tend to occur together.", "bold", width), BLANK)
    room = max(len(f"{rules.size:,}"), len("rows"))
    yield ListEntry([Text(f"{'rows':>{room}}  holds  usual  rule", "bold")])
    for rule in rules:
        shares = f"{percent(rule.confidence):>6} {percent(rule.confidence / rule.lift):>6}"
        premise, conclusion = in_words(rule.premise), in_words(rule.conclusion)
        words = Text.assemble(plain(premise), (" → ", "cyan"), plain(conclusion, "bold"))
        broken = Not(And(tuple(item.predicate for item in rule.conclusion)))
        yield ListEntry(
            list(hanging(Text(f"{rule.count:>{room},} {shares}"), words, width)),
            Step(str(rule), condition([*rule.premise, *rule.conclusion])),
            Step(f"{premise}, not {conclusion}", f"{condition(rule.premise)} AND {broken.where}"),
        )
    key = "holds: how often the right side is true where the left is. usual: in all these rows."
    yield from remarks([key], width)


def pattern_entries(
    shown: Round, liked: Sequence[int], disliked: Sequence[int], width: int
) -> Iterator[ListEntry]:
    if not shown.patterns:
        yield remark("No pattern holds in enough of these rows.", "bold", width)
        return
    title = f"Round {shown.number}. Like or dislike some, and the next round learns from it."
    yield remark(title, "bold", width)
    for number, pattern in enumerate(shown.patterns, 1):
        mark = ("[+]", "bold green") if number in liked else ("[ ]", "dim")
        mark = ("[-]", "bold red") if number in disliked else mark
        words, figures = pattern_words(pattern.items), pattern_figures(pattern, shown.unit)
        lines = [
            *hanging(Text.assemble(mark), plain(words, "bold"), width),
            *hanging(Text("   "), plain(figures, "dim"), width),
        ]
        yield from (BLANK, ListEntry(lines, Step(words, pattern.where), name=number))
