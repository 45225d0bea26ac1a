"""Node classifiers as TwistBytes has them: each parent fits views of its own, on its own documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.lcn.branching import Branching
from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.fitting import Problem
from germeval.base_models.lcn.walk import Suggestions, walk
from germeval.base_models.lcn.weights import NodeWeights
from germeval.compute.tasks import SERIAL, Runner
from germeval.documents import Document
from germeval.features.channels import Batch, Channel, fit_channels
from germeval.matrices import Scores
from germeval.recipe import TEXT_CHANNEL, Recipe, ViewSettings

Job = tuple[Problem, Sequence[Document], Mapping[str, ViewSettings], str]


@dataclass(frozen=True)
class Node:
    """One parent's views, and the classifiers of its children."""

    channel: Channel
    weights: NodeWeights

    @classmethod
    def fit(cls, job: Job, parent: int) -> Self | None:
        """As in the source, from the documents that have at least one of the parent's children."""
        problem, documents, views, language = job
        children = problem.branching.children_of(parent)
        rows = np.unique(np.concatenate([problem.documents_of(child) for child in children])).astype(np.int64)
        one_channel = {"channel": TEXT_CHANNEL, "also_in": {}}
        together = {name: view.model_copy(update=one_channel) for name, view in views.items()}
        channels, matrices = fit_channels([documents[i] for i in rows], together, language, SERIAL)
        if not channels:
            return None
        fits = [problem.fit(of, rows, matrices[0], np.arange(len(rows))) for of in problem.blocks_of(parent)]
        return cls(channels[0], NodeWeights.pack([fits], matrices[0].shape[1]))

    def margins(self, documents: Sequence[Document]) -> np.ndarray:
        """(documents, children)"""
        rows = np.arange(len(documents))
        margins = self.weights.margins(self.channel.transform(documents), rows, np.zeros_like(rows))
        return margins.reshape(len(documents), -1)


@dataclass(frozen=True)
class NodeViewClassifiers:
    branching: Branching
    nodes: list[Node | None]
    """For each parent. None where it had no documents."""
    top: Node | None
    """The flat model of subtask A, if the recipe has one."""

    channels: ClassVar[list[Channel]] = []
    """No features are shared."""
    beam: ClassVar[int] = 0
    """There is no learned tree."""

    @classmethod
    def fit(
        cls, problem: Problem, documents: Sequence[Document], recipe: Recipe, runner: Runner
    ) -> Self | None:
        """None if the views find no features."""
        job, parents = (problem, documents, recipe.views, recipe.language), range(len(problem.branching))
        nodes = list(runner.map(Node.fit, job, parents, "Training the classifiers", holds_gil=True))
        top = Node.fit((problem, documents, recipe.top_views, recipe.language), 0)
        return cls(problem.branching, nodes, top) if nodes[0] else None

    def candidates(self, batch: Batch, suggestions: Sequence[Suggestions]) -> Candidates:
        """Descend where the margin is above 0, and keep every margin seen."""
        branching = self.branching

        def margins_at(rows: np.ndarray, parents: np.ndarray, _: int) -> np.ndarray:
            found = [np.zeros(0, np.float32)]
            for parent in np.unique(parents):
                node, visitors = self.nodes[parent], [batch.documents[i] for i in rows[parents == parent]]
                unseen = np.full(len(visitors) * len(branching.children_of(parent)), -1, np.float32)
                found.append(node.margins(visitors).ravel() if node else unseen)
            return np.concatenate(found)[None]

        started = np.array([not document.is_empty for document in batch.documents])
        return walk(branching, started, margins_at, lambda margins, *_: margins[0] > 0, 1, keep_rejected=True)

    def top_margins(self, documents: Sequence[Document], n_labels: int) -> Scores | None:
        if self.top is None:
            return None
        margins = self.top.margins(documents)
        started = np.array([not document.is_empty for document in documents])
        rows, labels = np.nonzero(np.broadcast_to(started[:, None], margins.shape))
        return csr_array((margins[rows, labels], (rows, labels)), (len(documents), n_labels))

    def final(self) -> Self:
        return self
