from itertools import product

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.sparse import csr_array
from scipy.stats import binom

from germeval.decision.probabilistic import probabilistic_threshold, reciprocal_as_exponentials
from germeval.errors import InputError
from germeval.taxonomy import MAX_LABELS

probability = st.one_of(st.floats(0, 1), st.sampled_from([0.0, 0.25, 0.5, 1.0]))


def f_loss(beta):
    def loss(a, b, c):
        return 1 - (1 + beta**2) * a / ((1 + beta**2) * a + b + beta**2 * c) if a else float(b + c > 0)

    return loss


def jaccard_loss(a, b, c):
    return 1 - a / (a + b + c) if a + b + c else 0


def costly_misses(a, b, c):
    return b + 3 * c**2


def stored(p):
    return csr_array((p, np.arange(len(p)), [0, len(p)]))


@pytest.mark.parametrize("allow_empty", [False, True])
@pytest.mark.parametrize(
    ("name", "beta", "loss"),
    [
        *(("f1", beta, f_loss(beta)) for beta in (1, 0, 0.3, 2.5)),
        ("accuracy", 1, jaccard_loss),
        ("hamming", 1, lambda a, b, c: b + c),
        (costly_misses, 1, costly_misses),
    ],
)
@given(p=st.lists(probability, min_size=1, max_size=6))
def test_no_label_set_has_a_lower_expected_loss(name, beta, loss, allow_empty, p):
    sets = np.array(list(product([0, 1], repeat=len(p))))
    chances = np.where(sets, p, 1 - np.array(p)).prod(axis=1)
    losses = np.vectorize(loss, otypes=[float])(sets @ sets.T, sets @ (1 - sets).T, (1 - sets) @ sets.T)
    expected = dict(zip(map(tuple, sets), losses @ chances, strict=True))
    if not allow_empty:
        del expected[(0,) * len(p)]
    chosen = probabilistic_threshold(stored(p), name, beta=beta, allow_empty=allow_empty).toarray()[0]
    assert expected[tuple(chosen)] == pytest.approx(min(expected.values()), abs=1e-11)


@pytest.mark.parametrize(("name", "loss"), [("f1", f_loss(1)), ("accuracy", jaccard_loss)])
@pytest.mark.parametrize("power", [1, 8, 60])
def test_the_shortcut_agrees_with_the_papers_equations_on_many_labels(name, loss, power):
    probabilities = csr_array(np.random.default_rng(power).random((20, 70)) ** power)
    assert (
        probabilistic_threshold(probabilities, name) != probabilistic_threshold(probabilities, loss)
    ).nnz == 0


@pytest.mark.parametrize(("low", "takes_all"), [(0.0002, False), (0.01, True)])
def test_thousands_of_faint_labels_are_weighed_together(low, takes_all):
    n, high = 3000, 0.05
    others = np.arange(n + 1)
    chances = binom.pmf(others, n, low)
    first_alone = high * chances @ (2 / (2 + others))
    everything = chances @ (
        high * 2 * (others + 1) / (n + others + 2) + (1 - high) * 2 * others / (n + others + 1)
    )
    assert (everything > first_alone) == takes_all
    assert probabilistic_threshold(stored([high] + [low] * n)).nnz == (n + 1 if takes_all else 1)


@pytest.mark.parametrize("largest", [1, 2, 7, 343, 9187, MAX_LABELS])
def test_the_exponential_sum_keeps_its_error_bound(largest):
    rates, weights = reciprocal_as_exponentials(largest)
    x = np.geomspace(1, largest, 5000)
    assert np.abs(x * (np.exp(-np.outer(x, rates)) @ weights) - 1).max() < 1e-14


def test_a_loss_that_is_undefined_for_empty_sets_works_unless_they_are_allowed():
    chosen = probabilistic_threshold(stored([0.1, 0.2]), lambda a, b, c: 1 - a / (a + b))
    assert chosen.indices.tolist() == [1]


@pytest.mark.parametrize(
    ("p", "loss", "message"),
    [
        ([1.5], "f1", "outside 0 to 1"),
        ([-0.1], "hamming", "outside 0 to 1"),
        ([np.nan], "f1", "outside 0 to 1"),
        ([0.5], "f2", "Unknown loss"),
        ([0.5], lambda a, b, c: np.nan, "finite"),
        ([0.5] * 2000, costly_misses, "values of your loss"),
    ],
)
def test_bad_input_is_refused(p, loss, message):
    with pytest.raises(InputError, match=message):
        probabilistic_threshold(stored(p), loss)
