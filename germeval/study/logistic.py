"""Many logistic regressions on one design matrix, solved together.

The chains of one ECC* fit are up to a thousand regressions. As columns of one weight matrix they share
each pass over the data, which is what lets the study run in minutes. The objective is liblinear's:
½‖w‖² + Σ log(1 + exp(−y·w·x)), with the bias as one more penalised weight.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

BLOCK = 128
MAX_NEWTON_STEPS = 100
MAX_CONJUGATE_STEPS = 50
MAX_HALVINGS = 20
MAX_ROTATED_FEATURES = 1000
TOLERANCE = 0.01
"""A regression is solved once a Newton step lowers its objective by about this little, in nats."""


def with_bias(features: Any) -> Any:
    ones = np.ones((features.shape[0], 1))
    return (
        hstack([features, csr_array(ones)], format="csr")
        if issparse(features)
        else np.hstack([features, ones])
    )


class Design:
    """The inputs: `features`, a bias, and `extras`, of which each regression may see only some."""

    def __init__(self, features: Any, extras: np.ndarray | None = None) -> None:
        features = with_bias(features)
        extras = np.zeros((features.shape[0], 0)) if extras is None else extras
        self.n_shared, self.axes = features.shape[1], None
        if not issparse(features) and self.n_shared <= MAX_ROTATED_FEATURES:
            # A rotation changes neither margins nor ‖w‖, and on these axes the Hessian is nearly diagonal.
            self.axes = np.linalg.eigh(features.T @ features)[1]
            features = features @ self.axes
        joined = (
            hstack([features, csr_array(extras)], "csr")
            if issparse(features)
            else np.hstack([features, extras])
        )
        self.matrix = joined.astype(np.float32)
        self.squares = self.matrix * self.matrix

    def fit(self, targets: np.ndarray, visible: np.ndarray | None = None) -> np.ndarray:
        """Weights (features, bias, extras) × regressions for `targets`, instances × labels.

        Without `visible` there is one regression per label, which sees no extras. With it (extras ×
        regressions), regression i is for label i mod labels, and sees the extras that are true in its column.
        """
        n_labels = targets.shape[1]
        seen = np.zeros((self.matrix.shape[1], n_labels), np.float32)
        seen[: self.n_shared] = 1
        weights = self._solve(targets, np.arange(n_labels), seen, np.zeros_like(seen))
        if visible is not None:
            labels = np.arange(visible.shape[1]) % n_labels
            seen = seen[:, labels]
            seen[self.n_shared :] = visible
            weights = self._solve(targets, labels, seen, weights[:, labels])
        result = weights.astype(float)
        if self.axes is not None:
            result[: self.n_shared] = self.axes @ result[: self.n_shared]
        return result

    def _solve(
        self, targets: np.ndarray, labels: np.ndarray, seen: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Newton's method from `weights`, in blocks that stay in the cache. Solved regressions drop out."""
        signs = np.where(targets, np.float32(1), np.float32(-1))
        unsolved = np.argsort(labels, kind="stable")
        for _ in range(MAX_NEWTON_STEPS):
            gains = np.zeros(len(labels))
            for start in range(0, len(unsolved), BLOCK):
                block = unsolved[start : start + BLOCK]
                weights[:, block], gains[block] = self._newton_step(
                    signs.take(labels[block], axis=1), seen.take(block, axis=1), weights.take(block, axis=1)
                )
            unsolved = unsolved[gains[unsolved] > TOLERANCE]
        return weights

    def _newton_step(
        self, signs: np.ndarray, seen: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Better weights, and how far they lower each objective."""
        margins = signs * (self.matrix @ weights)
        # The cap keeps the products below clear of subnormal numbers, which are very slow.
        error = 1 / (1 + np.exp(np.minimum(margins, 30)))
        gradient = seen * (weights - self.matrix.T @ (signs * error))
        step = self._conjugate_gradients(error * (1 - error), gradient, seen)
        change = signs * (self.matrix @ step)
        before = _objective(margins, weights)
        gains, sizes = before - _objective(margins + change, weights + step), np.ones(len(before), np.float32)
        for _ in range(MAX_HALVINGS):
            worse = np.flatnonzero(gains < -0.1 * sizes * _dot(gradient, step) - TOLERANCE)
            if len(worse) == 0:
                break
            sizes[worse] /= 2
            gains[worse] = before[worse] - _objective(
                margins[:, worse] + sizes[worse] * change[:, worse], (weights + sizes * step)[:, worse]
            )
        return weights + sizes * step, gains

    def _conjugate_gradients(
        self, curvature: np.ndarray, gradient: np.ndarray, seen: np.ndarray
    ) -> np.ndarray:
        """Roughly solve Hessian · step = −gradient for each column, preconditioned by the diagonal."""
        scale = 1 / (1 + self.squares.T @ curvature)
        step, residual = np.zeros_like(gradient), -gradient
        direction = scale * residual
        size = _dot(residual, direction)
        enough = 0.02 * size
        for _ in range(MAX_CONJUGATE_STEPS):
            active = size > enough
            if not active.any():
                break
            bent = seen * (direction + self.matrix.T @ (curvature * (self.matrix @ direction)))
            length = active * size / np.where(active, _dot(direction, bent), 1)
            step += length * direction
            residual -= length * bent
            size, previous = _dot(residual, scale * residual), size
            direction = scale * residual + active * size / np.where(active, previous, 1) * direction
        return step


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)


def _objective(margins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    losses = np.log(1 + np.exp(-np.minimum(np.abs(margins), 30))) - np.minimum(margins, 0)
    return losses.sum(axis=0, dtype=float) + _dot(weights, weights) / 2
