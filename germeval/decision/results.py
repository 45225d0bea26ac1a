"""A batch's scores, and the labels that were decided from them, as matrices."""

from typing import NamedTuple

import numpy as np

from germeval.choices import Choices
from germeval.decision.confidence import Confidence
from germeval.matrices import LabelSets, Scores, entry_rows, keep_entries, rank_entries, with_values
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
        given = entry_rows(labels) * np.int64(labels.shape[1]) + labels.indices
        is_shown = rank_entries(scores) < top if top else (scores.data >= LEAST_SHOWN) | all_scores
        low = np.flatnonzero(~is_shown)
        keys = entry_rows(scores)[low] * np.int64(labels.shape[1]) + scores.indices[low]
        is_shown[low] = np.append(given, -1)[given.searchsorted(keys)] == keys
        shown = keep_entries(scores, is_shown)
        return with_values(shown, shown.data.astype(float).round(6))
