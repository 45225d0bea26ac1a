"""One threshold for all documents and labels, and two ways to tune it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from germeval.decision.measures import LOWER_IS_BETTER, mean_measure
from germeval.matrices import LabelSets, Scores, choose_entries, entry_rows, row_lengths, values_at

GRID_STEPS = 200


@dataclass(frozen=True)
class Sweep:
    """Micro-averaged scores at rising thresholds. Precision is 0 where no label is given."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray


def apply_threshold(scores: Scores, threshold: float | np.ndarray) -> LabelSets:
    """The stored labels that score `threshold` or more. An array has one for each document."""
    limits = np.asarray(threshold, scores.data.dtype if scores.data.dtype.kind == "f" else float)
    chosen = choose_entries(
        scores, scores.data >= (limits.repeat(row_lengths(scores)) if limits.ndim else limits)
    )
    chosen.sort_indices()
    return chosen


def sweep(scores: Scores, truth: LabelSets, also_at: Sequence[float] = ()) -> Sweep:
    """What `apply_threshold` scores across the range of the probabilities or margins."""
    thresholds = np.union1d(_grid(scores), also_at)
    given = _count_reaching(scores.data, thresholds)
    right = _count_reaching(scores.data[values_at(truth, scores)], thresholds)
    return Sweep(
        thresholds,
        precision=right / np.maximum(given, 1),
        recall=right / max(truth.nnz, 1),
        f1=2 * right / np.maximum(given + truth.nnz, 1),
    )


def tune_threshold(scores: Scores, truth: LabelSets) -> float:
    """The threshold for micro-F1 of calibrated probabilities: half the best F1 (Lipton et al. 2014).

    The top of the curve is flat, so its height is far less noisy than its place.
    """
    return round(float(sweep(scores, truth).f1.max()) / 2, 3) or 0.5


def tune_one_threshold(scores: Scores, truth: LabelSets, measure: str) -> float:
    """OneThreshold (Read et al. 2008): the best threshold for a measure that is averaged over documents."""
    thresholds = _grid(scores)
    rows, true = entry_rows(scores), values_at(truth, scores)
    n_documents, n_labels = scores.shape
    n_true = np.diff(truth.indptr)

    def quality(threshold: float) -> float:
        given = scores.data >= threshold
        a = np.bincount(rows[given & true], minlength=n_documents)
        b = np.bincount(rows[given & ~true], minlength=n_documents)
        value = float(mean_measure(measure, a, b, n_true - a, n_labels))
        return -value if measure in LOWER_IS_BETTER else value

    qualities = np.array([quality(t) for t in thresholds.tolist()])
    best = thresholds[qualities == qualities.max()]
    return float(best[len(best) // 2])


def _grid(scores: Scores) -> np.ndarray:
    """Steps of 0.005 for probabilities, and as many to the unit over the whole range for margins."""
    low, high = np.floor(scores.data.min(initial=0)), np.ceil(scores.data.max(initial=1))
    steps = GRID_STEPS * min(int(high - low), 20)
    return np.linspace(float(low), float(high), steps + 1).round(6)


def _count_reaching(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    # In the precision of the scores, as `apply_threshold` compares them.
    return len(values) - np.searchsorted(np.sort(values), thresholds.astype(values.dtype))
