"""The labels of a file, found by document id. They wait on disk, so that memory holds the ids alone."""

import logging
import pickle
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, Self

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import ReadOptions, read_documents
from germeval.formats.answers import SECTIONS, is_answer_file, read_answers
from germeval.formats.files import input_name
from germeval.tasks import Progress
from germeval.taxonomy import PATH_SEPARATOR

log = logging.getLogger(__name__)

IN_MEMORY = 4_000_000
"""Bytes of records that need no temporary file."""


class Record(NamedTuple):
    """One document's labels. A label is an id, a name, or a path joined with " > "."""

    id: str
    place: str
    labels: list[str]
    top_labels: list[str] | None = None
    """None where subtask A follows from `labels`."""
    scores: dict[str, float] | None = None


class LabelFile:
    """Reads its records once, as standard input cannot be read again."""

    def __init__(self, name: str, records: Iterable[Record], *, is_answer: bool = False) -> None:
        self.name, self.is_answer = name, is_answer
        self.places: dict[str, str] = {}
        """Where each label first stands."""
        self.top_labels: set[str] = set()
        self.has_scores = False
        self.offsets: dict[str, int] = {}
        self._spool = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115 (it lives as long as this object)
        weakref.finalize(self, self._spool.close)
        repeated = sum(self._add(record) for record in records)
        if repeated:
            log.warning("%s: %d records repeat an id. The labels of one id are united.", name, repeated)

    @classmethod
    def read(
        cls,
        path: Path | str,
        options: ReadOptions,
        *,
        predictions: bool = False,
        progress: Progress | None = None,
    ) -> Self:
        """From any format that holds labels. A table that `predict` wrote has gold ones and `predictions`."""
        if Path(path).is_fifo():  # Telling its format would use up its start.
            raise InputError(f"{path}: a pipe cannot be read here. Save it, or give - for standard input.")
        if is_answer_file(path):
            return cls(input_name(path), _answer_records(path), is_answer=True)
        documents = read_documents(path, replace(options, predictions=predictions))
        name = input_name(path)
        return cls.from_documents(
            name, progress(documents, f"Reading {name}", None) if progress else documents
        )

    @classmethod
    def from_documents(cls, name: str, documents: Iterable[Document]) -> Self:
        return cls(name, map(_document_record, documents))

    @classmethod
    def from_predictions(cls, predictions: Iterable[Prediction]) -> Self:
        """A repeated id counts once, as its gold labels do."""
        records = {
            p.id: Record(p.id, p.id, p.labels, p.top_labels, p.scores if p.calibrated else None)
            for p in predictions
        }
        return cls("the predictions", records.values())

    @property
    def has_paths(self) -> bool:
        return any(PATH_SEPARATOR in label for label in self.places)

    def __getitem__(self, id: str) -> Record:
        """A document that is missing has no labels."""
        if id not in self.offsets:
            return Record(id, self.name, [], [])
        self._spool.seek(self.offsets[id])
        return Record(*pickle.load(self._spool))

    def _add(self, record: Record) -> bool:
        """Store a record, and tell whether its id was there already."""
        for labels in (record.labels, record.top_labels or (), record.scores or ()):
            for label in labels:
                self.places.setdefault(label, record.place)
        self.top_labels.update(record.top_labels or ())
        self.has_scores |= record.scores is not None
        is_repeat = record.id in self.offsets
        if is_repeat:
            first = self[record.id]
            top_labels = first.top_labels and [*{*first.top_labels, *(record.top_labels or ())}]
            record = first._replace(labels=[*{*first.labels, *record.labels}], top_labels=top_labels)
            self._spool.seek(0, 2)
        self.offsets[record.id] = self._spool.tell()
        self._spool.write(pickle.dumps(tuple(record)))
        return is_repeat


def _answer_records(path: Path | str) -> Iterator[Record]:
    answers = read_answers(path)
    for section in SECTIONS:
        if getattr(answers, section) is None:
            log.warning("%s has no section %s, so that subtask scores 0.", input_name(path), section)
    top_labels, labels = answers.subtask_a or {}, answers.subtask_b or {}
    for id, line in answers.lines.items():
        yield Record(id, f"{input_name(path)}, line {line}", labels.get(id, []), top_labels.get(id, []))


def _document_record(document: Document) -> Record:
    """JSON Lines from `predict` also hold subtask A and the probabilities."""
    row = document.row or {}
    top_labels, scores = row.get("top_labels"), row.get("scores")
    if not isinstance(scores, dict):
        scores = None
    elif not all(type(score) in (float, int) and 0 <= score <= 1 for score in scores.values()):
        raise InputError(
            f'{document.place}: "scores" takes probabilities, from 0 to 1. Call others "margins".'
        )
    return Record(
        document.id,
        document.place,
        [PATH_SEPARATOR.join(path) for path in document.labels],
        list(map(str, top_labels)) if isinstance(top_labels, list) else None,
        scores,
    )
