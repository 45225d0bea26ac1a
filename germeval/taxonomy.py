"""The labels and their hierarchy: a tree, a forest or a DAG."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any, Self, TypeAlias

import numpy as np

from germeval.errors import InputError
from germeval.matrices import LabelSets, Probabilities, keep_entries, label_sets, values_at, with_values

MAX_LABELS = 1_000_000
MAX_LEVELS = 64
PATH_SEPARATOR = " > "
NEIGHBOURS = 10_000

LabelPath: TypeAlias = tuple[str, ...]
"""A label as a file gives it: one id or name, or the names from the top level down to it."""


@dataclass(frozen=True)
class Taxonomy:
    """The labels and their hierarchy: a tree, a forest or a DAG.

    Get one from `read_taxonomy`, `from_edges` or `from_paths`. Labels stand in the order of their level,
    then their id, so a parent precedes its children. A label's position is its column in every matrix.

    Parameters
    ----------
    labels : tuple of str
        The ids, which machines get.
    names : tuple of str
        Each label's name, which people see.
    parents : tuple of tuple of int
        The positions of each label's parents.
    notations : tuple of str, default=()
        Each label's class number, such as "86.2", or "". Empty if no label has one.
    aliases : tuple of (str, int), default=()
        Further spellings with their label: names in other languages, and ids of deprecated concepts.
    language : str, default=""
        The language of the names, where the vocabulary states it.
    translations : tuple of (str, tuple of str), default=()
        Other languages with their names.
    scheme : str, default=""
        The ONIX subject scheme that the labels were read under, such as "bic" or "own:Genres".
    synonyms : tuple of (str, int), default=()
        Further words by which a text may name a label, in any language. No file's label is read by them.
    notes : tuple of str, default=()
        Each label's scope note, definition or description, or "". Empty if no label has one.
        A model file does not hold them.
    headings : tuple of (str, str), default=()
        Ids with the MARC field that each was catalogued in: its tag and indicators, and then each subfield
        after the character 0x1F. A tag alone gives only the label's kind.
    is_inferred : bool, default=False
        Whether it was gathered from the labels of documents, so that other documents may have further ones.
    is_language_open : bool, default=False
        Whether nobody chose `language`, so that training takes the one that the documents are in.
    excluded : frozenset of int, default=frozenset()
        In a review, the labels that are not offered to an editor. A model file does not hold them.
    """

    labels: tuple[str, ...]
    names: tuple[str, ...]
    parents: tuple[tuple[int, ...], ...]
    notations: tuple[str, ...] = ()
    aliases: tuple[tuple[str, int], ...] = ()
    language: str = ""
    translations: tuple[tuple[str, tuple[str, ...]], ...] = ()
    scheme: str = ""
    synonyms: tuple[tuple[str, int], ...] = ()
    notes: tuple[str, ...] = field(default=(), compare=False)
    headings: tuple[tuple[str, str], ...] = ()
    is_inferred: bool = field(default=False, compare=False)
    is_language_open: bool = field(default=False, compare=False)
    excluded: frozenset[int] = field(default=frozenset(), compare=False)

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[tuple[str, str]],
        labels: Iterable[str] = (),
        names: Mapping[str, str] | None = None,
        notations: Mapping[str, str] | None = None,
        aliases: Iterable[tuple[str, str]] = (),
        synonyms: Iterable[tuple[str, str]] = (),
        notes: Mapping[str, str] | None = None,
    ) -> Self:
        """Build from (parent, child) pairs, and `labels` that need not be in any pair."""
        parents: dict[str, list[str]] = {label: [] for label in labels}
        for parent, child in dict.fromkeys(edges):
            parents.setdefault(parent, [])
            parents.setdefault(child, []).append(parent)
        check_size(len(parents))
        index = {label: i for i, label in enumerate(chain.from_iterable(_levels(parents)))}
        return cls(
            labels=tuple(index),
            names=tuple((names or {}).get(label, label) for label in index),
            parents=tuple(tuple(sorted(index[p] for p in parents[label])) for label in index),
            notations=tuple(notations.get(label, "") for label in index) if notations else (),
            aliases=tuple(sorted({(spelling, index[label]) for spelling, label in aliases})),
            synonyms=tuple(sorted({(name, index[label]) for name, label in synonyms})),
            notes=tuple(notes.get(label, "") for label in index) if notes and any(notes.values()) else (),
        )

    @classmethod
    def from_paths(cls, paths: Iterable[LabelPath]) -> Self:
        """Build from whole paths. A name under two parents is two labels, whose ids are their paths."""
        ids = path_ids(paths)
        edges = [(ids[node[:-1]], ids[node]) for node in ids if len(node) > 1]
        return cls.from_edges(edges, ids.values(), {label: node[-1] for node, label in ids.items()})

    def with_names(self, names: tuple[str, ...], language: str = "") -> Self:
        """The same labels under other names. The former ones stay, as synonyms and as a translation."""
        former = ((name, label) for label, name in enumerate(self.names) if name != self.labels[label])
        synonyms = dict.fromkeys(pair for pair in chain(self.synonyms, former) if pair[0] != names[pair[1]])
        known = ((self.language, self.names), *self.translations)
        return replace(
            self,
            names=names,
            language=language,
            translations=tuple(pair for pair in known if pair[0] not in ("", language)),
            synonyms=tuple(sorted(synonyms)),
            is_language_open=False,
        )

    def excluding(self, ids: Sequence[str]) -> Self:
        """The same labels, of which these are not offered to an editor."""
        return replace(self, excluded=frozenset(self.index[id] for id in ids)) if ids else self

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def id_array(self) -> np.ndarray:
        """The ids, to be picked many at a time. It ends in None, for the index -1."""
        return np.array([*self.labels, None], object)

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

    def with_gaps_filled(self, probabilities: Probabilities) -> Probabilities:
        """Give each ancestor that has no probability, as an excluded one, the sum of its children's."""
        stored, passed = with_values(probabilities, np.ones(probabilities.nnz, bool)), probabilities
        while True:
            above = passed @ self.parent_matrix
            passed = keep_entries(above, ~values_at(stored, above))
            if not passed.nnz:
                return probabilities
            probabilities = probabilities + passed

    def ancestors(self, *labels: int) -> set[int]:
        """The labels above any of these. For one document; `close` serves many at once."""
        bounds, lineages = self.lineage.indptr, self.lineage.indices
        # A label comes after its ancestors, so it is the last of its row.
        return {above for at in labels for above in lineages[bounds[at] : bounds[at + 1] - 1].tolist()}

    def path(self, label: int) -> list[int]:
        """The labels from the top level down to this one, by first parents in a DAG."""
        return [*self.path(self.parents[label][0]), label] if self.parents[label] else [label]

    @cached_property
    def path_names(self) -> list[str]:
        """For each label, the names from the top level down to it, as one text."""
        return [", ".join(self.names[step] for step in self.path(label)) for label in range(len(self))]

    @cached_property
    def _by_spelling(self) -> dict[str, list[int]]:
        """Ids, notations and names, folded; an alias counts only where it is none of these."""
        own: dict[str, list[int]] = {}
        for label, spellings in enumerate(zip_longest(self.labels, self.names, self.notations)):
            for spelling in {_folded(s) for s in spellings if s}:
                own.setdefault(spelling, []).append(label)
        other: dict[str, list[int]] = {}
        for spelling, label in sorted({(_folded(s), label) for s, label in self.aliases}):
            other.setdefault(spelling, []).append(label)
        return other | own

    def find(self, path: LabelPath) -> list[int]:
        """The labels that a file may mean by `path`: none, one, or several if it is ambiguous."""
        if (whole := PATH_SEPARATOR.join(path)) in self.index:
            return [self.index[whole]]
        found, *steps = (self._by_spelling.get(_folded(step), []) for step in path)
        for below in steps:
            above = set(found)
            found = [label for label in below if not above.isdisjoint(self.parents[label])]
        return found

    def find_one(self, path: LabelPath) -> int | None:
        """The label that `path` means, or None if it is unknown or ambiguous."""
        found = self.find(path)
        return found[0] if len(found) == 1 else None

    def nearest(self, text: str) -> str | None:
        """The id or name that is spelled most like `text`. A serial number that looks alike means nothing."""
        serial = _serial(text)
        spellings = sorted(s for s in {*self.labels, *self.names, *self.notations} if _serial(s) == serial)
        # difflib needs up to a millisecond for a pair, so it sees only the neighbours in a large taxonomy.
        place = bisect(spellings, text)
        neighbours = spellings[max(0, place - NEIGHBOURS) : place + NEIGHBOURS]
        return next(iter(get_close_matches(text, neighbours, n=1, cutoff=0.4)), None)

    def to_json(self) -> dict[str, Any]:
        stored = (each.name for each in fields(self) if each.name not in ("excluded", "notes"))
        return {name: getattr(self, name) for name in stored}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            labels=tuple(stored["labels"]),
            names=tuple(stored["names"]),
            parents=tuple(map(tuple, stored["parents"])),
            notations=tuple(stored.get("notations", ())),
            aliases=tuple((spelling, label) for spelling, label in stored.get("aliases", ())),
            language=stored.get("language", ""),
            translations=tuple((code, tuple(names)) for code, names in stored.get("translations", ())),
            scheme=stored.get("scheme", ""),
            synonyms=tuple((name, label) for name, label in stored.get("synonyms", ())),
            headings=tuple((id, heading) for id, heading in stored.get("headings", ())),
            notes=tuple(stored.get("notes", ())),
            is_inferred=stored.get("is_inferred", False),
            is_language_open=stored.get("is_language_open", False),
        )


