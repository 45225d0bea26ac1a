"""Ranked suggestions, and their measures: those of `annif eval`, and those at a rank."""

import numpy as np

from germeval.matrices import (
    LabelSets,
    Probabilities,
    Scores,
    entry_rows,
    keep_entries,
    rank_entries,
    runs,
    values_at,
    with_values,
)
from germeval.taxonomy import Taxonomy

RANKS = (5, 10, 20)


def suggestions(probabilities: Probabilities, taxonomy: Taxonomy) -> Probabilities:
    """The probability that a document is filed under a label itself, and under none of its children.

    P(label) also counts documents that belong further down, so broad classes would head every ranking.
    Dropping all ancestors is wrong too, as cataloguers do stop at inner labels. So a label keeps what
    its children leave of its probability, and goes if they leave nothing. A leaf keeps all of it.
    """
    if (below := _sums_of_children(probabilities, taxonomy)) is None:
        below = values_at(taxonomy.with_gaps_filled(probabilities) @ taxonomy.parent_matrix, probabilities)
    own = probabilities.data - below
    # A difference this small is rounding.
    return keep_entries(with_values(probabilities, own), own > 1e-6)


def _sums_of_children(probabilities: Probabilities, taxonomy: Taxonomy) -> np.ndarray | None:
    """For each stored label, or None if one lacks a parent. For one document SciPy would be far slower."""
    parents, labels, values = taxonomy.parent_matrix, probabilities.indices, probabilities.data
    starts, offsets = parents.indptr[labels], entry_rows(probabilities) * np.int64(len(taxonomy))
    counts, keys = parents.indptr[labels + 1] - starts, offsets + labels
    wanted = offsets.repeat(counts) + parents.indices[runs(starts, counts)]
    places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    if (keys[places] != wanted).any():
        return None
    return np.bincount(places, values.repeat(counts), len(keys)).astype(values.dtype)


def keep_best(scores: Scores, limit: int) -> Scores:
    """The `limit` highest scores of each document."""
    return keep_entries(scores, rank_entries(scores) < limit)


def ndcg(truth: LabelSets, scores: Scores) -> np.ndarray:
    """Each document's normalised discounted cumulative gain.

    As in Annif, the ideal ranking holds all true labels, however few are suggested, and a document
    without true labels scores 1.
    """
    gains = values_at(truth, scores) * _discount(rank_entries(scores))
    gained = np.bincount(entry_rows(scores), gains, minlength=truth.shape[0])
    n_true = np.diff(truth.indptr)
    return np.where(n_true > 0, gained / _ideal_gain(n_true), 1.0)


def at_ranks(truth: LabelSets, scores: Scores, n_true: np.ndarray) -> dict[str, np.ndarray]:
    """Each document's precision, recall and nDCG among its k best labels, for each k of `RANKS`.

    `n_true` also counts true labels that have no column. A document without true labels scores 0.
    """
    is_hit = values_at(truth, scores) > 0
    rows, ranks = entry_rows(scores)[is_hit], rank_entries(scores)[is_hit]
    measures = {}
    for k in RANKS:
        hits = np.bincount(rows, ranks < k, len(n_true))
        gained = np.bincount(rows, (ranks < k) * _discount(ranks), len(n_true))
        measures[f"precision_at_{k}"] = hits / k
        measures[f"recall_at_{k}"] = hits / np.maximum(n_true, 1)
        measures[f"ndcg_at_{k}"] = gained / _ideal_gain(np.minimum(n_true, k))
    return measures


def _discount(ranks: np.ndarray) -> np.ndarray:
    return 1 / np.log2(ranks + 2)


def _ideal_gain(n_hits: np.ndarray) -> np.ndarray:
    """The DCG of rankings that start with this many true labels. It is 1 for none, to allow division."""
    return np.cumsum(_discount(np.arange(n_hits.max(initial=1))))[np.maximum(n_hits, 1) - 1]
