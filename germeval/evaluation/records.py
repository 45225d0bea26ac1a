"""The labels of a file, by gold document. They wait on disk, so that memory holds little but the ids."""

import logging
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Self

import numpy as np

from germeval.compute.tasks import Runner
from germeval.corpus import warn_of_split, warn_of_unchecked
from germeval.errors import InputError
from germeval.formats import ReadOptions, Record, Relabeller, open_source, read_records
from germeval.taxonomy import PATH_SEPARATOR, LabelPath
from germeval.wording import counted

log = logging.getLogger(__name__)

MAX_BYTES_IN_MEMORY = 4_000_000
"""Bytes of entries that need no temporary file."""
KINDS = LABEL, TOP_LABEL, SCORE, MAIN = range(4)
ENTRY = np.dtype([("row", np.int32), ("kind", np.int8), ("spelling", np.int32), ("score", float)])
"""One mention of a label. The spellings of labels are numbered."""
LEFT_OUT = -1
"""In place of a row: a gold document whose labels are a review's unchecked suggestions."""


@dataclass(frozen=True)
class Packed:
    """A batch of records. Its entries number the records and the spellings within the batch."""

    ids: list[str]
    places: list[str]
    spellings: list[str]
    entries: np.ndarray
    has_top: np.ndarray
    """(records): whether subtask A is spelled out."""
    has_scores: bool
    are_unchecked: list[bool]
    are_split: list[bool]

    @classmethod
    def of(cls, records: Sequence[Record]) -> Self:
        kinds = ((r.labels, r.top_labels or (), r.scores or (), [r.main] if r.main else ()) for r in records)
        groups = list(chain.from_iterable(kinds))
        mentions = list(chain.from_iterable(groups))
        numbers = {spelling: number for number, spelling in enumerate(dict.fromkeys(mentions))}
        scores = [record.scores for record in records if record.scores is not None]
        entries = np.zeros(len(mentions), ENTRY)
        group_of_entry = np.repeat(np.arange(len(groups)), np.fromiter(map(len, groups), int))
        entries["row"], entries["kind"] = np.divmod(group_of_entry, len(KINDS))
        entries["spelling"] = list(map(numbers.__getitem__, mentions))
        entries["score"][entries["kind"] == SCORE] = list(chain.from_iterable(map(dict.values, scores)))
        ids, places = [record.id for record in records], [record.place for record in records]
        has_top = np.array([record.top_labels is not None for record in records], bool)
        are_unchecked = [record.is_unchecked for record in records]
        are_split = [record.is_split for record in records]
        return cls(ids, places, list(numbers), entries, has_top, bool(scores), are_unchecked, are_split)

    def only(self, is_kept: np.ndarray) -> Self:
        """Some of the records, with the spellings that they use."""
        entries = self.entries[is_kept[self.entries["row"]]]
        entries["row"] = (np.cumsum(is_kept) - 1)[entries["row"]]
        used, entries["spelling"] = np.unique(entries["spelling"], return_inverse=True)
        return replace(
            self,
            ids=list(compress(self.ids, is_kept)),
            places=list(compress(self.places, is_kept)),
            spellings=[self.spellings[number] for number in used.tolist()],
            entries=entries,
            has_top=self.has_top[is_kept],
            are_unchecked=list(compress(self.are_unchecked, is_kept)),
            are_split=list(compress(self.are_split, is_kept)),
        )


