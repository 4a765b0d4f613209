"""The EmbDI baseline: Word2Vec on random walks over a graph of rows, cell values and columns."""

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.preview.baselines import tries
from subtab_cli.preview.centroids import by_centroids
from subtab_cli.preview.embedding import DIMENSIONS, word2vec, word_numbers
from subtab_cli.preview.problem import Choice, Problem

_ROWS = 2000
_STEPS = 20


class Graph:
    """Nodes are numbered rows first, then columns, then values. A value links to both others."""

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
        for _ in range(_STEPS - 1):
            here = steps[-1]
            steps.append(self.targets[self.first[here] + random.integers(self.degree[here])])
        return np.transpose(steps).tolist()


def embdi(problem: Problem, budget: float | None) -> Choice:
    """Algorithm 2's clustering, on the vectors of the rows' and the columns' own nodes."""
    model_class = word2vec()
    rounds, seed = tries(budget, 10), problem.seed % 2**32
    cells = word_numbers(problem.coded, max(_ROWS, problem.k), (*problem.free, *problem.forced))
    graph, random = Graph(cells), np.random.default_rng(seed)
    model = model_class(vector_size=DIMENSIONS, window=3, sg=1, min_count=1, workers=1, seed=seed)
    # A walk visits a node as often as it has links.
    model.build_vocab_from_freq(dict(enumerate(graph.degree.tolist())))
    for _ in rounds:
        walks = graph.walks(random)
        model.train(walks, total_examples=len(walks), epochs=1)
    vectors = model.wv.vectors[[model.wv.key_to_index[at] for at in range(len(graph.degree))]]
    rows = cells.shape[1]
    return by_centroids(problem, vectors[:rows], vectors[rows : rows + len(problem.free)])
