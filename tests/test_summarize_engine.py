"""The tour's measures, operators and guides against naive versions on small tables."""

import math
import statistics
from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.coded import Coded
from subtab_cli.explore.tour.operators import Origin
from subtab_cli.explore.tour.pipeline import Pipeline, fit_scales, origins_in, top1
from subtab_cli.explore.tour.space import SegmentSpace
from subtab_cli.explore.tour.swap import first_summary, swap
from subtab_cli.explore.tour.utility import Scale
from subtab_cli.options.summarize import OPERATORS, SCHEMES
from subtab_cli.table.schema.column import Column

RANGES, LETTERS, MISSING = 5, 4, 6
K, LEAST = 3, 3


class Naive:
    """Three ordered columns, the last with gaps, and two of categories. Rows are tuples."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        base = rng.integers(RANGES, size=400)
        near = [(base + rng.integers(2, size=400)) % RANGES for _ in range(2)]
        near[1][rng.random(400) < 0.15] = MISSING
        letters = [(base + rng.integers(3, size=400)) % LETTERS, rng.integers(LETTERS, size=400)]
        codes = np.array([base, *near, *letters])
        bins = [ColumnBins.of_ranges(Column(name, "DOUBLE"), [1, 2, 3, 4]) for name in "abc"]
        bins += [ColumnBins.of_values(Column(name, "VARCHAR"), "wxyz") for name in "de"]
        self.space = SegmentSpace(Coded(tuple(bins), codes), K, LEAST)
        self.table = [tuple(row) for row in codes.T.tolist()]
        self.item = {pair: at for at, pair in enumerate(self.space.items.pairs)}
        self.counts = [Counter(column) for column in codes.tolist()]
        self.segments = [{}, {3: 1}, {3: 0, 4: 2}, {2: MISSING}]
        for row in self.table[:14]:
            columns = rng.permutation(5)[: rng.integers(1, 5)].tolist()
            self.segments.append({column: row[column] for column in sorted(columns)})

    def coded(self, conditions):
        return tuple(sorted(self.item[pair] for pair in conditions.items()))

    def rows(self, conditions):
        return [row for row in self.table if all(row[c] == v for c, v in conditions.items())]

    def position(self, column, code):
        if code == MISSING:
            return 0
        counts = [self.counts[column][each] for each in range(RANGES)]
        return ((sum(counts[:code]) + counts[code] / 2) / sum(counts) - 0.5) * math.sqrt(12)

    def measured(self, conditions):
        rows, spreads, vector = self.rows(conditions), [], []
        for column in range(3):
            places = [self.position(column, row[column]) for row in rows]
            gaps = [2.0 * (row[column] == MISSING) for row in rows]
            spreads.append(math.sqrt(np.var(places) + np.var(gaps)))
            vector += [statistics.fmean(places), statistics.fmean(gaps)]
        for column in (3, 4):
            shares = [sum(row[column] == v for row in rows) / len(rows) for v in range(LETTERS)]
            spreads.append(-sum(p * math.log(p, LETTERS) for p in shares if p))
            vector += shares
        return 1 / max(statistics.fmean(spreads), 0.01), np.array(vector) / 5

    def large(self, found):
        return [each for each in found if len(self.rows(each)) >= LEAST]

    def moves(self, segment):
        size = len(self.rows(segment))
        ordered = [column for column, code in segment.items() if column < 3 and code != MISSING]
        moves = {}
        for column in set(range(5)) - set(segment):
            parts = self.large(segment | {column: code} for code in range(MISSING + 1))
            parts = [part for part in parts if len(self.rows(part)) < size]
            moves["by-facet", column] = sorted(parts, key=lambda part: -len(self.rows(part)))[:K]
        for column in ordered:
            moves["by-neighbors", column] = self.shifts(segment, [column], [-1, 1])
        moves["by-superset", None] = self.supersets(segment)
        moves["by-distrib", None] = (
            self.shifts(segment, ordered, [-1, 1, -2, 2, -3, 3, -4, 4])
            if ordered
            else self.siblings(segment)
        )[:K]
        return {key: set(map(self.coded, found)) for key, found in moves.items() if found}

    def shifts(self, segment, columns, distances):
        return self.large(
            segment | {column: segment[column] + by for column in columns}
            for by in distances
            if all(0 <= segment[column] + by < RANGES for column in columns)
        )

    def siblings(self, segment):
        others = (segment | {column: code} for column in segment for code in range(MISSING + 1))
        found = self.large(other for other in others if other != segment)
        own = self.measured(segment)[1]
        return sorted(found, key=lambda other: np.abs(self.measured(other)[1] - own).sum())

    def supersets(self, segment):
        found = []
        for length in range(1, len(segment)):
            for kept in map(dict, combinations(segment.items(), length)):
                if all(self.rows(kept) != self.rows(other) for other in [segment, *found]):
                    found.append(kept)
        found = sorted(self.large(found), key=lambda kept: len(self.rows(kept)))[:K]
        return found or ([{}] if segment else [])


@pytest.fixture(params=range(3))
def naive(request):
    return Naive(request.param)


def test_measures_match_their_definitions(naive):
    for group in zip(naive.segments, naive.segments[1:], naive.segments[2:], strict=False):
        summary = naive.space.summary([naive.coded(each) for each in group])
        uniformities, vectors = zip(*map(naive.measured, group), strict=True)
        closest = min(np.abs(a - b).sum() for a, b in combinations(vectors, 2))
        assert summary.uniformity == pytest.approx(min(uniformities), rel=1e-6)
        assert summary.diversity == pytest.approx(closest, abs=1e-9)
        filled = sum(min(1, len(naive.rows(each)) / 4) for each in group)
        assert summary.fullness == pytest.approx(filled / K)


def test_a_segments_vector_gives_the_mean_of_its_rows_features(naive):
    space, segment = naive.space, naive.coded({3: 1})
    features = space.flags[space.members(segment)] @ space.variation.loadings
    (vector,) = space.measures.statistics(space.histograms([segment])).vectors
    assert vector * space.variation.from_vectors == pytest.approx(features.mean(axis=0))


def test_segments_share_a_key_just_if_they_share_their_rows(naive):
    whole_rows = [dict(enumerate(row)) for row in naive.table[:15]]
    segments = [*whole_rows, *({c: v for c, v in row.items() if c} for row in whole_rows)]
    keys = naive.space.summary(list(map(naive.coded, segments))).keys
    pairs = list(combinations(zip(map(naive.rows, segments), keys, strict=True), 2))
    assert all((a[0] == b[0]) == (a[1] == b[1]) for a, b in pairs)
    assert any(a[1] == b[1] for a, b in pairs)


def test_operators_match_their_definitions(naive):
    used = set()
    for segment in naive.segments:
        moves = Origin(naive.space, naive.coded(segment), OPERATORS).moves
        assert {(m.operator, m.column): set(m.segments) for m in moves} == naive.moves(segment)
        used |= {move.operator for move in moves}
    assert used == set(OPERATORS)


@pytest.mark.parametrize("utility", ["screen", "paper"])
@pytest.mark.parametrize("weights", SCHEMES)
def test_top1_takes_the_best_of_all_untaken_actions(weights, utility):
    space = Naive(len(weights)).space
    origins, first = origins_in(space, OPERATORS), space.summary(first_summary(space))
    settings = {"k": K, "weights": weights, "utility": utility, "horizon": 6}
    pipeline = Pipeline(origins, settings, fit_scales(origins, first, 0))
    pipeline.start(first)
    taken, seen = set(), set(first.keys)
    for length in range(1, 6):
        keys = pipeline.steps[-1].summary.keys
        named = {each: (keys[each.place], each.at) for each in pipeline.actions()}
        untaken = [each for each in named if named[each] not in taken]
        tried = [pipeline.rewound(length).take(each) for each in untaken or named]
        chosen = top1(pipeline, pipeline.open_actions())
        step = pipeline.take(chosen)
        assert step.utility == max(each.utility for each in tried)
        assert step.novelty == len(set(step.summary.keys) - seen) / len(step.summary.keys)
        taken.add(named[chosen])
        seen |= set(step.summary.keys)


def test_only_the_papers_utility_prefers_two_tiny_sets(naive):
    space = naive.space
    full = space.summary(first_summary(space))
    scales = fit_scales(origins_in(space, OPERATORS), full, 0)
    full = replace(full, uniformity=1.3, diversity=0.3)
    tiny = replace(full, uniformity=9, diversity=2, fullness=space.fullness([1, 1]))
    for kind, best in (("screen", full), ("paper", tiny)):
        assert max(full, tiny, key=lambda s: scales.utility(s, 1, (1 / 3,) * 3, kind)) is best


@pytest.mark.parametrize("seed", range(5))
def test_swap_matches_trying_every_place(seed):
    vectors = np.random.default_rng(seed).normal(size=(60, 3))

    def closest(chosen):
        return min(np.abs(vectors[a] - vectors[b]).sum() for a, b in combinations(chosen, 2))

    chosen = list(range(2 + seed))
    for candidate in range(len(chosen), 60):
        swapped = [[*chosen[:at], candidate, *chosen[at + 1 :]] for at in range(len(chosen))]
        chosen = max([chosen, *swapped], key=closest)
    assert swap(vectors, 2 + seed) == sorted(chosen)


def test_a_scale_makes_skewed_values_standard():
    values = np.exp(np.random.default_rng(0).normal(size=500)).tolist()
    scale = Scale.fit(values)
    scores = [scale.z(value) for value in values]
    assert scale.power == 0
    assert (np.mean(scores), np.std(scores)) == pytest.approx((0, 1), abs=0.01)
    assert Scale.fit([3.0, 3.0]).percentile(3.0) == 0.5
