"""How quick a round of `subtab patterns` is, and how much regret it has against emulated users."""

import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import combinations

from common import SUBTAB, arguments, print_table, run_once, side_by_side

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

#: The paper's table 1: each set with its minimum support.
SETS = {
    "anneal": 660,
    "australian-credit": 300,
    "german-credit": 300,
    "heart-cleveland": 115,
    "hepatitis": 48,
    "lymph": 48,
    "primary-tumor": 16,
    "soybean": 28,
    "vote": 25,
    "zoo-1": 10,
}
PAPER = ("freq", "chi2", "surprise")
ROUNDS = 30
TREND_SETS = ("hepatitis", "lymph", "zoo-1")
#: The paper's table 2, as changes to its best settings.
TRENDS = [
    {},
    {"k": 10},
    {"features": "I"},
    {"features": "ILF"},
    {"range": 0.5},
    {"keep": 0},
    {"keep": 2},
    {"keep": 3},
    {"cell": "random"},
    {"cell": "top2"},
    {"cell": "top3"},
]

#: Tables that the choice of patterns was not tuned on.
UNSEEN = [
    *(f"tables/{name}.parquet" for name in ("hotel_rates", "bank", "wine", "spotify")),
    *(f"wide/{n}.parquet" for n in ("AER.NMES1988", "openintro.mlb_teams", "openintro.resume")),
    *(f"series/{name}.parquet" for name in ("beijing_air", "mpls_stops")),
    "clean/Stat2Data.Kershaw.csv.gz",
]


def timings(options):
    tables = options.data / "tables"
    cases = {"flights": None, "mushroom": 0.01}
    rows = []
    for name, support in cases.items():
        state = options.work / f"patterns-{name}.json"
        state.unlink(missing_ok=True)
        command = [SUBTAB, "patterns", tables / f"{name}.parquet", "--state", state]
        first = run_once(command + (["--min-support", support] if support else []))
        # In a process of its own: a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            rounds = pool.submit(prompt_rounds, command[2], state).result()
        commands = {
            "round": [*command, "--rank", "3,1,2,5,4"],
            "preview": [SUBTAB, tables / "flights.parquet"],
        }
        timed = side_by_side(commands, options.runs)
        ratio = timed["round"].seconds / timed["preview"].seconds
        prompt = f"{statistics.median(rounds):.3f} s / {max(rounds):.3f} s"
        rows.append([name, first, prompt, timed["round"], timed["preview"], f"{ratio:.2f}"])
    header = ["Table", "First round", "At the prompt, median / worst"]
    print_table([*header, "Scripted round", "Preview of flights", "Ratio"], rows)


def prompt_rounds(path, state):
    """The seconds that each ranking takes in an open session, for a user who likes rare rows."""
    from subtab_cli.api.patterns import patterns

    session, seconds = patterns(path, state=state), []
    shown = session.skip()
    for _ in range(ROUNDS):
        counts = [found.count for found in shown.patterns]
        start = time.perf_counter()
        shown = session.rank(sorted(range(1, len(counts) + 1), key=lambda at: counts[at - 1]))
        seconds.append(time.perf_counter() - start)
    return seconds


def redundancy(folder, rounds=6):
    """For each table, the rounds with alike rows and the patterns with an implied condition."""
    from subtab_cli.api.patterns import patterns

    for name in UNSEEN:
        session = patterns(folder / name)
        session.round()
        for _ in range(rounds - 1):
            session.rank([1, 2, 3])
        count, shown = session.dataset.count, [record.shown for record in session.history]
        alike = sum(
            any(count(a + b) >= 0.8 * (count(a) + count(b) - count(a + b)) for a, b in pairs)
            for pairs in (combinations(each, 2) for each in shown)
        )
        every = [pattern for each in shown for pattern in each]
        implied = sum(
            any(count(p) >= 0.97 * count(rest) for rest in combinations(p, len(p) - 1) if rest)
            for p in every
        )
        yield name, f"{alike} of {rounds}", f"{implied} of {len(every)}"


def other_interests():
    """Interests that the paper does not have."""
    import numpy as np

    def items(dataset, sets, counts):
        return np.random.default_rng(1).normal(size=len(dataset.items))[sets].sum(axis=1)

    def purity(dataset, sets, counts):
        return dataset.by_target(sets)[:, 0] / counts

    return {
        "random taste in items": items,
        "area": lambda dataset, sets, counts: counts * float(sets.shape[1]),
        "rare and short": lambda dataset, sets, counts: -np.log(counts) - sets.shape[1] / 4,
        "near four items": lambda dataset, sets, counts: (
            -abs(sets.shape[1] - 4) - abs(np.log(counts / dataset.least / 1.3))
        ),
        "share of one class": purity,
    }


@cache
def emulated_user(folder, name, measure):
    from subtab_cli.api.patterns import patterns
    from subtab_cli.explore.patterns.emulation import MEASURES, EmulatedUser

    path = folder / "itemsets" / f"{name}.csv"
    session = patterns(path, flags=True, target="label", min_support=SETS[name])
    return session, EmulatedUser(session.dataset, measure, (MEASURES | other_interests())[measure])


def regrets(folder, measures, seeds, sets=SETS, **changes):
    """For each seed, the mean over sets and measures of the three regrets."""
    import numpy as np

    from subtab_cli.explore.patterns.session import PatternSession

    def run(name, measure, seed):
        opened, user = emulated_user(folder, name, measure)
        settings = opened.settings | {"seed": seed, **changes}
        result = user.play(PatternSession(replace(opened.dataset, seed=seed), settings), ROUNDS)
        return sum(result.mean_quality), sum(result.max_quality), sum(result.joint_entropy)

    return np.array([np.mean([run(n, m, s) for n in sets for m in measures], 0) for s in seeds])


def regret_table(options, measures):
    seeds = range(100, 100 + options.runs)

    def row(measure, method):
        found = regrets(options.data, [measure], seeds, method=method)
        spans = (f"{each.mean():.2f} ({each.min():.2f} to {each.max():.2f})" for each in found.T)
        return [measure, method, *spans]

    rows = (row(measure, method) for method in ("bayes", "letsip") for measure in measures)
    print_table(["Interest", "Method", "Mean quality", "Best quality", "Joint entropy"], rows)


def trend_table(options):
    def row(changes):
        found = regrets(options.data, PAPER, [100], TREND_SETS, method="letsip", **changes)[0]
        name = ", ".join(f"{key} {value}" for key, value in changes.items()) or "as published"
        return [name, *(f"{each:.2f}" for each in found)]

    print_table(["LetSIP", "Mean quality", "Best quality", "Joint entropy"], map(row, TRENDS))


if __name__ == "__main__":
    parsed = arguments(
        __doc__,
        regret="the paper's table 3, with as many seeds as --runs, in place of the timings",
        others="the same for interests that the paper does not have",
        redundancy="count alike rows and implied conditions on ten tables",
        trends="the paper's table 2, on three of the sets",
    )
    if parsed.regret:
        regret_table(parsed, PAPER)
    if parsed.others:
        regret_table(parsed, other_interests())
    if parsed.trends:
        trend_table(parsed)
    if parsed.redundancy:
        header = ["Table", "Rounds with alike rows", "Patterns with an implied condition"]
        print_table(header, redundancy(parsed.data))
    if not (parsed.regret or parsed.others or parsed.trends or parsed.redundancy):
        timings(parsed)
