"""The walk down the taxonomy, for a batch of documents, a level at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from germeval.compute.kernels import best_in_rows
from germeval.lcn.branching import ROOT, Branching
from germeval.matrices import runs

MarginsAt = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""(rows, parents) of some visits → (channels, children of all visits) margins."""

Gate = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""(margins, their rows, where each visit's children start) → a rough P(child | parent)."""

Suggestions = tuple[np.ndarray, np.ndarray]
"""Rows, and beside each a label that is to be reached whatever its margins. Ancestors are among them."""

BEAM, LABEL_BEAM = 10, 40
"""In a learned tree, the walk keeps so many of a level's hidden nodes, and so many of its labels."""
BEAM_FLOOR = 0.03
"""Nodes in a beam need only this share of the floor, as their paths are longer."""


def path_costs(margins: np.ndarray) -> np.ndarray:
    """-log of a rough P(label | parent)."""
    return np.log1p(np.exp(np.float32(-4) * margins.clip(-10, 10)))


@dataclass(frozen=True)
class Candidates:
    """The labels that the walk reached, by document and then by label, so parents come first."""

    indptr: np.ndarray
    labels: np.ndarray
    edges: np.ndarray
    """The last edge of each one's best path."""
    above: np.ndarray
    """The position of the candidate at the upper end of that edge, or ROOT."""
    reach: np.ndarray
    """The product of the gates along the path: a rough marginal probability."""
    margins: np.ndarray
    """(channels, candidates), each local: it compares the label with its siblings."""
    cosines: np.ndarray | None = None
    """(channels, candidates): the margin without its bias, over the length of the weights."""
    biases: np.ndarray | None = None
    """(channels, candidates): the margin that a document without features would get."""

    @cached_property
    def rows(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.indptr) - 1), np.diff(self.indptr))

    @cached_property
    def _keys(self) -> np.ndarray:
        return np.append(self.rows << 32 | self.labels, np.iinfo(np.int64).max)

    def find(self, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The position of each row's label, or -1 if it is no candidate."""
        positions = np.searchsorted(self._keys, wanted := rows << 32 | labels)
        return np.where(self._keys[positions] == wanted, positions, -1)

    def matrix(self, values: np.ndarray, n_labels: int) -> csr_array:
        return csr_array((values, self.labels, self.indptr), shape=(len(self.indptr) - 1, n_labels))

    def without_hidden(self, n_labels: int) -> "Candidates":
        """The labels alone. One under hidden nodes gets a margin for the product of the steps to it."""
        assert self.cosines is not None and self.biases is not None
        is_hidden = np.append(self.labels >= n_labels, False)  # The last is for ROOT.
        kept = np.flatnonzero(~is_hidden[:-1])
        both = np.concatenate([self.margins, self.biases])
        costs, above = path_costs(both), self.above[kept]
        totals, is_indirect = costs[:, kept], is_hidden[above]
        while len(below := np.flatnonzero(is_hidden[above])):
            totals[:, below] += costs[:, above[below]]
            above[below] = self.above[above[below]]
        joined = np.where(is_indirect, np.log(np.expm1(totals.clip(1e-6, 40))) / -4, both[:, kept])
        margins, biases = np.split(joined, 2)
        return replace(
            self,
            indptr=np.searchsorted(kept, self.indptr).astype(np.int32),
            labels=self.labels[kept],
            edges=self.edges[kept],
            above=np.where(above == ROOT, ROOT, np.searchsorted(kept, above)),
            reach=self.reach[kept],
            margins=np.ascontiguousarray(margins),
            cosines=np.ascontiguousarray(self.cosines[:, kept]),
            biases=biases,
        )


def walk(
    branching: Branching,
    started: np.ndarray,
    margins_at: MarginsAt,
    gate: Gate,
    floor: float,
    *,
    suggested: np.ndarray | None = None,
    keep_rejected: bool = False,
) -> Candidates:
    """Descend for the rows where `started` is true, while the product of the gates is at least `floor`.

    A label that is true in `suggested` (rows × nodes) is reached whatever its margins. With
    `keep_rejected`, a label below the floor is a candidate too, though its children are not.
    """
    n_labels = len(branching.levels)
    rows = np.flatnonzero(started)
    parents, reach = np.zeros(len(rows), np.int64), np.ones(len(rows), np.float32)
    settled: list[list[np.ndarray]] = []
    waiting: list[np.ndarray] = []
    for level in range(branching.levels.max() + 1):
        counts = branching.first_edge[parents + 1] - branching.first_edge[parents]
        first = np.cumsum(counts) - counts
        edges = runs(branching.first_edge[parents], counts)
        margins = margins_at(rows, parents)
        rows = np.repeat(rows, counts)
        keys = rows * n_labels + branching.children[edges]
        reach = np.repeat(reach, counts) * gate(margins, rows, first)
        is_kept = reach >= np.float32(floor)
        if branching.has_hidden:
            _keep_beams(is_kept, branching, edges, rows, reach * (reach >= floor * BEAM_FLOOR))
        if suggested is not None:
            lifted = np.flatnonzero(suggested.take(keys) & ~is_kept)
            is_kept[lifted], reach[lifted] = True, floor * (BEAM_FLOOR if branching.has_hidden else 1)
        kept = np.flatnonzero(is_kept | keep_rejected)
        found = [part.take(kept, axis=-1) for part in (keys, reach, edges, margins)]
        if not branching.is_tree:
            found, waiting = _settle(found, waiting, branching.levels, level)
        settled.append(found)
        rows, labels = np.divmod(found[0], n_labels)
        parents = branching.parent_of_label[labels]
        onward = np.flatnonzero((parents >= 0) & ((found[1] >= floor) | (not keep_rejected)))
        # Visits to one parent follow each other, so that its weights stay in the cache.
        onward = onward[np.argsort(parents[onward] * len(started) + rows[onward])]
        rows, parents, reach = rows[onward], parents[onward], found[1][onward]
    joined = [np.concatenate(part, axis=-1) for part in zip(*settled, strict=True)]
    order = np.argsort(joined[0])
    keys, reach, edges, margins = (part.take(order, axis=-1) for part in joined)
    rows, labels = np.divmod(keys, n_labels)
    upper = branching.upper_labels[edges]
    above = np.where(upper == ROOT, ROOT, np.searchsorted(keys, keys - labels + upper))
    indptr = np.searchsorted(rows, np.arange(len(started) + 1))
    return Candidates(indptr.astype(np.int32), labels.astype(np.int32), edges, above, reach, margins)


def _keep_beams(
    is_kept: np.ndarray, branching: Branching, edges: np.ndarray, rows: np.ndarray, reach: np.ndarray
) -> None:
    to_hidden = (branching.children >= branching.n_labels).take(edges)
    to_label = (branching.upper_labels >= branching.n_labels).take(edges) & ~to_hidden
    for own, width in ((to_hidden, BEAM), (to_label, LABEL_BEAM)):
        if own.any():
            np.copyto(is_kept, best_in_rows(rows, reach * own, width), where=own)


def _settle(
    found: list[np.ndarray], waiting: list[np.ndarray], levels: np.ndarray, level: int
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """In a DAG a label waits until all its parents have been tried, and then keeps its best path."""
    if waiting:
        found = [np.concatenate(pair, axis=-1) for pair in zip(waiting, found, strict=True)]
    keys, reach, edges, _ = found
    is_due = levels[keys % len(levels)] == level
    due = np.flatnonzero(is_due)
    due = due[np.lexsort((edges[due], -reach[due], keys[due]))]
    best = due[np.diff(keys[due], prepend=-1) != 0]
    return [part[..., best] for part in found], [part[..., ~is_due] for part in found]
