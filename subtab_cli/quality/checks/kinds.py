"""Every kind of check that a checks file may name."""

from subtab_cli.quality.checks.aggregate_checks import (
    Distribution,
    Fresh,
    Includes,
    NoOtherColumns,
    RowCount,
    TopShare,
)
from subtab_cli.quality.checks.association import GoesWith
from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.key_checks import FixedBy, Holds, Unique
from subtab_cli.quality.checks.linked_checks import Count, References, Sum
from subtab_cli.quality.checks.row_checks import (
    Decimals,
    HasType,
    InCase,
    InRange,
    InSet,
    Length,
    Matches,
    NotMissing,
)
from subtab_cli.quality.checks.sample_checks import Distinct, Median, Near, OneSpelling
from subtab_cli.quality.checks.time_checks import DailyCycle, NewerThan, NotFuture, Period

CHECK_CLASSES: tuple[type[Check], ...] = (
    *(References, Sum, Count),
    *(HasType, NotMissing, InRange, InSet, Matches, InCase, Decimals),
    *(RowCount, NoOtherColumns, Fresh, TopShare, Distribution, Unique, FixedBy, Holds),
    *(Length, Includes, Distinct, Median, Near, OneSpelling, GoesWith),
    *(NotFuture, NewerThan, Period, DailyCycle),
)
