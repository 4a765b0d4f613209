"""The worked numbers of Chu's slides "Data Mining Techniques for Query Relaxation"."""

import numpy as np
import pytest

from subtab_cli.binning.disc import relaxation_error
from subtab_cli.hierarchy.disc import disc_cut, grow
from subtab_cli.hierarchy.domains import Points
from subtab_cli.hierarchy.profiles import Attribute, Profiles
from subtab_cli.hierarchy.tree import Node
from subtab_cli.relaxation.results import Answers, Neighbourhood, Relaxation
from subtab_cli.stats.information import entropy
from subtab_cli.table.scans.fetch import Records
from subtab_cli.table.schema.column import Column


def near(figure, digits=2):
    return pytest.approx(figure, abs=0.51 * 10**-digits)


def tree(numbers):
    values, counts = np.unique(np.array(numbers, dtype=float), return_counts=True)
    return grow(Points((Column("x", "DOUBLE"),), values[:, None], counts), disc_cut)


def partition_error(*parts):
    return sum(len(part) * tree(part).error for part in parts) / sum(map(len, parts))


def two_values(rows, *attributes):
    """The parent of two values with so many rows, and for each attribute their two histograms."""
    domain = Profiles(
        Column("x", "VARCHAR"),
        ("a", "b"),
        np.array(rows),
        np.array(rows),
        tuple(Attribute("", 1.0, len(first)) for first, _ in attributes),
        np.hstack(attributes),
    )
    return Node.over(Node(domain, np.array([at])) for at in range(2))


def test_slides_13_and_14_cluster_by_correlation(subtab):
    def root(*rows):
        table = "\n".join(["A,B,C", *rows]) + "\n"
        options = "--columns", "A", "--method", "pki", "-f", "json"
        result = subtab("tah", "build", "-", *options, stdin=table)
        return result.json["hierarchies"][0]["root"]

    a1, a2, a3 = "a1,b1,c1\na1,b2,c1", "a2,b1,c1", "a3,b2,c1"
    assert [root(*pair)["correlation"] for pair in [(a1, a2), (a1, a3), (a2, a3)]] == [
        0.75,
        0.75,
        0.5,
    ]
    whole = root(a1, a2, a3)
    assert [child["label"] for child in whole["children"]] == ["a1 and a2", "a3"]
    assert (whole["correlation"], whole["children"][0]["correlation"]) == (near(0.67), 0.75)


def test_slide_17_averages_over_the_attributes():
    same, different, medium = ([10], [2]), ([10, 0], [0, 2]), ([5, 5], [2, 0])
    assert two_values([10, 2], same, same, different, medium).correlation == near(0.63)


def test_slide_18_europeans_and_asians():
    apart, eyes, heights = ([24, 0], [0, 12]), ([1, 23], [12, 0]), ([5, 11, 8], [8, 3, 1])
    assert two_values([24, 12], eyes).correlation == pytest.approx(0.0416, abs=1e-4)
    assert two_values([24, 12], heights).correlation == near(0.2812, 4)
    total = 4 * two_values([24, 12], apart, apart, eyes, heights).correlation
    assert total == pytest.approx(0.3228, abs=2e-4)


def test_slide_21_entropy_cannot_tell_a_good_partition_from_a_bad_one():
    good, bad = ([1, 1, 2], [99, 99, 100]), ([1, 1, 2], [3, 100, 100])
    entropies = [entropy(np.unique(np.concatenate(p), return_counts=True)[1]) for p in (good, bad)]
    assert entropies[0] == pytest.approx(entropies[1])
    assert partition_error(*good) < partition_error(*bad)


def test_slide_27_errors_and_correlations():
    a = tree([1, 2, 3, 5, 6])
    b, c = a.children
    assert (b.label, c.label) == ("1 to 3", "5 to 6")
    assert (a.error, b.error, c.error) == (near(2.08), pytest.approx(8 / 9), 0.5)
    assert (a.correlation, b.correlation, c.correlation) == (near(0), near(0.57), near(0.76))


def test_slide_28_disc_beats_maximum_entropy():
    assert (tree([1, 1, 2]).error, tree([3, 100, 100]).error) == (near(0.44), near(43.11))
    assert partition_error([1, 1, 2], [3, 100, 100]) == near(21.78)
    assert [node.label for node in tree([1, 1, 2, 3, 100, 100]).children] == ["1 to 3", "100"]
    assert partition_error([1, 1, 2, 3], [100, 100]) == near(0.58)


def test_slides_22_and_28_disc_beats_the_biggest_gap():
    assert relaxation_error(np.array([1.0, 10, 20]), np.array([3, 2, 1]), [2]) == near(3.6)
    assert [node.label for node in tree([1, 1, 1, 10, 10, 20]).children] == ["1", "10 to 20"]
    assert partition_error([1, 1, 1], [10, 10, 20]) == near(2.22)


@pytest.mark.parametrize(
    ("at_least", "cargos", "error"), [(1, [10], 0.167), (4, [10, 21, 30, 44], 0.334)]
)
def test_slides_38_and_39_cargos(subtab, parquet, at_least, cargos, error):
    """The slides give four rows and the columns' errors. A fifth, far row supplies the errors."""

    def fifth(values, wanted):
        pairs = sum(abs(a - b) for a in values for b in values)
        return ((25 * wanted - pairs) / 2 + sum(values)) / 4

    feet, weights = [296, 301, 304, 306], [740, 737, 746, 745]
    rows = [*zip([10, 21, 30, 44], feet, weights, strict=True)]
    rows.append((99, fifth(feet, 11.95), fifth(weights, 9.88)))
    path = parquet(f"FROM (VALUES {str(rows)[1:-1]}) AS cargos(id, square_feet, weight)")
    where = "square_feet = 300 AND weight = 740"
    found = subtab("relax", path, "--where", where, "--at-least", at_least, "-f", "json").json
    assert sorted(line[0] for line in found["cells"]) == cargos
    assert found["error"] == near(error, 3)


def test_slide_40_a_symmetric_column_is_cut_at_its_median():
    left, right = tree([1, 3, 4, 4, 5, 6, 7, 7, 8, 10]).children
    assert left.count == right.count


def test_slide_52_the_expected_error_is_the_mean_over_the_hierarchies():
    nodes = (Neighbourhood(("torque",), "", 0.06), Neighbourhood(("size",), "", 0.1))
    nothing = Answers(Records((), ()), (), (), (), ranking=None)
    assert Relaxation("", "", 0, 0, nothing, (), neighbourhoods=nodes).expected_error == near(0.08)
