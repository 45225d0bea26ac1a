"""Training a classifier for every edge: which documents a parent sees, and one task per parent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from germeval.lcn.branching import ROOT, Branching
from germeval.lcn.compiled import fit_compiled
from germeval.lcn.reference import fit_reference
from germeval.lcn.weights import NodeFit
from germeval.recipe import LearnerSettings
from germeval.tasks import Runner


@dataclass(frozen=True)
class Problem:
    """All that the task of any parent needs."""

    branching: Branching
    members: csc_array
    """documents × labels, with ancestors."""
    trains: np.ndarray
    """(documents, models): whether a model may learn from a document."""
    settings: LearnerSettings
    seed: int

    def documents_of(self, label: int) -> np.ndarray:
        return self.members.indices[self.members.indptr[label] : self.members.indptr[label + 1]]

    def rows_under(self, parent: int) -> np.ndarray:
        """Those that stop at the parent are among them, or P(child | parent) would come out too high."""
        label = self.branching.parent_labels[parent]
        if label == ROOT or self.settings.policy != "siblings":
            return np.arange(len(self.trains))
        return self.documents_of(label).astype(np.int64)

    def fit(self, parent: int, rows: np.ndarray, matrix: csr_array, matrix_rows: np.ndarray) -> NodeFit:
        """Learn the parent's children from the documents `rows`, which are `matrix_rows` in `matrix`."""
        children = self.branching.children_of(parent)
        targets = np.full((len(self.trains), len(children)), -1, np.int8)
        for column, child in enumerate(children):
            targets[self.documents_of(child), column] = 1
        signs = targets[rows][:, None, :] * self.trains[rows][:, :, None]
        learner = fit_compiled if self.settings.kind == "compiled" else fit_reference
        fit = learner(matrix, matrix_rows, signs, self.settings, self.seed)
        # A child that a model never saw is a firm no, even under a parent with no documents.
        unseen = ~(signs > 0).any(axis=0)
        return replace(fit, scales=fit.scales * ~unseen, biases=np.where(unseen, -1, fit.biases))


def fit_nodes(problem: Problem, matrices: Sequence[csr_array], runner: Runner) -> list[list[NodeFit]]:
    """For each channel's matrix, the fit of each parent."""
    branching = problem.branching
    costs = [len(problem.rows_under(p)) * (2 + len(branching.children_of(p))) for p in range(len(branching))]
    # The largest go first, so that no core is left with a long task at the end.
    order = np.argsort(costs, kind="stable")[::-1].tolist()
    holds_gil = problem.settings.kind != "compiled"
    fits = runner.map(_fit_parent, (problem, matrices), order, "Training the nodes", holds_gil=holds_gil)
    by_parent = dict(zip(order, fits, strict=True))
    return [[by_parent[parent][channel] for parent in sorted(order)] for channel in range(len(matrices))]


def _fit_parent(shared: tuple[Problem, Sequence[csr_array]], parent: int) -> list[NodeFit]:
    problem, matrices = shared
    rows = problem.rows_under(parent)
    filled = [rows[matrix.indptr[rows + 1] > matrix.indptr[rows]] for matrix in matrices]
    return [problem.fit(parent, own, matrix, own) for own, matrix in zip(filled, matrices, strict=True)]
