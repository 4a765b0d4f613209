"""The results of `evaluate`: an exact score, a comparison of methods, and a replayed session."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rich.text import Text

from subtab_cli.options.subtable import SLOW_METHODS
from subtab_cli.preview.score import Evaluation
from subtab_cli.render.grid import GridColumn, grid
from subtab_cli.render.text import plain
from subtab_cli.render.view import View
from subtab_cli.spelling import current_flags
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import exact, listing, percent, plural

if TYPE_CHECKING:
    from subtab_cli.preview.comparison import Comparison, MethodRun
    from subtab_cli.preview.replay import Replay

_SCORES = ("coverage", "diversity", "combined")
#: The terminal form lists this many steps of a replay. Its totals count all of them.
_MOST_STEPS = 20


@dataclass(frozen=True)
class EvaluationView(View):
    kind = "evaluation"
    result: Evaluation

    def json(self) -> dict[str, Any]:
        return asdict(self.result)

    def records(self) -> Records:
        figures = _figures(self.result)
        return Records.of(dict.fromkeys(figures, float), [list(figures.values())])

    def terminal(self, width: int) -> Iterator[Text]:
        result = self.result
        for name, value in _figures(result).items():
            yield Text.assemble(f"{name:<11}", (f"{value:.4f}", "bold"))
        size = f"{plural(len(result.rows), 'row')} × {plural(len(result.columns), 'column')}"
        covered = round(result.score.coverage * result.describable)
        rules = f"shows rules that describe {covered:,} of {result.describable:,} describable cells"
        rules = rules if result.describable else "comes from a table with no rules"
        yield Text()
        yield plain(
            f"This sub-table of {size} {rules}. Exact, over {plural(result.total_rows, 'row')}.",
            "dim",
        )


@dataclass(frozen=True)
class ComparisonView(View):
    kind = "comparison"
    result: "Comparison"

    def json(self) -> dict[str, Any]:
        methods = [
            {"method": trial.method, "swept": trial.swept, **asdict(trial.setting)}
            | {"seconds": round(trial.seconds, 4), **asdict(trial.evaluation)}
            for trial in self.result.trials
        ]
        return {"score": methods[0]["score"], "budget": self.result.budget, "methods": methods}

    def records(self) -> Records:
        types = {"method": str, "bins": int}
        types |= dict.fromkeys(("support", "confidence", *_SCORES, "seconds", "distortion"), float)
        rows = (
            (
                t.method,
                *astuple(t.setting),
                *astuple(t.evaluation.score),
                round(t.seconds, 4),
                t.evaluation.distortion,
            )
            for t in self.result.trials
        )
        return Records.of(types, rows)

    def terminal(self, width: int) -> Iterator[Text]:
        trials = self.result.trials
        for swept, group in groupby(trials, key=lambda trial: trial.swept):
            own = list(group)
            yield from grid(_sweep(swept, own) if swept else _ranking(own), width, 1)
            yield Text()
        first = trials[0].evaluation
        size = f"{plural(len(first.rows), 'row')} × {plural(len(first.columns), 'column')}"
        what = "Combined score (coverage)" if trials[0].swept else "Scores"
        closing = f"{what} of {size}, exact over {plural(first.total_rows, 'row')}."
        slow = list(dict.fromkeys(trial.method for trial in trials if trial.method in SLOW_METHODS))
        if slow and self.result.budget:
            closing += f" Time budget for {listing(slow)}: {exact(self.result.budget)} s."
        yield plain(closing, "dim")


def _figures(evaluation: Evaluation) -> dict[str, float]:
    return asdict(evaluation.score) | {"distortion": evaluation.distortion}


def _ranking(trials: Sequence["MethodRun"]) -> list[GridColumn]:
    trials = sorted(trials, key=lambda trial: -trial.evaluation.score.combined)
    columns = [GridColumn("method", [Text(trial.method) for trial in trials])]
    for name in _SCORES:
        values = [getattr(trial.evaluation.score, name) for trial in trials]
        columns.append(GridColumn(name, [_figure(v, values) for v in values], right=True))
    least = min(trial.evaluation.distortion for trial in trials)
    distorted = [_figure(trial.evaluation.distortion, [least]) for trial in trials]
    columns.append(GridColumn("distortion", distorted, right=True))
    seconds = [Text(f"{trial.seconds:.2f}") for trial in trials]
    return [*columns, GridColumn("seconds", seconds, right=True)]


def _sweep(swept: str, trials: Sequence["MethodRun"]) -> list[GridColumn]:
    """A line for each method, and a column for each value of the setting."""
    columns = [GridColumn(swept, list(map(Text, dict.fromkeys(t.method for t in trials))))]
    for value, own in groupby(trials, key=lambda trial: getattr(trial.setting, swept)):
        scores = [trial.evaluation.score for trial in own]
        combined = [score.combined for score in scores]
        cells = [
            Text.assemble(_figure(score.combined, combined), (f" ({score.coverage:.2f})", "dim"))
            for score in scores
        ]
        columns.append(GridColumn(exact(value), cells))
    return columns


def _figure(value: float, among: Sequence[float]) -> Text:
    return Text(f"{value:.3f}", "bold" if value == max(among) else "")


@dataclass(frozen=True)
class ReplayView(View):
    kind = "replay"
    result: "Replay"

    def json(self) -> dict[str, Any]:
        methods = [
            {"method": method, "shown": shown, "parts": parts, "share": shown / max(parts, 1)}
            for method, (shown, parts) in self.result.totals.items()
        ]
        return {"methods": methods, "steps": list(map(asdict, self.result.steps))}

    def records(self) -> Records:
        types = {"method": str, "previous": str, "query": str, "shown": int, "parts": int}
        rows = (
            (step.method, step.previous, step.query, len(step.shown), len(step.shown + step.missed))
            for step in self.result.steps
        )
        return Records.of(types, rows)

    def terminal(self, width: int) -> Iterator[Text]:
        totals = self.result.totals
        by_method = {name: [s for s in self.result.steps if s.method == name] for name in totals}
        steps = next(iter(by_method.values()))
        listed = steps[:_MOST_STEPS]
        queries = [plain(" ".join(step.query.split()), width=200) for step in listed]
        queries.append(Text(f"all {plural(len(steps), 'step')}", "bold"))
        parts = [len(step.shown + step.missed) for step in steps]
        counts = [Text(str(n)) for n in (*parts[:_MOST_STEPS], sum(parts))]
        columns = [GridColumn("next query", queries, least=20), GridColumn("parts", counts, True)]
        for name, (shown, total) in totals.items():
            cells = [Text(str(len(step.shown))) for step in by_method[name][:_MOST_STEPS]]
            cells.append(Text(percent(shown / max(total, 1)), "bold"))
            columns.append(GridColumn(name, cells, right=True))
        yield from grid(columns, width, 1)
        yield Text()
        closing = "The columns and tests of each query that the preview before it showed."
        details = ".steps" if current_flags() is None else "-f json"
        yield plain(f"{closing} {details} lists them.", "dim")
