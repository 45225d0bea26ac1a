"""Probabilistic thresholding (Quevedo, Luaces and Bahamonde 2012, equations 18 to 23).

Each document gets its r most probable labels, for the r with the least expected loss when labels are
independent. The paper's algorithm is cubic in the number of labels n. These shortcuts are cheaper, and come
within 1e-11 of the least expected loss:

- Hamming loss is a sum over labels, so each label is decided alone.
- F-beta and accuracy are both a / x, with x = a + ub + vc. Writing 1 / x as a sum of exponentials makes the
  expectation factor over the labels, which costs n log n.
- Any other loss uses the paper's equations, up to the number k of true labels that is exceeded with a
  probability below 1e-12. That costs n k². The bound is then relative to the largest loss, and holds if the
  loss never rises when a true label replaces a false one.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from germeval.compute.kernels import kernel
from germeval.decision.measures import ACCURACY, MEASURES, Tversky, f_beta
from germeval.decision.ranking import best_labels, in_rank_order
from germeval.errors import InputError
from germeval.matrices import LabelSets, Probabilities, entry_rows, rank_entries

Loss: TypeAlias = Callable[[int, int, int], float]
"""The loss of a document with a labels given and true, b given but false, and c true but missed."""

MAX_LOSS_TABLE = 20_000_000
_NEGLIGIBLE = 1e-12
# Added to shrinking products, which would otherwise pass through the very slow subnormal numbers.
_FLOOR = 1e-100


def probabilistic_threshold(
    probabilities: Probabilities, loss: str | Loss = "f1", *, beta: float = 1.0, allow_empty: bool = False
) -> LabelSets:
    """The label sets that are best in expectation for "f1" (with `beta`), "accuracy", "hamming" or a loss."""
    if not callable(loss) and loss not in MEASURES:
        raise InputError(f"Unknown loss {loss!r}. Give one of {', '.join(MEASURES)}, or a function.")
    if not (probabilities.data.min(initial=0) >= 0 and probabilities.data.max(initial=0) <= 1):
        raise InputError("Probabilistic thresholding got scores outside 0 to 1. Calibrate them first.")
    n_documents, n_labels = probabilities.shape
    ranks, fewest = rank_entries(probabilities), int(not allow_empty)
    if loss == "hamming":  # It is a sum over labels, so each is decided alone.
        likely = np.bincount(entry_rows(probabilities)[probabilities.data > 0.5], minlength=n_documents)
        return best_labels(probabilities, np.maximum(likely, fewest), ranks)
    ordered, indptr = in_rank_order(probabilities, ranks), probabilities.indptr.astype(np.int64)
    if callable(loss):
        counts = _best_counts_for_loss(ordered, indptr, loss, fewest)
    else:
        overlap = f_beta(beta) if loss == "f1" else ACCURACY
        counts = _best_counts_for_overlap(ordered, indptr, overlap, fewest, n_labels)
    return best_labels(probabilities, counts, ranks)


def reciprocal_as_exponentials(largest: int) -> tuple[np.ndarray, np.ndarray]:
    """Rates t and weights w with 1/x = Σ w·exp(−t·x) for 1 ≤ x ≤ `largest`, to a relative error of 1e-12.

    It is the trapezoid rule for 1/x = ∫ exp(−t·x) dt, after substituting t = exp(s − exp(−s)) / largest.
    """
    step = 0.25
    s = np.arange(-3.5, np.log(largest) + 3.75, step)
    rates = np.exp(s - np.exp(-s)) / largest
    return rates, step * rates * (1 + np.exp(-s))


def _best_counts_for_overlap(
    ordered: np.ndarray, indptr: np.ndarray, overlap: Tversky, fewest: int, n_labels: int
) -> np.ndarray:
    rates, weights = reciprocal_as_exponentials(max(n_labels, 1))
    decays = np.exp(-np.outer([1, overlap.wrong, overlap.missed], rates))
    counts = np.zeros(len(indptr) - 1, np.int64)
    work = np.empty((np.diff(indptr).max(initial=0) + 3, len(rates)))
    _maximise_overlap(ordered, indptr, weights, decays, fewest, work, counts)
    return counts


@kernel
def _maximise_overlap(
    ordered: np.ndarray,
    indptr: np.ndarray,
    weights: np.ndarray,
    decays: np.ndarray,
    fewest: int,
    work: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Fill `counts`. E[a·exp(−t(a + wrong·b + missed·c))] is a product over labels, for each rate t."""
    right, wrong, missed = decays[0], decays[1], decays[2]
    head, head_times_a, tails = work[0], work[1], work[2:]
    n_rates = len(weights)
    for row in range(len(counts)):
        start = indptr[row]
        n = indptr[row + 1] - start
        for t in range(n_rates):
            head[t], head_times_a[t], tails[n, t] = 1.0, 0.0, weights[t]
        none_true = 1.0
        for r in range(n - 1, -1, -1):
            p, tail, shorter = ordered[start + r], tails[r], tails[r + 1]
            none_true = none_true * (1 - p) + _FLOOR
            for t in range(n_rates):
                tail[t] = shorter[t] * (1 - p + p * missed[t]) + _FLOOR
        best = -1.0 if fewest else none_true
        for r in range(n):
            p, tail, expected = ordered[start + r], tails[r + 1], 0.0
            for t in range(n_rates):
                factor = p * right[t] + (1 - p) * wrong[t]
                head_times_a[t] = head_times_a[t] * factor + head[t] * p * right[t] + _FLOOR
                head[t] = head[t] * factor + _FLOOR
                expected += head_times_a[t] * tail[t]
            if expected > best + _NEGLIGIBLE:
                best, counts[row] = expected, r + 1


