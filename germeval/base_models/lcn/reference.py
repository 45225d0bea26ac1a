"""The reference node learner: one of scikit-learn's liblinear classifiers per child and model."""

import warnings
from threading import Lock

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.lcn.weights import NodeFit
from germeval.recipe import LearnerSettings

MARGIN_PER_LOGIT = 0.2
"""Puts a logistic model on the scale of an SVM, where -1 is a firm no, as the walk expects."""
_LIBLINEAR = Lock()
"""It has one random state for the whole process, which fits in two threads would share."""


def fit_reference(
    matrix: csr_array,
    rows: np.ndarray,
    signs: np.ndarray,
    settings: LearnerSettings,
    seed: int,
    sample_weight: np.ndarray | float = 1.0,
) -> NodeFit:
    """`signs` is (rows, models, children): 1 for a positive, -1 for a negative, 0 where left out."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    options = {"C": settings.c, "random_state": seed, "fit_intercept": settings.bias > 0}
    options["intercept_scaling"] = settings.bias**0.5 or 1.0
    is_svm = settings.kind == "linear-svc"
    learner = LinearSVC(**options) if is_svm else LogisticRegression(solver="liblinear", **options)
    unit = 1 if is_svm else MARGIN_PER_LOGIT
    under = matrix[rows]
    features = np.flatnonzero(np.bincount(under.indices, minlength=1)).astype(np.int32)
    under = under[:, features].astype(np.float64)
    weights = np.zeros((len(features), *signs.shape[1:]), np.float32)
    biases = np.full(signs.shape[1:], -1, np.float32)
    for model in range(signs.shape[1]):
        used = signs[:, model].any(axis=1)
        examples, shares = under[used], np.broadcast_to(sample_weight, len(rows))[used]
        for child, targets in enumerate(signs[used, model].T):
            if len(set(targets)) == 2 and len(features):
                with _LIBLINEAR, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    learner.fit(examples, targets, shares)
                weights[:, model, child], biases[model, child] = (
                    learner.coef_[0] * unit,
                    np.sum(learner.intercept_) * unit,
                )
            elif len(targets):
                biases[model, child] = targets.mean()
    kept = np.abs(weights).max(axis=(1, 2)) > settings.prune
    return NodeFit(
        features[kept], weights[kept], np.ones_like(biases), biases, np.linalg.norm(weights, axis=0)
    )
