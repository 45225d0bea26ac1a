"""What the readers of ONIX and MARC share: where a record stands, and the survey that picks a scheme."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Generic, NamedTuple, Self, TypeAlias, TypeVar
from zlib import crc32

from germeval.compute.tasks import batches
from germeval.documents import MAX_TEXT, Document, Product

SubjectT = TypeVar("SubjectT")
SchemeT = TypeVar("SchemeT")
Survey: TypeAlias = Sequence[Sequence[SubjectT]]
"""The subjects of each of a file's first records."""

N_SURVEYED_RECORDS = 1_000


class Span(NamedTuple):
    """The bytes of a record, which the writer copies and edits."""

    start: int
    size: int
    checksum: int
    encoding: str

    @classmethod
    def of(cls, start: int, data: bytes | bytearray, encoding: str) -> Self:
        return cls(start, len(data), crc32(data), encoding)


@dataclass(slots=True)
class FeedRecord(Product, Generic[SubjectT]):
    all_subjects: Sequence[SubjectT]
    span: Span


def with_scheme(
    records: Iterator[tuple[Document, list[SubjectT]]], choose: Callable[[Survey[SubjectT]], SchemeT | None]
) -> Iterator[tuple[Document, list[SubjectT], SchemeT | None]]:
    """Each record with the scheme that `choose` picks, for the first stretch in which it finds one."""
    # Standard input cannot be read twice, so a stretch of documents waits until the scheme is known.
    for waiting in batches(records, lambda record: record[0].size(), N_SURVEYED_RECORDS, 4 * MAX_TEXT):
        scheme = choose([subjects for _, subjects in waiting])
        for document, subjects in chain(waiting, records if scheme else ()):
            yield document, subjects, scheme
