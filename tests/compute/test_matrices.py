"""The quick stand-ins for SciPy's operations give what SciPy does."""

import pickle

import numpy as np
from hypothesis import given, strategies as st
from scipy.sparse import hstack, random_array

from germeval.compute.kernels import side_by_side
from germeval.matrices import columns_of, keep_entries


def random_matrix(n_rows, n_columns, seed):
    rng = np.random.default_rng(seed)
    return random_array((n_rows, n_columns), density=0.4, format="csr", dtype=np.float32, rng=rng)


def assert_same(found, expected):
    found = pickle.loads(pickle.dumps(found))
    found.check_format(full_check=True)
    assert (found.shape, found.nnz) == (expected.shape, expected.nnz)
    assert np.allclose(found.toarray(), expected.toarray())


@given(st.integers(1, 5), st.lists(st.integers(1, 6), min_size=1, max_size=3), st.integers(0, 99))
def test_matrices_are_joined_and_cut_as_by_scipy(n_rows, widths, seed):
    parts = [random_matrix(n_rows, width, seed + width) for width in widths]
    joined = side_by_side(parts, [0.5] * len(parts))
    assert_same(joined, hstack(parts, format="csr") * 0.5)
    assert_same(columns_of(joined, slice(sum(widths[:-1]), sum(widths))), parts[-1] * 0.5)
    assert_same(keep_entries(joined, joined.data > 0.2), joined.multiply(joined > 0.2))
