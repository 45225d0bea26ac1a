"""Ranked suggestions, and the measures of them that `annif eval` gives."""

import numpy as np

from germeval.matrices import (
    LabelSets,
    Probabilities,
    Scores,
    entry_rows,
    keep_entries,
    rank_entries,
    values_at,
    with_values,
)
from germeval.taxonomy import Taxonomy


def suggestions(probabilities: Probabilities, taxonomy: Taxonomy) -> Probabilities:
    """The probability that a document is filed under a label itself, and under none of its children.

    P(label) also counts documents that belong further down, so broad classes would head every ranking.
    Dropping all ancestors is wrong too, as cataloguers do stop at inner labels. So a label keeps what
    its children leave of its probability, and goes if they leave nothing. A leaf keeps all of it.
    """
    own = probabilities.data - values_at(probabilities @ taxonomy.parent_matrix, probabilities)
    # A difference this small is rounding.
    return keep_entries(with_values(probabilities, own), own > 1e-6)


def keep_best(scores: Scores, limit: int) -> Scores:
    """The `limit` highest scores of each document."""
    return keep_entries(scores, rank_entries(scores) < limit)


def ndcg(truth: LabelSets, scores: Scores) -> np.ndarray:
    """Each document's normalised discounted cumulative gain.

    As in Annif, the ideal ranking holds all true labels, however few are suggested, and a document
    without true labels scores 1.
    """
    gains = values_at(truth, scores) / np.log2(rank_entries(scores) + 2)
    gained = np.bincount(entry_rows(scores), gains, minlength=truth.shape[0])
    n_true = np.diff(truth.indptr)
    ideal = np.cumsum(1 / np.log2(np.arange(n_true.max(initial=1)) + 2))[n_true - 1]
    return np.where(n_true > 0, gained / ideal, 1.0)
