"""A batch's scores, and the labels that were decided from them, as matrices."""

from typing import NamedTuple

import numpy as np

from germeval.choices import Choices
from germeval.compute.kernels import kernel, pattern_of
from germeval.decision.confidence import Confidence
from germeval.matrices import LabelSets, Scores, keep_entries, rank_entries, with_values
from germeval.schemes import Rules

LEAST_SHOWN = 0.05
"""A prediction holds the score of each label given, and of every other one that reaches this."""


class Scored(NamedTuple):
    """Each matrix is documents × labels."""

    scores: Scores
    """Subtask B."""
    top_scores: Scores
    """Subtask A."""
    text_support: LabelSets
    """The labels that the text alone speaks for."""
    choices: Choices | None = None
    """Where the scores are conditional on the documents' own labels: what those leave open."""
    lacks: np.ndarray | None = None
    """For each document, the kinds of field that it lacks."""


class Decided(NamedTuple):
    """The labels of some documents, as matrices. `Model.predictions` spells them out."""

    scores: Scores
    labels: LabelSets
    top_labels: LabelSets
    confidence: Confidence
    rules: Rules
    excluded: frozenset[int] = frozenset()
    """None of the matrices holds these labels."""

    def shown_scores(self, *, all_scores: bool = False, top: int | None = None) -> Scores:
        """The scores that a prediction holds, rounded as it does."""
        scores, labels = self.scores, self.labels
        is_shown = (
            rank_entries(scores) < top if top else scores.data >= (-np.inf if all_scores else LEAST_SHOWN)
        )
        _mark_given(*pattern_of(scores), *pattern_of(labels), labels.shape[1], is_shown)
        shown = keep_entries(scores, is_shown)
        return with_values(shown, shown.data.astype(float).round(6))


@kernel
def _mark_given(
    indptr: np.ndarray,
    scored: np.ndarray,
    first_given: np.ndarray,
    given: np.ndarray,
    n_labels: int,
    marks: np.ndarray,
) -> None:
    given_in = np.full(n_labels, -1, np.int32)  # The last row that has each label.
    for row in range(len(indptr) - 1):
        for at in range(first_given[row], first_given[row + 1]):
            given_in[given[at]] = row
        for entry in range(indptr[row], indptr[row + 1]):
            marks[entry] |= given_in[scored[entry]] == row
