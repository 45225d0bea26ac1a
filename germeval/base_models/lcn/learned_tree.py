"""A learned tree under each wide parent, so that time grows with the logarithm of its children.

Children with similar vectors are grouped under hidden nodes, by balanced 2-means as in Parabel
(Prabhu et al. 2018).
"""

from collections.abc import Callable, Sequence
from math import ceil, log
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.lcn.branching import Branching
from germeval.base_models.lcn.fitting import BLOCK
from germeval.compute.kernels import kernel, kernel_arrays
from germeval.corpus import Corpus
from germeval.matrices import LabelSets, keep_entries
from germeval.recipe import Recipe

MOST_CHILDREN = 128
"""A parent is wide if it has more."""
UNUSED = 1 / 16
"""What a child without examples counts for. It costs no time in training, and little in prediction."""
FAN_OUT = 48
"""The most children that a hidden node may have."""
LEAST_WEIGHT = 0.04
"""A label's centroid has length 1, and keeps the features that reach this."""
ROUNDS = 5
BEAM = 10
"""The hidden nodes of a level that the walk keeps."""
LEAST_EMBEDDED = 500
"""Short texts. An embedding learns nothing from fewer."""


class TreePlan(NamedTuple):
    """A fold has that of its whole corpus, since the stacker learns from the folds how to weigh the whole."""

    wide_parents: list[int]
    """Those that get a learned tree."""
    is_embedded: bool
    """Whether a joint embedding of documents and labels is learned: for a wide parent or short texts."""
    is_short: bool = False
    """Whether the texts are short, and the recipe has views for such texts."""

    @classmethod
    def of(cls, corpus: Corpus, recipe: Recipe) -> Self:
        # The other policies, and TwistBytes' scheme, are references that keep the taxonomy as it is.
        is_allowed = recipe.is_calibrated and recipe.learner.policy == "siblings"
        wide = wide_parents(Branching.of(corpus.taxonomy), corpus.label_counts).tolist() if is_allowed else []
        has_views = any(view.embedded and view.weight for view in recipe.views.values())
        is_short = corpus.has_short_texts and any(
            view.weight and not view.if_long for view in recipe.views.values()
        )
        can_embed = len(corpus) > 0 and has_views and recipe.calibration.kind == "context"
        is_embedded = can_embed and bool(wide or (is_short and len(corpus) >= LEAST_EMBEDDED))
        return cls(wide, is_embedded, is_short)


def wide_parents(branching: Branching, label_counts: np.ndarray) -> np.ndarray:
    sizes = np.where(label_counts[branching.children] > 0, 1, UNUSED)
    return np.flatnonzero(np.add.reduceat(sizes, branching.first_edge[:-1]) > MOST_CHILDREN)


def learn_tree(
    branching: Branching, parents: Sequence[int], counts: np.ndarray, label_vectors: csr_array, seed: int
) -> Branching:
    """Under `parents`. Each label has its count of examples, and a vector."""
    wide, tree = branching.parent_labels[list(parents)], _Tree(label_vectors, branching.n_labels, seed)
    for node in wide.tolist():
        children = branching.children[branching.upper_labels == node]
        tree.hang(node, children[counts[children] > 0], tree.clusters)
        # No classifier ever leads to the others, so they share one node that the walk passes by.
        if len(unused := children[counts[children] == 0]):
            tree.hang(tree.add_node(node), unused, np.array_split)
    kept = branching.edges[~np.isin(branching.upper_labels, wide)]
    return Branching.from_edges(np.concatenate([kept, np.array(tree.edges)]), branching.n_labels)


def centroids(truth: LabelSets, features: csr_array) -> csr_array:
    """labels × features. `truth` is documents × labels with ancestors."""
    sums = csr_array(truth.T.astype(np.float32).tocsr() @ features)
    lengths = np.sqrt(sums.power(2).sum(axis=1)).clip(1e-9)
    sums.data /= np.repeat(lengths, np.diff(sums.indptr)).astype(np.float32)
    return keep_entries(sums, np.abs(sums.data) >= LEAST_WEIGHT)


class _Tree:
    def __init__(self, vectors: csr_array, n_labels: int, seed: int) -> None:
        self.edges: list[tuple[int, int]] = []
        self._n_nodes, self._random = n_labels, np.random.default_rng(seed)
        self._vectors, self._sums = kernel_arrays(vectors), np.zeros((vectors.shape[1], 2), np.float32)

    def add_node(self, upper: int) -> int:
        self.edges.append((upper, self._n_nodes))
        self._n_nodes += 1
        return self._n_nodes - 1

    def hang(
        self, upper: int, labels: np.ndarray, split: Callable[[np.ndarray, int], list[np.ndarray]]
    ) -> None:
        """Put the labels under this node, on as few levels as it takes, each with the same fan-out."""
        if len(labels) <= BLOCK:
            self.edges += [(upper, label) for label in labels.tolist()]
            return
        n_leaves = ceil(len(labels) / BLOCK)
        n_levels = ceil(log(n_leaves) / log(FAN_OUT))
        for part in split(labels, ceil(n_leaves ** (1 / n_levels))):
            self.hang(self.add_node(upper), part, split)

    def clusters(self, labels: np.ndarray, n_parts: int) -> list[np.ndarray]:
        if n_parts == 1:
            return [labels]
        labels, n_left = self._random.permutation(labels), len(labels) * (n_parts // 2) // n_parts
        leaning = np.empty(len(labels), np.float32)
        for _ in range(ROUNDS):
            _lean(*self._vectors, labels, n_left, self._sums, leaning)
            labels = labels[np.argsort(leaning, kind="stable")]
        left, right = labels[:n_left], labels[n_left:]
        return self.clusters(left, n_parts // 2) + self.clusters(right, n_parts - n_parts // 2)


@kernel
def _lean(
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    n_left: int,
    sums: np.ndarray,
    leaning: np.ndarray,
) -> None:
    """How much nearer each label is to the right side than to the left, each without the label itself."""
    left_square = right_square = 1e-9
    for place in range(len(labels)):
        side, growth = int(place >= n_left), 0.0
        for at in range(indptr[labels[place]], indptr[labels[place] + 1]):
            growth += values[at] * (2 * sums[columns[at], side] + values[at])
            sums[columns[at], side] += values[at]
        left_square += growth * (1 - side)
        right_square += growth * side
    for place in range(len(labels)):
        side, left, right = int(place >= n_left), 0.0, 0.0
        for at in range(indptr[labels[place]], indptr[labels[place] + 1]):
            left += values[at] * (sums[columns[at], 0] - values[at] * (1 - side))
            right += values[at] * (sums[columns[at], 1] - values[at] * side)
        leaning[place] = right / np.sqrt(right_square) - left / np.sqrt(left_square)
    for label in labels:
        for at in range(indptr[label], indptr[label + 1]):
            sums[columns[at], 0] = sums[columns[at], 1] = 0
