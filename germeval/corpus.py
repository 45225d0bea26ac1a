"""Labelled documents, matched to a taxonomy and ready for training."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from germeval.choices import Choice, Choices, certain_labels, choices_below, settled_choices
from germeval.documents import Document
from germeval.errors import InputError
from germeval.fingerprints import fingerprint_of
from germeval.headings import with_headings
from germeval.inferred_taxonomy import infer_taxonomy
from germeval.matrices import LabelSets, label_sets
from germeval.new_labels import with_new_labels
from germeval.repeats import merge_repeats
from germeval.sampling import sample_texts
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

_ADD_OR_SKIP = "Correct it, add it to the taxonomy, or pass `skip_unknown_labels=True`."
SHORT_TEXT = 100
"""Characters, in the median."""
MOST_UNLABELLED = 10_000
"""Training takes a random sample of so many. Linking them takes the square of their number."""


class NoLabels(tuple[LabelPath, ...]):
    """The labels of a negative example: a document that is known to have none, as a row of zeros says."""


@dataclass(frozen=True)
class Corpus:
    documents: Sequence[Document]
    taxonomy: Taxonomy
    catalogued: LabelSets
    """The labels as they were given."""
    unlabelled: Sequence[Document] = ()
    """Further documents, of which training sees only the fields."""
    choices: Sequence[Sequence[Choice]] = ()
    """What each document's labels leave open. Empty if none leaves anything."""

    @cached_property
    def unknown(self) -> LabelSets:
        """The labels of which a document is neither a positive nor a negative example."""
        if not any(self.choices):
            return label_sets([()] * len(self), len(self.taxonomy))
        return self.taxonomy.close(Choices.of(self.catalogued, self.choices, self.taxonomy).open) > self.truth

    @cached_property
    def questions(self) -> Choices:
        """Each document's choices. One that has none gets those of others that its labels answer."""
        answered = settled_choices(
            self.truth, (choice for own in self.choices for choice in own), self.taxonomy
        )
        asked = [own or other for own, other in zip(self.choices or answered, answered, strict=True)]
        return Choices.of(label_sets([()] * len(self), len(self.taxonomy)), asked, self.taxonomy)

    @property
    def has_pool(self) -> bool:
        return bool(self.unlabelled) or any(self.choices)

    @cached_property
    def truth(self) -> LabelSets:
        """The labels with their ancestors."""
        return self.taxonomy.close(self.catalogued)

    @property
    def label_counts(self) -> np.ndarray:
        """How many documents stand at or below each label."""
        return np.bincount(self.truth.indices, minlength=len(self.taxonomy))

    @cached_property
    def weights(self) -> np.ndarray:
        """How much each document counts in training."""
        return np.array([document.weight for document in self.documents])

    @cached_property
    def has_short_texts(self) -> bool:
        """Whether they are questions, titles or the like, and not paragraphs."""
        documents = [*self.documents, *self.unlabelled]
        lengths = [len(document.text) for document in documents[:: 1 + len(documents) // 1000]]
        return 0 < float(np.median(lengths or 0)) <= SHORT_TEXT

    def path_ends(self) -> np.ndarray | None:
        """If every document has one path: whether each label is the end of one, or a leaf."""
        ends = self.taxonomy.most_specific(self.catalogued)
        if (np.diff(ends.indptr) != 1).any():
            return None
        labels = np.arange(len(self.taxonomy))
        return np.isin(labels, ends.indices) | ~np.isin(labels, self.taxonomy.parent_matrix.indices)

    def __len__(self) -> int:
        return len(self.documents)

    def subset(self, rows: np.ndarray) -> Self:
        documents = [self.documents[row] for row in rows]
        choices = self.choices and [self.choices[row] for row in rows]
        return replace(self, documents=documents, catalogued=self.catalogued[rows], choices=choices)


def build_corpus(
    documents: Iterable[Document],
    taxonomy: Taxonomy | None = None,
    *,
    skip_unknown: bool = False,
    one_branch: bool = False,
    scheme: str = "",
    unlabelled: Iterable[Document] = (),
    refine: bool = False,
) -> Corpus:
    """Merge repeated records, match the labels, and leave out what cannot be learned from.

    `scheme` is for documents that do not bring their own along, as those of a table.
    """
    records = without_unchecked(documents)
    merged = merge_repeats(records, taxonomy)
    known = {fingerprint_of(document) for document in merged if document.labels or document.one_of}
    pool = [Document(of.id, of.fields) for of in sample_texts(unlabelled, MOST_UNLABELLED, without=known)]
    if taxonomy is None:
        taxonomy = infer_taxonomy(merged, records)
    taxonomy = with_headings(with_new_labels(in_language_of([*merged, *pool], taxonomy), merged), merged)
    if len(schemes := {document.scheme for document in merged if document.labels} - {""}) == 1:
        scheme = schemes.pop()
    if scheme:
        taxonomy = replace(taxonomy, scheme=scheme)
    catalogued, choices = labels_and_choices(merged, taxonomy, refine=refine, skip_unknown=skip_unknown)
    corpus = Corpus(merged, taxonomy, catalogued, pool, choices if any(choices) else ())
    labelled = (np.diff(catalogued.indptr) > 0) | np.array(list(map(bool, choices)), bool)
    filled = np.array([not document.is_empty for document in merged], bool)
    if not len(taxonomy) and pool:
        raise InputError("No document has a label, so a taxonomy must name the labels. Pass `hierarchy`.")
    # A file of picked titles may be still untouched. Any other file without labels was probably misread.
    if not (labelled & filled).any() and (merged or not pool):
        raise InputError(
            "No document has both a text and a label. Name the column that holds the labels. To learn "
            "from documents without labels, give them as `unlabelled`."
        )
    if not one_branch and (
        problem := describe_loss(sum(bool(d.labels) for d in merged), int(labelled.sum()))
    ):
        raise InputError(problem)
    labelled |= np.array([isinstance(document.labels, NoLabels) for document in merged], bool)
    for lacking, what in ((~labelled, "labels"), (labelled & ~filled, "text")):
        if n_lacking := int(lacking.sum()):
            shown = counted(n_lacking, "training document that has", "training documents that have")
            log.warning("Left out %s no %s.", shown, what)
    return corpus.subset(np.flatnonzero(labelled & filled))


def without_unchecked(documents: Iterable[Document]) -> list[Document]:
    """Leave out the rows of a review that nobody checked, as their labels are a model's own guesses."""
    given = list(documents)
    kept = [document for document in given if not document.is_unchecked]
    warn_of_unchecked(len(given) - len(kept))
    return kept


def warn_of_unchecked(n_rows: int) -> None:
    if n_rows:
        log.warning(
            "Left out %s of a review that nobody checked. If the suggestions are right, pass "
            "`all_checked=True`.",
            counted(n_rows, "row"),
        )


def warn_of_split(n_split: int, n_documents: int) -> None:
    """A document with a split label is not scored, as nobody knows which successor is right."""
    if n_split and n_split == n_documents:
        raise InputError(
            "Every document has a label that `relabel` splits, so there are no correct labels to score "
            "against. Give documents for which an editor has chosen the new labels."
        )
    if n_split:
        log.warning(
            "The scores leave out %s a label that `relabel` splits.",
            counted(n_split, "document that has", "documents that have"),
        )


def describe_loss(n_labelled: int, n_matched: int) -> str | None:
    """Why training stops, if skipping unknown labels leaves out most of the labelled documents."""
    if 2 * n_matched >= n_labelled:
        return None
    return (
        f"Skipping unknown labels would leave out {n_labelled - n_matched:,} of "
        f"{counted(n_labelled, 'labelled document')}, so `hierarchy` is probably not their taxonomy. If you "
        "mean to train on one branch, pass `one_branch=True`."
    )


def in_language_of(documents: Sequence[Document], taxonomy: Taxonomy) -> Taxonomy:
    """Take the names that share the most words with the texts, since names are evidence for the model."""
    if not (taxonomy.is_language_open and taxonomy.translations):
        return taxonomy
    sample = documents[:: 1 + len(documents) // 1000]
    words = Counter(word for document in sample for word in _words(document.text[:1000]))
    language, names = max(
        [(taxonomy.language, taxonomy.names), *taxonomy.translations],
        key=lambda translation: sum(words[word] for word in set(_words(" ".join(translation[1])))),
    )
    if language != taxonomy.language:
        log.info(
            "The documents seem to be in %s, so the model uses the label names in that language.", language
        )
    return taxonomy.with_names(names, language)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d]{2,}", text.casefold())


def match_labels(
    documents: Sequence[Document],
    taxonomy: Taxonomy,
    *,
    skip_unknown: bool = False,
    remedy: str = _ADD_OR_SKIP,
) -> LabelSets:
    """Each document's labels as columns of the taxonomy, without adding ancestors."""
    found: dict[LabelPath, list[int]] = {}
    rows, skipped = [], 0
    for document in documents:
        row = []
        for path in document.labels:
            if path not in found:
                found[path] = [] if skip_unknown and was_split(path, taxonomy) else taxonomy.find(path)
            if len(found[path]) > 1 or not (found[path] or skip_unknown):
                problem = describe_mismatch(path, taxonomy, remedy)
                raise InputError(f"{document.place or document.id}: {problem}")
            skipped += not found[path]
            row += found[path]
        rows.append(row)
    if skipped:
        log.warning("Skipped %s not in the taxonomy.", counted(skipped, "label that is", "labels that are"))
    return label_sets(rows, len(taxonomy))


def labels_and_choices(
    documents: Sequence[Document],
    taxonomy: Taxonomy,
    *,
    refine: bool,
    skip_unknown: bool = False,
    remedy: str = _ADD_OR_SKIP,
) -> tuple[LabelSets, list[list[Choice]]]:
    """The labels that each document is known to have, and what they leave open.

    With `refine`, nothing is known below a document's labels, unless an editor checked it.
    """
    match = partial(match_labels, taxonomy=taxonomy, skip_unknown=skip_unknown, remedy=remedy)
    labels = match(documents)
    choices: list[list[Choice]] = [[] for _ in documents]
    splits = [(row, split) for row, document in enumerate(documents) for split in document.one_of]
    if splits:
        each = [replace(documents[row], labels=split) for row, split in splits]
        successors, closed = match(each), taxonomy.close(labels)
        for (row, _), found in zip(
            splits, np.split(successors.indices, successors.indptr[1:-1]), strict=True
        ):
            if (
                len(found)
                and not np.isin(found, closed.indices[closed.indptr[row] : closed.indptr[row + 1]]).any()
            ):
                choices[row].append(tuple(found.tolist()))
    certain = label_sets([certain_labels(own, taxonomy) if own else () for own in choices], len(taxonomy))
    if refine:
        for document, own, below in zip(documents, choices, choices_below(labels, taxonomy), strict=True):
            own += [] if document.is_checked else below
    return labels + certain, choices


def was_split(path: LabelPath, taxonomy: Taxonomy) -> bool:
    """Whether this is the URI of a deprecated concept with several successors, and so no label any more."""
    return "://" in path[-1] and len(taxonomy.find(path)) > 1


def describe_mismatch(path: LabelPath, taxonomy: Taxonomy, remedy: str = _ADD_OR_SKIP) -> str:
    """Why a label is not one label of the taxonomy, and what to do. `remedy` is for an unknown one."""
    shown = PATH_SEPARATOR.join(path)
    if meant := taxonomy.find(path):
        ids = ", ".join(repr(taxonomy.labels[label]) for label in meant[:5])
        if was_split(path, taxonomy):
            return f"the label {shown!r} is deprecated, and may mean {ids}. {remedy}"
        return f"the label {shown!r} may mean {ids}. Give its id or its whole path."
    unknown = next((step for step in path if not taxonomy.find((step,))), None)
    if unknown is None:
        problem = f"the path {shown!r} is not in the taxonomy, though each of its labels is."
    else:
        nearest = taxonomy.nearest(unknown)
        problem = f"the label {unknown!r} is not in the taxonomy."
        problem += f" The nearest is {nearest!r}." if nearest else ""
    return f"{problem} {remedy}"
