"""The taxonomy as the walk sees it: parents, each with a run of edges to its children."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, eye_array

from germeval.taxonomy import Taxonomy

ROOT = -1


@dataclass(frozen=True)
class Branching:
    """Parent 0 is the root. In a DAG a label is the child of several edges, each with its own classifier.

    The nodes are the labels, and after them the hidden nodes of a learned tree.
    """

    n_labels: int
    parent_labels: np.ndarray
    """(parents): the node of each."""
    first_edge: np.ndarray
    """(parents + 1): parent p has the edges from `first_edge[p]` up to `first_edge[p + 1]`."""
    children: np.ndarray
    """(edges): the node that each edge leads to."""
    upper_labels: np.ndarray
    """(edges): the node that each edge comes from, or ROOT."""
    parent_of_label: np.ndarray
    """(nodes): the node's number as a parent, or -1 for a leaf."""
    levels: np.ndarray
    """(nodes): the round of the walk in which a node is settled."""

    @classmethod
    def of(cls, taxonomy: Taxonomy, policy: str = "siblings") -> Self:
        """Under the learner's policy "flat", every label is a child of the root."""
        edges = [
            (parent, label)
            for label, parents in enumerate(taxonomy.parents)
            for parent in (parents if parents and policy != "flat" else (ROOT,))
        ]
        return cls.from_edges(np.array(edges), len(taxonomy))

    @classmethod
    def from_edges(cls, edges: np.ndarray, n_labels: int) -> Self:
        """`edges` is (edges, 2): an upper node or ROOT, and a child."""
        above, children = edges[np.lexsort(edges.T[::-1])].T.copy()
        parent_labels, first_edge = np.unique(above, return_index=True)
        parent_of_label = np.full(children.max() + 1, -1)
        parent_of_label[parent_labels[1:]] = np.arange(1, len(parent_labels))
        levels = np.append(np.zeros(len(parent_of_label), np.int32), np.int32(-1))  # The last is ROOT's.
        while (levels[children] <= levels[above]).any():
            np.maximum.at(levels, children, levels[above] + 1)
        first_edge = np.append(first_edge, len(edges))
        return cls(n_labels, parent_labels, first_edge, children, above, parent_of_label, levels[:-1])

    def __len__(self) -> int:
        return len(self.parent_labels)

    @property
    def edges(self) -> np.ndarray:
        return np.stack([self.upper_labels, self.children], axis=1)

    def children_of(self, parent: int) -> np.ndarray:
        return self.children[self.first_edge[parent] : self.first_edge[parent + 1]]

    def edges_between(self, parents: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The edge into each label from the parent beside it, or from a hidden node under that parent."""
        keys, order = self._edges_by_label
        return order[np.searchsorted(keys, self.parent_labels[parents] * len(self.levels) + labels)]

    @cached_property
    def _edges_by_label(self) -> tuple[np.ndarray, np.ndarray]:
        upper, above = self.upper_labels.copy(), np.empty(len(self.levels), np.int64)
        above[self.children] = self.upper_labels  # A hidden node has one parent.
        while (is_hidden := upper >= self.n_labels).any():
            upper[is_hidden] = above[upper[is_hidden]]
        keys = upper * len(self.levels) + self.children
        order = np.argsort(keys)
        return keys[order], order

    @cached_property
    def with_hidden(self) -> csr_array:
        """labels × nodes: each row holds the label, and the hidden nodes between it and its parents."""
        return self._ancestry(self.upper_labels >= self.n_labels)

    @cached_property
    def paths(self) -> csr_array:
        """labels × nodes: each row holds the label, and every node above it."""
        return self._ancestry(self.upper_labels != ROOT)

    def _ancestry(self, own: np.ndarray) -> csr_array:
        """Along the edges for which `own` is true."""
        n_nodes = len(self.levels)
        entries = np.ones(own.sum(), bool), (self.children[own], self.upper_labels[own])
        step = csr_array(entries, (n_nodes, n_nodes))
        found = reached = eye_array(self.n_labels, n_nodes, dtype=bool, format="csr")
        while (reached := reached @ step).nnz:
            found = found + reached
        return found

    @cached_property
    def beams(self) -> np.ndarray:
        """(edges): 1 into a hidden node, 2 from one to a label, and else 0."""
        from_hidden = self.upper_labels >= self.n_labels
        return np.where(self.children >= self.n_labels, 1, 2 * from_hidden).astype(np.uint8)

    @cached_property
    def parent_of_edge(self) -> np.ndarray:
        """(edges): the child's number as a parent, or -1 for a leaf."""
        return self.parent_of_label[self.children]

    @cached_property
    def n_levels(self) -> int:
        return int(self.levels.max()) + 1

    @property
    def has_hidden(self) -> bool:
        return len(self.levels) > self.n_labels

    @cached_property
    def batch_size(self) -> int:
        """Enough documents to be quick, and so few that a value for each of their labels fits in memory."""
        # Of the labels under hidden nodes only a few get one.
        return min(max(4_000_000 // (1 + int(np.count_nonzero(self.beams == 0))), 1), 2500)

    @property
    def is_tree(self) -> bool:
        return len(self.children) == len(self.levels)
