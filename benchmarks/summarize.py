"""Time `summarize`, measure its map, and compare its methods, presets and operators."""

import statistics
import time
from functools import partial

import common
import tour_maps

STEPS = 50
#: The paper's number of bins, which is twice the default.
BIN_COUNT = 10
SUMMARIZE = [common.SUBTAB, "summarize", "--bin-count", BIN_COUNT]
FEATURES = [
    "track_popularity",
    "danceability",
    "energy",
    "loudness",
    "speechiness",
    "acousticness",
    "instrumentalness",
    "liveness",
    "valence",
    "tempo",
    "duration_ms",
]


def enlarged(options, rows, columns):
    """`spotify` repeated, with noise of up to 5% of a deviation in each cell."""
    cells = ", ".join(
        f"{name} + (hash(hash(i, '{name}')) % 2001 / 1000 - 1) * 0.05"
        f" * (SELECT stddev({name}) FROM songs) AS {name}"
        for name in FEATURES[:columns]
    )
    query = f"""
        WITH songs AS (SELECT *, row_number() OVER () - 1 AS song, count(*) OVER () AS total
            FROM '{options.data}/tables/spotify.parquet')
        SELECT {cells} FROM (SELECT *, unnest(range(song, {rows}, total)) AS i FROM songs)
        ORDER BY i"""
    return common.made(options, f"spotify{rows}x{columns}.parquet", query)


def whole_tours(options, tables):
    commands = {"preview of flights": [common.SUBTAB, options.data / "tables/flights.parquet"]}
    for name, path in tables.items():
        commands[f"{STEPS} steps, {name}"] = [*SUMMARIZE, path, "--steps", STEPS]
    timings = common.side_by_side(commands, options.runs)
    preview = timings["preview of flights"]
    for name, timing in timings.items():
        yield name, timing, f"{timing.cpu:.2f} s", f"{timing.seconds / preview.seconds:.1f}x"


def training(options, name, path):
    command = [*SUMMARIZE, path, "--train", "-o", options.work / "policy.json"]
    timing = common.run_once(command)
    return name, timing, f"{timing.cpu:.1f} s"


def single_steps(name, path):
    """A step as the prompt takes it: the search, the pictures and the count over all rows."""
    from subtab_cli.api.summarize import open_tour

    times, cpu = [], time.process_time
    with open_tour(path, bin_count=BIN_COUNT) as session:
        session.tour()
        for _ in range(STEPS - 1):
            start = time.perf_counter(), cpu()
            session.step()
            session.tour()
            times.append((time.perf_counter() - start[0], cpu() - start[1]))
    walls, cpus = zip(*times, strict=True)
    figures = statistics.median(walls), max(walls), statistics.median(cpus)
    return name, *(f"{figure:.3f} s" for figure in figures)


def tour(path, **settings):
    from subtab_cli.api.summarize import summarize

    return summarize(path, steps=STEPS, bin_count=BIN_COUNT, **settings)


def untrained(path, **settings):
    """A tour by a policy after a single update, which is the least that `--train` makes.

    Before that update the network gives every action the same score, as the random walk does.
    """
    from subtab_cli.api.summarize import train_policy

    policy = train_policy(path, steps=STEPS, bin_count=BIN_COUNT, episodes=1, **settings)
    return tour(path, policy=policy, **settings)


def by_rule(path, **settings):
    """A tour with no learning: each step is the fullest one of segments not yet shown.

    That product is one of the network's hand-made inputs.
    """
    from subtab_cli.api.summarize import open_tour

    with open_tour(path, steps=STEPS, bin_count=BIN_COUNT, **settings) as session:
        pipeline = session.pipeline

        def rating(action):
            segments = action.move.segments
            return action.move.fullness * len(set(segments) - pipeline.described) / len(segments)

        while len(pipeline.steps) < STEPS and (actions := pipeline.open_actions()):
            pipeline.take(max(actions, key=rating))
        return session.tour()


GUIDES = {
    "Random": partial(tour, method="random"),
    "Fixed rule": by_rule,
    "Untrained": untrained,
    "RLSum": partial(tour, method="rl"),
    "Top1Sum": tour,
}


def methods(name, path, seeds):
    """Mean cumulated utilities, and the seeds in which training beats both of its baselines."""
    found = {
        guide: [run(path, seed=seed).utility for seed in range(seeds)]
        for guide, run in GUIDES.items()
    }
    rivals = map(max, found["Fixed rule"], found["Untrained"])
    wins = sum(own > rival for own, rival in zip(found["RLSum"], rivals, strict=True))
    return name, *(f"{statistics.fmean(own):.1f}" for own in found.values()), f"{wins} of {seeds}"


def presets(name, path, with_rl):
    from subtab_cli.options.summarize import SCHEMES

    for weights in SCHEMES:
        greedy = tour(path, weights=weights)
        others = [
            tour(path, weights=weights, operators="facet,superset"),
            tour(path, weights=weights, method="random"),
            *([tour(path, weights=weights, method="rl")] if with_rl else []),
        ]
        utilities = [greedy.steps[0].utility, greedy.utility, *(each.utility for each in others)]
        sets = statistics.fmean(len(step.sets) for step in greedy.steps)
        yield name, weights, *(f"{each:.1f}" for each in utilities), f"{sets:.1f}"


def main():
    options = common.arguments(
        __doc__,
        maps="measure the first screen's coverage, overlap, lines and explained variation",
        methods="compare the methods over five seeds, with an untrained policy and a fixed rule",
        presets="compare the presets, and two operators with four",
        rl="with --presets, also train a policy for each",
    )
    if options.maps:
        tour_maps.report(options.data)
        return
    tables = {
        "230,000 x 11": enlarged(options, 230_000, 11),
        "usda": options.data / "tables/usda.parquet",
    }
    if options.methods:
        header = ["Table", *GUIDES, "Seeds where training wins"]
        aside = {name: options.data / name for name in tour_maps.SET_ASIDE[2::2]}
        common.print_table(header, (methods(*each, seeds=5) for each in (tables | aside).items()))
    if options.presets:
        header = ["Table", "Weights", "The map alone", "Top1Sum", "Two operators", "Random"]
        header += ["RLSum"] * options.rl + ["Top1Sum's sets a step"]
        common.print_table(header, (r for t in tables.items() for r in presets(*t, options.rl)))
    if options.methods or options.presets:
        return
    timed = tables | {"2.6M x 7": enlarged(options, 2_600_000, 7)}
    header = ["Whole process", "Time, memory", "CPU", "Previews"]
    common.print_table(header, whole_tours(options, timed))
    header = ["Training", "Time, memory", "CPU"]
    common.print_table(header, (training(options, *table) for table in tables.items()))
    header = ["Top1Sum step", "Median", "Slowest", "Median CPU"]
    common.print_table(header, (single_steps(*table) for table in timed.items()))


if __name__ == "__main__":
    main()
