"""Node classifiers that all read the same features, with one set of weights for each channel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from germeval.base_models.lcn.branching import Branching
from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.walk import Suggestions, walk
from germeval.base_models.lcn.weights import NodeWeights
from germeval.compute.kernels import kernel, kernel_arrays
from germeval.features.channels import Batch, Channel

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
        branching, arrays = self.branching, [kernel_arrays(matrix) for matrix in batch.matrices]

        def margins_at(rows: np.ndarray, parents: np.ndarray, n_children: int) -> np.ndarray:
            margins = np.empty((len(arrays), n_children), np.float32)
            for channel, weights in enumerate(self.weights):
                weights.write_margins(arrays[channel], rows, parents, self.fold, margins[channel])
            return margins

        gate = partial(_gates, batch.present)
        found = walk(
            branching, batch.is_known, margins_at, gate, self.floor, suggested=suggestions, beam=self.beam
        )
        biases, norms = self._biases_and_norms.take(found.edges, axis=2)
        found.biases, found.cosines = biases, (found.margins - biases) / norms
        return found.without_hidden(branching.n_labels) if branching.has_hidden else found

    @cached_property
    def _biases_and_norms(self) -> np.ndarray:
        """(2, channels, edges). The norms are a little too large, so that they can divide."""
        biases = [weights.biases[self.fold] for weights in self.weights]
        return np.array(
            [biases, [weights.norms[self.fold] + np.float32(0.1) for weights in self.weights]], np.float32
        )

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


@kernel
def _gates(present: np.ndarray, margins: np.ndarray, rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """A fixed curve near the calibrated one of a squared-hinge SVM. It is 0 below a margin of -1.

    It reads the channels' mean margin, or that of the first channel if it is higher.
    """
    gates = np.zeros(margins.shape[1], np.float32)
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
    return gates
