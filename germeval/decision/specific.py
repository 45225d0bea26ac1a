"""Each document's most specific labels, and its main subject among them."""

import numpy as np

from germeval.compute.kernels import kernel, pattern_of
from germeval.matrices import LabelSets, Scores
from germeval.schemes import OWN, Rules
from germeval.schemes.labels import allowed_mains
from germeval.taxonomy import Taxonomy


def main_subjects(labels: LabelSets, scores: Scores, taxonomy: Taxonomy, rules: Rules = OWN) -> np.ndarray:
    """Each document's main subject, or −1 if it has none. `labels` must include ancestors.

    Of the most specific labels that the rules allow as the main subject, it has the highest of `scores`.
    """
    allowed = find_specific(labels, taxonomy)[0]
    if rules is not OWN:
        allowed = allowed_mains(rules, labels, allowed, taxonomy)
    given, scored = pattern_of(labels), pattern_of(scores)
    return _highest_allowed(
        *given, allowed, *scored, scores.data.astype(np.float32, copy=False), len(taxonomy)
    )


def find_specific(labels: LabelSets, taxonomy: Taxonomy) -> tuple[np.ndarray, bool]:
    """Whether each stored label has no child among its row's, and whether every parent is there.

    This runs for every request, where the taxonomy's sparse products would cost several times as much.
    """
    return _check_parents(*pattern_of(labels), *pattern_of(taxonomy.parent_matrix))


@kernel
def _check_parents(
    indptr: np.ndarray, labels: np.ndarray, first_parent: np.ndarray, parents: np.ndarray
) -> tuple[np.ndarray, bool]:
    is_specific, is_closed = np.ones(len(labels), np.bool_), True
    entry_of = np.full(len(first_parent), -1, np.int32)
    for row in range(len(indptr) - 1):
        for entry in range(indptr[row], indptr[row + 1]):  # A parent precedes its children.
            entry_of[labels[entry]] = entry
            for at in range(first_parent[labels[entry]], first_parent[labels[entry] + 1]):
                if entry_of[parents[at]] >= indptr[row]:
                    is_specific[entry_of[parents[at]]] = False
                else:
                    is_closed = False
    return is_specific, is_closed


@kernel
def _highest_allowed(
    indptr: np.ndarray,
    labels: np.ndarray,
    allowed: np.ndarray,
    first_scored: np.ndarray,
    scored: np.ndarray,
    scores: np.ndarray,
    n_labels: int,
) -> np.ndarray:
    """For each row, the first allowed label with the highest score, or -1. One without a score has 0."""
    best, entry_of = np.full(len(indptr) - 1, -1, np.int32), np.full(n_labels, -1, np.int32)
    for row in range(len(best)):
        for at in range(first_scored[row], first_scored[row + 1]):
            entry_of[scored[at]] = at
        highest = -np.inf
        for entry in range(indptr[row], indptr[row + 1]):
            at = entry_of[labels[entry]]
            score = scores[at] if at >= first_scored[row] else 0.0
            if allowed[entry] and score > highest:
                best[row], highest = labels[entry], score
    return best
