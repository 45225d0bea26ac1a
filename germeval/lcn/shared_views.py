"""Node classifiers that all read the same features, with one set of weights for each channel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from germeval.features.channels import Batch, Channel
from germeval.lcn.branching import Branching
from germeval.lcn.walk import Candidates, Suggestions, walk
from germeval.lcn.weights import NodeWeights
from germeval.matrices import row_entries

BEST_CHILD = 0.1
"""The gate of a parent's best child is at least this, so that no path ends for want of a good one."""


@dataclass(frozen=True)
class SharedViewClassifiers:
    branching: Branching
    channels: list[Channel]
    weights: list[NodeWeights]
    floor: float
    """The walk leaves a path when the product of its gates falls below this."""

    def candidates(self, batch: Batch, model: int, suggestions: Sequence[Suggestions]) -> Candidates:
        """Walk with the final classifiers, which are model 0, or with one that left a fold out."""
        branching = self.branching
        suggested = np.zeros((len(batch.documents), len(branching.levels)), bool)
        for rows, labels in suggestions:
            suggested[row_entries(branching.with_hidden, rows, labels)] = True

        def margins_at(rows: np.ndarray, parents: np.ndarray) -> np.ndarray:
            pairs = zip(self.weights, batch.matrices, strict=True)
            return np.stack([weights.margins(matrix, rows, parents, model) for weights, matrix in pairs])

        gate = partial(_gate, batch.present.T.astype(np.float32))
        found = walk(
            branching, batch.present.sum(axis=1) > 0, margins_at, gate, self.floor, suggested=suggested
        )
        biases = np.stack([weights.biases[model].take(found.edges) for weights in self.weights])
        norms = np.stack([weights.norms[model].take(found.edges) for weights in self.weights])
        found = replace(found, cosines=(found.margins - biases) / (norms + np.float32(0.1)), biases=biases)
        return found.without_hidden(branching.n_labels) if branching.has_hidden else found

    def final(self) -> Self:
        """Without the models that left a fold out."""
        return replace(self, weights=[weights.final() for weights in self.weights])

    def without_examples_of(self, is_left_out: np.ndarray) -> Self:
        """As if these labels had no training documents."""
        shown = ~np.isin(self.branching.children, np.flatnonzero(is_left_out))
        weights = [
            replace(
                of, scales=of.scales * shown, biases=np.where(shown, of.biases, -1), norms=of.norms * shown
            )
            for of in self.weights
        ]
        return replace(self, weights=weights)


def _gate(present: np.ndarray, margins: np.ndarray, rows: np.ndarray, first: np.ndarray) -> np.ndarray:
    """A fixed curve near the calibrated one of a squared-hinge SVM. It is 0 below a margin of -1."""
    weights = present.take(rows, axis=1)
    mean = (margins * weights).sum(axis=0) / weights.sum(axis=0)
    joint = np.maximum(mean, np.where(weights[0] > 0, margins[0], mean))
    gate = np.clip((joint + 1) / np.float32(1.2), 0, 1) ** 2
    if len(first):
        is_best = joint == np.repeat(np.maximum.reduceat(joint, first), np.diff(first, append=len(joint)))
        gate = np.maximum(gate, (is_best & (joint > -1)) * np.float32(BEST_CHILD))
    return gate
