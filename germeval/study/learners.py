"""The three learners. Each maps training features, their labels and test features to probabilities."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import issparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

from germeval.study.logistic import Design, with_bias

Learner: TypeAlias = Callable[[Any, np.ndarray, Any, int], np.ndarray]

N_NEIGHBOURS = 10
N_CHAINS = 10


def binary_relevance(train: Any, truth: np.ndarray, test: Any, seed: int) -> np.ndarray:
    """One of liblinear's logistic regressions per label, with C = 1."""
    learner = LogisticRegression(solver="liblinear", C=1, random_state=seed)
    return np.column_stack([learner.fit(train, label).predict_proba(test)[:, 1] for label in truth.T])


def batched_binary_relevance(train: Any, truth: np.ndarray, test: Any, seed: int) -> np.ndarray:
    """The same regressions, solved together."""
    return expit(with_bias(test) @ Design(train).fit(truth))


def iblr(train: Any, truth: np.ndarray, test: Any, seed: int) -> np.ndarray:
    """Cheng and Hüllermeier (2009): per label, a regression on all labels' shares among the neighbours."""
    spans = train.max(axis=0) - train.min(axis=0)
    spans = spans.toarray().ravel() if issparse(spans) else spans
    scale = np.divide(1, spans, out=np.zeros(len(spans)), where=spans > 0)
    index = NearestNeighbors(n_neighbors=min(N_NEIGHBOURS, len(truth) - 1), algorithm="brute")
    index.fit(train * scale)

    def counts(features: Any) -> np.ndarray:
        # Counts are ten times the shares, so the penalty on the shares' weights is weak: C = 100.
        return truth[index.kneighbors(features, return_distance=False)].sum(axis=1, dtype=float)

    # Without a query, scikit-learn leaves each training instance out of its own neighbours.
    return batched_binary_relevance(counts(None), truth, counts(test * scale), seed)


def classifier_chains(train: Any, truth: np.ndarray, test: Any, seed: int) -> np.ndarray:
    """ECC*: the mean probability of chains in random orders. A link sees the earlier links' decisions."""
    n_labels = truth.shape[1]
    orders = chain_orders(n_labels, seed)
    earlier = np.hstack([places[:, None] < places for places in orders.argsort(axis=1)])
    weights = Design(train, truth).fit(truth, earlier)
    margins = (with_bias(test) @ weights[:-n_labels]).reshape(-1, N_CHAINS, n_labels)
    links = weights[-n_labels:].reshape(n_labels, N_CHAINS, n_labels)
    for chain, order in enumerate(orders):
        for label in order:
            margins[margins[:, chain, label] > 0, chain] += links[label, chain]
    return expit(margins).mean(axis=1)


def chain_orders(n_labels: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permuted(np.tile(np.arange(n_labels), (N_CHAINS, 1)), axis=1)


LEARNERS: dict[str, Learner] = {"br": binary_relevance, "iblr": iblr, "ecc": classifier_chains}
# Five of every six fits only tune OneThreshold, and liblinear would take most of the study's time on them.
TUNING_LEARNERS = LEARNERS | {"br": batched_binary_relevance}


def predict_probabilities(
    learner: Learner, train: Any, truth: np.ndarray, test: Any, seed: int
) -> np.ndarray:
    """test instances × labels. A label with one class in `truth` gets that class as a constant."""
    probabilities = np.tile(truth[0].astype(float), (test.shape[0], 1))
    varying = truth.any(axis=0) & ~truth.all(axis=0)
    if varying.any():
        probabilities[:, varying] = learner(train, truth[:, varying], test, seed)
    return probabilities
