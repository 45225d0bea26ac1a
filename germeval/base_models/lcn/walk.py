"""The walk down the taxonomy, for a batch of documents, a level at a time."""

from collections.abc import Callable

import numpy as np

from germeval.base_models.lcn.branching import ROOT, Branching
from germeval.base_models.lcn.candidates import Candidates
from germeval.compute.kernels import group_by, keep_highest, kernel

MarginsAt = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""(rows, parents) of some visits → (channels, children of all visits) margins."""

Gate = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""(margins, each visit's row, where its children start and the last ones end) → a rough P(child | parent)."""

Suggestions = tuple[np.ndarray, np.ndarray]
"""Rows, and beside each a node that is to be reached whatever its margins. Its way there is among them."""
NO_SUGGESTIONS = np.zeros(0, np.int64), np.zeros(0, np.int64)

LABELS_PER_BEAM = 4
BEAM_FLOOR = 0.03
"""Nodes in a beam need only this share of the floor, as their paths are longer."""
_TINY = np.float32(1e-30)
"""Keeps a reach of 0 out of a beam, where the floor is 0."""


def walk(
    branching: Branching,
    started: np.ndarray,
    margins_at: MarginsAt,
    gate: Gate,
    floor: float,
    *,
    suggested: Suggestions = NO_SUGGESTIONS,
    beam: int = 1,
    keep_rejected: bool = False,
) -> Candidates:
    """Descend for the rows where `started` is true, while the product of the gates is at least `floor`.

    In a learned tree, it keeps the `beam` best hidden nodes of a level, and a few times as many labels.
    With `keep_rejected`, a label below the floor is a candidate too, though its children are not.
    """
    n_nodes, rows = len(branching.levels), np.flatnonzero(started)
    parents, reach = np.zeros(len(rows), np.int64), np.ones(len(rows), np.float32)
    first_suggestion, by_row = group_by(suggested[0], len(started))
    suggestions = first_suggestion, suggested[1].astype(np.int64, copy=False)[by_row]
    lowest = floor * (BEAM_FLOOR if branching.has_hidden else 1)
    settled: list[list[np.ndarray]] = []
    waiting: list[np.ndarray] = []
    for level in range(branching.levels.max() + 1):
        first_edges = branching.first_edge[parents]
        starts = np.append(0, np.cumsum(branching.first_edge[parents + 1] - first_edges))
        margins = margins_at(rows, parents)
        gates = gate(margins, rows, starts).astype(np.float32, copy=False)
        kept, keys, edges = np.empty((3, len(gates)), np.int64)
        n_kept = _advance(
            by_row=group_by(rows, len(started)),
            visits=(first_edges, starts, reach),
            children=branching.children,
            beams=branching.beams,
            suggestions=suggestions,
            floor=np.float32(0 if keep_rejected else floor),
            lowest=np.float32(lowest),
            suggested_in=np.full(n_nodes, -1, np.int32),
            highest=(np.empty(beam, np.float32), np.empty(beam * LABELS_PER_BEAM, np.float32)),
            reach=gates,
            found=(kept, keys, edges),
        )
        kept = kept[:n_kept]
        found: list[np.ndarray] = [
            keys[:n_kept],
            gates.take(kept),
            edges[:n_kept],
            margins.take(kept, axis=1),
        ]
        if not branching.is_tree:
            found, waiting = _settle(found, waiting, branching.levels, level)
        settled.append(found)
        parents = branching.parent_of_label[branching.children[found[2]]]
        onward = np.flatnonzero((parents >= 0) & ((found[1] >= floor) | (not keep_rejected)))
        # Visits to one parent follow each other, so that its weights stay in the cache.
        onward = onward[group_by(parents[onward], len(branching))[1]]
        rows, parents, reach = found[0][onward] >> 32, parents[onward], found[1][onward]
    joined = [np.concatenate(part, axis=-1) for part in zip(*settled, strict=True)]
    order = np.argsort(joined[0])
    keys, reach, edges, margins = (part.take(order, axis=-1) for part in joined)
    indptr, labels = np.searchsorted(keys, np.arange(len(started) + 1) << 32), keys.astype(np.int32)
    above = np.empty(len(keys), np.int64)
    _link(indptr, labels, branching.upper_labels[edges], np.empty(n_nodes, np.int64), above)
    return Candidates(indptr.astype(np.int32), labels, edges, above, reach, margins)


