"""The labels that `evaluate` scores, from a file of any format: without the texts, and in batches."""

import logging
import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias, TypeVar

from germeval.compute.tasks import Runner, batches
from germeval.documents import Document
from germeval.errors import InputError
from germeval.formats.corpora.answers import SECTIONS, answer_lines
from germeval.formats.io.text import read_lines
from germeval.formats.options import ReadOptions
from germeval.formats.records.jsonl import json_records, parse_literally
from germeval.formats.records.reading import record_documents
from germeval.formats.relabel import Relabeller, relabel_table
from germeval.formats.sources import Source
from germeval.taxonomy import PATH_SEPARATOR, LabelPath

log = logging.getLogger(__name__)
Packed = TypeVar("Packed")

BATCH = 2000
FEW_BATCHES = 20
"""This many batches are parsed in less time than worker processes take to start."""
_BATCH_CHARACTERS = 4_000_000
_NUMBERS = {float, int}

_Lines: TypeAlias = tuple[int, list[str]]
"""The number of the first, and the lines."""


class Record(NamedTuple):
    """A document's labels, or some of them. A label is an id, a name, or a path joined with " > "."""

    id: str
    """Empty where the file gives none."""
    place: str
    labels: list[str]
    top_labels: list[str] | None = None
    """None where subtask A follows from `labels`."""
    scores: dict[str, float] | None = None
    main: str | None = None
    is_unchecked: bool = False
    is_split: bool = False
    """Whether `labels` holds successors of which only one applies."""


def read_records(
    source: Source, options: ReadOptions, pack: Callable[[list[Record]], Packed], runner: Runner
) -> Iterator[Packed]:
    """`pack` of each batch, in order. For JSON Lines, parsing and packing are spread over the cores."""
    options = replace(options, labels_only=True)
    if options.relabel:
        pack = partial(
            _relabelled, replace(options, relabel=dict(relabel_table(options)), on_columns=None), pack
        )
        options = replace(options, relabel=None)
    if source.format != "jsonl":
        is_answer = source.format == "answers"
        records = _answer_records(source, options) if is_answer else map(_record, source.documents(options))
        yield from map(pack, batches(records, lambda record: len(record.labels), BATCH))
        return
    pieces, job = _pieces(source, options), (source.name, options, pack)
    # The start of the file is parsed here, where its notices reach the user.
    yield from (_parse(job, piece) for piece in islice(pieces, 1))
    ahead = list(islice(pieces, FEW_BATCHES))
    if len(ahead) < FEW_BATCHES or runner.workers == 1:
        yield from (_parse(job, piece) for piece in chain(ahead, pieces))
    else:
        pickled = pickle.dumps((source.name, replace(options, on_columns=None), pack))
        yield from runner.map(_parse_elsewhere, pickled, chain(ahead, pieces), holds_gil=True)


def _relabelled(
    options: ReadOptions, pack: Callable[[list[Record]], Packed], records: list[Record]
) -> Packed:
    relabeller = Relabeller(options)

    def new(label: str) -> list[LabelPath]:
        return list(relabeller.replace(tuple(label.split(PATH_SEPARATOR))))

    def relabelled(record: Record) -> Record:
        # Of labels that are merged, the highest score comes last, and stays.
        scores = sorted((record.scores or {}).items(), key=lambda item: item[1])
        return record._replace(
            labels=[PATH_SEPARATOR.join(path) for label in record.labels for path in new(label)],
            top_labels=record.top_labels and [path[0] for label in record.top_labels for path in new(label)],
            is_split=relabeller.splits(tuple(label.split(PATH_SEPARATOR)) for label in record.labels),
            main=record.main and next(map(PATH_SEPARATOR.join, new(record.main)), None),
            scores=record.scores
            and {PATH_SEPARATOR.join(p): score for label, score in scores for p in new(label)},
        )

    return pack(list(map(relabelled, records)))


def _pieces(source: Source, options: ReadOptions) -> Iterator[_Lines]:
    first = 1
    for lines in batches(
        read_lines(source.content, source.name, options.encoding), len, BATCH, _BATCH_CHARACTERS
    ):
        yield first, lines
        first += len(lines)


def _parse(job: tuple[str, ReadOptions, Callable[[list[Record]], Packed]], piece: _Lines) -> Packed:
    (name, options, pack), (first, lines) = job, piece
    entries = json_records(lines, first, name)
    documents = record_documents(entries, name, options, literally=parse_literally, reports=first == 1)
    return pack(list(map(_record, documents)))


def _parse_elsewhere(pickled_job: bytes, piece: _Lines) -> Any:
    return _parse(_unpickled(pickled_job), piece)


_unpickled = lru_cache(1)(pickle.loads)
"""A large taxonomy takes longer to unpack than a batch takes to parse."""


def _answer_records(source: Source, options: ReadOptions) -> Iterator[Record]:
    """One record for each line, so a document has one in each section."""
    found = set()
    for section, id, labels, place in answer_lines(source.content, source.name, options.encoding):
        found.add(section)
        if id:
            yield Record(id, place, [], labels) if section == SECTIONS[0] else Record(id, place, labels, [])
    for section in SECTIONS:
        if section not in found:
            log.warning("%s has no section %s, so that subtask scores 0.", source.name, section)


def _record(document: Document) -> Record:
    """JSON Lines from `predict` also hold subtask A and the probabilities."""
    row = document.row or {}
    top_labels, scores = row.get("top_labels"), row.get("scores")
    if not isinstance(scores, dict):
        scores = None
    elif scores and not _are_probabilities(scores.values()):
        raise InputError(
            f'{document.place}: "scores" takes probabilities, from 0 to 1. Put other values under the key '
            '"margins".'
        )
    return Record(
        document.id,
        document.place,
        list(map(PATH_SEPARATOR.join, document.labels)),
        list(map(str, top_labels)) if isinstance(top_labels, list) else None,
        scores,
        PATH_SEPARATOR.join(main) if (main := document.gold_main) else None,
        document.is_unchecked,
    )


def _are_probabilities(values: Iterable[float]) -> bool:
    return _NUMBERS.issuperset(map(type, values)) and min(values) >= 0 and max(values) <= 1
