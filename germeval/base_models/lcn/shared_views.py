"""Node classifiers that all read the same features, with one set of weights for each channel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from germeval.base_models.lcn.branching import Branching
from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.walk import NO_SUGGESTIONS, Suggestions, walk
from germeval.base_models.lcn.weights import NodeWeights
from germeval.compute.kernels import kernel
from germeval.features.channels import Batch, Channel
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
    beam: int
    """How many hidden nodes of a level it keeps."""
    fold: int = 0
    """Which of the classifiers that were fitted together are used. Those of fold 0 saw all documents."""

    def candidates(self, batch: Batch, suggestions: Sequence[Suggestions]) -> Candidates:
        branching, fold = self.branching, self.fold
        rows, labels = map(np.concatenate, zip(NO_SUGGESTIONS, *suggestions, strict=True))
        suggested = row_entries(branching.paths, rows, labels)

        def margins_at(rows: np.ndarray, parents: np.ndarray) -> np.ndarray:
            pairs = zip(self.weights, batch.matrices, strict=True)
            return np.stack([weights.margins(matrix, rows, parents, fold) for weights, matrix in pairs])

        started, gate = batch.is_known, partial(_gate, batch.present)
        started[rows] = True
        found = walk(branching, started, margins_at, gate, self.floor, suggested=suggested, beam=self.beam)
        biases = np.stack([weights.biases[fold].take(found.edges) for weights in self.weights])
        norms = np.stack([weights.norms[fold].take(found.edges) for weights in self.weights])
        found = replace(found, cosines=(found.margins - biases) / (norms + np.float32(0.1)), biases=biases)
        return found.without_hidden(branching.n_labels) if branching.has_hidden else found

    def of_fold(self, fold: int) -> Self | None:
        """None if this fold's classifiers were not fitted together with the final ones."""
        return replace(self, fold=fold) if fold < len(self.weights[0].biases) else None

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


def _gate(present: np.ndarray, margins: np.ndarray, rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    gates = np.zeros(margins.shape[1], np.float32)
    _fill_gates(present, margins, rows, starts, gates)
    return gates


@kernel
def _fill_gates(
    present: np.ndarray, margins: np.ndarray, rows: np.ndarray, starts: np.ndarray, gates: np.ndarray
) -> None:
    """A fixed curve near the calibrated one of a squared-hinge SVM. It is 0 below a margin of -1.

    It reads the channels' mean margin, or that of the first channel if it is higher.
    """
    for visit in range(len(rows)):
        start, end, row = np.uint64(starts[visit]), np.uint64(starts[visit + 1]), rows[visit]
        n_present, best = np.float32(0), np.float32(-1)
        for channel in range(len(margins)):
            if present[row, channel]:
                n_present += np.float32(1)
                for at in range(start, end):
                    gates[at] += margins[channel, at]
        if not n_present:  # Then only suggestions lead on.
            continue
        handicap = np.float32(0 if present[row, 0] else np.inf)
        for at in range(start, end):
            gates[at] = max(gates[at] / n_present, margins[0, at] - handicap)
            best = max(best, gates[at])
        for at in range(start, end):
            rise = min(max((gates[at] + np.float32(1)) / np.float32(1.2), np.float32(0)), np.float32(1))
            is_best = (gates[at] == best) & (best > -1)
            gates[at] = max(rise * rise, np.float32(BEST_CHILD) * np.float32(is_best))
