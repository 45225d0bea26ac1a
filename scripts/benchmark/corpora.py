"""The public corpora, and how each is split."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from germeval.corpus import Corpus, build_corpus, match_labels
from germeval.documents import Document
from germeval.formats import read_documents
from germeval.formats.taxonomies import read_taxonomy
from germeval.matrices import label_sets
from germeval.taxonomy import Taxonomy

Split = tuple[Corpus, Corpus]


@dataclass
class Task:
    splits: list[Split]
    """Scored once, over their pooled predictions."""
    timed: tuple[Corpus, list[Document]] | None = None
    """What is trained and labelled for the times, if not the only split."""


def read_books(data: Path) -> Corpus:
    folder = data / "germeval2019"
    documents = read_documents([folder / "blurbs_train_part.txt", folder / "blurbs_dev.txt"])
    return build_corpus(documents, read_taxonomy(folder / "hierarchy.txt"))


def split(corpus: Corpus, is_test: np.ndarray) -> Split:
    return corpus.subset(np.flatnonzero(~is_test)), corpus.subset(np.flatnonzero(is_test))


def book_folds(books: Corpus) -> list[Split]:
    return [split(books, np.arange(len(books)) % 5 == fold) for fold in range(5)]


def books(data: Path) -> Task:
    corpus = read_books(data)
    unlabelled = list(read_documents(data / "germeval2019" / "blurbs_test_participants.txt"))
    return Task(book_folds(corpus), (corpus, unlabelled))


def tib(data: Path) -> Task:
    folder = data / "tib-bk-de"
    taxonomy = read_taxonomy(folder / "hierarchy.txt", names=folder / "names.tsv")
    return _train_and_test(folder / "train.jsonl.gz", folder / "dev.jsonl.gz", taxonomy)


def gnd(data: Path) -> Task:
    """Development labels that the vocabulary lacks get columns of their own, and so count as missed."""
    folder = data / "tib-gnd"
    taxonomy, unseen = read_taxonomy(folder / "vocabulary.tsv"), list(read_documents(folder / "dev.jsonl.gz"))
    columns = dict(taxonomy.index)
    rows = [[columns.setdefault(path[-1], len(columns)) for path in document.labels] for document in unseen]
    wider = Taxonomy(tuple(columns), tuple(columns), ((),) * len(columns))
    known = build_corpus(read_documents(folder / "train.jsonl.gz"), taxonomy)
    return Task([(known, Corpus(unseen, wider, label_sets(rows, len(wider))))])


def makupalat(data: Path) -> Task:
    folder = data / "makupalat-ykl"
    taxonomy = read_taxonomy(folder / "ykl-skos-2021-01-21.ttl", language="fi")
    return _train_and_test(folder / "makupalat-train.tsv", folder / "makupalat-test.tsv", taxonomy)


def _train_and_test(train, test, taxonomy) -> Task:
    unseen = [document for document in read_documents(test) if document.labels]
    gold = Corpus(unseen, taxonomy, match_labels(unseen, taxonomy))
    return Task([(build_corpus(read_documents(train), taxonomy), gold)])


CORPORA = {"books": books, "tib-bk-de": tib, "makupalat-ykl": makupalat, "tib-gnd": gnd}
