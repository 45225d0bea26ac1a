"""The rules that catalogues ask for: one path, at least one label, at most n, and a main subject."""

import numpy as np

from germeval.compute.kernels import kernel, pattern_of
from germeval.decision.ranking import best_labels
from germeval.matrices import LabelSets, Scores, entry_rows, keep_entries, values_at, with_values
from germeval.metrics.ranking import suggestions
from germeval.schemes import OWN, Rules
from germeval.schemes.labels import allowed_mains, obey
from germeval.taxonomy import Taxonomy


def best_path(scores: Scores, taxonomy: Taxonomy) -> LabelSets:
    """The best top-level label, its best child, and so on while a child has a score."""
    step = path = best_labels(keep_entries(scores, scores.indices < taxonomy.n_top), 1)
    while step.nnz:
        children = step @ taxonomy.parent_matrix.T
        step = best_labels(keep_entries(scores, values_at(children, scores)), 1)
        path = path + step
    return path


def likeliest_path(probabilities: Scores, is_end: np.ndarray, taxonomy: Taxonomy) -> LabelSets:
    """The label that a document is most probably filed under itself, with its ancestors.

    A label where no path ends is taken only if none of the others has a score.
    """
    own = suggestions(probabilities, taxonomy)
    return taxonomy.close(best_labels(with_values(own, own.data - 1.0 * ~is_end[own.indices]), 1))


def at_least_one(labels: LabelSets, scores: Scores) -> LabelSets:
    """Give each document that has no label its best one."""
    unlabelled = np.diff(labels.indptr) == 0
    return labels + best_labels(keep_entries(scores, unlabelled[entry_rows(scores)]), 1)


def at_most(n: int, labels: LabelSets, scores: Scores, taxonomy: Taxonomy) -> LabelSets:
    """The `n` best of each document's most specific labels, without their ancestors."""
    specific = taxonomy.most_specific(labels)
    return best_labels(with_values(specific, values_at(scores, specific)), n)


def with_ancestors(labels: LabelSets, taxonomy: Taxonomy) -> LabelSets:
    """`taxonomy.close`, skipped where no parent is missing, as is usual with marginal probabilities."""
    return labels if _parents_among(labels, taxonomy)[1] else taxonomy.close(labels)


def within_rules(
    rules: Rules,
    labels: LabelSets,
    scores: Scores,
    taxonomy: Taxonomy,
    limit: int | None,
    *,
    calibrated: bool,
) -> tuple[LabelSets, LabelSets]:
    """The labels that a scheme's rules allow, with their ancestors, and the top level of just those."""
    allowed = taxonomy.close(obey(rules, labels, scores, taxonomy, limit, calibrated=calibrated))
    return allowed, keep_entries(allowed, allowed.indices < taxonomy.n_top)


def main_subjects(labels: LabelSets, scores: Scores, taxonomy: Taxonomy, rules: Rules = OWN) -> np.ndarray:
    """Each document's main subject, or −1 if it has none. `labels` must include ancestors.

    Of the most specific labels that the rules allow as the main subject, it has the highest of `scores`.
    """
    allowed = _parents_among(labels, taxonomy)[0]
    if rules is not OWN:
        allowed = allowed_mains(rules, labels, allowed, taxonomy)
    given, scored = pattern_of(labels), pattern_of(scores)
    return _highest_allowed(
        *given, allowed, *scored, scores.data.astype(np.float32, copy=False), len(taxonomy)
    )


def _parents_among(labels: LabelSets, taxonomy: Taxonomy) -> tuple[np.ndarray, bool]:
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