def _best_counts_for_loss(ordered: np.ndarray, indptr: np.ndarray, loss: Loss, fewest: int) -> np.ndarray:
    lengths = np.diff(indptr)
    means = np.bincount(np.repeat(np.arange(len(lengths)), lengths), ordered, len(lengths))
    # By Bernstein's inequality, more true labels than this have a negligible probability.
    third = -np.log(_NEGLIGIBLE) / 3
    most_true = np.minimum(lengths, np.ceil(means + third + np.sqrt(third**2 + 6 * third * means))).astype(
        int
    )
    table = _tabulate(loss, int(lengths.max(initial=0)), int(most_true.max(initial=0)), fewest)
    counts = np.zeros(len(lengths), np.int64)
    for row in np.flatnonzero(lengths):
        p, size = ordered[indptr[row] : indptr[row + 1]], most_true[row] + 1
        heads, tails = np.zeros((2, len(p) + 1, size))
        _count_distributions(p, heads)
        _count_distributions(p[::-1].copy(), tails)
        expected = (heads[:, None] @ table[: len(p) + 1, :size, :size] @ tails[::-1, :, None]).ravel()
        counts[row] = fewest + expected[fewest:].argmin()
    return counts


def _tabulate(loss: Loss, n: int, most_true: int, fewest: int) -> np.ndarray:
    """The loss at [r, a, c], for every outcome that giving r of n labels can have."""
    shape = (n + 1, most_true + 1, most_true + 1)
    if np.prod(shape, dtype=float) > MAX_LOSS_TABLE:
        raise InputError(
            f"A document has {n:,} candidate labels, of which {most_true:,} may be true. That needs more "
            f"than {MAX_LOSS_TABLE:,} values of your loss. Use fewer labels, or one of {', '.join(MEASURES)}."
        )
    table = np.zeros(shape)
    for r in range(fewest, n + 1):
        missed = range(min(n - r, most_true) + 1)
        for a in range(min(r, most_true) + 1):
            table[r, a, : len(missed)] = [loss(a, r - a, c) for c in missed]
    if not np.isfinite(table).all():
        r, a, c = np.argwhere(~np.isfinite(table))[0]
        raise InputError(f"The loss of (a={a}, b={r - a}, c={c}) is {table[r, a, c]}. Make it finite.")
    return table


@kernel
def _count_distributions(p: np.ndarray, distributions: np.ndarray) -> None:
    """Fill [r, k] with the probability that exactly k of the first r labels are true (equation 22)."""
    distributions[0, 0] = 1.0
    for r in range(len(p)):
        distributions[r + 1, 0] = distributions[r, 0] * (1 - p[r])
        for k in range(1, distributions.shape[1]):
            distributions[r + 1, k] = distributions[r, k] * (1 - p[r]) + distributions[r, k - 1] * p[r]
