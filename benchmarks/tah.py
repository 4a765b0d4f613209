"""Hierarchies and relaxation: their time beside a preview's, and the quality of the trees."""

from pathlib import Path

import numpy as np
from common import SUBTAB, arguments, flights, made, print_table, side_by_side

SKEWED = [
    ("flights", "dep_delay"),
    ("flights", "distance"),
    ("diamonds", "carat"),
    ("taxis", "fare"),
    ("titanic", "fare"),
    ("movies", "Production Budget"),
    ("adult", "capital_gain"),
]
PARTS = (3, 5)
#: A table, a column, SQL for its parent, and the columns that are hidden since they give it away.
TUNED = [
    ("tables/lending.parquet", "sub_grade", "sub_grade[1]", []),
    ("tables/taxis.parquet", "pickup_zone", "pickup_borough", ["pickup_borough"]),
    (
        "tables/taxis.parquet",
        "dropoff_zone",
        "dropoff_borough",
        ["dropoff_borough", "pickup_borough"],
    ),
    ("tables/airports.parquet", "city", "state", ["state"]),
    (
        "tables/adult.parquet",
        "education",
        "(education_num > 8)::INT + (education_num > 12)::INT",
        ["education_num"],
    ),
    ("wide/openintro.nycflights.parquet", "tailnum", "carrier", ["carrier"]),
    ("wide/plyr.baseball.parquet", "team", "lg", ["lg"]),
    ("wide/AER.ResumeNames.parquet", "name", "gender", ["gender", "ethnicity"]),
    ("series/sp500_members.parquet", "GICS Sub-Industry", '"GICS Sector"', ["GICS Sector"]),
    ("clean/lme4.Arabidopsis.csv.gz", "popu", "reg", ["reg"]),
    ("clean/Stat2Data.Swahili.csv.gz", "School", "Province", ["Province"]),
    (
        "dirty/beers/clean.csv",
        "style",
        "nullif(regexp_extract(style, 'IPA|Stout|Porter|Lager|Pilsn|Wheat|Pale Ale'), '')",
        [],
    ),
]
#: These tables were set aside before the method was tuned.
HELD_OUT = [
    ("clean/causaldata.gapminder.csv.gz", "country", "continent", ["continent"]),
    ("clean/ggplot2.mpg.csv.gz", "model", "class", ["class"]),
    ("clean/ggplot2.mpg.csv.gz", "model", "manufacturer", ["manufacturer"]),
    ("clean/plm.Produc.csv.gz", "state", "region", ["region"]),
    ("clean/nycflights13.planes.csv.gz", "model", "manufacturer", ["manufacturer"]),
    ("clean/Stat2Data.Kershaw.csv.gz", "Outcome", "Class", ["Class", "Result"]),
    ("series/nyc_311.parquet", "Community Board", "Borough", ["Borough"]),
    ("series/nyc_311.parquet", "City", "Borough", ["Borough"]),
    ("series/use_of_force.parquet", "force_type_action", "force_type", ["force_type"]),
    ("tables/spotify.parquet", "playlist_subgenre", "playlist_genre", ["playlist_genre"]),
    (
        "tables/spotify.parquet",
        "playlist_name",
        "playlist_genre",
        ["playlist_genre", "playlist_subgenre"],
    ),
    ("wide/openintro.epa2012.parquet", "carline", "car_truck", ["car_truck", "class"]),
]
QUERIES = 500


def timing(options):
    big = flights(options)
    keys = made(
        options,
        "million_keys.parquet",
        "SELECT 'k' || i AS key, hash(i) / 1e15 AS x, i % 7 AS kind FROM range(1000000) AS t(i)",
    )
    relax, build = [SUBTAB, "relax", big], [SUBTAB, "tah", "build"]
    commands = {
        "preview": [SUBTAB, big],
        "trees for all columns, as JSON": [*build, big, "-f", "json"],
        "relax, categories": [*relax, "--where", "origin = 'LGA' AND dest = 'SFO'"],
        "relax, mixed": [*relax, "--where", "dep_delay > 900 AND carrier = 'WN' AND month = 2"],
        "relax, a point": [*relax, "--near", "distance=3000,air_time=100"],
        "relax, 4,043 categories": [*relax, "--where", "tailnum = 'N14228' AND dest = 'HNL'"],
        "relax, a row on all columns": [*relax, "--like", "77"],
        "4,043 categories": [*build, big, "--columns", "tailnum"],
        "a million numbers": [*build, keys, "--columns", "x"],
    }
    refused = {"a million categories (refused)": [*build, keys, "--columns", "key"]}
    times = side_by_side(commands, options.runs) | side_by_side(refused, options.runs, codes=(3,))
    base = times["preview"]
    print_table(
        ["Job", "Time, memory", "Previews", "Previews (CPU)"],
        (
            [name, t, f"{t.seconds / base.seconds:.1f}x", f"{t.cpu / base.cpu:.1f}x"]
            for name, t in times.items()
        ),
    )


