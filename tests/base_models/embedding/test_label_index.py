import numpy as np
import pytest

from germeval.base_models.embedding.label_index import DIMENSIONS, PROBED, UNIT, LabelIndex


def near(topics, n, random):
    vectors = topics[random.integers(len(topics), size=n)] + random.normal(size=(n, DIMENSIONS))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize(("n_labels", "least"), [(20, 1), (5000, 0.95)])
def test_a_search_finds_the_labels_that_brute_force_finds(n_labels, least):
    random = np.random.default_rng(0)
    topics = random.normal(size=(1 + n_labels // 40, DIMENSIONS))
    vectors, queries = (
        np.rint(UNIT * near(topics, n_labels, random)).astype(np.int8),
        near(topics, 50, random),
    )
    index = LabelIndex.build(vectors, random)
    assert (len(index.centres) <= PROBED) == (least == 1)
    rows, labels = index.nearest(queries, 10)
    best = np.argsort(-np.rint(UNIT * queries) @ vectors.T, kind="stable")[:, :10]
    assert rows.tolist() == np.repeat(range(50), 10).tolist()
    assert (best[rows] == labels[:, None]).any(axis=1).mean() >= least


def test_equal_vectors_share_a_cell_and_an_empty_text_is_near_none():
    vectors = np.full((300, DIMENSIONS), 11, np.int8)
    index = LabelIndex.build(vectors, np.random.default_rng(0))
    rows, labels = index.nearest(np.array([[0.0], [0.09]], np.float32).repeat(DIMENSIONS, axis=1), 3)
    assert (len(index.centres), rows.tolist(), labels.tolist()) == (1, [1, 1, 1], [0, 1, 2])
