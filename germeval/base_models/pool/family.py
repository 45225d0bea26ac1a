"""The training documents that face one choice, such as that among the children of "Crime"."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.pool.graph import Graph
from germeval.base_models.pool.regression import Examples, Regression, kernel_values
from germeval.base_models.pool.similarity import Vectors
from germeval.compute.tasks import SERIAL

ROUNDS = 2
SMOOTHING = 0.7
"""The neighbours' share of a document's probabilities."""
CENTRING = 0.3
"""The share of a label's mean score in the family that is taken off. The rest says that it is common."""
LEAST_SHARE = 1e-3


class Members(NamedTuple):
    """Some documents that face the choice."""

    vectors: Vectors
    fingerprints: np.ndarray
    scores: np.ndarray
    """(documents, labels): a logit by the label's name, or -inf where it is not open for the document."""


@dataclass(frozen=True)
class Family:
    """The names give a first guess, neighbours steady it, and a regression on the answers corrects it."""

    labels: np.ndarray
    features: np.ndarray
    """The columns that the nodes use. The graph has only these, or each family would have all."""
    graph: Graph
    centres: np.ndarray
    """(labels)"""
    shares: np.ndarray
    """(nodes, labels)"""
    walks: csr_array
    """nodes × answered nodes"""
    regression: Regression
    examples: Examples | None = None

    @classmethod
    def fit(cls, labels: np.ndarray, members: Members, rows: np.ndarray, answers: np.ndarray) -> Self:
        """The first members are `rows` of the corpus, and `answers` holds which labels each has."""
        features, n = np.unique(members.vectors.sparse.indices), len(rows)
        nodes, is_open = members.vectors.with_columns(features), np.isfinite(members.scores)
        graph, links = Graph.build(nodes, members.fingerprints, SERIAL)
        centres = CENTRING * members.scores.sum(axis=0, where=is_open) / (is_open.sum(axis=0) + 3)
        own = shares = softmax(members.scores - centres)
        for _ in range(ROUNDS):
            shares = _smoothed(own, links, shares)
        walks, gram = graph.gram(nodes[:n], links[:n])
        examples = Examples(
            rows, gram, csr_array(answers - _smoothed(own, links, shares)[:n], dtype=np.float32)
        )
        if not n:  # Only the regression reads the walks.
            graph = replace(graph, onward=csr_array(graph.onward.shape, dtype=np.float32))
        return cls(labels, features, graph, centres, shares, walks, examples.solve(), examples)

    @classmethod
    def restore(cls, stored: Any) -> Self:
        graph, regression = Graph.restore(stored.graph), Regression(stored.regression.weights)
        return cls(
            stored.labels,
            stored.features,
            graph,
            stored.centres,
            stored.shares,
            stored.walks.matrix,
            regression,
        )

    def learned_from(self, seen: np.ndarray) -> Self:
        """With the answers of only these documents of the corpus."""
        assert self.examples is not None
        return replace(self, regression=self.examples.solve(seen), examples=None)

    def estimates(self, members: Members) -> np.ndarray:
        """(documents, labels): about the chance that each is the most specific label of the choice."""
        allowed = self.graph.others(members.fingerprints)
        similarities = self.graph.index.similarities(members.vectors.with_columns(self.features))
        links = self.graph.links(similarities, allowed)
        shares = _smoothed(softmax(members.scores - self.centres), links, self.shares)
        if n_answered := self.walks.shape[1]:
            walks = self.graph.walk_vectors(links, allowed)
            corrections = self.regression.corrections(
                kernel_values(similarities[:, :n_answered], walks, self.walks)
            )
            return np.maximum(shares + corrections, LEAST_SHARE * shares)
        return shares


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32)


def _smoothed(own: np.ndarray, links: csr_array, of_nodes: np.ndarray) -> np.ndarray:
    """A document without neighbours keeps its own."""
    return own + np.float32(SMOOTHING) * (links @ of_nodes - links.sum(axis=1)[:, None] * own)
