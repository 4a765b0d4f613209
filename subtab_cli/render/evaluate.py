"""A sub-table's exact score."""

from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass
from typing import Any

from rich.text import Text

from subtab_cli.preview.evaluation import Evaluation
from subtab_cli.render.text import plain
from subtab_cli.render.view import View
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import plural


@dataclass(frozen=True)
class EvaluationView(View):
    kind = "evaluation"
    result: Evaluation

    def json(self) -> dict[str, Any]:
        return asdict(self.result)

    def records(self) -> Records:
        score = self.result.score
        return Records.of(dict.fromkeys(asdict(score), float), [astuple(score)])

    def terminal(self, width: int) -> Iterator[Text]:
        result = self.result
        for name, value in asdict(result.score).items():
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
