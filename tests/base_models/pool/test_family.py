"""The model of one choice."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from germeval.base_models.pool.family import Family, Members
from germeval.base_models.pool.similarity import Vectors

N, LABELS = 60, np.array([4, 7])
TOPICS = np.arange(N) % 2


def members(scores):
    """Two groups of documents that share no term."""
    terms = np.random.default_rng(0).random((N, 20)) * (np.arange(20) % 2 == TOPICS[:, None])
    sparse = csr_array(terms / np.linalg.norm(terms, axis=1, keepdims=True), dtype=np.float32)
    return Members(Vectors(sparse, np.zeros((N, 0), np.float32), 0), np.arange(N, dtype=np.uint64), scores)


def test_a_name_that_a_few_documents_hold_decides_for_their_neighbours():
    scores = np.zeros((N, 2), np.float32)
    scores[np.arange(16), TOPICS[:16]] = 3
    family = Family.fit(LABELS, members(scores), np.zeros(0, int), np.zeros((0, 2)))
    assert (family.estimates(members(scores)).argmax(axis=1) == TOPICS).all()


def test_answers_decide_where_names_say_nothing_and_a_fold_does_not_see_its_own():
    blank = members(np.zeros((N, 2), np.float32))
    family = Family.fit(LABELS, blank, np.arange(6), np.eye(2)[TOPICS[:6]])
    assert (family.estimates(blank).argmax(axis=1) == TOPICS).all()
    assert family.learned_from(np.zeros(N, bool)).estimates(blank) == pytest.approx(np.full((N, 2), 0.5))
