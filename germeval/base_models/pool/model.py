"""The pool as a base model. It gives probabilities with no labelled document, and improves with each one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from germeval.base_models.pool.children import Children
from germeval.base_models.pool.evidence import INPUT_NAMES, PoolEvidence
from germeval.base_models.pool.graph import Graph
from germeval.base_models.pool.name_scores import NameScorer
from germeval.base_models.pool.prior import NamePrior
from germeval.base_models.pool.regression import Examples, Regression, kernel_values
from germeval.base_models.pool.similarity import (
    PooledView,
    Vectors,
    pooled_views,
)
from germeval.base_models.protocol import BaseModel, Fold, TrainingData
from germeval.compute.kernels import highest_in_rows
from germeval.corpus import MOST_UNLABELLED
from germeval.features.channels import Batch, Channel
from germeval.fingerprints import fingerprints_of
from germeval.taxonomy import Taxonomy

MOST_LABELLED, MOST_WEIGHTS = 5000, 20_000_000
"""The regression learns from a sample of so many labelled documents, with a weight for each label."""
N_ESTIMATES = 96
"""Labels that a document keeps."""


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
    children: Children | None
    examples: Examples | None = None

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        corpus, taxonomy, views = data.corpus, data.corpus.taxonomy, pooled_views(data.channels)
        if not corpus.has_pool:
            return None
        rows, n = _labelled_nodes(data)
        parts = [batch for batch in (data.batch.subset(rows), data.unlabelled) if batch]
        nodes = Vectors.joined([Vectors.of(views, batch.matrices) for batch in parts])
        fingerprints = np.concatenate([fingerprints_of(batch.documents) for batch in parts])

        graph, links = Graph.build(nodes, fingerprints, data.runner)
        names = NameScorer.fit(taxonomy, data.channels, views, nodes, data.runner)
        chunks = [chunk for _, chunk in nodes.chunks(names.n_items)]
        scores = vstack(
            list(data.runner.map(NameScorer.scores, names, chunks, "Comparing names")), format="csr"
        )
        prior = NamePrior.fit(taxonomy, scores, links, n)
        children = Children.fit(data, views, names, nodes) if any(corpus.choices) else None

        walks, gram = graph.gram(nodes[:n], links[:n])
        residuals = corpus.truth[rows[:n]].astype(np.float32) - prior.probabilities(scores[:n], links[:n])
        examples = Examples(rows, gram, residuals)
        return cls(views, graph, names, prior, walks, examples.solve(), children, examples)

    @property
    def input_names(self) -> list[str]:
        return INPUT_NAMES

    def predict(self, batch: Batch) -> PoolEvidence:
        vectors, fingerprints = Vectors.of(self.views, batch.matrices), fingerprints_of(batch.documents)
        parts, open_shares = [], None
        for rows, chunk in vectors.chunks(max(len(self.graph), self.names.n_items)):
            allowed = self.graph.others(fingerprints[rows])
            similarities = self.graph.index.similarities(chunk)
            links, scores = self.graph.links(similarities, allowed), self.names.scores(chunk)
            prior, walks = self.prior.probabilities(scores, links), self.graph.walk_vectors(links, allowed)
            values = kernel_values(similarities[:, : self.walks.shape[1]], walks, self.walks)
            estimates = prior.toarray() + self.regression.corrections(values)
            parts.append((scores, prior, highest_in_rows(estimates, N_ESTIMATES)))
        scores, prior, estimates = (vstack(part, format="csr") for part in zip(*parts, strict=True))
        if self.children and batch.choices:
            open_shares = self.children.shares(self.names, vectors, fingerprints, batch.choices)
        return PoolEvidence(scores, prior, estimates, batch.is_known, open_shares)

    def for_fold(self, fold: Fold) -> Self:
        """The graphs and the names know no labels, so only the regressions are solved anew."""
        assert self.examples is not None
        return replace(
            self,
            regression=self.examples.solve(fold.seen),
            children=self.children and self.children.learned_from(fold.seen),
            examples=None,
        )

    def final(self) -> Self:
        return replace(self, children=self.children and self.children.final(), examples=None)

    @classmethod
    def restore(cls, stored: Any, taxonomy: Taxonomy, channels: Sequence[Channel]) -> Self:
        return cls(
            pooled_views(channels),
            Graph.restore(stored.graph),
            NameScorer.restore(stored.names),
            NamePrior.restore(stored.prior, taxonomy),
            stored.walks.matrix,
            Regression(stored.regression.weights),
            stored.children and Children.restore(stored.children),
        )


def _labelled_nodes(data: TrainingData) -> tuple[np.ndarray, int]:
    """Rows of the corpus: so many whose labels are all known, and then those that leave something open."""
    corpus = data.corpus
    rows = np.random.default_rng(data.recipe.seed).permutation(len(corpus))
    is_open = np.diff(corpus.unknown.indptr)[rows] > 0
    known = rows[~is_open]
    if any(corpus.choices):  # Those that answer a choice are few, and matter most.
        known = known[np.argsort(np.diff(corpus.questions.groups.indptr)[known] == 0, kind="stable")]
    known = np.sort(known[: min(MOST_LABELLED, MOST_WEIGHTS // len(corpus.taxonomy))])
    return np.append(known, rows[is_open][:MOST_UNLABELLED]), len(known)