def path_ids(paths: Iterable[LabelPath]) -> dict[LabelPath, str]:
    """The id of each path and of each start of one: its last step if that is unique, or else all of it."""
    nodes: dict[LabelPath, None] = {}
    for path in paths:
        _check_depth(len(path))
        while path and path not in nodes:
            nodes[path] = None
            path = path[:-1]
        check_size(len(nodes))
    uses = Counter(node[-1] for node in nodes)
    return {node: node[-1] if uses[node[-1]] == 1 else PATH_SEPARATOR.join(node) for node in nodes}


def check_size(n_labels: int) -> None:
    """Readers call this as they go, so that a file past the limit is not read to its end."""
    if n_labels > MAX_LABELS:
        raise InputError(f"The taxonomy exceeds the limit of {MAX_LABELS:,} labels. Use a part of it.")


def base_language(code: str) -> str:
    """A language without its region: en for en-GB."""
    return code.lower().partition("-")[0]


def _serial(spelling: str) -> str:
    """The end of a URI, or else the digits, apart from the zeros that a spreadsheet drops."""
    return re.split("[/#]", spelling.rstrip("/"))[-1] if "://" in spelling else re.sub("[^1-9]", "", spelling)


def _folded(spelling: str) -> str:
    return " ".join(spelling.casefold().split())


