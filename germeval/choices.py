"""What a document's labels leave open: the labels below a broad one, or the successors of a split one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from germeval.matrices import LabelSets, entry_rows, label_sets, with_values
from germeval.taxonomy import Taxonomy

Choice: TypeAlias = tuple[int, ...]
"""One label, below which nothing is known; or several, of which it is not known which one applies."""


@dataclass(frozen=True)
class Choices:
    """Both matrices are documents × labels."""

    given: LabelSets
    """The labels that stand, with their ancestors."""
    groups: csr_array
    """The labels to choose from. Those of one choice have the same value: 1 more than the label that they are
    below, or a negative number for successors."""

    @classmethod
    def of(cls, labels: LabelSets, choices: Sequence[Sequence[Choice]], taxonomy: Taxonomy) -> Self:
        below = taxonomy.lineage.T.tocsr()

        @cache
        def members(choice: Choice) -> dict[int, int]:
            found = below[list(choice)].indices.tolist()
            if len(choice) > 1:
                return dict.fromkeys(found, -1 - choice[0])
            return dict.fromkeys(set(found) - set(choice), 1 + choice[0])

        certain = label_sets([certain_labels(own, taxonomy) for own in choices], len(taxonomy))
        given = taxonomy.close(labels + certain)
        rows = [
            {label: group for choice in own for label, group in members(choice).items()} for own in choices
        ]
        pattern = label_sets(rows, len(taxonomy))
        values = np.array([row[label] for row in rows for label in sorted(row)], np.int32)
        groups = with_values(pattern, values)
        return cls(given, csr_array(groups - groups.multiply(given)).sorted_indices())

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(self.given[rows], self.groups[rows])

    @property
    def open(self) -> LabelSets:
        return with_values(self.groups, np.ones(self.groups.nnz, bool))

    def group_numbers(self) -> np.ndarray:
        """For each entry of `groups`, a number that only the same choice of the same document has."""
        keys = entry_rows(self.groups).astype(np.int64) << 32 | self.groups.data.view(np.uint32)
        return np.unique(keys, return_inverse=True)[1]

    def shares(self, values: np.ndarray) -> np.ndarray:
        """A positive value for each entry of `groups`, divided by the sum of its choice."""
        numbers = self.group_numbers()
        return (values / np.bincount(numbers, values)[numbers]).astype(np.float32)


def certain_labels(choices: Iterable[Choice], taxonomy: Taxonomy) -> set[int]:
    """Those that apply however the choices fall."""
    return {
        label
        for choice in choices
        for label in set.intersection(*({at} | taxonomy.ancestors(at) for at in choice))
    }


def choices_below(labels: LabelSets, taxonomy: Taxonomy) -> list[list[Choice]]:
    """For each document, its most specific labels that have children."""
    specific, parents = taxonomy.most_specific(labels), set(taxonomy.parent_matrix.indices.tolist())
    rows = np.split(specific.indices, specific.indptr[1:-1]) if labels.shape[0] else []
    return [[(label,) for label in row.tolist() if label in parents] for row in rows]


def settled_choices(truth: LabelSets, choices: Iterable[Choice], taxonomy: Taxonomy) -> list[list[Choice]]:
    """For each document whose labels are all known, those of the `choices` that its labels answer."""
    by_label = {label: choice for choice in sorted(set(choices)) for label in choice}

    @cache
    def answered(label: int) -> list[Choice]:
        return [by_label[at] for at in sorted({label} | taxonomy.ancestors(label)) if at in by_label][-1:]

    specific = taxonomy.most_specific(truth)
    rows = np.split(specific.indices, specific.indptr[1:-1]) if truth.shape[0] else []
    return [sorted({choice for label in row.tolist() for choice in answered(label)}) for row in rows]