def tree_cuts(root, parts):
    """The cuts of a DISC tree, with the node that saves the most error opened each time."""

    def saved(node):
        return node.count * node.error - sum(c.count * c.error for c in node.children)

    nodes = [root]
    while len(nodes) < parts:
        nodes.remove(best := max((node for node in nodes if node.children), key=saved))
        nodes += best.children
    return sorted(int(node.members[0]) for node in nodes)[1:]


def least_partition(size, parts, costs):
    """The cuts with the least sum of costs. `costs(start)` rates each cluster from there."""
    best, starts = np.full((parts + 1, size + 1), np.inf), np.zeros((parts + 1, size + 1), int)
    best[0, 0] = 0
    for start in range(size):
        offers = best[:-1, start, None] + costs(start)
        better = offers < best[1:, start + 1 :]
        best[1:, start + 1 :][better], starts[1:, start + 1 :][better] = offers[better], start
    cuts = [size]
    for part in range(parts, 1, -1):
        cuts.insert(0, int(starts[part, cuts[0]]))
    return cuts[:-1]


def cut_errors(root, parts):
    from subtab_cli.binning.disc import prefix_errors, relaxation_error

    values, counts = root.domain.values[:, 0], root.domain.counts

    def negative_entropies(start):
        shares = counts[start:].cumsum() / counts.sum()
        return shares * np.log(shares)

    methods = [
        least_partition(len(values), parts, lambda at: prefix_errors(values[at:], counts[at:])),
        tree_cuts(root, parts),
        least_partition(len(values), parts, negative_entropies),
        sorted((np.argsort(-np.diff(values), kind="stable")[: parts - 1] + 1).tolist()),
    ]
    return [relaxation_error(values, counts, cuts) for cuts in methods]


def cuts(options):
    from subtab_cli.api.tah import tah_build

    def rows():
        for table, column in SKEWED:
            path = options.data / "tables" / f"{table}.parquet"
            root = tah_build(path, columns=[column], method="disc").hierarchies[0].root
            for parts in PARTS:
                optimum, *others = cut_errors(root, parts)
                ratios = (f"{error / optimum:.2f}" for error in others)
                yield [f"{table}: {column}", parts, f"{optimum:.4g}", *ratios]

    print_table(["Column", "Parts", "Optimum", "DISC", "Maximum entropy", "Biggest gap"], rows())


def median_tree(points, members, axis=0):
    """A 2-d tree: the columns take turns, and each cut halves the rows."""
    from subtab_cli.hierarchy.tree import Node

    if len(members) == 1:
        return Node(points, members)
    halves = np.array_split(members[points.values[members, axis].argsort(kind="stable")], 2)
    return Node.over(median_tree(points, np.sort(half), 1 - axis) for half in halves)


def lowest_node(root, point, wanted):
    """The members of the lowest node with enough rows on the way down to a point."""

    def gap(node):
        low, high = node.box
        return (np.maximum(np.maximum(low - point, point - high), 0) / scales).sum()

    node, scales = root, [root.domain.scale(axis) for axis in range(len(point))]
    while node.children and (below := min(node.children, key=gap)).count >= wanted:
        node = below
    return node.members


