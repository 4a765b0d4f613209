"""Naming a node by what its members share, and what sets them apart from its siblings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.hierarchy.calendar import CALENDAR, coarse_times, period_name
from subtab_cli.hierarchy.domains import Points
from subtab_cli.hierarchy.held import shared_prefix
from subtab_cli.hierarchy.profiles import Profiles
from subtab_cli.hierarchy.sequences import Sequences
from subtab_cli.hierarchy.tree import Hierarchy, Node
from subtab_cli.words import percent, rounded

#: A condition describes a node only if this share of its rows meet it, and this share of the rows
#: of its average member. Fewer would not be typical of it.
_LEAST_SHARE = 0.7
#: A reader takes the condition to hold for each value named beside it, so it must mostly do so.
_LEAST_LISTED_SHARE = 0.5
#: The node's share must be this much greater than its siblings', or it sets nothing apart.
_LEAST_CONTRAST = 0.25
#: A node with most of its parent's rows meets any condition about as often as the parent does. So
#: its share must be this much greater than the parent's, unless it is at least the second number.
_LEAST_GAIN, _NEARLY_ALL = 0.1, 0.9
#: Unless the contrast is complete, it must also be this many standard errors. That is more than
#: usual because it is the best of many conditions.
_LEAST_ERRORS = 3.5
#: Simple conditions are preferred. One gains this much contrast if all rows meet it, and loses as
#: much for each further category that it lists.
_SIMPLICITY_BONUS = 0.05
#: A condition lists at most this many categories, so that it reads at a glance.
_MOST_LISTED = 3
#: In a tree of many values, no condition is sought below a node with few. Most nodes are there, so
#: that would take most of the time, and a list of their values is as short.
_MANY_VALUES, _FEW_VALUES = 1000, 8
#: Shares are rounded to this many decimals, so that float noise does not break ties.
_DECIMALS = 6
#: A series rises or falls if its correlation with time is at least this strong.
_TREND = 0.7


@dataclass(frozen=True)
class Describer:
    """Describes the nodes of one hierarchy. Nothing is stored, so an edit leaves nothing stale."""

    tree: Hierarchy

    def label(self, node: Node, parent: Node | None) -> str:
        """A node's name, or else its description, or else its values."""
        return node.name or self.description(node, parent) or node.content

    def labelled(self) -> Iterator[tuple[Node, str]]:
        """Each node below the root, with its label."""
        for parent in self.tree.root.walk():
            yield from ((node, self.label(node, parent)) for node in parent.children)

    def description(self, node: Node, parent: Node | None) -> str | None:
        """What a node's members share, if anything. The root and single values need no words."""
        domain = node.domain
        if parent is None or len(node.members) == 1:
            return None
        if isinstance(domain, Points):
            return period_name(domain, node.members) if self.tree.method == CALENDAR else None
        others = np.setdiff1d(parent.members, node.members, assume_unique=True)
        if isinstance(domain, Sequences):
            return _distinct_course(domain, node, parent, others)
        if not isinstance(domain, Profiles) or not domain.informed:
            return None
        too_small = len(domain.values) > _MANY_VALUES and len(parent.members) <= _FEW_VALUES
        condition = None if too_small else self._conditions.best(node.members, others)
        return " with ".join(filter(None, [_prefix(domain, node, others), condition])) or None

    @cached_property
    def _conditions(self) -> "_Conditions":
        assert isinstance(self.tree.domain, Profiles)
        return _Conditions(self.tree.domain)


def _prefix(domain: Profiles, node: Node, others: Ints) -> str | None:
    prefix = shared_prefix(node.values)
    if not prefix or any(domain.values[at].startswith(prefix) for at in others.tolist()):
        return None
    return f"{prefix}…"


