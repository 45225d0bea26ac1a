"""The rules that catalogues ask for: one path, at least one label, at most n, and a main subject."""

import numpy as np

from germeval.decision.ranking import best_labels
from germeval.matrices import LabelSets, Scores, entry_rows, keep_entries, values_at, with_values
from germeval.taxonomy import Taxonomy


def best_path(scores: Scores, taxonomy: Taxonomy) -> LabelSets:
    """The best top-level label, its best child, and so on while a child has a score."""
    step = path = best_labels(keep_entries(scores, scores.indices < taxonomy.n_top), 1)
    while step.nnz:
        children = step @ taxonomy.parent_matrix.T
        step = best_labels(keep_entries(scores, values_at(children, scores)), 1)
        path = path + step
    return path


def at_least_one(labels: LabelSets, scores: Scores) -> LabelSets:
    """Give each document that has no label its best one."""
    unlabelled = np.diff(labels.indptr) == 0
    return labels + best_labels(keep_entries(scores, unlabelled[entry_rows(scores)]), 1)


def at_most(n: int, labels: LabelSets, scores: Scores, taxonomy: Taxonomy) -> LabelSets:
    """The `n` best of each document's most specific labels, without their ancestors."""
    specific = taxonomy.most_specific(labels)
    return best_labels(with_values(specific, values_at(scores, specific)), n)


def main_subjects(labels: LabelSets, scores: Scores, taxonomy: Taxonomy) -> np.ndarray:
    """Each document's best most-specific label, or −1 if it has none. `labels` must include ancestors."""
    # This runs for every request, and the sparse products of `at_most` cost several times as much.
    rows, parents = entry_rows(labels).astype(np.int64), taxonomy.parent_matrix
    starts = parents.indptr[labels.indices]
    n_parents = parents.indptr[labels.indices + 1] - starts
    links = np.repeat(starts - np.cumsum(n_parents) + n_parents, n_parents) + np.arange(n_parents.sum())
    implied = np.repeat(rows, n_parents) * len(taxonomy) + parents.indices[links]
    specific = np.ones(labels.nnz, bool)
    specific[np.searchsorted(rows * len(taxonomy) + labels.indices, implied)] = False

    rows, candidates = rows[specific], labels.indices[specific]
    order = np.lexsort((-values_at(scores, labels)[specific], rows))
    first = np.diff(rows, prepend=-1) > 0
    main = np.full(labels.shape[0], -1)
    main[rows[first]] = candidates[order[first]]
    return main
