import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain

from germeval.study import learners

COUNTS, Y = make_multilabel_classification(260, 12, n_classes=4, random_state=0)
X = COUNTS + np.random.default_rng(0).normal(size=COUNTS.shape) * (COUNTS > 0)
TRAIN, TRUTH, TEST = X[:200], Y[:200].astype(bool), X[200:]
layouts = pytest.mark.parametrize("layout", [np.asarray, csr_array])


def liblinear(c=1):
    return LogisticRegression(solver="liblinear", C=c, tol=1e-8, max_iter=1000)


@layouts
@pytest.mark.parametrize("learner", [learners.binary_relevance, learners.batched_binary_relevance])
def test_binary_relevance_gives_liblinears_probabilities(layout, learner):
    expected = OneVsRestClassifier(liblinear()).fit(TRAIN, TRUTH).predict_proba(TEST)
    assert learner(layout(TRAIN), TRUTH, layout(TEST), 0) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("scale", [1e-6, 1e3])
def test_the_batched_solver_copes_with_features_of_unequal_size(scale):
    scales = np.where(np.arange(X.shape[1]) == 0, scale, 1)
    # Past this, a feature's weight is as good as unpenalised, and liblinear loses its precision.
    tame = np.minimum(scales, 100)
    expected = OneVsRestClassifier(liblinear()).fit(TRAIN * tame, TRUTH).predict_proba(TEST * tame)
    found = learners.batched_binary_relevance(TRAIN * scales, TRUTH, TEST * scales, 0)
    assert found == pytest.approx(expected, abs=0.01)


@layouts
def test_the_chains_agree_with_scikit_learns(layout):
    chains = [ClassifierChain(liblinear(), order=order) for order in learners.chain_orders(4, seed=3)]
    expected = np.mean([chain.fit(TRAIN, TRUTH).predict_proba(TEST) for chain in chains], axis=0)
    errors = np.abs(learners.classifier_chains(layout(TRAIN), TRUTH, layout(TEST), 3) - expected)
    # A link that stands right at 0.5 may fall either way, and move the links after it.
    assert np.quantile(errors, 0.98) < 0.005
    assert len({tuple(chain.order_) for chain in chains}) > 5


@layouts
def test_iblr_regresses_on_the_neighbours_without_the_instance_itself(layout):
    distances = cdist(X / np.ptp(TRAIN, axis=0), TRAIN / np.ptp(TRAIN, axis=0))
    np.fill_diagonal(distances, np.inf)
    shares = TRUTH[distances.argsort(axis=1)[:, :10]].mean(axis=1)
    regression = OneVsRestClassifier(liblinear(100).set_params(intercept_scaling=0.1))
    expected = regression.fit(shares[:200], TRUTH).predict_proba(shares[200:])
    assert learners.iblr(layout(TRAIN), TRUTH, layout(TEST), 0) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("learner", learners.LEARNERS.values())
def test_a_label_with_one_class_gets_a_constant_probability(learner):
    truth = np.column_stack([np.zeros(200, bool), TRUTH[:, 0], np.ones(200, bool)])
    probabilities = learners.predict_probabilities(learner, TRAIN, truth, TEST, 0)
    assert (probabilities[:, [0, 2]] == [0, 1]).all()
    assert probabilities[:, 1].std() > 0.05
