"""From the labels that files spell out to the columns of one taxonomy."""

import logging
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from germeval.corpus import Corpus, match_labels, warn_of_split, was_split, without_unchecked
from germeval.documents import Document
from germeval.errors import InputError
from germeval.evaluation.records import KINDS, LABEL, MAIN, LabelFile
from germeval.matrices import entry_rows, keep_entries, with_values
from germeval.metrics import Labelling
from germeval.new_labels import widen
from germeval.repeats import merge_repeats
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

NO_LABELS = 'no document has a label. Give a labelled file, or name its column in `columns={"labels": NAME}`.'
NO_DOCUMENTS = "There are no documents to score."
_UNKNOWN, _SHARED = -1, -2


def as_path(label: str) -> LabelPath:
    return tuple(label.split(PATH_SEPARATOR))


def gold_corpus(
    documents: Iterable[Document],
    taxonomy: Taxonomy,
    *,
    widens: bool = True,
    skip_unknown: bool = False,
) -> Corpus:
    """Documents to test a model on. Unlike a training corpus, it keeps those without text or labels.

    A taxonomy that was inferred from training documents lacks labels that test documents have, and those
    count as missed. In any other only a whole path does, if it `widens`. The rest are unknown labels.
    """
    merged = merge_repeats(without_unchecked(documents), taxonomy)
    warn_of_split(sum(bool(document.one_of) for document in merged), len(merged))
    merged = [document for document in merged if not document.one_of]
    paths = {path for document in merged for path in document.labels}
    if not paths:
        raise InputError(f"{merged[0].place}: {NO_LABELS}" if merged else NO_DOCUMENTS)
    if widens or taxonomy.is_inferred:
        taxonomy = with_gold_paths(taxonomy, paths)
    return Corpus(merged, taxonomy, match_labels(merged, taxonomy, skip_unknown=skip_unknown))


def with_gold_paths(taxonomy: Taxonomy, paths: Iterable[LabelPath]) -> Taxonomy:
    return widen(taxonomy, (path for path in paths if len(path) > 1 or taxonomy.is_inferred))


def own_taxonomy(gold: LabelFile, others: Sequence[LabelFile]) -> tuple[Taxonomy, list[int]]:
    """A taxonomy with every label of the files, by their own paths; and the labels whose place is unknown.

    A predicted label that no gold document has is a mistake, so it must not be dropped.
    """
    in_gold_paths = set(gold.places) if gold.has_paths else set()
    base = Taxonomy.from_paths(map(as_path, in_gold_paths))
    labels = {label for file in (gold, *others) for label in file.places}
    by_paths = widen(base, (as_path(label) for label in labels if PATH_SEPARATOR in label))
    taxonomy = widen(by_paths, map(as_path, labels))
    if taxonomy.is_flat and not gold.top_labels:
        return taxonomy, []
    loose = labels - in_gold_paths - {label for file in (gold, *others) for label in file.top_labels}
    return taxonomy, [taxonomy.index[label] for label in sorted(loose) if not by_paths.find(as_path(label))]


def _column(found: Sequence[int]) -> int:
    return found[0] if len(found) == 1 else _SHARED if found else _UNKNOWN


class Matcher:
    """Turns the entries of one file into matrices. Making it checks every label of the file."""

    def __init__(
        self,
        file: LabelFile,
        taxonomy: Taxonomy,
        unplaced: Collection[int] = (),
        *,
        skip_unknown: bool = False,
    ) -> None:
        self.file, self.taxonomy = file, taxonomy
        self._is_top = taxonomy.depths == 0
        self._is_top[list(unplaced)] = False
        self._spellings = list(file.places)
        paths = map(as_path, self._spellings)
        self._found = [[] if was_split(path, taxonomy) else taxonomy.find(path) for path in paths]
        self._column_of = np.array([_column(found) for found in self._found], np.int32)
        if unknown := [self._spellings[i] for i in np.flatnonzero(self._column_of == _UNKNOWN)]:
            if not (skip_unknown or file.is_answer):
                self._refuse(unknown[0])
            log.warning(
                "%s: dropped %s not in the taxonomy, such as %r.",
                *(
                    file.places[unknown[0]],
                    counted(len(unknown), "label that is", "labels that are"),
                    unknown[0],
                ),
            )

    def labelling(self, entries: np.ndarray, implies_top: np.ndarray, *, is_gold: bool = False) -> Labelling:
        """Of what `LabelFile.take` gave. An answer file stands as it is; others get their ancestors."""
        given, top, scores, main = (self._matrix(entries, kind, len(implies_top)) for kind in KINDS)
        given, top, main = (with_values(matrix, np.ones(matrix.nnz, bool)) for matrix in (given, top, main))
        labels = given if self.file.is_answer else self.taxonomy.close(given)
        top = top + keep_entries(labels, implies_top[entry_rows(labels)] & self._is_top[labels.indices])
        # Where subtask A is spelled out, so are the ancestors, and nobody catalogued those.
        catalogued = given if is_gold and not self.file.top_labels else self.taxonomy.most_specific(given)
        probabilities = scores if self.file.has_scores and not is_gold else None
        n_unknown = self._count_unknown(entries, len(implies_top)) if is_gold else 0
        return Labelling(
            labels, top, catalogued, probabilities, main if self.file.has_mains else None, n_unknown=n_unknown
        )

    def _count_unknown(self, entries: np.ndarray, n_rows: int) -> np.ndarray:
        unknown = entries[(entries["kind"] == LABEL) & (self._column_of[entries["spelling"]] == _UNKNOWN)]
        return np.bincount(np.unique(unknown[["row", "spelling"]])["row"], minlength=n_rows)

    def _matrix(self, entries: np.ndarray, kind: int, n_rows: int) -> csr_array:
        """The scores of the entries of one kind. Of several for one document and label, the first counts."""
        # A main subject's name is told from its namesakes by the labels beside it.
        entries = entries[(entries["kind"] == kind) | (entries["kind"] == (LABEL if kind == MAIN else kind))]
        columns, n_labels = self._columns(entries), len(self.taxonomy)
        known = np.flatnonzero((columns >= 0) & (entries["kind"] == kind))
        keys, first = np.unique((entries["row"] * np.int64(n_labels) + columns)[known], return_index=True)
        indptr = np.searchsorted(keys, np.arange(n_rows + 1) * n_labels)
        return csr_array((entries["score"][known[first]], keys % n_labels, indptr), (n_rows, n_labels))

    def _columns(self, entries: np.ndarray) -> np.ndarray:
        """A name that several labels share means the one whose parent the document has too."""
        rows, spellings = entries["row"], entries["spelling"]
        columns = self._column_of[spellings]
        for at in np.flatnonzero(columns == _SHARED):
            beside = {column for other in spellings[rows == rows[at]] for column in self._found[other]}
            meant = [c for c in self._found[spellings[at]] if beside.intersection(self.taxonomy.parents[c])]
            if len(meant) != 1:
                self._refuse(self._spellings[spellings[at]])
            columns[at] = meant[0]
        return columns

    def _refuse(self, label: str) -> None:
        """Raise what training raises for such a label."""
        match_labels([Document("", {}, (as_path(label),), self.file.places[label])], self.taxonomy)
