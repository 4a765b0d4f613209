"""The input of the detectors: a table, its sample, and the statistics of each column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from subtab_cli.quality.assessment import Assessment, Suspect, assess
from subtab_cli.quality.fields import Field
from subtab_cli.table.scans.joints import Joint
from subtab_cli.table.table import Sample, Table


@dataclass(frozen=True, eq=False)
class Survey:
    """A table with its fields. A finding with over `listed` rows or values is partial."""

    table: Table
    sample: Sample
    fields: tuple[Field, ...]
    listed: int
    #: A cell is suspect if it is wrong with at least this probability.
    min_confidence: float
    #: Counts of combinations of values that an earlier scan made. They can save another scan.
    joints: Sequence[Joint] = ()

    @cached_property
    def assessment(self) -> Assessment:
        """The model's scores of the cells. Placeholders that are known at first use are gaps."""
        least = self.min_confidence
        return assess(self.table, self.sample, self.fields, least, self.listed, self.joints)

    @cached_property
    def suspects(self) -> list[list[Suspect]]:
        """The cells of each column that the model suspects."""
        columns = range(len(self.fields))
        return [list(self.assessment.suspects(at, self.min_confidence)) for at in columns]

    @property
    def text_fields(self) -> Iterable[Field]:
        return (own for own in self.fields if own.is_text and own.texts)

    @property
    def ordered_fields(self) -> Iterable[Field]:
        """The columns of numbers and dates, except codes and integers too large for a double."""
        return (
            own
            for own in self.fields
            if own.summary.spread and own.cells.ordered and not own.is_code
        )