@dataclass(frozen=True)
class _Conditions:
    """The conditions on one attribute that may describe a node: a range, or a few categories."""

    domain: Profiles

    def best(self, members: Ints, others: Ints) -> str | None:
        """The condition that best tells some members' rows from those of others, in words."""
        domain = self.domain
        own, rest = domain.places(members), domain.places(others)
        if len(own) < len(members) or not len(rest) or not domain.together.shape[1]:
            return None
        shares = np.array([self._shares(own), self._confidences[own].mean(0), self._shares(rest)])
        shares = np.vstack([shares, self._confidences[domain.places(domain.listed(members))]])
        sets = list(self._category_sets(shares[0] - shares[2]))
        totals = np.pad(shares.cumsum(axis=1), ((0, 0), (1, 0)))
        starts, stops = self._runs
        sums = [totals[:, stops] - totals[:, starts], *(shares[:, s].cumsum(1) for s in sets)]
        rows, average, elsewhere, *listed = np.hstack(sums).round(_DECIMALS)
        contrast = rows - elsewhere
        seen = [domain.seen[domain.known[each]].sum() for each in (own, rest)]
        # The standard error of a difference of shares is greatest when both are a half.
        least = max(_LEAST_CONTRAST, _LEAST_ERRORS * 0.5 * math.sqrt(1 / seen[0] + 1 / seen[1]))
        fit = (np.minimum(rows, average) >= _LEAST_SHARE) & (contrast >= min(least, 1))
        fit &= np.min(listed, axis=0) >= _LEAST_LISTED_SHARE
        own_rows, other_rows = (domain.counts[each].sum() for each in (members, others))
        gain = contrast * other_rows / (own_rows + other_rows)
        fit &= (gain >= _LEAST_GAIN) | (rows >= _NEARLY_ALL)
        if not fit.any():
            return None
        lists = [each[: size + 1] for each in sets for size in range(len(each))]
        merit = contrast + _SIMPLICITY_BONUS * (rows == 1)
        merit[len(starts) :] -= [_SIMPLICITY_BONUS * (len(each) - 1) for each in lists]
        best = int(np.where(fit, merit, -1).argmax())
        is_run = best < len(starts)
        bins = np.arange(starts[best], stops[best]) if is_run else lists[best - len(starts)]
        at = int(self._offsets.searchsorted(bins[0], side="right")) - 1
        words = domain.attributes[at].predicate(bins - self._offsets[at]).words
        return words if rows[best] == 1 else f"{words} ({percent(rows[best])})"

    def _shares(self, places: Ints) -> Floats:
        counts = self.domain.counts[self.domain.known[places]]
        return counts @ self._confidences[places] / counts.sum()

    def _category_sets(self, contrasts: Floats) -> Iterator[Ints]:
        """For each attribute of categories, the few with the most contrast, the greatest first."""
        for attribute, offset in zip(self.domain.attributes, self._offsets, strict=False):
            if not attribute.ordered and attribute.width > 2:
                own = contrasts[offset : offset + attribute.width].round(_DECIMALS)
                yield offset + np.argsort(-own, kind="stable")[:_MOST_LISTED]

    @cached_property
    def _confidences(self) -> Floats:
        return self.domain.together / self.domain.seen[self.domain.known, None]

    @cached_property
    def _offsets(self) -> Ints:
        return np.cumsum([0, *(each.width for each in self.domain.attributes)])

    @cached_property
    def _runs(self) -> tuple[Ints, Ints]:
        """The starts and stops of every single bin and every range, the shortest first."""
        runs = sorted(
            (length, start)
            for each, offset in zip(self.domain.attributes, self._offsets.tolist(), strict=False)
            for length in range(1, max(each.width if each.ordered else 0, 2))
            for start in range(offset, offset + each.width - length + 1)
        )
        lengths, starts = np.array(runs).T
        return starts, starts + lengths


def _distinct_course(domain: Sequences, node: Node, parent: Node, others: Ints) -> str | None:
    """A node's course, or its lead if that would only repeat its siblings' or parent's trend."""
    own, rest, above = (_course(domain, each) for each in (node.members, others, parent.members))
    same_trend = own and rest and own.partition(" until ")[0] == rest.partition(" until ")[0]
    return _lead(domain, node.members, others) if same_trend and own in (rest, above) else own


def _course(domain: Sequences, members: Ints) -> str | None:
    """The course of some series' mean: its size if levels are matched, its trend and its peak."""
    outline = domain.outline(members)
    if outline is None or not domain.seen[members].all():
        return None
    words = []
    if domain.match == "level":
        typical = float(np.nanmedian(domain.means[domain.places(members)]))
        words.append(f"{domain.measure} about {rounded(float(f'{typical:.2g}'))}")
    if np.ptp(outline) == 0:
        return ", ".join([*words, "flat"])
    trend = np.corrcoef(domain.starts, outline)[0, 1]
    times = coarse_times(domain.time, domain.starts)
    peak, trough = int(outline.argmax()), int(outline.argmin())
    if abs(trend) < _TREND or (peak > trough) != (trend > 0):
        return ", ".join([*words, f"highest {times[peak]}, lowest {times[trough]}"])
    verb, start, end = ("rises", trough, peak) if trend > 0 else ("falls", peak, trough)
    done = np.abs(outline[start : end + 1] - outline[start]) / np.ptp(outline)
    halfway = start + int((done >= 0.5).argmax())
    pace = [f"half by {times[halfway]}"] if times[halfway] != times[end] else []
    return ", ".join([*words, f"{verb} until {times[end]}", *pace])


def _lead(domain: Sequences, members: Ints, others: Ints) -> str | None:
    """The stretch of time in which some series stand highest above others of a like course."""
    own, rest = domain.outline(members), domain.outline(others)
    if own is None or rest is None or (lead := (own - rest).round(_DECIMALS)).max() <= 0:
        return None
    # The stretch has the greatest sum of leads, each less half of a typical one.
    totals = np.pad((lead - lead[lead > 0].mean() / 2).cumsum(), (1, 0))
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    times = coarse_times(domain.time, domain.starts)
    span = " to ".join(dict.fromkeys([times[int(totals[:stop].argmin())], times[stop - 1]]))
    return f"{'higher' if domain.match == 'level' else 'relatively high'} {span}"