def neighbours(options):
    """Accuracy is the share of the true nearest that are retrieved, and efficiency the share of
    the retrieved that are among them."""
    from subtab_cli.api.relax import relax
    from subtab_cli.api.tah import tah_build
    from subtab_cli.table.opening import open_table

    path, columns = options.data / "tables" / "airports.parquet", ["longitude", "latitude"]
    roots = {
        name: tah_build(path, columns=columns, joint=True, greedy=greedy, leaf_size=1)
        .hierarchies[0]
        .root
        for name, greedy in [("M-DISC", False), ("Greedy M-DISC", True)]
    }
    points = roots["M-DISC"].domain
    everything = np.arange(len(points.counts))
    roots["2-d tree"] = median_tree(points, everything)
    with open_table(path, {}) as table:
        read = f"SELECT {', '.join(columns)} FROM ({table.sql})"
        places = np.column_stack(table.engine.arrays(read))
    scales = [np.abs(values[:, None] - values).mean() for values in places.T]
    rng = np.random.default_rng(0)
    scores = {name: [] for name in [*roots, "Exhaustive search"]}
    exact = 0
    for _ in range(QUERIES):
        point = np.array([rng.choice(values) for values in places.T])
        wanted = int(rng.integers(1, 21))
        distances = (np.abs(places - point) / scales).mean(axis=1)
        least = np.sort(distances)[:wanted]
        near = (np.abs(points.values - point) / scales).mean(axis=1) <= least[-1]
        for name, own in scores.items():
            members = lowest_node(roots[name], point, wanted) if name in roots else everything
            hits = min(points.counts[members[near[members]]].sum(), wanted)
            own.append((hits / wanted, hits / points.counts[members].sum()))
        rows = relax(path, near=dict(zip(columns, point, strict=True)), at_least=wanted).rows
        exact += np.allclose(distances[np.array(rows) - 1], least, rtol=1e-12, atol=0)
    print_table(
        ["Method", "Accuracy", "Efficiency"],
        ([name, *(f"{mean:.3f}" for mean in np.mean(own, axis=0))] for name, own in scores.items()),
    )
    print(f"relax returned the true nearest n in {exact} of {QUERIES} queries.")


def dendrogram_purity(root, parents):
    """For two values with one parent, the share of their lowest common node that has it too.

    It is the mean over all such pairs. `parents` has a code for each value, or -1 for none.
    """
    total = pairs = 0

    def visit(node):
        nonlocal total, pairs
        own = np.bincount(parents[node.members] + 1, minlength=parents.max() + 2)[1:]
        meeting = own * (own - 1) - sum(each * (each - 1) for each in map(visit, node.children))
        total, pairs = total + meeting @ own / max(own.sum(), 1), pairs + meeting.sum()
        return own

    visit(root)
    return total / pairs


def purities(path, column, parent, hidden):
    """The purity of a flat tree, of PKI's and of the default one, and that with nothing hidden."""
    import duckdb

    from subtab_cli.api.tah import tah_build
    from subtab_cli.hierarchy.tree import Node

    query = f"""SELECT "{column}", mode({parent} ORDER BY {parent}) FROM '{path}' GROUP BY 1"""
    truth = dict(duckdb.sql(query).fetchall())
    roots = [
        tah_build(path, columns=[column], exclude=exclude, method=method).hierarchies[0].root
        for method, exclude in [("pki", hidden), ("informed", hidden), ("informed", [])]
    ]
    codes = {None: -1}
    parents = np.array([codes.setdefault(truth[v], len(codes) - 1) for v in roots[0].values])
    flat = Node(roots[0].domain, roots[0].members)
    return [dendrogram_purity(root, parents) for root in (flat, *roots)]


def purity(options):
    for title, cases in [("Tuned on", TUNED), ("Held out", HELD_OUT)]:
        found = {
            f"{Path(path).name}: {column} in {hidden[0] if hidden else 'its kind'}": purities(
                options.data / path, column, parent, hidden
            )
            for path, column, parent, hidden in cases
        }
        found["Mean"] = np.mean(list(found.values()), axis=0)
        print_table(
            [title, "No tree", "PKI", "Informed", "Informed, parent not hidden"],
            ([name, *(f"{each:.2f}" for each in own)] for name, own in found.items()),
        )


if __name__ == "__main__":
    options = arguments(
        __doc__,
        cuts="compare DISC with other cuts and with the optimum, in place of the timing",
        purity="hide parent columns and see how well trees find them, in place of the timing",
        neighbours="run the nearest-n queries on the airports, in place of the timing",
    )
    chosen = [run for run in (cuts, neighbours, purity) if getattr(options, run.__name__)]
    for run in chosen or [timing]:
        run(options)
