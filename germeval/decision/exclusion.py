"""Labels that are never written, such as the grouping nodes of a thesaurus."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from germeval.corpus import describe_mismatch
from germeval.errors import InputError
from germeval.matrices import Scores, keep_entries
from germeval.taxonomy import PATH_SEPARATOR, Taxonomy


class Exclusion:
    """Takes the excluded labels out of documents × labels matrices. Their descendants stay."""

    def __init__(self, labels: Iterable[str], taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self.labels = frozenset(_position(label, taxonomy) for label in labels)

    @cached_property
    def _is_kept(self) -> np.ndarray:
        is_kept = np.ones(len(self._taxonomy), bool)
        is_kept[list(self.labels)] = False
        return is_kept

    def __bool__(self) -> bool:
        return bool(self.labels)

    def drop(self, matrix: csr_array) -> csr_array:
        return keep_entries(matrix, self._is_kept[matrix.indices]) if self else matrix

    def drop_dead_ends(self, scores: Scores) -> Scores:
        """Keeps the excluded labels that are on the way to one that may be written."""
        if not self:
            return scores
        return keep_entries(scores, (self._is_kept @ self._taxonomy.lineage)[scores.indices])


def _position(label: str, taxonomy: Taxonomy) -> int:
    path = tuple(label.split(PATH_SEPARATOR))
    if (found := taxonomy.find_one(path)) is None:
        raise InputError(f"`exclude`: {describe_mismatch(path, taxonomy, 'Name a label of the model.')}")
    return found
