"""Meta (Tang, Rajan and Narayanan 2009): a classifier says how many of the best labels a document gets."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from germeval.decision.ranking import best_labels
from germeval.matrices import LabelSets, Scores, keep_entries, rank_entries

PROFILE_WIDTH = 32


class Meta:
    """Learns the number of labels from `inputs`, a row for each document: features, or a `score_profile`."""

    def __init__(self, inputs: Any, truth: LabelSets) -> None:
        counts = np.diff(truth.indptr)
        learner = LogisticRegression(max_iter=2000) if np.ptp(counts) else DummyClassifier()
        self.counter = make_pipeline(MaxAbsScaler(), learner).fit(inputs, counts)

    def choose(self, scores: Scores, inputs: Any) -> LabelSets:
        return best_labels(scores, self.counter.predict(inputs) if scores.shape[0] else 0)


def score_profile(scores: Scores) -> csr_array:
    """documents × PROFILE_WIDTH: each document's highest scores, in falling order."""
    by_rank = csr_array((scores.data.astype(float), rank_entries(scores), scores.indptr), shape=scores.shape)
    top = keep_entries(by_rank, by_rank.indices < PROFILE_WIDTH)
    return csr_array((top.data, top.indices, top.indptr), shape=(scores.shape[0], PROFILE_WIDTH))
