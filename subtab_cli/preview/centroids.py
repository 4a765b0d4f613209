"""The methods that use k-means: SubTab's algorithm 2, and its baselines NC and EmbDI."""

import warnings

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.preview.baselines import tries
from subtab_cli.preview.embedding import LEAST_NORM, Embedding
from subtab_cli.preview.problem import Problem, Selection
from subtab_cli.preview.word2vec import DIMENSIONS, word2vec, word_numbers

#: The most rows of the shuffled sample that are clustered, which bounds the time.
CLUSTERED_ROWS = 10_000
#: The most cells in NC's one-hot matrix, which bounds its memory.
_ONE_HOT_CELLS = 4_000_000
#: There are few columns, so k-means on them can afford several starts.
_COLUMN_RESTARTS = 5
#: EmbDI's rows, the length of its walks, its context window, and its walks from each node when it
#: has no time budget. They keep a run to a few seconds.
_EMBDI_ROWS, _WALK_LENGTH, _WALK_WINDOW, _WALKS = 2000, 20, 3, 10


def centroids(vectors: Floats, count: int, seed: int, restarts: int = 1) -> list[int]:
    """The positions of `count` distinct vectors: the nearest to each centre of k-means."""
    if count in (0, len(vectors)):
        return list(range(count))
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    # With several threads, the order of floating-point sums varies, and so would the result.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct vectors than centres
        model = KMeans(count, n_init=restarts, random_state=seed % 2**32)
        distances = model.fit_transform(vectors)
    chosen = []
    for centre in distances.T:
        chosen.append(int(centre.argmin()))
        distances[chosen[-1]] = np.inf
    return chosen


def by_centroids(problem: Problem, rows: Floats, columns: Floats) -> Selection:
    """Select the rows and the free columns whose vectors are nearest to the k-means centres."""
    free = centroids(columns, problem.l - len(problem.forced), problem.seed, _COLUMN_RESTARTS)
    shown = (*problem.forced, *(problem.free[at] for at in free))
    return Selection(tuple(centroids(rows, problem.k, problem.seed)), shown)


def embedded(problem: Problem, embedding: Embedding) -> Selection:
    """Algorithm 2: a row's vector, and a column's, is the mean of its cells' vectors."""
    coded, tables = problem.coded, embedding.tables(problem.coded.bins)
    used = (*problem.forced, *problem.free)
    rows = np.zeros((min(coded.size, CLUSTERED_ROWS), embedding.vectors.shape[1]), np.float32)
    for at in used:
        rows += tables[at][coded.codes[at, : len(rows)]]
    columns = [np.average(tables[at], axis=0, weights=coded.counts[at]) for at in problem.free]
    # Normalise, since the length of a column's mean only reflects how evenly its bins are filled.
    directions = [mean / max(float(np.linalg.norm(mean)), LEAST_NORM) for mean in columns]
    return by_centroids(problem, rows / len(used), np.array(directions))


def naive_clustering(problem: Problem) -> Selection:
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


class TripartiteGraph:
    """EmbDI's graph, in which each value is linked to its column and to the rows that hold it.

    Nodes are numbered rows first, then columns, then values.
    """

    def __init__(self, cells: Ints) -> None:
        width, rows = cells.shape
        _, values = np.unique(cells, return_inverse=True)
        values = values.ravel() + rows + width
        column, row = np.divmod(np.arange(cells.size), rows)
        ends = np.hstack([[row, values], np.unique([column + rows, values], axis=1)])
        source, target = np.hstack([ends, ends[::-1]])
        self.targets = target[source.argsort(kind="stable")]
        self.degree = np.bincount(source)
        self.first = self.degree.cumsum() - self.degree

    def walks(self, random: np.random.Generator) -> list[list[int]]:
        """One walk from every node, in a random order."""
        steps = [random.permutation(len(self.degree))]
        for _ in range(_WALK_LENGTH - 1):
            here = steps[-1]
            steps.append(self.targets[self.first[here] + random.integers(self.degree[here])])
        return np.transpose(steps).tolist()


def embdi(problem: Problem, budget: float | None) -> Selection:
    """EmbDI: train Word2Vec on random walks, then cluster the row nodes and the column nodes."""
    model_class = word2vec()
    rounds, seed = tries(budget, _WALKS), problem.seed % 2**32
    cells = word_numbers(
        problem.coded, max(_EMBDI_ROWS, problem.k), (*problem.free, *problem.forced)
    )
    graph, random = TripartiteGraph(cells), np.random.default_rng(seed)
    model = model_class(
        vector_size=DIMENSIONS, window=_WALK_WINDOW, sg=1, min_count=1, workers=1, seed=seed
    )
    # A random walk visits a node in proportion to its degree, so that is its word frequency.
    model.build_vocab_from_freq(dict(enumerate(graph.degree.tolist())))
    for _ in rounds:
        walks = graph.walks(random)
        model.train(walks, total_examples=len(walks), epochs=1)
    vectors = model.wv.vectors[[model.wv.key_to_index[at] for at in range(len(graph.degree))]]
    rows = cells.shape[1]
    return by_centroids(problem, vectors[:rows], vectors[rows : rows + len(problem.free)])
