"""The parts of the pool, against plain NumPy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.sparse import csr_array, random_array
from sklearn.kernel_ridge import KernelRidge

from germeval.base_models.pool.regression import CAUTION, NOISE, Regression
from germeval.base_models.pool.similarity import dense_product
from germeval.compute.kernels import highest_entries, highest_in_rows
from germeval.documents import make_document
from germeval.reviewing.picking import least_variance
from germeval.sampling import sample_texts


def covariance(n, seed):
    points = np.random.default_rng(seed).normal(size=(n, 3))
    return np.exp(-np.square(points[:, None] - points).sum(axis=2) / 2).astype(np.float32)


def test_the_regression_is_kernel_ridge_on_the_seen_documents():
    gram, random = covariance(40, 0), np.random.default_rng(0)
    targets, seen = (random.random((40, 6)) < 0.2).astype(np.float32), np.arange(40) % 4 > 0
    expected = KernelRidge(NOISE + CAUTION / seen.sum(), kernel="precomputed").fit(
        gram[np.ix_(seen, seen)], targets[seen]
    )
    found = Regression.fit(gram, csr_array(targets), seen).corrections(gram)
    assert found == pytest.approx(expected.predict(gram[:, seen]), abs=0.002)


@pytest.mark.parametrize("n_known", [0, 5])
def test_each_pick_reduces_the_weighted_variance_most(n_known):
    gram, importance = covariance(30, 1), np.random.default_rng(1).random(30)

    def variance(labelled):
        inverse = np.linalg.inv(gram[np.ix_(labelled, labelled)] + NOISE * np.eye(len(labelled)))
        return (importance * np.diag(gram - gram[:, labelled] @ inverse @ gram[labelled]))[n_known:].sum()

    expected = list(range(n_known))
    for _ in range(8):
        expected.append(min(set(range(30)) - set(expected), key=lambda item: variance([*expected, item])))
    assert least_variance(gram, importance, n_known, 8) == expected[n_known:]


@given(st.integers(0, 1000), st.integers(1, 12), st.booleans())
def test_the_highest_values_of_each_row(seed, k, has_ties):
    values = np.random.default_rng(seed).normal(size=(5, 10)).astype(np.float32)
    values = values.round() if has_ties else values
    expected = np.sort(values.clip(0), axis=1)[:, -k:]
    for found in (highest_in_rows(values, k), highest_entries(csr_array(values), k)):
        assert (np.diff(found.indptr) == np.count_nonzero(expected, axis=1)).all()
        assert (np.sort(found.toarray(), axis=1)[:, -k:] == expected).all()


def test_the_product_of_sparse_matrices():
    left, right = (random_array(of, density=0.3, format="csr", dtype=np.float32) for of in ((6, 9), (9, 7)))
    assert dense_product(left, right) == pytest.approx((left @ right).toarray())


def test_a_sample_is_even_and_ignores_order_repeats_and_empty_documents():
    documents = [make_document(str(i), {"body": f"text {i}"}) for i in range(2000)]
    sample = sample_texts(documents, 400)
    assert sample == sample_texts([make_document("", {}), *documents[::-1], *documents], 400)
    assert 160 < sum(int(document.id) < 1000 for document in sample) < 240
    assert sample != sample_texts(documents, 400, seed=1)
