"""The forms of learned checks, of the changes that were accepted, and of an exported contract."""

import json
import tomllib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.quality.checks.suite import LearnedChecks, read_suite
from subtab_cli.render.text import hanging, plain
from subtab_cli.render.view import View
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import plural

if TYPE_CHECKING:
    from subtab_cli.quality.checks.workflows.accept import AcceptedChanges
    from subtab_cli.quality.checks.workflows.odcs import DataContract

_STYLES = {"changed": "yellow", "added": "green", "removed": "red", "kept": "bold red"}


@dataclass(frozen=True)
class LearnedChecksView(View):
    kind = "checks"
    learned: LearnedChecks

    def json(self) -> dict[str, Any]:
        """The TOML document, including its own version, with dates as ISO text."""
        return json.loads(json.dumps(tomllib.loads(self.learned), default=str))

    def records(self) -> Records:
        types = dict.fromkeys(("name", "kind", "columns", "severity", "expected"), str)
        return Records.of(
            {**types, "tolerate": float},
            (
                (c.title, c.key, ", ".join(c.columns), c.severity, c.expected(), c.tolerate)
                for c in read_suite(self.learned).checks
            ),
        )

    def text(self) -> str:
        return self.learned.rstrip("\n")


@dataclass(frozen=True)
class AcceptedView(View):
    kind = "accepted"
    accepted: "AcceptedChanges"

    def json(self) -> dict[str, Any]:
        accepted = self.accepted
        changes = list(map(asdict, accepted.changes))
        return {"expect": accepted.expect, "passed": accepted.passed, "changes": changes}

    def records(self) -> Records:
        types: dict[str, type] = dict.fromkeys(("action", "check", "detail"), str)
        return Records.of(types, ((c.action, c.check, c.detail) for c in self.accepted.changes))

    def terminal(self, width: int) -> Iterator[RenderableType]:
        accepted = self.accepted
        for each in accepted.changes:
            yield Text.assemble(
                (f"{each.action:<9}", _STYLES[each.action]), plain(each.check, "bold")
            )
            yield from hanging(Text(" " * 9), plain(each.detail), width)
        made = sum(each.action != "kept" for each in accepted.changes)
        done = f"Made {plural(made, 'change')} in" if made else "Changed nothing in"
        state = "passes" if accepted.passed else "still fails"
        style = "bold green" if accepted.passed else "bold red"
        yield plain(f"{done} {accepted.expect}; the data {state}.", style)


@dataclass(frozen=True)
class ContractView(View):
    kind = "contract"
    contract: "DataContract"

    def json(self) -> dict[str, Any]:
        return {"contract": self.contract.document, "unexpressed": self.contract.unexpressed}

    def records(self) -> Records:
        return Records.of({"unexpressed": str}, zip(self.contract.unexpressed))

    def text(self) -> str:
        return self.contract.to_yaml().rstrip("\n")
