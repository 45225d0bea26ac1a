"""A network with one hidden layer, small enough to train in a fraction of a second.

It is compiled, not handed to BLAS, because BLAS rounds differently for different batch sizes and
thread counts, and a document's probabilities must depend on neither.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from germeval.compute.kernels import kernel
from germeval.compute.simd import SIMD_WIDTH, add_scaled, load, prefetch, store, zeros
from germeval.stacking.examples import Examples

BATCH = 128
RATE = 0.01
DECAY = 0.02
WARM_UP_STEPS = 100
LEAST_STEPS, LEAST_STEPS_IF_TINY = 150, 400
"""A small corpus gets more epochs, or the network would not have learned by the end."""
TINY = 1000
"""A network with fewer weights learns slowly, and hardly overfits."""
SPREAD, LEAST_SPREAD = 0.5, 0.1
"""Inputs are scaled to about the first standard deviation. The second is added to their own."""
SURE_REACH, LEAST_CHANCE = 0.2, 0.07
"""Negative sampling: an epoch takes every negative with this reach, and others with at least this chance."""


def sampling_chances(targets: np.ndarray, reach: np.ndarray) -> np.ndarray:
    return np.where(targets, 1, (reach / SURE_REACH).clip(LEAST_CHANCE, 1))


@dataclass(frozen=True)
class Network:
    weights: np.ndarray
    """(inputs + 1, hidden). The last row is the output layer. A constant input serves as the bias."""

    @classmethod
    def fit(cls, examples: Examples, rows: np.ndarray, hidden: int, epochs: int, seed: int) -> Self:
        """Minimise log loss on `rows` with AdamW."""
        random, n_inputs = np.random.default_rng(seed), examples.inputs.shape[1]
        weights = random.normal(0, n_inputs**-0.5, (n_inputs + 1, hidden)).astype(np.float32)
        # Most candidates are plain misses. An epoch takes a sample of those, with a weight to match.
        chance = sampling_chances(examples.targets, examples.reach)
        importance, chance = (1 / chance).astype(np.float32), (chance / examples.kept_share)[rows]
        least_steps = LEAST_STEPS_IF_TINY if weights.size < TINY else LEAST_STEPS
        epochs = max(epochs, min(int(least_steps * BATCH / (chance.sum() + 1)), 200))
        samples = (rows[random.random(len(rows), np.float32) < chance] for _ in range(epochs))
        order = np.concatenate([random.permutation(sample) for sample in samples])
        steps = np.arange(1, len(order) // BATCH + 1)
        if not len(steps):
            return cls(0 * weights)
        rates = RATE * np.minimum(1, steps / WARM_UP_STEPS) * (1 - steps / (len(steps) + 1))
        # Descent is far quicker on standardised inputs. The constant one stays as it is.
        sample = examples.inputs[order[:: 1 + len(order) // 10_000]]
        constant = np.argmax((sample == 1).all(axis=0))
        centre, scale = sample.mean(axis=0), SPREAD / (sample.std(axis=0) + np.float32(LEAST_SPREAD))
        centre[constant], scale[constant] = 0, 1
        given = examples.inputs, centre, scale, examples.targets, importance, order
        scratch = [np.empty(shape, np.float32) for shape in ((BATCH, n_inputs), (BATCH, hidden), BATCH)]
        moments = np.zeros((3, *weights.shape), np.float32)
        _descend(*given, rates.astype(np.float32), weights, *moments, *scratch)
        # An input that no example had still has its random weights, which would be noise for one that has it.
        blank = np.flatnonzero(~sample.any(axis=0))
        weights[blank[~examples.inputs[:, blank].any(axis=0)]] = 0
        weights[:-1] *= scale[:, None]
        weights[constant] -= (centre[:, None] * weights[:-1]).sum(axis=0)
        return cls(weights)

    @classmethod
    def summed(cls, networks: Sequence[Self]) -> Self:
        """One wide network, whose logit is the sum of theirs."""
        return cls(np.hstack([network.weights for network in networks]))

    def logits(self, inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        logits = np.empty(len(inputs), np.float32)
        _forward(inputs, self.weights, np.empty((BATCH, self.weights.shape[1]), np.float32), logits)
        return logits


@kernel
def _multiply(
    left: np.ndarray, start: int, n_rows: int, row_step: int, n_inner: int, inner_step: int,
    right: np.ndarray, product: np.ndarray,
) -> None:  # fmt: skip
    """product = left @ right, where left[row, inner] lies at start + row × row_step + inner × inner_step.

    Four rows at a time keep the processor's multipliers busy. The last row stands in for missing ones.
    """
    width, flat = right.shape[1], left.flat
    for a in range(0, n_rows, 4):
        b, c, d = min(a + 1, n_rows - 1), min(a + 2, n_rows - 1), min(a + 3, n_rows - 1)
        for first in range(0, width, SIMD_WIDTH):
            sum_a = sum_b = sum_c = sum_d = zeros()
            for inner in range(n_inner):
                vector, at = load(right, inner * width + first), start + inner * inner_step
                sum_a = add_scaled(sum_a, flat[at + a * row_step], vector)
                sum_b = add_scaled(sum_b, flat[at + b * row_step], vector)
                sum_c = add_scaled(sum_c, flat[at + c * row_step], vector)
                sum_d = add_scaled(sum_d, flat[at + d * row_step], vector)
            store(product, a * width + first, sum_a)
            store(product, b * width + first, sum_b)
            store(product, c * width + first, sum_c)
            store(product, d * width + first, sum_d)


@kernel
def _forward(inputs: np.ndarray, weights: np.ndarray, units: np.ndarray, logits: np.ndarray) -> None:
    """Leaves in `units` the hidden layer of the last BATCH rows, before its rectifier."""
    n_inputs = inputs.shape[1]
    for first in range(0, len(inputs), BATCH):
        n_rows = min(BATCH, len(inputs) - first)
        _multiply(inputs, first * n_inputs, n_rows, n_inputs, n_inputs, np.int64(1), weights, units)
        for row in range(n_rows):
            logit = np.float32(0)
            for unit in range(units.shape[1]):
                logit += max(units[row, unit], np.float32(0)) * weights[n_inputs, unit]
            logits[first + row] = logit


@kernel
def _descend(
    inputs: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    targets: np.ndarray,
    importance: np.ndarray,
    order: np.ndarray,
    rates: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    batch: np.ndarray,
    units: np.ndarray,
    logits: np.ndarray,
) -> None:
    n_inputs, hidden, size = batch.shape[1], units.shape[1], len(batch)
    for step in range(len(rates)):
        for row in range(size):
            example, later = order[step * size + row], order[min(step * size + row + 6, len(order) - 1)]
            for i in range(0, n_inputs + SIMD_WIDTH, SIMD_WIDTH):
                prefetch(inputs, later * n_inputs + i)
            prefetch(importance, example)
            prefetch(targets, example)
            for i in range(n_inputs):
                batch[row, i] = (inputs[example, i] - centre[i]) * scale[i]
        _forward(batch, weights, units, logits)
        for row in range(size):
            example = order[step * size + row]
            error = importance[example] * np.float32(1 / (1 + np.exp(-logits[row])) - targets[example])
            for unit in range(hidden):
                passed = error * np.float32(units[row, unit] > 0)
                gradient[n_inputs, unit] += passed * units[row, unit]
                units[row, unit] = passed * weights[n_inputs, unit]
        _multiply(batch, np.int64(0), n_inputs, np.int64(1), size, n_inputs, units, gradient)
        for i in range(n_inputs + 1):
            for unit in range(hidden):
                # The tiny offset keeps the averages of an unused input from becoming slow denormals.
                slope, gradient[i, unit] = gradient[i, unit] + np.float32(1e-12), 0
                mean[i, unit] += np.float32(0.1) * (slope - mean[i, unit])
                square[i, unit] += np.float32(0.01) * (slope * slope - square[i, unit])
                move = mean[i, unit] / (np.sqrt(square[i, unit]) + np.float32(1e-4))
                weights[i, unit] -= rates[step] * (move + np.float32(DECAY) * weights[i, unit])