def _check_depth(n_levels: int) -> None:
    if n_levels > MAX_LEVELS:
        raise InputError(f"The taxonomy has {n_levels:,} levels; the limit is {MAX_LEVELS}. Merge some.")


def _levels(parents: Mapping[str, list[str]]) -> list[list[str]]:
    """Kahn's algorithm. Those of graphlib and networkx take half the time of reading a large taxonomy."""
    children, n_waiting = defaultdict(list), {label: len(above) for label, above in parents.items() if above}
    for label in n_waiting:
        for parent in parents[label]:
            children[parent].append(label)
    levels, level = [], [label for label in parents if label not in n_waiting]
    while level:
        levels.append(sorted(level))
        n_reached = Counter(chain.from_iterable(children.get(label, ()) for label in level))
        n_waiting.update({label: n_waiting[label] - n for label, n in n_reached.items()})
        level = [label for label in n_reached if not n_waiting[label]]
    if stuck := {label for label, n in n_waiting.items() if n}:
        raise InputError(f"The taxonomy has a cycle: {_cycle(parents, stuck)}. Remove one of these links.")
    _check_depth(len(levels))
    return levels


def _cycle(parents: Mapping[str, list[str]], stuck: set[str]) -> str:
    """One cycle, the same in every run. Each label that is `stuck` has a parent that is too."""
    climbed: dict[str, int] = {}
    label = min(stuck)
    while label not in climbed:
        climbed[label] = len(climbed)
        label = min(stuck.intersection(parents[label]))
    cycle = [label, *reversed(list(climbed)[climbed[label] :])]
    return PATH_SEPARATOR.join(cycle if len(cycle) <= MAX_LEVELS else [*cycle[:8], "…", *cycle[-8:]])
