"""The pool's neighbour graph, and where a short random walk on it ends."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from germeval.base_models.pool.regression import kernel_values
from germeval.base_models.pool.similarity import SimilarityIndex, Vectors, dense_product
from germeval.compute.kernels import highest_in_rows
from germeval.compute.tasks import Runner
from germeval.matrices import row_shares

N_LINKS = 12
N_ONWARD, N_ENDS = 128, 320
"""How many of the likeliest ends are kept: of a walk from a node, and of one from any document.
In a small pool the latter are fewer, or all walks would look alike."""


@dataclass(frozen=True)
class Graph:
    """The nodes are documents. Any other document is linked to its nearest nodes, and changes nothing."""

    index: SimilarityIndex
    fingerprints: np.ndarray
    """Of the nodes' texts. No document is linked to its own text, so a node looks like a new document."""
    onward: csr_array
    """nodes × nodes: where a walk of one or two steps from each ends."""

    @classmethod
    def build(cls, nodes: Vectors, fingerprints: np.ndarray, runner: Runner) -> tuple[Self, csr_array]:
        """The graph, and the links of its nodes."""
        graph = cls(SimilarityIndex.build(nodes), fingerprints, csr_array((0, 0)))
        chunks = [(chunk, fingerprints[rows]) for rows, chunk in nodes.chunks(len(nodes))]
        links = vstack(list(runner.map(_links, graph, chunks, "Finding similar documents")), format="csr")
        step = row_shares(csr_array(links + links.T))
        parts = (step[rows] for rows, _ in nodes.chunks(len(nodes)))
        onward = [highest_in_rows(part.toarray() + dense_product(part, step), N_ONWARD) for part in parts]
        return cls(graph.index, fingerprints, row_shares(vstack(onward, format="csr"))), links

    @classmethod
    def restore(cls, stored: Any) -> Self:
        return cls(SimilarityIndex.restore(stored.index), stored.fingerprints, stored.onward.matrix)

    def __len__(self) -> int:
        return len(self.fingerprints)

    def others(self, fingerprints: np.ndarray) -> np.ndarray:
        """(documents, nodes): whether the node has another text."""
        return fingerprints[:, None] != self.fingerprints

    def links(self, similarities: np.ndarray, allowed: np.ndarray) -> csr_array:
        """documents × nodes: the nearest nodes, with weights that add up to 1."""
        return row_shares(highest_in_rows(similarities * allowed, N_LINKS))

    def walk_vectors(self, links: csr_array, allowed: np.ndarray) -> csr_array:
        """The square roots of the chances that a walk of up to three steps ends at each node.

        Two documents that share no word are still near each other if their walks end in the same places.
        """
        ends = links.toarray() + 2 * dense_product(links, self.onward)
        return row_shares(highest_in_rows(ends * allowed, min(N_ENDS, 1 + len(self) // 8))).sqrt()

    def gram(self, nodes: Vectors, links: csr_array) -> tuple[csr_array, np.ndarray]:
        """For the first nodes of the graph: their walk vectors as columns, and the kernel among them."""
        chunks = [rows for rows, _ in nodes.chunks(len(self))]
        own = self.fingerprints[: len(nodes)]
        walks = [self.walk_vectors(links[rows], self.others(own[rows])) for rows in chunks]
        columns, index = vstack(walks, format="csr").T.tocsr(), SimilarityIndex.build(nodes)
        gram = np.empty((len(nodes), len(nodes)), np.float32)
        for rows, of_rows in zip(chunks, walks, strict=True):
            gram[rows] = kernel_values(index.similarities(nodes[rows]), of_rows, columns)
        return columns, gram


def _links(graph: Graph, chunk: tuple[Vectors, np.ndarray]) -> csr_array:
    return graph.links(graph.index.similarities(chunk[0]), graph.others(chunk[1]))
