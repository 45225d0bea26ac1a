"""TwistBytes' variant of the nodes: each parent has views of its own, fitted on its own documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from germeval.compute.tasks import SERIAL, Runner
from germeval.documents import Document
from germeval.features.channels import Channel, fit_channels
from germeval.lcn.branching import Branching
from germeval.lcn.fitting import Problem
from germeval.lcn.walk import walk
from germeval.lcn.weights import NodeWeights
from germeval.matrices import Scores
from germeval.recipe import TEXT_CHANNEL, ViewSettings
from germeval.taxonomy import Taxonomy

Job = tuple[Problem, Sequence[Document], Mapping[str, ViewSettings], str]


@dataclass(frozen=True)
class OwnViewsNode:
    channel: Channel
    weights: NodeWeights

    @classmethod
    def fit(cls, job: Job, parent: int) -> Self | None:
        """As in the source, from the documents that have at least one of the parent's children."""
        problem, documents, views, language = job
        children = problem.branching.children_of(parent)
        rows = np.unique(np.concatenate([problem.documents_of(child) for child in children])).astype(np.int64)
        together = {name: view.model_copy(update={"channel": TEXT_CHANNEL}) for name, view in views.items()}
        channels, matrices = fit_channels([documents[i] for i in rows], together, language, SERIAL)
        if not channels:
            return None
        fits = [problem.fit(of, rows, matrices[0], np.arange(len(rows))) for of in problem.blocks_of(parent)]
        return cls(channels[0], NodeWeights.pack([fits], matrices[0].shape[1]))

    def margins(self, documents: Sequence[Document]) -> np.ndarray:
        """(documents, children)"""
        rows = np.arange(len(documents))
        margins = self.weights.margins(self.channel.transform(documents), rows, 0 * rows, 0 * rows)
        return margins.reshape(len(documents), -1)


def fit_own_views_nodes(job: Job, runner: Runner) -> list[OwnViewsNode | None]:
    parents = range(len(job[0].branching))
    return list(runner.map(OwnViewsNode.fit, job, parents, "Training the nodes", holds_gil=True))


@dataclass(frozen=True)
class MarginScorer:
    """TwistBytes' prediction: descend where the margin is above 0, and keep every margin seen."""

    nodes: list[OwnViewsNode | None]
    top: OwnViewsNode | None
    """The flat model of subtask A, if the recipe has one."""

    def score(
        self, documents: Sequence[Document], taxonomy: Taxonomy, branching: Branching
    ) -> tuple[Scores, Scores | None]:
        def margins_at(rows: np.ndarray, parents: np.ndarray) -> np.ndarray:
            found = [np.zeros(0, np.float32)]
            for parent in np.unique(parents):
                node, visitors = self.nodes[parent], [documents[i] for i in rows[parents == parent]]
                unseen = np.full(len(visitors) * len(branching.children_of(parent)), -1, np.float32)
                found.append(node.margins(visitors).ravel() if node else unseen)
            return np.concatenate(found)[None]

        started = np.array([not document.is_empty for document in documents])
        reached = walk(
            branching, started, margins_at, lambda margins, *_: margins[0] > 0, 1, keep_rejected=True
        )
        scores = reached.matrix(reached.margins[0], len(taxonomy))
        if self.top is None:
            return scores, None
        rows, labels = np.nonzero(np.outer(started, np.ones(taxonomy.n_top, bool)))
        return scores, csr_array((self.top.margins(documents)[rows, labels], (rows, labels)), scores.shape)
