"""Cells that break an approximate functional dependency, such as a ZIP code with two cities."""

from collections.abc import Iterator

from subtab_cli.quality.assessment import Reason
from subtab_cli.quality.results import Finding
from subtab_cli.quality.survey import Survey
from subtab_cli.quality.suspects import findings

TURN = 90


def detect(survey: Survey) -> Iterator[Finding]:
    message = "not the value that other rows have with the same {keys}"
    return findings(survey, Reason.DEPENDENCY, "broken-dependency", message)
