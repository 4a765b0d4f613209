"""Every kind of check that a checks file may name."""

from subtab_cli.quality.checks.aggregate_checks import (
    Distribution,
    Fresh,
    NoOtherColumns,
    RowCount,
    TopShare,
)
from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.key_checks import FixedBy, Holds, Unique
from subtab_cli.quality.checks.row_checks import (
    Decimals,
    HasType,
    InCase,
    InRange,
    InSet,
    Matches,
    NotMissing,
)

CHECK_CLASSES: tuple[type[Check], ...] = (
    *(HasType, NotMissing, InRange, InSet, Matches, InCase, Decimals),
    *(RowCount, NoOtherColumns, Fresh, TopShare, Distribution, Unique, FixedBy, Holds),
)
