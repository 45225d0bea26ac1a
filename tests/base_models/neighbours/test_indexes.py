from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from germeval.base_models.neighbours.indexes import DenseIndex, InvertedIndex, NumberIndex
from germeval.documents import make_document
from germeval.features.texts import FieldTexts
from germeval.recipe import ViewSettings


@pytest.mark.parametrize(
    ("build", "tolerance"), [(partial(InvertedIndex.build, weight=1), 1e-3), (DenseIndex.build, 0.02)]
)
def test_an_index_finds_the_most_similar_items_that_a_query_may_see(build, tolerance):
    dense = random_array((60, 40), density=0.2, rng=np.random.default_rng(0), dtype=np.float32).toarray()
    dense /= np.linalg.norm(dense[:, 10:], axis=1, keepdims=True)
    matrix, visible = csr_array(dense), np.arange(60) % 3 > 0
    batch = SimpleNamespace(matrices=[matrix], present=np.arange(60)[:, None] > 0)
    found = build(matrix, slice(10, 40)).search(batch, 0, 5, visible)
    similar = dense[:, 10:] @ dense[:, 10:].T * visible * batch.present
    assert found.similarities == pytest.approx(-np.sort(-similar)[:, :5], abs=tolerance)
    assert found.similarities == pytest.approx(np.take_along_axis(similar, found.items, 1), abs=tolerance)


def test_numbers_are_near_by_their_difference():
    def batch(*values):
        texts = FieldTexts([make_document("", {"isbn": value}) for value in values])
        return SimpleNamespace(texts=texts, present=np.ones((len(values), 1), bool))

    settings = ViewSettings(kind="prefixes", fields=("isbn",))
    index = NumberIndex.build(batch("1000", "", "999", "5000", "1100"), settings)
    found = index.search(batch("1001", "", "X1"), 0, 3, np.ones(5, bool))
    assert found.items[0].tolist() == [0, 2, 4]
    assert not found.similarities[1:].any()
    assert NumberIndex.build(batch("A1", "B2", "3"), settings) is None


def test_hidden_numbers_take_no_places_so_a_period_finds_as_many_neighbours_as_a_new_title():
    texts = FieldTexts([make_document("", {"isbn": str(1000 + i)}) for i in range(50)])
    batch = SimpleNamespace(texts=texts, present=np.ones((50, 1), bool))
    index = NumberIndex.build(batch, ViewSettings(kind="prefixes", fields=("isbn",)))
    assert index.search(batch, 0, 3, np.arange(50) < 10).items[-1].tolist() == [9, 8, 7]
