"""What the writers of ONIX and MARC share: the input is copied, and only its records' subjects change."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from io import BufferedReader
from itertools import islice
from pathlib import Path
from shutil import copyfileobj
from typing import IO, Any, Generic, TypeVar
from zlib import crc32

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats.feeds.records import N_SURVEYED_RECORDS, FeedRecord, SubjectT, Survey
from germeval.formats.io.files import BLOCK, input_name, open_input
from germeval.formats.registry import Labelled
from germeval.wording import commonest, counted

log = logging.getLogger(__name__)

RecordT = TypeVar("RecordT", bound=FeedRecord)
NewT = TypeVar("NewT")


@dataclass(slots=True)
class Change(Generic[NewT]):
    """It is true if it changes the record."""

    added: list[NewT] = field(default_factory=list)
    removed: list[Any] = field(default_factory=list)
    """Some of the record's `all_subjects`."""
    demoted: list[Any] = field(default_factory=list)
    """Those that are no longer the main subject."""
    obstacle: str = ""
    """Why the record does not get all that it should."""

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.demoted)


class FeedWriter(ABC, Generic[RecordT, NewT]):
    """Writes `source` back. The documents must have been read from it, and be in its order."""

    record_type: type[RecordT]

    def __init__(self, source: Path) -> None:
        self._source = source

    @abstractmethod
    def _plan(self, record: RecordT, prediction: Prediction) -> Change[NewT]: ...

    @abstractmethod
    def _edit(self, data: bytes, record: RecordT, change: Change[NewT]) -> bytes: ...

    @abstractmethod
    def _report(self, n_added: int, n_records: int) -> None: ...

    def obstacle(self, document: Document, prediction: Prediction) -> str:
        """Why the record could not take these labels, or "" if it can."""
        return self._plan(self._record(document), prediction).obstacle

    def write(self, output: IO[bytes], labelled: Labelled) -> None:
        position = 0
        with open_input(self._source) as stream:
            for record, change, place in self._changes(labelled):
                start, size, checksum, _ = record.span
                while position < start and (gap := stream.read(min(start - position, BLOCK))):
                    position += output.write(gap)
                data = stream.read(size)
                if position != start or crc32(data) != checksum:
                    raise out_of_step(place)
                position += size
                output.write(self._edit(data, record, change) if change else data)
            copyfileobj(stream, output)

    def _changes(self, labelled: Labelled) -> Iterator[tuple[RecordT, Change[NewT], str]]:
        obstacles: Counter[str] = Counter()
        first_places: dict[str, str] = {}
        n_added = n_records = 0
        for document, prediction in labelled:
            record = self._record(document)
            change = Change() if prediction.status == "review" else self._plan(record, prediction)
            n_added, n_records = n_added + len(change.added), n_records + bool(change.added)
            for subject in change.removed:
                log.info("%s: removed the subject %s from %s.", document.place, subject, document.id)
            if change.obstacle:
                obstacles[change.obstacle] += 1
                first_places.setdefault(change.obstacle, document.place)
            yield record, change, document.place
        self._report(n_added, n_records)
        for obstacle, n in commonest(obstacles):
            records = counted(n, "record lacks", "records lack")
            # The last line may sum up the obstacles that are left.
            place = first_places.pop(obstacle, None) or next(iter(first_places.values()))
            log.warning("%s subjects, because %s. The first is at %s.", records, obstacle, place)

    def _record(self, document: Document) -> RecordT:
        if not isinstance(document.product, self.record_type):
            raise out_of_step(self._source)
        return document.product

    def _survey(
        self, read: Callable[[BufferedReader, str], Iterator[tuple[Document, list[SubjectT]]]]
    ) -> Survey[SubjectT]:
        with open_input(self._source) as stream:
            return [
                subjects for _, subjects in islice(read(stream, input_name(self._source)), N_SURVEYED_RECORDS)
            ]


def out_of_step(place: object) -> InputError:
    return InputError(
        f"{place}: the predictions do not match this feed's records or their order. If the file changed "
        "while it was being labelled, label it again."
    )
