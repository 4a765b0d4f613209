"""The summary of each column within each group of a profile's `by`."""

from dataclasses import dataclass, replace

from subtab_cli.quality.group_by import Subset, subsets
from subtab_cli.quality.profiler import Profiler
from subtab_cli.quality.results import ColumnProfile, Profile
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.statistics import summaries
from subtab_cli.table.scans.value_counts import count_values


@dataclass(frozen=True)
class GroupSummary:
    """One group, with its `columns` in the order and with the types of the whole table's."""

    label: str
    rows: int
    columns: tuple[ColumnProfile, ...]


@dataclass(frozen=True)
class GroupedProfile(Profile, view="groups.GroupedProfileView"):
    """A profile whose findings come from within `groups`."""

    groups: tuple[GroupSummary, ...] = ()


def with_groups(profiler: Profiler, profile: Profile) -> Profile:
    """The profile with a summary of each group, if it has groups."""
    if profile.by is None:
        return profile
    groups = (_summary(profiler, profile, each) for each in subsets(profiler.table, profile.by))
    return GroupedProfile(**vars(profile), groups=tuple(groups))


def _summary(profiler: Profiler, profile: Profile, subset: Subset) -> GroupSummary:
    table = subset.table
    typed = {name: type_ for name, type_ in profiler.types.items() if type_}
    tests = [type_.rejects(table.column(name)) for name, type_ in typed.items()]
    rejected = dict(zip(typed, count_where(table, tests), strict=True))
    summed = summaries(table, count_values(table, subset.sample))
    columns = (
        replace(own, invalid=rejected.get(own.name, summary.invalid), summary=summary)
        for own, summary in zip(profile.columns, summed, strict=True)
    )
    return GroupSummary(subset.label, table.size, tuple(columns))
