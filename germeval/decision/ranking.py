"""Ordering each document's labels by score. Ties go to the lower column, so ancestors come first."""

import numpy as np

from germeval.matrices import LabelSets, Scores, choose_entries, rank_entries


def in_rank_order(scores: Scores, ranks: np.ndarray) -> np.ndarray:
    """The stored values, with each row's running from highest to lowest."""
    values = np.empty(scores.nnz)
    values[np.repeat(scores.indptr[:-1], np.diff(scores.indptr)) + ranks] = scores.data
    return values


def best_labels(scores: Scores, counts: np.ndarray | int, ranks: np.ndarray | None = None) -> LabelSets:
    """The `counts` best stored labels of each document. Pass `ranks` if they are known already."""
    limits = np.repeat(np.broadcast_to(counts, scores.shape[0]), np.diff(scores.indptr))
    chosen = choose_entries(scores, (rank_entries(scores) if ranks is None else ranks) < limits)
    chosen.sort_indices()
    return chosen