@kernel
def _advance(
    by_row: tuple[np.ndarray, np.ndarray],
    visits: tuple[np.ndarray, np.ndarray, np.ndarray],
    children: np.ndarray,
    beams: np.ndarray,
    suggestions: tuple[np.ndarray, np.ndarray],
    floor: float,
    lowest: float,
    suggested_in: np.ndarray,
    highest: tuple[np.ndarray, np.ndarray],
    reach: np.ndarray,
    found: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> int:
    """Turn the gates in `reach` into their products along the path, and count the children that are kept.

    `found` gets the position of each, its row and node as one key, and its edge. `lowest` is the floor in
    a beam, and the reach of a node that only a suggestion keeps.
    """
    (first_visit, order), (first_edges, starts, above), count = by_row, visits, 0
    (first_suggestion, nodes), (best_hidden, best_labels), (kept, keys, edges) = suggestions, highest, found
    least = np.empty(3, np.float32)  # The reach that an edge needs, by its entry in `beams`.
    for row in range(len(first_visit) - 1):
        for node in nodes[first_suggestion[row] : first_suggestion[row + 1]]:
            suggested_in[node] = row
        best_hidden[:], best_labels[:] = lowest, lowest
        for visit in order[first_visit[row] : first_visit[row + 1]]:
            start, first_edge, factor = np.uint64(starts[visit]), np.uint64(first_edges[visit]), above[visit]
            for child in range(np.uint64(starts[visit + 1]) - start):
                reach[start + child] *= factor
            if factor <= lowest:
                continue
            for child in range(np.uint64(starts[visit + 1]) - start):
                own, beam = reach[start + child], beams[first_edge + child]
                if beam == 1 and own > best_hidden[-1]:
                    keep_highest(best_hidden, own)
                elif beam == 2 and own > best_labels[-1]:
                    keep_highest(best_labels, own)
        least[0], least[1], least[2] = floor, max(best_hidden[-1], _TINY), max(best_labels[-1], _TINY)
        for visit in order[first_visit[row] : first_visit[row + 1]]:
            start, first_edge = np.uint64(starts[visit]), np.uint64(first_edges[visit])
            for child in range(np.uint64(starts[visit + 1]) - start):
                at, edge = start + child, first_edge + child
                is_likely = reach[at] >= least[beams[edge]]
                if is_likely | (suggested_in[np.uint64(children[edge])] == row):
                    kept[count], keys[count], edges[count] = at, row << 32 | children[edge], edge
                    reach[at] = reach[at] if is_likely else lowest
                    count += 1
    return count


@kernel
def _link(
    indptr: np.ndarray, labels: np.ndarray, upper: np.ndarray, entry_of: np.ndarray, above: np.ndarray
) -> None:
    for row in range(len(indptr) - 1):
        for entry in range(indptr[row], indptr[row + 1]):
            entry_of[labels[entry]] = entry
        for entry in range(indptr[row], indptr[row + 1]):
            above[entry] = ROOT if upper[entry] == ROOT else entry_of[upper[entry]]


def _settle(
    found: list[np.ndarray], waiting: list[np.ndarray], levels: np.ndarray, level: int
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """In a DAG a label waits until all its parents have been tried, and then keeps its best path."""
    if waiting:
        found = [np.concatenate(pair, axis=-1) for pair in zip(waiting, found, strict=True)]
    keys, reach, edges, _ = found
    is_due = levels[keys.astype(np.int32)] == level
    due = np.flatnonzero(is_due)
    due = due[np.lexsort((edges[due], -reach[due], keys[due]))]
    best = due[np.diff(keys[due], prepend=-1) != 0]
    return [part[..., best] for part in found], [part[..., ~is_due] for part in found]
