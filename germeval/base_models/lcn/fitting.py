"""Training a classifier for every edge: which documents a parent sees, and the tasks that train them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from germeval.base_models.lcn.branching import ROOT, Branching
from germeval.base_models.lcn.compiled import fit_compiled
from germeval.base_models.lcn.reference import fit_reference
from germeval.base_models.lcn.weights import NodeFit, NodeWeights
from germeval.compute.tasks import Runner
from germeval.recipe import LearnerSettings

BLOCK = 32
"""A parent's children are trained and stored this many at a time, each block with only the features
that it needs. Otherwise a flat list of thousands of labels would take features × labels bytes."""
PRUNE_GROWS_FROM = 4000
"""Documents. In a larger corpus more features get a weight by chance, so more are pruned."""


@dataclass(frozen=True)
class Problem:
    """All that the task of any block needs."""

    branching: Branching
    members: csc_array
    """documents × nodes, with ancestors."""
    train_mask: np.ndarray
    """(documents, models): whether a model may learn from a document."""
    settings: LearnerSettings
    seed: int
    sample_weight: np.ndarray | None = None
    """(documents): a factor on each one's loss."""
    unknown: csc_array | None = None
    """documents × nodes: where a document is neither a positive nor a negative example."""

    def documents_of(self, label: int) -> np.ndarray:
        return self.members.indices[self.members.indptr[label] : self.members.indptr[label + 1]]

    def rows_under(self, parent: int) -> np.ndarray:
        """Those that stop at the parent are among them, or P(child | parent) would come out too high."""
        label = self.branching.parent_labels[parent]
        if label == ROOT or self.settings.policy != "siblings":
            return np.arange(len(self.train_mask))
        return self.documents_of(label).astype(np.int64)

    def blocks_of(self, parent: int) -> list[np.ndarray]:
        children = self.branching.children_of(parent)
        return [children[first : first + BLOCK] for first in range(0, len(children), BLOCK)]

    def fit(
        self, children: np.ndarray, rows: np.ndarray, matrix: csr_array, matrix_rows: np.ndarray
    ) -> NodeFit:
        """Learn a block of children from the documents `rows`, which are `matrix_rows` in `matrix`."""
        # The last row takes the children's other documents.
        targets, places = (
            np.full((len(rows) + 1, len(children)), -1, np.int8),
            np.full(len(self.train_mask), -1),
        )
        places[rows] = np.arange(len(rows))
        for column, child in enumerate(children):
            if (unknown := self.unknown) is not None:
                targets[
                    places[unknown.indices[unknown.indptr[child] : unknown.indptr[child + 1]]], column
                ] = 0
            targets[places[self.documents_of(child)], column] = 1
        signs = targets[:-1, None, :] * self.train_mask[rows][:, :, None]
        # A child of which a model has no example is a firm no. One that no model has takes no time.
        is_seen = (signs > 0).any(axis=0)
        used = np.flatnonzero(is_seen.any(axis=0))
        scales, biases, norms = np.zeros((3, *is_seen.shape), np.float32)
        features, weights = np.zeros(0, np.int32), np.zeros((0, *is_seen.shape), np.int8)
        if len(used):
            learner = fit_compiled if self.settings.kind == "compiled" else fit_reference
            signs = (signs * is_seen).take(used, axis=2)
            factors = 1.0 if self.sample_weight is None else self.sample_weight[rows]
            fit = learner(matrix, matrix_rows, signs, self.settings, self.seed, factors)
            scales[:, used], biases[:, used], norms[:, used] = fit.scales, fit.biases, fit.norms
            features, weights = fit.features, fit.weights
            if len(used) < len(children):
                weights = np.zeros((len(features), *is_seen.shape), weights.dtype)
                weights[:, :, used] = fit.weights
        return NodeFit(features, weights, scales, np.where(is_seen, biases, -1), norms)


def fit_nodes(problem: Problem, matrices: Sequence[csr_array], runner: Runner) -> list[NodeWeights]:
    """The classifiers of each channel's matrix."""
    parents = range(len(problem.branching))
    tasks = [(parent, block) for parent in parents for block in problem.blocks_of(parent)]
    costs = [len(problem.rows_under(parent)) * (2 + len(block)) for parent, block in tasks]
    # The largest go first, so that no core is left with a long task at the end.
    order = np.argsort(costs, kind="stable")[::-1].tolist()
    holds_gil = problem.settings.kind != "compiled"
    queue = [tasks[number] for number in order]
    results = runner.map(
        _fit_block, (problem, matrices), queue, "Training the classifiers", holds_gil=holds_gil
    )
    fits = dict(zip(order, results, strict=True))
    by_channel: list[list[list[NodeFit]]] = [[[] for _ in parents] for _ in matrices]
    for number, (parent, _) in enumerate(tasks):
        for by_parent, fit in zip(by_channel, fits.pop(number), strict=True):
            by_parent[parent].append(fit)
    return [NodeWeights.pack(of, matrix.shape[1]) for of, matrix in zip(by_channel, matrices, strict=True)]


def _fit_block(shared: tuple[Problem, Sequence[csr_array]], task: tuple[int, np.ndarray]) -> list[NodeFit]:
    (problem, matrices), (parent, children) = shared, task
    rows, settings = problem.rows_under(parent), problem.settings
    is_hidden = problem.branching.parent_labels[parent] >= problem.branching.n_labels
    growth = max(len(problem.train_mask) / PRUNE_GROWS_FROM, 1) ** 0.5
    prune = max(settings.prune * growth, settings.wide_prune * is_hidden)
    problem = replace(problem, settings=settings.model_copy(update={"prune": prune}))
    filled = [rows[matrix.indptr[rows + 1] > matrix.indptr[rows]] for matrix in matrices]
    return [problem.fit(children, own, matrix, own) for own, matrix in zip(filled, matrices, strict=True)]
