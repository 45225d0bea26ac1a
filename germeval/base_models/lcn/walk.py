"""The walk down the taxonomy, for a batch of documents, a level at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from germeval.base_models.lcn.branching import ROOT, Branching
from germeval.base_models.lcn.candidates import Candidates
from germeval.compute.kernels import group_by, keep_highest, kernel, pattern_of

MarginsAt = Callable[[np.ndarray, np.ndarray, int], np.ndarray]
"""(rows, parents, number of children) of some visits → (channels, children of all visits) margins."""

Gate = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""(margins, each visit's row, where its children start and the last ones end) → a rough P(child | parent)."""

Suggestions = tuple[np.ndarray, np.ndarray]
"""Rows, and beside each a label that is to be reached whatever its margins."""
_NO_SUGGESTIONS = np.zeros(0, np.int64), np.zeros(0, np.int64)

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
    suggested: Sequence[Suggestions] = (),
    beam: int = 1,
    keep_rejected: bool = False,
) -> Candidates:
    """Descend for the rows that are `started` or have a suggestion, while the gates' product reaches `floor`.

    In a learned tree, it keeps the `beam` best hidden nodes of a level, and a few times as many labels.
    With `keep_rejected`, a label below the floor is a candidate too, though its children are not.
    """
    suggested_rows, suggested_labels = map(np.concatenate, zip(_NO_SUGGESTIONS, *suggested, strict=True))
    paths = pattern_of(branching.paths)
    suggestions, visits = _start(started, suggested_rows, suggested_labels, *paths, branching.first_edge[1])
    tree = branching.first_edge, branching.children, branching.beams, len(branching.levels)
    floors = 0.0 if keep_rejected else float(floor), floor * (BEAM_FLOOR if branching.has_hidden else 1.0)
    settled: list[Sequence[np.ndarray]] = []
    waiting: list[np.ndarray] = []
    for level in range(branching.n_levels):
        rows, parents, _, starts = visits
        margins = margins_at(rows, parents, starts[-1])
        gates = gate(margins, rows, starts).astype(np.float32, copy=False)
        found = _advance(*visits, margins, gates, *tree, *suggestions, *floors, beam)
        if not branching.is_tree:
            found, waiting = _settle(found, waiting, branching.levels, level)
        settled.append(found)
        visits = _next_visits(*found[:3], float(floor) * keep_rejected, branching.parent_of_edge, tree[0])
        if not (len(visits[0]) or waiting):
            break
    keys, reach, edges, margins = [np.concatenate(part, axis=-1) for part in zip(*settled, strict=True)]
    order = keys.argsort()
    edges = edges[order]
    indptr, labels, above = _link(keys[order], edges, branching.upper_labels, len(started), tree[3])
    return Candidates(indptr, labels, edges, above, reach[order], margins.take(order, axis=1))


@kernel
def _start(
    started: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    first_above: np.ndarray,
    above: np.ndarray,
    n_top: int,
) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """The indptr and nodes of each row's suggestions and the ways to them; and the visits to the root."""
    first, order = group_by(rows, len(started))
    count = 0
    for label in labels:
        count += first_above[label + 1] - first_above[label]
    indptr, nodes = np.zeros(len(started) + 1, np.int64), np.empty(count, np.int64)
    visitors, starts, count, n = np.empty(len(started), np.int64), np.zeros(len(started) + 1, np.int64), 0, 0
    for row in range(len(started)):
        for turn in range(first[row], first[row + 1]):
            for at in range(first_above[labels[order[turn]]], first_above[labels[order[turn]] + 1]):
                nodes[count], count = above[at], count + 1
        indptr[row + 1] = count
        if started[row] or count > indptr[row]:
            visitors[n], starts[n + 1], n = row, (n + 1) * n_top, n + 1
    return (indptr, nodes), (visitors[:n], np.zeros(n, np.int64), np.ones(n, np.float32), starts[: n + 1])


