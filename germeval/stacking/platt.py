"""Platt's sigmoid on the margins, for P(label | parent).

A rare label cannot support a sigmoid of its own. So all labels share one, and each adds an offset
that shrinks to 0 where it has few examples.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from germeval.base_models.ensemble import BaseModels, BasePredictions
from germeval.recipe import CalibrationSettings
from germeval.stacking.examples import Examples
from germeval.taxonomy import Taxonomy

OFFSET_PENALTY = 4.0
USUAL_SLOPE = 3.0
"""With next to no examples, the first channel's slope stays near this."""
LINE_PENALTY = 10.0
"""Holds a recalibration to the identity about as firmly as fifty cases would."""


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def logit(probabilities: np.ndarray) -> np.ndarray:
    inside = probabilities.clip(0.001, 0.999)
    return np.log(inside / (1 - inside))


def fit_logit_line(logits: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """The slope and intercept that recalibrate `logits` to `targets` from 0 to 1. The slope is positive."""
    design, identity = np.stack([logits, np.ones(len(logits))]), np.array([1.0, 0.0])
    line = np.zeros(2)  # From here Newton's steps cannot overshoot, as the curvature is greatest.
    for _ in range(12):
        expected = sigmoid(line[0] * design[0] + line[1])
        gradient = (design * (expected - targets)).sum(axis=1) + LINE_PENALTY * (line - identity)
        curvature = np.einsum("in,jn->ij", design * (expected * (1 - expected)), design)
        line -= np.linalg.solve(curvature + LINE_PENALTY * np.eye(2), gradient)
    return max(float(line[0]), 0.01), float(line[1])


@dataclass(frozen=True)
class Sigmoid:
    coefficients: np.ndarray
    offsets: np.ndarray

    def logits(self, inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return ((inputs * self.coefficients).sum(axis=1) + self.offsets[labels]).astype(np.float32)


@dataclass(frozen=True)
class PlattFeatures:
    """The inputs are each channel's margin, then a 1 for each channel that is present."""

    is_conditional: ClassVar[bool] = True

    taxonomy: Taxonomy
    channel_names: list[str]

    @classmethod
    def fit(cls, base_models: BaseModels, taxonomy: Taxonomy) -> Self:
        return cls(taxonomy, [channel.name for channel in base_models.classifiers.channels])

    @cached_property
    def names(self) -> list[str]:
        return [f"channel.{name}.{of}" for of in ("margin", "present") for name in self.channel_names]

    def transform(self, predictions: BasePredictions, horizons: np.ndarray) -> np.ndarray:
        candidates = predictions.candidates
        present = predictions.batch.present[candidates.rows]
        columns = np.array([self.channel_names.index(name) for name in predictions.channel_names])
        inputs = np.zeros((len(present), len(self.names)), np.float32)
        inputs[:, columns], inputs[:, len(self.channel_names) + columns] = (
            candidates.margins.T * present,
            present,
        )
        return inputs

    def fit_member(
        self, examples: Examples, rows: np.ndarray, settings: CalibrationSettings, seed: int
    ) -> Sigmoid:
        from scipy.optimize import Bounds, minimize

        rows = rows[examples.parent_targets[rows]]
        inputs, targets, labels = examples.inputs[rows], examples.targets[rows], examples.labels[rows]
        n_inputs, n_labels = inputs.shape[1], len(self.taxonomy)
        prior = np.zeros(n_inputs + n_labels)
        prior[0] = USUAL_SLOPE
        penalties = np.repeat([1.0, OFFSET_PENALTY], [n_inputs, n_labels])

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            logits = (inputs * values[:n_inputs]).sum(axis=1) + values[n_inputs:][labels]
            errors, pull = sigmoid(logits) - targets, penalties * (values - prior)
            slopes = [(inputs * errors[:, None]).sum(axis=0), np.bincount(labels, errors, n_labels)]
            log_loss = (np.logaddexp(0, logits) - targets * logits).sum()
            return log_loss + (pull * (values - prior)).sum() / 2, np.concatenate(slopes) + pull

        limits = np.repeat([np.inf, np.inf if settings.label_offsets else 0], [n_inputs, n_labels])
        best = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=Bounds(-limits, limits)).x
        return Sigmoid(best[:n_inputs], best[n_inputs:])
