import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from germeval.decision.strategies import STRATEGIES
from germeval.errors import InputError
from germeval.estimators.thresholding import ThresholdedClassifier

X, Y = make_multilabel_classification(300, n_classes=8, length=15, allow_unlabeled=False, random_state=0)
TIMID = OneVsRestClassifier(LogisticRegression(C=0.02))
ESTIMATORS = [
    TIMID,
    MultiOutputClassifier(LogisticRegression()),
    ClassifierChain(LogisticRegression()),
    RandomForestClassifier(5, random_state=0),
    KNeighborsClassifier(4),
]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_base_gives_the_estimators_own_labels(estimator):
    wrapped = ThresholdedClassifier(estimator, "base").fit(X[:200], Y[:200])
    assert (wrapped.predict(X[200:]) == wrapped.estimator_.predict(X[200:])).all()


@pytest.mark.parametrize("strategy", ["pt-f1", "pt-accuracy", "ot-f1", "ot-accuracy"])
def test_strategies_for_overlap_beat_base_on_unseen_instances(strategy):
    base, other = (ThresholdedClassifier(TIMID, name).fit(X[:200], Y[:200]) for name in ("base", strategy))
    assert other.score(X[200:], Y[200:]) > base.score(X[200:], Y[200:]) + 0.02


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_works_on_a_pipeline_of_texts(strategy):
    texts = ["red apple", "green apple", "red car", "green car"] * 10
    truth = np.array([[1, 1], [0, 1], [1, 0], [0, 0]] * 10)
    pipeline = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LogisticRegression(C=100)))
    wrapped = pickle.loads(
        pickle.dumps(ThresholdedClassifier(pipeline, strategy, allow_empty=True).fit(texts, truth))
    )
    assert (wrapped.predict(texts[:4]) == truth[:4]).all()


def test_meta_can_count_labels_from_the_features():
    counts = np.arange(60) % 3 + 1
    features, truth = np.eye(3)[counts - 1], np.arange(3) < counts[:, None]
    wrapped = ThresholdedClassifier(TIMID, "meta", meta_on_features=True).fit(features, truth)
    assert (wrapped.predict(features) == truth).all()


def test_a_users_loss_steers_the_labels():
    wrapped = ThresholdedClassifier(TIMID, lambda a, b, c: b + 4 * c, allow_empty=True).fit(X, Y)
    assert (wrapped.predict(X) == (wrapped.predict_proba(X) > 0.2)).all()


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_label_with_one_class_gets_a_constant_probability(estimator):
    truth = np.column_stack([np.zeros(60), np.ones(60), Y[:60, 0], np.arange(60) == 7])
    probabilities = ThresholdedClassifier(estimator, "ot-f1").fit(X[:60], truth).predict_proba(X[60:])
    assert (probabilities[:, :2] == [0, 1]).all()
    assert probabilities[:, 2].std() > 0


def test_a_grid_search_finds_the_better_strategy_from_data_frames():
    search = GridSearchCV(ThresholdedClassifier(TIMID), {"strategy": ["base", "pt-f1"]}, cv=2)
    assert search.fit(pd.DataFrame(X), pd.DataFrame(Y)).best_params_ == {"strategy": "pt-f1"}


def test_sparse_input_gives_the_labels_of_dense_input():
    dense = ThresholdedClassifier(TIMID, "ot-f1").fit(X, Y).predict(X)
    assert (
        ThresholdedClassifier(TIMID, "ot-f1").fit(csr_array(X), csr_array(Y)).predict(csr_array(X)) == dense
    ).all()


@pytest.mark.parametrize(
    ("wrapped", "truth", "message"),
    [
        (ThresholdedClassifier(TIMID, "best"), Y, "Unknown strategy"),
        (ThresholdedClassifier(TIMID, "base", beta=2), Y, "takes a beta"),
        (ThresholdedClassifier(OneVsRestClassifier(LinearSVC())), Y, "no predict_proba"),
        (ThresholdedClassifier(TIMID), Y[:, 0], "MultiLabelBinarizer"),
        (ThresholdedClassifier(TIMID), [["a"], ["a", "b"]] * 150, "MultiLabelBinarizer"),
        (ThresholdedClassifier(TIMID), [["a"], ["b"]] * 150, "MultiLabelBinarizer"),
    ],
)
def test_mistakes_are_named(wrapped, truth, message):
    with pytest.raises(InputError, match=message):
        wrapped.fit(X, truth)


def test_predicting_needs_a_fit():
    with pytest.raises(NotFittedError):
        ThresholdedClassifier(TIMID).predict(X)
