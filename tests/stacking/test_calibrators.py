import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.linear_model import LogisticRegression

from germeval.recipe import CalibrationSettings
from germeval.stacking.examples import Examples
from germeval.stacking.network import Network
from germeval.stacking.platt import PlattFeatures, fit_logit_line, sigmoid
from germeval.taxonomy import Taxonomy


def examples(inputs, chances, labels=None):
    random, n = np.random.default_rng(1), len(inputs)
    labels = np.zeros(n, np.int32) if labels is None else labels
    targets = random.random(n) < chances
    return Examples(inputs.astype(np.float32), targets, np.ones(n, bool), labels, chances.astype(np.float32))


@given(st.integers(0, 300), st.integers(1, 9), st.sampled_from([16, 48]))
def test_the_network_computes_the_textbook_formula(n_rows, n_inputs, hidden):
    random = np.random.default_rng(n_rows)
    inputs, weights = (
        random.normal(size=s).astype("f4") for s in ((n_rows, n_inputs), (n_inputs + 1, hidden))
    )
    expected = np.maximum(inputs @ weights[:-1], 0) @ weights[-1]
    assert Network(weights).logits(inputs, None) == pytest.approx(expected, abs=1e-4)


def test_the_network_recovers_true_probabilities_though_it_samples_the_misses():
    inputs = np.c_[np.random.default_rng(0).normal(size=(60_000, 2)), np.ones(60_000)]
    chances = sigmoid(2 * inputs[:, 0] * inputs[:, 1] - 3)
    given = examples(inputs, chances)
    found = sigmoid(Network.fit(given, np.arange(60_000), 32, 20, 0).logits(given.inputs, None))
    assert np.abs(found - chances).mean() < 0.01
    assert found[chances < 0.05].mean() == pytest.approx(chances[chances < 0.05].mean(), rel=0.15)


def test_an_input_that_no_example_had_changes_nothing():
    inputs = np.c_[np.random.default_rng(0).normal(size=500), np.ones(500), np.zeros(500)]
    network = Network.fit(examples(inputs, sigmoid(inputs[:, 0])), np.arange(500), 16, 1, 0)
    without, with_it = network.logits(np.array([[0.5, 1, 0], [0.5, 1, 3]], np.float32), None)
    assert with_it == pytest.approx(without)


def test_platt_is_a_logistic_regression_whose_rare_labels_stay_near_the_shared_curve():
    inputs = np.c_[np.random.default_rng(0).normal(size=20_000), np.ones(20_000)]
    labels = np.where(np.arange(20_000) < 2, 2, np.arange(20_000) % 2)
    given = examples(inputs, sigmoid(2 * inputs[:, 0] + np.array([-1, 1, 9])[labels]), labels)
    fitted = PlattFeatures(Taxonomy.from_edges([], "abc"), ["text"]).fit_member(
        given, np.arange(20_000), CalibrationSettings(), 0
    )
    design = np.c_[inputs[:, 0], labels == 1]
    expected = LogisticRegression(C=1e6).fit(design[2:], given.targets[2:]).predict_proba(design[2:])[:, 1]
    assert sigmoid(fitted.logits(given.inputs, labels))[2:] == pytest.approx(expected, abs=0.005)
    assert 0 < fitted.offsets[2] < 0.5


@pytest.mark.parametrize(("slope", "intercept"), [(0.7, -0.4), (1.5, 1), (0.1, 0)])
def test_a_recalibration_is_a_logistic_regression_on_the_logits(slope, intercept):
    random = np.random.default_rng(0)
    logits = random.normal(1, 2, 50_000)
    targets = random.random(len(logits)) < sigmoid(slope * logits + intercept)
    expected = LogisticRegression(C=1e6).fit(logits[:, None], targets)
    assert fit_logit_line(logits, targets) == pytest.approx(
        [*expected.coef_[0], *expected.intercept_], abs=0.01
    )


def test_without_cases_a_recalibration_changes_nothing():
    assert fit_logit_line(np.zeros(0), np.zeros(0)) == pytest.approx((1, 0))
