"""The rules that catalogues ask for: one path, at least one label, and at most n."""

import numpy as np

from germeval.decision.ranking import best_labels
from germeval.matrices import LabelSets, Scores, entry_rows, keep_entries, values_at, with_values
from germeval.metrics.ranking import suggestions
from germeval.schemes import Rules
from germeval.schemes.labels import obey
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
    from germeval.decision.specific import find_specific  # Importing the package must not load numba.

    return labels if find_specific(labels, taxonomy)[1] else taxonomy.close(labels)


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