class LabelFile:
    """A row is a gold document. Predictions name their `gold`, and so need no ids of their own."""

    def __init__(
        self,
        name: str,
        batches: Iterable[Packed],
        gold: "LabelFile | None" = None,
        *,
        is_answer: bool = False,
    ) -> None:
        self.name, self.gold, self.is_answer = name, gold, is_answer
        self.row_of: dict[str, int] = gold.row_of if gold else {}
        self.places: dict[str, str] = {}
        """Where each spelling of a label first stands, in the order of their numbers."""
        self.top_labels: set[str] = set()
        self.has_scores = self.has_mains = False
        self.split_rows: set[int] = set()
        """Those with a split label, of which the right successor is not known."""
        self._numbers: dict[str, int] = {}
        self._n_records = self._n_rows = 0
        self._spool = SpooledTemporaryFile(MAX_BYTES_IN_MEMORY)  # noqa: SIM115 (it lives as long as this object)
        weakref.finalize(self, self._spool.close)
        added = [self._add(batch) for batch in chain([Packed.of([])], batches)]
        rows, sizes, has_top = map(np.concatenate, zip(*added, strict=True))
        self._starts = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
        self._by_row = np.argsort(rows, kind="stable")
        self._sorted_rows = rows[self._by_row]
        self._implies_top = np.zeros(len(self.row_of), bool)
        self._implies_top[rows[~has_top]] = True
        self.n_documents = int(np.count_nonzero(np.diff(self._sorted_rows, prepend=-1)))
        self.n_entries = int(self._starts[-1])
        if gold is None:
            warn_of_unchecked(self._n_records - len(rows))
            warn_of_split(len(self.split_rows), self.n_documents)
        if len(rows) > self.n_documents and not is_answer:
            repeated = counted(len(rows) - self.n_documents, "record repeats", "records repeat")
            log.warning("%s: %s an id. The labels of one id are merged.", name, repeated)

    @classmethod
    def read(
        cls, path: Path | str, options: ReadOptions, runner: Runner, gold: "LabelFile | None" = None
    ) -> Self:
        with open_source(path) as source:
            batches: Iterable[Packed] = read_records(source, options, Packed.of, runner)
            if runner.progress:
                batches = runner.progress(batches, f"Reading {source.name}, in batches", None)
            return cls(source.name, batches, gold, is_answer=source.format == "answers")

    @classmethod
    def of(
        cls,
        name: str,
        labels: Sequence[Sequence[LabelPath]],
        options: ReadOptions,
        gold: "LabelFile | None" = None,
    ) -> Self:
        """Labels in memory, which stand in the order of the gold documents."""
        if gold and len(labels) != len(gold.row_of):
            raise InputError(
                f"{gold.name} has {counted(len(gold.row_of), 'document')}, and {name} has {len(labels):,}. "
                "Give labels for each."
            )
        are_split = [False] * len(labels)
        if options.relabel:
            relabeller = Relabeller(options)
            are_split = list(map(relabeller.splits, labels))
            labels = [[new for path in paths for new in relabeller.replace(path)] for paths in labels]
        ids = list(gold.row_of) if gold else [""] * len(labels)
        records = [
            Record(id, f"{name}, row {row}", list(map(PATH_SEPARATOR.join, paths)), is_split=are_split[row])
            for row, (id, paths) in enumerate(zip(ids, labels, strict=True))
        ]
        return cls(name, [Packed.of(records)], gold)

    @property
    def has_paths(self) -> bool:
        return any(PATH_SEPARATOR in label for label in self.places)

    def take(self, rows: range) -> tuple[np.ndarray, np.ndarray]:
        """The entries of these rows, which they count from 0; and whether each row implies subtask A.

        The gold's split rows are left out.
        """
        first, last = np.searchsorted(self._sorted_rows, np.array([rows.start, rows.stop], np.int32))
        records = np.sort(self._by_row[first:last])
        # Records that follow each other, as all do in a file in the order of the gold, are read at once.
        starts = self._starts[records[np.diff(records, prepend=-2) != 1]] * ENTRY.itemsize
        ends = self._starts[records[np.diff(records, append=-2) != 1] + 1] * ENTRY.itemsize
        stored = bytearray()
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            self._spool.seek(start)
            stored += self._spool.read(end - start)
        entries = np.frombuffer(stored, ENTRY)
        entries["row"] -= rows.start
        implies_top = self._implies_top[rows.start : rows.stop]
        if split_rows := (self.gold or self).split_rows:
            is_kept = np.array([row not in split_rows for row in rows], bool)
            entries, implies_top = entries[is_kept[entries["row"]]], implies_top[is_kept]
            entries["row"] = (np.cumsum(is_kept) - 1)[entries["row"]]
        return entries, implies_top

    def _add(self, batch: Packed) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Store the entries. For each record, return its row, its number of entries, and `has_top`."""
        rows = self._rows(batch)
        if not (is_kept := rows != LEFT_OUT).all():
            batch, rows = batch.only(is_kept), rows[is_kept]
        self.split_rows.update(rows[np.array(batch.are_split, bool)].tolist())
        entries, spellings = batch.entries.copy(), batch.spellings
        if any(spelling not in self._numbers for spelling in spellings):
            _, firsts = np.unique(entries["spelling"], return_index=True)
            for spelling, record in zip(spellings, entries["row"][firsts].tolist(), strict=True):
                self._numbers.setdefault(spelling, len(self._numbers))
                self.places.setdefault(spelling, batch.places[record])
        on_top = np.unique(entries["spelling"][entries["kind"] == TOP_LABEL])
        self.top_labels.update(spellings[number] for number in on_top.tolist())
        self.has_scores |= batch.has_scores
        self.has_mains |= bool((entries["kind"] == MAIN).any())
        sizes = np.bincount(entries["row"], minlength=len(rows)).astype(np.int32)
        entries["row"] = rows[entries["row"]]
        entries["spelling"] = np.fromiter(map(self._numbers.get, spellings), np.int32)[entries["spelling"]]
        self._spool.write(entries.tobytes())
        return rows, sizes, batch.has_top

    def _rows(self, batch: Packed) -> np.ndarray:
        """As with `read_documents`, a record without an id goes by its position."""
        ids = [id or str(position) for position, id in enumerate(batch.ids, self._n_records + 1)]
        self._n_records += len(ids)
        if self.gold is None:
            return np.array(list(map(self._gold_row, ids, batch.are_unchecked)), np.int32)
        rows = list(map(self.row_of.get, ids))
        if None in rows:  # The organisers' scorer stops there too.
            unknown = rows.index(None)
            raise InputError(
                f"{batch.places[unknown]}: the id {ids[unknown]} is not in {self.gold.name}. "
                "Give the gold labels of the documents that were predicted."
            )
        return np.array(rows, np.int32)

    def _gold_row(self, id: str, is_unchecked: bool) -> int:
        row = self.row_of.setdefault(id, LEFT_OUT)
        if is_unchecked:
            return LEFT_OUT
        if row == LEFT_OUT:
            row = self.row_of[id] = self._n_rows
            self._n_rows += 1
        return row
