"""The walk down the taxonomy, for a batch of documents, a level at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from germeval.lcn.branching import ROOT, Branching
from germeval.matrices import runs

MarginsAt = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""(rows, parents) of some visits → (channels, children of all visits) margins."""

Gate = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""(margins, their rows, where each visit's children start) → a rough P(child | parent)."""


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

    def matrix(self, values: np.ndarray, n_labels: int) -> csr_array:
        return csr_array((values, self.labels, self.indptr), shape=(len(self.indptr) - 1, n_labels))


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

    A label that is true in `suggested` (rows × labels) is reached whatever its margins. With
    `keep_rejected`, a label below the floor is a candidate too, though its children are not.
    """
    n_labels = len(branching.levels)
    rows = np.flatnonzero(started)
    parents, reach = np.zeros(len(rows), np.int64), np.ones(len(rows), np.float32)
    settled: list[list[np.ndarray]] = []
    waiting: list[np.ndarray] = []
    for level in range(branching.levels[-1] + 1):
        counts = branching.first_edge[parents + 1] - branching.first_edge[parents]
        first = np.cumsum(counts) - counts
        edges = runs(branching.first_edge[parents], counts)
        margins = margins_at(rows, parents)
        rows = np.repeat(rows, counts)
        keys = rows * n_labels + branching.children[edges]
        reach = np.repeat(reach, counts) * gate(margins, rows, first)
        if suggested is not None:
            reach = np.maximum(reach, suggested.take(keys) * np.float32(floor))
        kept = np.flatnonzero((reach >= np.float32(floor)) | keep_rejected)
        found = [part.take(kept, axis=-1) for part in (keys, reach, edges, margins)]
        if not branching.is_tree:
            found, waiting = _settle(found, waiting, branching.levels, level)
        settled.append(found)
        rows, labels = np.divmod(found[0], n_labels)
        parents = branching.parent_of_label[labels]
        onward = np.flatnonzero((parents >= 0) & (found[1] >= np.float32(floor)))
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
