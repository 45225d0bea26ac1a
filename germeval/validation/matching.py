"""From the labels that files spell out to the columns of one taxonomy."""

import logging
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from germeval.corpus import Corpus, match_labels, merge_repeats
from germeval.documents import Document
from germeval.errors import InputError
from germeval.matrices import LabelSets, Probabilities, keep_entries, label_sets
from germeval.metrics import Labelling
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy
from germeval.validation.records import LabelFile, Record

log = logging.getLogger(__name__)

NO_LABELS = "no document has a label. Give a labelled file, or name its column, as in --column labels=NAME."


def as_path(label: str) -> LabelPath:
    return tuple(label.split(PATH_SEPARATOR))


def widen(taxonomy: Taxonomy, paths: Iterable[LabelPath]) -> Taxonomy:
    """Add the paths that the taxonomy lacks. Its own labels keep their ids."""
    unknown = sorted(path for path in set(paths) if not taxonomy.find(path))
    if not unknown:
        return taxonomy
    ids = taxonomy.labels
    names = dict(zip(ids, taxonomy.names, strict=True))
    edges = [
        (ids[parent], ids[label]) for label, parents in enumerate(taxonomy.parents) for parent in parents
    ]
    placed: dict[LabelPath, str] = {}
    for step in dict.fromkeys(path[:end] for path in unknown for end in range(1, len(path) + 1)):
        if found := taxonomy.find(step):
            placed[step] = ids[found[0]]
            continue
        placed[step] = PATH_SEPARATOR.join(step) if step[-1] in names else step[-1]
        names[placed[step]] = step[-1]
        edges += [(placed[step[:-1]], placed[step])] if step[:-1] else []
    notations = dict(zip(ids, taxonomy.notations, strict=False))
    aliases = [(spelling, ids[label]) for spelling, label in taxonomy.aliases]
    return Taxonomy.from_edges(edges, names, names, notations, aliases)


def gold_corpus(
    documents: Iterable[Document],
    taxonomy: Taxonomy,
    *,
    admit: Literal["none", "paths", "all"] = "paths",
    skip_unknown: bool = False,
) -> Corpus:
    """Documents to test a model on. Unlike a training corpus, it keeps those without text or labels.

    A taxonomy that was gathered from training documents lacks labels that test documents have. Those
    that `admit` lets in count as missed: whole paths, or any. The others are unknown labels.
    """
    merged = merge_repeats(documents)
    paths = {path for document in merged for path in document.labels}
    if not paths:
        raise InputError(f"{merged[0].place}: {NO_LABELS}" if merged else "There are no documents to score.")
    if admit != "none":
        taxonomy = widen(taxonomy, (path for path in paths if len(path) > 1 or admit == "all"))
    return Corpus(merged, taxonomy, match_labels(merged, taxonomy, skip_unknown=skip_unknown))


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


class Matcher:
    """Turns the records of one file into matrices. Making it checks every label of the file."""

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
        self._found = {label: taxonomy.find(as_path(label)) for label in file.places}
        if unknown := [label for label, found in self._found.items() if not found]:
            if not (skip_unknown or file.is_answer):
                self._refuse(unknown[0])
            log.warning(
                "%s: dropped %d labels that are not in the taxonomy, such as %r.",
                *(file.places[unknown[0]], len(unknown), unknown[0]),
            )

    def labelling(self, records: Sequence[Record], *, is_gold: bool = False) -> Labelling:
        """An answer file stands as it is. Any other is closed under ancestors."""
        given = self._sets(record.labels for record in records)
        labels = given if self.file.is_answer else self.taxonomy.close(given)
        top = self._sets(record.top_labels or () for record in records)
        implies_top = np.repeat([record.top_labels is None for record in records], np.diff(labels.indptr))
        top = top + keep_entries(labels, implies_top & self._is_top[labels.indices])
        # Where subtask A is spelled out, so are the ancestors, and nobody catalogued those.
        catalogued = given if is_gold and not self.file.top_labels else self.taxonomy.most_specific(given)
        has_scores = self.file.has_scores and not is_gold
        return Labelling(labels, top, catalogued, self._probabilities(records) if has_scores else None)

    def _sets(self, rows: Iterable[Collection[str]]) -> LabelSets:
        return label_sets([self._columns(labels).keys() for labels in rows], len(self.taxonomy))

    def _probabilities(self, records: Sequence[Record]) -> Probabilities:
        indptr, indices, values = [0], [], []
        for record in records:
            scores = record.scores or {}
            for column, label in self._columns(scores).items():
                indices.append(column)
                values.append(scores[label])
            indptr.append(len(indices))
        shape = len(records), len(self.taxonomy)
        return csr_array((np.array(values, float), np.array(indices, int), indptr), shape).sorted_indices()

    def _columns(self, labels: Collection[str]) -> dict[int, str]:
        """A name that several labels share means the one whose parent the document has too."""
        columns = {}
        for label in labels:
            found = self._found[label]
            if len(found) > 1:
                beside = {column for other in labels for column in self._found[other]}
                found = [column for column in found if beside.intersection(self.taxonomy.parents[column])]
                if len(found) != 1:
                    self._refuse(label)
            if found:
                columns[found[0]] = label
        return columns

    def _refuse(self, label: str) -> None:
        """Raise what training raises for such a label."""
        match_labels([Document("", {}, (as_path(label),), self.file.places[label])], self.taxonomy)
