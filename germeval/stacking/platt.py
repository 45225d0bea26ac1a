"""Platt's sigmoid on the margins, for P(label | parent).

A rare label cannot support a sigmoid of its own. So all labels share one, and each adds an offset
that shrinks to 0 where it has few examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from germeval.neighbours.votes import Voter
from germeval.recipe import CalibrationSettings
from germeval.stacking.evidence import Evidence
from germeval.stacking.examples import Examples

OFFSET_PENALTY = 4.0
USUAL_SLOPE = 3.0
"""With next to no examples, the first channel's slope stays near this."""


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


@dataclass(frozen=True)
class Sigmoid:
    coefficients: np.ndarray
    offsets: np.ndarray

    def logits(self, inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return ((inputs * self.coefficients).sum(axis=1) + self.offsets[labels]).astype(np.float32)


@dataclass(frozen=True)
class Platt:
    """The inputs are each channel's margin, then a 1 for each channel that is present."""

    is_conditional: ClassVar[bool] = True

    n_labels: int

    def channel_of_input(self, n_channels: int, voters: Sequence[Voter]) -> np.ndarray:
        return np.tile(np.arange(n_channels), 2)

    def inputs(self, evidence: Evidence, voters: Sequence[Voter]) -> np.ndarray:
        present = evidence.present[evidence.candidates.rows]
        return np.hstack([evidence.candidates.margins.T * present, present], dtype=np.float32).copy("C")

    def fit(self, examples: Examples, rows: np.ndarray, settings: CalibrationSettings, seed: int) -> Sigmoid:
        from scipy.optimize import Bounds, minimize

        rows = rows[examples.parent_targets[rows]]
        masks = examples.masks[np.random.default_rng(seed).integers(len(examples.masks), size=len(rows))]
        inputs, targets, labels = examples.inputs[rows] * masks, examples.targets[rows], examples.labels[rows]
        n_inputs = inputs.shape[1]
        prior = np.zeros(n_inputs + self.n_labels)
        prior[0] = USUAL_SLOPE
        penalties = np.repeat([1.0, OFFSET_PENALTY], [n_inputs, self.n_labels])

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            logits = (inputs * values[:n_inputs]).sum(axis=1) + values[n_inputs:][labels]
            errors, pull = sigmoid(logits) - targets, penalties * (values - prior)
            slopes = [(inputs * errors[:, None]).sum(axis=0), np.bincount(labels, errors, self.n_labels)]
            log_loss = (np.logaddexp(0, logits) - targets * logits).sum()
            return log_loss + (pull * (values - prior)).sum() / 2, np.concatenate(slopes) + pull

        limits = np.repeat([np.inf, np.inf if settings.label_offsets else 0], [n_inputs, self.n_labels])
        best = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=Bounds(-limits, limits)).x
        return Sigmoid(best[:n_inputs], best[n_inputs:])
