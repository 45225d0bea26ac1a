"""The labels and their hierarchy: a tree, a forest or a DAG."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np

from germeval.errors import InputError
from germeval.matrices import LabelSets, label_sets

MAX_LABELS = 1_000_000
MAX_LEVELS = 64
PATH_SEPARATOR = " > "

LabelPath: TypeAlias = tuple[str, ...]
"""A label as a file gives it: one id or name, or the names from the top level down to it."""


@dataclass(frozen=True)
class Taxonomy:
    """Labels in the order of their level, then their id, so that a parent precedes its children.

    A label's position in `labels` is its column in every matrix. Machines get ids and people see names.
    """

    labels: tuple[str, ...]
    names: tuple[str, ...]
    parents: tuple[tuple[int, ...], ...]

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[tuple[str, str]],
        labels: Iterable[str] = (),
        names: Mapping[str, str] | None = None,
    ) -> Self:
        """Build from (parent, child) pairs, and `labels` that may stand in no pair."""
        import networkx as nx  # Slow to import, and a loaded model does not need it.

        graph = nx.DiGraph()
        graph.add_nodes_from(labels)
        graph.add_edges_from(edges)
        if len(graph) > MAX_LABELS:
            raise InputError(f"The taxonomy has {len(graph):,} labels; the limit is {MAX_LABELS:,}.")
        try:
            levels = [sorted(level) for level in nx.topological_generations(graph)]
        except nx.NetworkXUnfeasible:
            cycle = [parent for parent, _ in nx.find_cycle(graph)]
            shown = PATH_SEPARATOR.join([*cycle, cycle[0]])
            raise InputError(f"The taxonomy has a cycle: {shown}. Remove one of these links.") from None
        if len(levels) > MAX_LEVELS:
            raise InputError(f"The taxonomy has {len(levels)} levels; the limit is {MAX_LEVELS}.")
        index = {label: i for i, label in enumerate(label for level in levels for label in level)}
        return cls(
            labels=tuple(index),
            names=tuple((names or {}).get(label, label) for label in index),
            parents=tuple(tuple(sorted(index[p] for p in graph.predecessors(label))) for label in index),
        )

    @classmethod
    def from_paths(cls, paths: Iterable[LabelPath]) -> Self:
        """Build from whole paths. A name under two parents is two labels, whose ids are their paths."""
        nodes = {path[:end] for path in set(paths) for end in range(1, len(path) + 1)}
        uses = Counter(node[-1] for node in nodes)
        ids = {node: node[-1] if uses[node[-1]] == 1 else PATH_SEPARATOR.join(node) for node in nodes}
        edges = [(ids[node[:-1]], ids[node]) for node in nodes if len(node) > 1]
        return cls.from_edges(edges, ids.values(), {label: node[-1] for node, label in ids.items()})

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def index(self) -> dict[str, int]:
        return {label: i for i, label in enumerate(self.labels)}

    @cached_property
    def depths(self) -> np.ndarray:
        """Each label's level, from 0 at the top. In a DAG it is the length of the longest path."""
        depths: list[int] = []
        for parents in self.parents:
            depths.append(1 + max((depths[p] for p in parents), default=-1))
        return np.array(depths, np.int32)

    @cached_property
    def n_top(self) -> int:
        """The top level, subtask A, is the first `n_top` labels."""
        return int((self.depths == 0).sum())

    @property
    def is_flat(self) -> bool:
        return self.n_top == len(self)

    @cached_property
    def parent_matrix(self) -> LabelSets:
        """labels × labels: each row holds the label's parents."""
        return label_sets(self.parents, len(self))

    @cached_property
    def lineage(self) -> LabelSets:
        """labels × labels: each row holds the label and all its ancestors."""
        rows: list[set[int]] = []
        for label, parents in enumerate(self.parents):
            rows.append({label}.union(*(rows[p] for p in parents)))
        return label_sets(rows, len(self))

    def close(self, sets: LabelSets) -> LabelSets:
        """Add every ancestor of each label."""
        return (sets @ self.lineage).sorted_indices()

    def most_specific(self, sets: LabelSets) -> LabelSets:
        """Drop each label that another label of the document implies."""
        return (sets > self.close(sets @ self.parent_matrix)).sorted_indices()

    def path(self, label: int) -> list[int]:
        """The labels from the top level down to this one, by first parents in a DAG."""
        return [*self.path(self.parents[label][0]), label] if self.parents[label] else [label]

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for label, spellings in enumerate(zip(self.labels, self.names, strict=True)):
            for spelling in {s.casefold() for s in spellings}:
                found.setdefault(spelling, []).append(label)
        return found

    def find(self, path: LabelPath) -> list[int]:
        """The labels that a file may mean by `path`: none, one, or several if it is ambiguous."""
        if len(path) == 1 and path[0] in self.index:
            return [self.index[path[0]]]
        steps = [self._by_name.get(step.casefold(), []) for step in path]
        found = steps[0]
        for _, below in pairwise(steps):
            found = [label for label in below if not set(found).isdisjoint(self.parents[label])]
        return found

    def nearest(self, text: str) -> str | None:
        """The id or name that is spelled most like `text`."""
        return next(iter(get_close_matches(text, {*self.labels, *self.names}, n=1, cutoff=0.4)), None)

    def to_json(self) -> dict[str, Any]:
        return {"labels": self.labels, "names": self.names, "parents": self.parents}

    @classmethod
    def from_json(cls, stored: Mapping[str, Sequence[Any]]) -> Self:
        return cls(tuple(stored["labels"]), tuple(stored["names"]), tuple(map(tuple, stored["parents"])))
