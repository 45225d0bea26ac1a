"""A network with one hidden layer, small enough to train in a fraction of a second.

It is compiled, not handed to BLAS, because BLAS rounds differently for different batch sizes and
thread counts, and a document's probabilities must depend on neither.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from germeval.calibration.examples import Examples
from germeval.kernels import kernel
from germeval.lanes import LANES, add_scaled, load, store, zeros

BATCH = 128
RATE = 0.01
DECAY = 0.02
SURE_REACH = 0.1
LEAST_CHANCE = 0.15


@dataclass(frozen=True)
class Network:
    weights: np.ndarray
    """(inputs + 1, hidden). The last row is the output layer. A constant input serves as the bias."""

    @classmethod
    def fit(cls, examples: Examples, rows: np.ndarray, hidden: int, epochs: int, seed: int) -> Self:
        """Minimise log loss on `rows` with AdamW. At each turn a row is multiplied by one of the masks."""
        random, n_inputs = np.random.default_rng(seed), examples.inputs.shape[1]
        weights = random.normal(0, n_inputs**-0.5, (n_inputs + 1, hidden)).astype(np.float32)
        moments = np.zeros((3, *weights.shape), np.float32)
        scratch = np.empty(n_inputs, np.float32), np.empty(hidden, np.float32)
        # Most candidates are plain misses. An epoch takes a sample of those, with a weight to match.
        chance = np.where(examples.targets, 1, (examples.reach / SURE_REACH).clip(LEAST_CHANCE, 1))
        given = examples.inputs, examples.targets, (1 / chance).astype(np.float32), examples.masks
        for epoch in range(epochs):
            order = random.permutation(rows[random.random(len(rows)) < chance[rows]])
            drawn = random.integers(len(examples.masks), size=len(order))
            _epoch(*given, order, drawn, epoch, epochs, RATE, DECAY, weights, *moments, *scratch)
        return cls(weights)

    def logits(self, inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        logits = np.empty(len(inputs), np.float32)
        _logits(inputs, self.weights, np.empty(self.weights.shape[1], np.float32), logits)
        return logits


@kernel
def _forward(row: np.ndarray, weights: np.ndarray, units: np.ndarray) -> np.float32:
    hidden = len(units)
    for first in range(0, hidden, LANES):
        total = zeros()
        for i in range(len(row)):
            total = add_scaled(total, row[i], load(weights, i * hidden + first))
        store(units, first, total)
    logit = np.float32(0)
    for unit in range(hidden):
        units[unit] = max(units[unit], np.float32(0))
        logit += units[unit] * weights[len(row), unit]
    return logit


@kernel
def _logits(inputs: np.ndarray, weights: np.ndarray, units: np.ndarray, logits: np.ndarray) -> None:
    for row in range(len(inputs)):
        logits[row] = _forward(inputs[row], weights, units)


@kernel
def _epoch(
    inputs: np.ndarray,
    targets: np.ndarray,
    importance: np.ndarray,
    masks: np.ndarray,
    order: np.ndarray,
    drawn: np.ndarray,
    epoch: int,
    epochs: int,
    peak: float,
    decay: float,
    weights: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    row: np.ndarray,
    units: np.ndarray,
) -> None:
    n_inputs, hidden = len(row), len(units)
    for turn in range(len(order)):
        for i in range(n_inputs):
            row[i] = inputs[order[turn], i] * masks[drawn[turn], i]
        error = np.float32(1 / (1 + np.exp(-_forward(row, weights, units))) - targets[order[turn]])
        error *= importance[order[turn]]
        for unit in range(hidden):
            gradient[n_inputs, unit] += error * units[unit]
            units[unit] = error * weights[n_inputs, unit] * np.float32(units[unit] > 0)
        for first in range(0, hidden, LANES):
            back = load(units, first)
            for i in range(n_inputs):
                at = i * hidden + first
                store(gradient, at, add_scaled(load(gradient, at), row[i], back))
        done = epoch * len(order) + turn + 1
        if done % BATCH == 0:
            warm = min(1.0, done / (100 * BATCH))
            rate = np.float32(peak * warm * (1 - done / (epochs * len(order))))
            for i in range(n_inputs + 1):
                for unit in range(hidden):
                    # The tiny offset keeps the averages of an unused input from becoming slow denormals.
                    slope, gradient[i, unit] = gradient[i, unit] + np.float32(1e-12), 0
                    mean[i, unit] += np.float32(0.1) * (slope - mean[i, unit])
                    square[i, unit] += np.float32(0.01) * (slope * slope - square[i, unit])
                    step = mean[i, unit] / (np.sqrt(square[i, unit]) + np.float32(1e-4))
                    weights[i, unit] -= rate * (step + np.float32(decay) * weights[i, unit])
