"""Any thresholding strategy on top of any multi-label estimator."""

from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, check_cv, cross_val_predict
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from germeval.decision.probabilistic import Loss
from germeval.decision.strategies import Strategy
from germeval.errors import InputError


class ThresholdedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Turns the probabilities of a multi-label `estimator` into label sets.

    `y` and the predictions have the shape (n_samples, n_labels), with 0 and 1.

    Parameters
    ----------
    estimator : estimator
        A multi-label classifier with `predict_proba`.
    strategy : str or callable, default="pt-f1"
        One of base, pt-f1, pt-accuracy, pt-hamming, ot-f1, ot-accuracy, ot-hamming and meta, or a function
        loss(a, b, c) for probabilistic thresholding.
    beta : float, default=1.0
        Makes pt-f1 aim at F-beta.
    allow_empty : bool, default=False
        Lets probabilistic thresholding give no label.
    cv : int or splitter, default=5
        The shuffled folds whose probabilities the ot strategies and meta learn from.
    meta_on_features : bool, default=False
        Lets meta learn from X instead, which must then be numeric.
    random_state : int or None, default=0
        Shuffles the folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_labels,)
        The numbers of the columns.
    estimator_ : estimator
        The fitted clone of `estimator`.
    """

    def __init__(
        self,
        estimator: Any,
        strategy: str | Loss = "pt-f1",
        *,
        beta: float = 1.0,
        allow_empty: bool = False,
        cv: Any = 5,
        meta_on_features: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.strategy = strategy
        self.beta = beta
        self.allow_empty = allow_empty
        self.cv = cv
        self.meta_on_features = meta_on_features
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        strategy, truth = Strategy(self.strategy, self.beta, self.allow_empty), _indicators(y)
        check_consistent_length(X, truth)
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError(
                f"{type(self.estimator).__name__} has no predict_proba. Use a classifier that has."
            )
        self.scorer_ = _LabelProbabilities(self.estimator).fit(X, truth)
        self.estimator_ = self.scorer_.estimator_
        self.classes_ = np.arange(truth.shape[1])

        def held_out() -> np.ndarray:
            shuffled = isinstance(self.cv, int | np.integer)
            folds = (
                KFold(self.cv, shuffle=True, random_state=self.random_state)
                if shuffled
                else check_cv(self.cv)
            )
            return cross_val_predict(self.scorer_, X, truth, cv=folds)

        self.strategy_ = strategy.fit(truth, held_out, X if self.meta_on_features else None)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """instances × labels, in whichever form the estimator gives its probabilities."""
        check_is_fitted(self)
        return self.scorer_.predict(X)

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self.predict_proba(X)
        return self.strategy_.choose(probabilities, X if self.meta_on_features else None).astype(int)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """F1, averaged over the instances. Subset accuracy, scikit-learn's usual score, suits no strategy."""
        return f1_score(y, self.predict(X), average="samples", sample_weight=sample_weight, zero_division=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags


class _LabelProbabilities(BaseEstimator):
    """Predicts instances × labels. A label with one class in training gets that class as a constant."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.constants_ = y[0].astype(float)
        self.varying_ = np.flatnonzero(y.any(axis=0) & ~y.all(axis=0))
        # A single column would be taken for a binary task, so it is given twice.
        columns = self.varying_.repeat(2) if len(self.varying_) == 1 else self.varying_
        self.estimator_ = clone(self.estimator).fit(X, y[:, columns].astype(int)) if len(columns) else None
        return self

    def predict(self, X: Any) -> np.ndarray:
        probabilities = np.tile(self.constants_, (X.shape[0] if issparse(X) else len(X), 1))
        if self.estimator_ is not None:
            given = self.estimator_.predict_proba(X)
            if isinstance(given, list):  # Forests, neighbours and MultiOutputClassifier: one array per label.
                given = np.column_stack([label[:, 1] for label in given])
            probabilities[:, self.varying_] = _dense(given)[:, : len(self.varying_)]
        return probabilities


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if issparse(matrix) else np.asarray(matrix)


def _indicators(y: Any) -> np.ndarray:
    try:
        values = _dense(y)
    except ValueError:  # Lists of labels, of several lengths.
        values = np.empty(0)
    if values.ndim != 2 or values.size == 0 or not np.isin(values, (0, 1)).all():
        raise InputError(
            "y must be instances × labels, with 0 and 1. MultiLabelBinarizer makes that from lists."
        )
    return values.astype(bool)
