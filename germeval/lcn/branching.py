"""The taxonomy as the walk sees it: parents, each with a run of edges to its children."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from germeval.taxonomy import Taxonomy

ROOT = -1


@dataclass(frozen=True)
class Branching:
    """Parent 0 is the root. In a DAG a label is the child of several edges, each with its own classifier."""

    parent_labels: np.ndarray
    first_edge: np.ndarray
    """(parents + 1): parent p has the edges from `first_edge[p]` up to `first_edge[p + 1]`."""
    children: np.ndarray
    """(edges): the label that each edge leads to."""
    upper_labels: np.ndarray
    """(edges): the label that each edge comes from, or ROOT."""
    parent_of_label: np.ndarray
    """(labels): the label's number as a parent, or -1 for a leaf."""
    levels: np.ndarray
    """(labels): the round of the walk in which a label is settled."""

    @classmethod
    def of(cls, taxonomy: Taxonomy, policy: str = "siblings") -> Self:
        """Under the learner's policy "flat", every label is a child of the root."""
        flat = policy == "flat"
        edges = sorted(
            (parent, label)
            for label, parents in enumerate(taxonomy.parents)
            for parent in (parents if parents and not flat else (ROOT,))
        )
        above, children = np.array(edges).T.copy()
        parent_labels, first_edge = np.unique(above, return_index=True)
        parent_of_label = np.full(len(taxonomy), -1)
        parent_of_label[parent_labels[1:]] = np.arange(1, len(parent_labels))
        levels = taxonomy.depths * (not flat)
        return cls(parent_labels, np.append(first_edge, len(edges)), children, above, parent_of_label, levels)

    def __len__(self) -> int:
        return len(self.parent_labels)

    def children_of(self, parent: int) -> np.ndarray:
        return self.children[self.first_edge[parent] : self.first_edge[parent + 1]]

    def edges_between(self, parents: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The edge from each of these parents to the label beside it, which must be its child."""
        n_labels = len(self.levels)
        ordered = self.upper_labels * n_labels + self.children
        return np.searchsorted(ordered, self.parent_labels[parents] * n_labels + labels)

    @property
    def batch_size(self) -> int:
        """Enough documents to be quick, and so few that a value for each of their labels fits in memory."""
        return min(max(4_000_000 // len(self.children), 1), 2500)

    @property
    def is_tree(self) -> bool:
        return len(self.children) == len(self.levels)
