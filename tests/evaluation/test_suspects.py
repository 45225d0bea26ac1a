import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array

from germeval import Taxonomy
from germeval.evaluation.suspects import label_doubts
from germeval.matrices import label_sets

TREE = Taxonomy.from_edges([(top, f"{top}{n}") for top in "ABC" for n in range(4)])
FLAT = Taxonomy.from_edges([], "abcdefghijkl")


@pytest.mark.parametrize("taxonomy", [TREE, FLAT])
def test_swapped_labels_come_first(taxonomy):
    rng, leaves = np.random.default_rng(0), np.arange(len(taxonomy))[-12:]
    true = rng.integers(12, size=400)
    chances = np.zeros((400, len(taxonomy)))
    chances[:, leaves] = [rng.dirichlet(0.1 + 8 * (np.arange(12) == label)) for label in true]
    stated = np.where(np.arange(400) < 20, (true + rng.integers(1, 12, size=400)) % 12, true)
    truth = taxonomy.close(label_sets(leaves[stated, None], len(taxonomy)))
    doubts = label_doubts(truth, csr_array(chances @ taxonomy.lineage), taxonomy)
    assert (np.argsort(-doubts)[:20] < 20).sum() >= 18
    assert np.median(doubts) < 0.1


@settings(max_examples=30)
@given(st.data(), st.integers(0, 6))
def test_any_small_corpus_gets_doubts(data, n):
    shape = (n, len(TREE))
    truth = TREE.close(csr_array(data.draw(arrays(bool, shape))))
    chances = data.draw(arrays(float, shape, elements=st.sampled_from([0, 0.3, 1])))
    doubts = label_doubts(truth, csr_array(chances), TREE)
    assert ((doubts >= 0) & (doubts <= 1)).all()
    assert not doubts[(truth.sum(axis=1) == 0) | (chances.sum(axis=1) == 0)].any()
