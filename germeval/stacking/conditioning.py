"""Probabilities that are conditional on the labels which a document's file gives it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from germeval.choices import Choices
from germeval.corpus import Corpus
from germeval.fingerprints import fingerprints_of
from germeval.matrices import Probabilities, entry_rows, keep_entries, values_at, with_values
from germeval.taxonomy import Taxonomy

HALF_TRUSTED_AT = 120
"""With so many examples among the labels of a choice, the stacker counts as much as the pool."""
PRIOR_DOCUMENTS = 5
"""Each parent starts with so many documents that have exactly one label below it."""
LEAST_EXAMPLES = 20
"""With fewer among its labels, nothing is known of how often a choice is right, so none is accepted."""
HIGHEST = 0.9999
"""Only a label that stands has the probability 1."""


@dataclass(frozen=True)
class Conditioner:
    ends: np.ndarray
    """(labels): the training documents that are known to have it as a most specific label."""
    settled: np.ndarray
    """(labels): those that have it, and leave nothing open below it."""
    open_fingerprints: np.ndarray
    """Of the training documents that leave something open."""

    @classmethod
    def fit(cls, corpus: Corpus) -> Self:
        taxonomy, unknown = corpus.taxonomy, corpus.unknown
        settled = corpus.truth > taxonomy.close(unknown)
        is_open = np.flatnonzero(np.diff(unknown.indptr))
        return cls(
            taxonomy.most_specific(corpus.truth).multiply(settled).sum(axis=0),
            settled.sum(axis=0),
            fingerprints_of([corpus.documents[row] for row in is_open.tolist()]),
        )

    @classmethod
    def from_counts(cls, counts: np.ndarray, taxonomy: Taxonomy) -> Self:
        """For a model of an earlier release, which knows only the documents at or below each label."""
        return cls((counts - counts @ taxonomy.parent_matrix).clip(0), counts, np.zeros(0, np.uint64))

    def n_examples(self, choices: Choices) -> np.ndarray:
        """For each open label, those of all labels of its choice."""
        numbers = choices.group_numbers()
        return np.bincount(numbers, self.ends[choices.groups.indices])[numbers]

    def probabilities(
        self, marginals: Probabilities, by_pool: np.ndarray | None, choices: Choices, taxonomy: Taxonomy
    ) -> Probabilities:
        """`by_pool` is the pool's share of each open label. A document without labels is unchanged."""
        groups, n_examples = choices.groups, self.n_examples(choices)
        own = values_at(marginals - marginals @ taxonomy.parent_matrix, groups)
        shares = choices.shares(own.clip(0) + 0.05 * values_at(marginals, groups) + 1e-9)
        if by_pool is not None:
            shares += HALF_TRUSTED_AT / (HALF_TRUSTED_AT + n_examples) * (by_pool - shares)
        # Some documents stop at the parent, and others have two labels below it.
        n_labels = (n_examples + PRIOR_DOCUMENTS) / (self.settled[groups.data.clip(1) - 1] + PRIOR_DOCUMENTS)
        shares *= np.where(groups.data > 0, n_labels, 1)
        below = csr_array(with_values(groups, shares) @ taxonomy.lineage)
        has_labels = np.diff((choices.given + choices.open).indptr) > 0
        conditional = with_values(below, below.data.clip(max=HIGHEST)).maximum(choices.given)
        unchanged = keep_entries(marginals, ~has_labels[entry_rows(marginals)])
        return csr_array(conditional + unchanged, dtype=np.float32).sorted_indices()
