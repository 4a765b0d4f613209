"""The methods that cluster: SubTab's algorithm 2, and its naive baseline NC."""

import warnings

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.preview.embedding import Embedding
from subtab_cli.preview.problem import Choice, Problem

#: The rows that are clustered, out of the shuffled sample.
CLUSTERED_ROWS = 10_000
_ONE_HOT_CELLS = 4_000_000


def centroids(vectors: Floats, count: int, seed: int, restarts: int = 1) -> list[int]:
    """The positions of `count` distinct vectors: the nearest to each centre of k-means."""
    if count in (0, len(vectors)):
        return list(range(count))
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    # Threads would add up in an order of their own.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct vectors than centres
        model = KMeans(count, n_init=restarts, random_state=seed % 2**32)
        distances = model.fit_transform(vectors)
    chosen = []
    for centre in distances.T:
        chosen.append(int(centre.argmin()))
        distances[chosen[-1]] = np.inf
    return chosen


def by_centroids(problem: Problem, rows: Floats, columns: Floats) -> Choice:
    """Choose by a vector for each of the first rows, and one for each free column."""
    free = centroids(columns, problem.l - len(problem.forced), problem.seed, restarts=5)
    shown = (*problem.forced, *(problem.free[at] for at in free))
    return Choice(tuple(centroids(rows, problem.k, problem.seed)), shown)


def embedded(problem: Problem, embedding: Embedding) -> Choice:
    """Algorithm 2: a row's vector, and a column's, is the mean of its cells' vectors."""
    coded, tables = problem.coded, embedding.tables(problem.coded.bins)
    used = (*problem.forced, *problem.free)
    rows = np.zeros((min(coded.size, CLUSTERED_ROWS), embedding.vectors.shape[1]), np.float32)
    for at in used:
        rows += tables[at][coded.codes[at, : len(rows)]]
    columns = [np.average(tables[at], axis=0, weights=coded.counts[at]) for at in problem.free]
    # A column's direction tells what it goes with. Its length only tells how even its bins are.
    directions = [mean / max(float(np.linalg.norm(mean)), 1e-12) for mean in columns]
    return by_centroids(problem, rows / len(used), np.array(directions))


def naive_clustering(problem: Problem) -> Choice:
    """NC: k-means on the cells themselves, with categories one-hot and ranges in their order."""
    coded, used = problem.coded, (*problem.forced, *problem.free)
    width = sum(len(coded.bins[at]) for at in used)
    size = min(coded.size, max(problem.k, min(CLUSTERED_ROWS, _ONE_HOT_CELLS // width)))
    codes = coded.codes[:, :size]
    ranks = (codes / np.maximum(codes.max(axis=1, keepdims=True), 1)).astype(np.float32)
    parts = [
        ranks[at, :, None] if coded.bins[at].ranged else codes[at, :, None] == np.unique(codes[at])
        for at in used
    ]
    return by_centroids(problem, np.hstack(parts, dtype=np.float32), ranks[list(problem.free)])
