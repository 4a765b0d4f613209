"""The questions that have one answer: drivers, findings and rules."""

from collections.abc import Iterable, Sequence
from functools import partial

import subtab_cli
from subtab_cli.api.explorer.script import Call
from subtab_cli.render.explorer.entry import ListEntry
from subtab_cli.tui.question import Question
from subtab_cli.tui.session import Session
from subtab_cli.tui.view import Key

#: Up to so many cells, a whole profile takes about a second, and is made unasked.
_PROFILED_CELLS = 500_000


class DriversQuestion(Question["subtab_cli.Drivers"]):
    name, activity = "drivers", "Finding drivers"

    def find(self) -> "subtab_cli.Drivers":
        return subtab_cli.drivers(self.subset.opened, target=self.target, **self.options)

    def answer_entries(self, width: int) -> Iterable[ListEntry]:
        from subtab_cli.render.explorer.drivers import DriverEntries

        return DriverEntries(self.answer).entries(width)

    def calls(self) -> Sequence[Call]:
        return [("drivers", {"target": self.target})]

    def bindings(self) -> list[Key]:
        name = self.current.name if self.current else None
        if not isinstance(name, str):
            return super().bindings()
        return [
            *super().bindings(),
            Key("-", self.pick_opposite, "show the lowest", "the column's lowest rows", "Drill"),
            Key(
                "x", partial(self._leave_out, name), "leave out", "hide it, and ask again", "Drill"
            ),
        ]

    def hint(self) -> str:
        entry = self.current
        return f"Enter opens {entry.step.words}" if entry and entry.step else super().hint()

    def _leave_out(self, name: str) -> None:
        if name not in self.session.layout.hidden:
            self.session.layout.toggle_hidden(name)
        DriversQuestion(self.session, self.target).open()


class RulesQuestion(Question["subtab_cli.Rules"]):
    name, activity = "rules", "Finding rules"

    def find(self) -> "subtab_cli.Rules":
        if self.target is None:
            return subtab_cli.rules(self.subset.opened, **self.options)
        return subtab_cli.rules(self.subset.opened, target=self.target, **self.options)

    def answer_entries(self, width: int) -> Iterable[ListEntry]:
        from subtab_cli.render.explorer.answers import rule_entries

        return rule_entries(self.answer, width)

    def calls(self) -> Sequence[Call]:
        return [("rules", {"target": self.target})]

    def bindings(self) -> list[Key]:
        broken = Key("-", self.pick_opposite, "exceptions", "the rows that break the rule", "Drill")
        return [*super().bindings(), broken, self.target_key()]


class FindingsQuestion(Question["subtab_cli.Profile"]):
    name, activity = "findings", "Looking for faults"

    def find(self) -> "subtab_cli.Profile":
        return subtab_cli.profile(self.subset.opened, **self.options)

    def show(self, answer: "subtab_cli.Profile") -> None:
        super().show(answer)
        self.place.findings |= _by_column(answer)

    def pick(self) -> None:
        super().pick()
        if (entry := self.current) and isinstance(entry.name, str):
            self.session.layout.go_to(entry.name)

    def answer_entries(self, width: int) -> Iterable[ListEntry]:
        from subtab_cli.render.explorer.answers import finding_entries

        return finding_entries(self.answer, width)

    def calls(self) -> Sequence[Call]:
        return [("profile", {})]


def look_for_findings(session: Session) -> None:
    """Fill the panel's findings while nothing else runs. Of a large table, profile one column."""
    place, name = session.place, session.layout.current
    if name in place.findings:
        return
    options = place.subset.options(session.layout.hidden)
    if place.overview.size * len(place.overview.columns) > _PROFILED_CELLS:
        options["columns"] = [name]

    session.run_idly(
        lambda: subtab_cli.profile(place.subset.opened, **options),
        lambda profile: place.findings.update(_by_column(profile)),
        lambda: place.findings.update({name: None}),
    )


def _by_column(profile: "subtab_cli.Profile") -> dict[str, list["subtab_cli.Finding"]]:
    names = (column.name for column in profile.columns)
    return {name: [one for one in profile.findings if name in one.columns] for name in names}