@kernel
def _advance(
    rows: np.ndarray,
    parents: np.ndarray,
    above: np.ndarray,
    starts: np.ndarray,
    margins: np.ndarray,
    reach: np.ndarray,
    first_edges: np.ndarray,
    children: np.ndarray,
    beams: np.ndarray,
    n_nodes: int,
    first_suggestion: np.ndarray,
    nodes: np.ndarray,
    floor: float,
    lowest: float,
    beam_size: int,
) -> tuple[np.ndarray, ...]:
    """The children that are kept: the row and node of each as one key, its reach, its edge and its margins.

    The gates in `reach` become their products along the path. `lowest` is the floor in a beam, and the reach
    of a node that only a suggestion keeps.
    """
    first_visit, order = group_by(rows, len(first_suggestion) - 1)
    kept, keys, edges = (
        np.empty(len(reach), np.int64),
        np.empty(len(reach), np.int64),
        np.empty(len(reach), np.int64),
    )
    best_hidden, best_labels = (
        np.empty(beam_size, np.float32),
        np.empty(beam_size * LABELS_PER_BEAM, np.float32),
    )
    least = np.empty(3, np.float32)  # The reach that an edge needs, by its entry in `beams`.
    suggested_in, count, least[0], bottom = np.full(n_nodes, -1, np.int32), 0, floor, np.float32(lowest)
    for row in range(len(first_visit) - 1):
        for turn in range(first_suggestion[row], first_suggestion[row + 1]):
            suggested_in[nodes[turn]] = row
        best_hidden[:], best_labels[:] = bottom, bottom
        for turn in range(first_visit[row], first_visit[row + 1]):
            visit = order[turn]
            start, first_edge = np.uint64(starts[visit]), np.uint64(first_edges[parents[visit]])
            for child in range(np.uint64(starts[visit + 1]) - start):
                reach[start + child] *= above[visit]
            if above[visit] <= bottom or not beams[first_edge]:
                continue
            for child in range(np.uint64(starts[visit + 1]) - start):
                own, beam = reach[start + child], beams[first_edge + child]
                if beam == 1 and own > best_hidden[-1]:
                    keep_highest(best_hidden, own)
                elif beam == 2 and own > best_labels[-1]:
                    keep_highest(best_labels, own)
        least[1], least[2] = max(best_hidden[-1], _TINY), max(best_labels[-1], _TINY)
        for turn in range(first_visit[row], first_visit[row + 1]):
            visit = order[turn]
            start, first_edge = np.uint64(starts[visit]), np.uint64(first_edges[parents[visit]])
            for child in range(np.uint64(starts[visit + 1]) - start):
                at, edge = start + child, first_edge + child
                is_likely = reach[at] >= least[beams[edge]]
                if is_likely | (suggested_in[np.uint64(children[edge])] == row):
                    kept[count], keys[count], edges[count] = at, row << 32 | children[edge], edge
                    reach[at] = reach[at] if is_likely else bottom
                    count += 1
    kept_reach, kept_margins = np.empty(count, np.float32), np.empty((len(margins), count), np.float32)
    for place in range(count):
        kept_reach[place] = reach[kept[place]]
        for channel in range(len(margins)):
            kept_margins[channel, place] = margins[channel, kept[place]]
    return keys[:count], kept_reach, edges[:count], kept_margins


@kernel
def _next_visits(
    keys: np.ndarray,
    reach: np.ndarray,
    edges: np.ndarray,
    floor: float,
    parent_of_edge: np.ndarray,
    first_edges: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """The row, parent and reach of each visit, and where its children start among those of all.

    Visits to one parent follow each other, so that its weights stay in the cache.
    """
    groups = np.empty(len(keys), np.int64)  # 0 for those that end here.
    for at in range(len(keys)):
        groups[at] = (parent_of_edge[edges[at]] + 1) * (reach[at] >= floor)
    first, order = group_by(groups, len(first_edges))
    n = len(keys) - first[1]
    rows, parents, above = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.float32)
    starts = np.zeros(n + 1, np.int64)
    for visit in range(n):
        at = order[first[1] + visit]
        rows[visit], parents[visit], above[visit] = keys[at] >> 32, groups[at] - 1, reach[at]
        starts[visit + 1] = starts[visit] + first_edges[groups[at]] - first_edges[groups[at] - 1]
    return rows, parents, above, starts


@kernel
def _link(
    keys: np.ndarray, edges: np.ndarray, upper_nodes: np.ndarray, n_rows: int, n_nodes: int
) -> tuple[np.ndarray, ...]:
    """The `indptr`, `labels` and `above` of the candidates with these sorted keys."""
    indptr, labels = np.zeros(n_rows + 1, np.int32), np.empty(len(keys), np.int32)
    above, entry_of, end = np.empty(len(keys), np.int64), np.empty(n_nodes, np.int64), 0
    for row in range(n_rows):
        while end < len(keys) and keys[end] >> 32 == row:
            labels[end] = keys[end] & 0xFFFFFFFF
            entry_of[labels[end]], end = end, end + 1
        indptr[row + 1] = end
        for entry in range(indptr[row], end):
            upper = upper_nodes[edges[entry]]
            above[entry] = ROOT if upper == ROOT else entry_of[upper]
    return indptr, labels, above


def _settle(
    found: Sequence[np.ndarray], waiting: list[np.ndarray], levels: np.ndarray, level: int
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """In a DAG a label waits until all its parents have been tried, and then keeps its best path."""
    if waiting:
        found = [np.concatenate(pair, axis=-1) for pair in zip(waiting, found, strict=True)]
    keys, reach, edges, _ = found
    is_due = levels[keys.astype(np.int32)] == level
    due = np.flatnonzero(is_due)
    due = due[np.lexsort((edges[due], -reach[due], keys[due]))]
    best = due[np.diff(keys[due], prepend=-1) != 0]
    return [part.take(best, axis=-1) for part in found], [part[..., ~is_due] for part in found]
