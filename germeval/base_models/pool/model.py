"""The pool as a base model. It gives probabilities with no labelled document, and improves with each one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from germeval.base_models.pool.evidence import INPUT_NAMES, PoolEvidence
from germeval.base_models.pool.graph import Graph
from germeval.base_models.pool.name_scores import NameScorer
from germeval.base_models.pool.prior import NamePrior
from germeval.base_models.pool.regression import Regression, kernel_values
from germeval.base_models.pool.similarity import (
    PooledView,
    Vectors,
    highest_in_rows,
    pooled_views,
)
from germeval.base_models.protocol import BaseModel, Fold, TrainingData
from germeval.features.channels import Batch, Channel
from germeval.provenance import fingerprints_of
from germeval.taxonomy import Taxonomy

MOST_LABELLED, MOST_WEIGHTS = 5000, 20_000_000
"""The regression learns from a sample of so many labelled documents, with a weight for each label."""
N_ESTIMATES = 96
"""Labels that a document keeps."""


class _Examples(NamedTuple):
    """What solving the regression for a fold needs."""

    rows: np.ndarray
    """Of the corpus. They are the first nodes of the graph."""
    gram: np.ndarray
    residuals: csr_array


@dataclass(frozen=True)
class Pool(BaseModel):
    key = "pool"

    views: list[PooledView]
    graph: Graph
    names: NameScorer
    prior: NamePrior
    walks: csr_array
    """nodes × labelled nodes: the walk vectors of those."""
    regression: Regression
    examples: _Examples | None = None
    visible: np.ndarray | bool = True
    """The nodes that a document may be linked to."""

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        if data.unlabelled is None:
            return None
        corpus, taxonomy, views = data.corpus, data.corpus.taxonomy, pooled_views(data.channels)
        rows = np.random.default_rng(data.recipe.seed).permutation(len(corpus))
        rows = np.sort(rows[: min(MOST_LABELLED, MOST_WEIGHTS // len(taxonomy))])
        nodes = Vectors.joined(
            [Vectors.of(views, of.matrices) for of in (data.batch.subset(rows), data.unlabelled)]
        )
        fingerprints = fingerprints_of([*(corpus.documents[row] for row in rows), *data.unlabelled.documents])

        graph, links = Graph.build(nodes, fingerprints, data.runner)
        names = NameScorer.fit(taxonomy, data.channels, views, nodes, data.runner)
        chunks = [chunk for _, chunk in nodes.chunks(names.n_items)]
        scores = vstack(
            list(data.runner.map(NameScorer.scores, names, chunks, "Comparing names")), format="csr"
        )
        prior = NamePrior.fit(taxonomy, scores, links)

        n = len(rows)
        walks, gram = graph.gram(nodes[:n], links[:n])
        residuals = corpus.truth[rows].astype(np.float32) - prior.probabilities(scores[:n], links[:n])
        regression = Regression.fit(gram, residuals, np.ones(n, bool))
        return cls(views, graph, names, prior, walks, regression, _Examples(rows, gram, residuals))

    @property
    def input_names(self) -> list[str]:
        return INPUT_NAMES

    def predict(self, batch: Batch) -> PoolEvidence:
        vectors, fingerprints = Vectors.of(self.views, batch.matrices), fingerprints_of(batch.documents)
        parts = []
        for rows, chunk in vectors.chunks(max(len(self.graph), self.names.n_items)):
            allowed = self.graph.others(fingerprints[rows]) & self.visible
            similarities = self.graph.index.similarities(chunk)
            links, scores = self.graph.links(similarities, allowed), self.names.scores(chunk)
            prior, walks = self.prior.probabilities(scores, links), self.graph.walk_vectors(links, allowed)
            values = kernel_values(similarities[:, : self.walks.shape[1]], walks, self.walks)
            estimates = prior.toarray() + self.regression.corrections(values)
            parts.append((scores, prior, highest_in_rows(estimates, N_ESTIMATES)))
        scores, prior, estimates = (vstack(part, format="csr") for part in zip(*parts, strict=True))
        return PoolEvidence(scores, prior, estimates, batch.is_known)

    def for_fold(self, fold: Fold) -> Self:
        """The graph and the names know no labels, so only the regression is solved anew."""
        assert self.examples is not None and fold.shares_features
        rows, gram, residuals = self.examples
        visible = np.append(fold.seen[rows], np.ones(len(self.graph) - len(rows), bool))
        return replace(
            self, regression=Regression.fit(gram, residuals, fold.seen[rows]), visible=visible, examples=None
        )

    def final(self) -> Self:
        return replace(self, examples=None)

    @classmethod
    def restore(cls, stored: Any, taxonomy: Taxonomy, channels: Sequence[Channel]) -> Self:
        return cls(
            pooled_views(channels),
            Graph.restore(stored.graph),
            NameScorer.restore(stored.names),
            NamePrior.restore(stored.prior, taxonomy),
            stored.walks.matrix,
            Regression(stored.regression.weights),
        )
