"""A file of records written back, with the predicted subjects added."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from io import BufferedReader
from pathlib import Path
from shutil import copyfileobj
from typing import IO, NamedTuple
from zlib import crc32

from pymarc import Field

from germeval.documents import Document, Prediction
from germeval.formats.feeds.marc.additions import FieldPlanner
from germeval.formats.feeds.marc.iso2709 import as_binary, binary_with_fields
from germeval.formats.feeds.marc.marcxml import COLLECTION_END, COLLECTION_START, as_xml, xml_with_fields
from germeval.formats.feeds.marc.reading import is_xml, parse_records
from germeval.formats.feeds.marc.records import Entry, Span, position_for
from germeval.formats.feeds.marc.subjects import LOCAL
from germeval.formats.io.files import BLOCK, input_name, open_input, out_of_step
from germeval.formats.options import ReadOptions
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)


class _Change(NamedTuple):
    span: Span
    fields: list[Field]
    place: str


def write_marc(
    output: IO[bytes],
    source: Path,
    labelled: Iterable[tuple[Document, Prediction]],
    taxonomy: Taxonomy,
    options: ReadOptions,
    *,
    is_binary: bool,
) -> None:
    """Copy `source`, adding subjects. The documents must have been read from it, and be in its order."""
    changes = _changes(FieldPlanner(source, options, taxonomy, is_binary=is_binary), labelled)
    with open_input(source) as stream:
        if is_binary != is_xml(stream):
            _copy(output, stream, changes, is_binary)
        else:
            _convert(output, parse_records(stream, input_name(source), options.encoding), changes, is_binary)


def _changes(planner: FieldPlanner, labelled: Iterable[tuple[Document, Prediction]]) -> Iterator[_Change]:
    obstacles: Counter[str] = Counter()
    first_places: dict[str, str] = {}
    n_subjects = n_records = 0
    for document, prediction in labelled:
        fields, obstacle = (
            ([], "") if prediction.status == "review" else planner.additions(document, prediction)
        )
        n_subjects, n_records = n_subjects + len(fields) // 2, n_records + bool(fields)
        if obstacle:
            obstacles[obstacle] += 1
            first_places.setdefault(obstacle, document.place)
        yield _Change(planner.record(document).span, fields, document.place)
    vocabulary = planner.vocabulary
    log.info(
        "Added %s to %s. The labels are written as %s, in field %s.%s",
        *(
            counted(n_subjects, "subject"),
            counted(n_records, "record"),
            vocabulary.code,
            vocabulary.field_tag,
        ),
        " `scheme` names another vocabulary." * (vocabulary.code == LOCAL),
    )
    for obstacle, n in obstacles.most_common(10):
        records = counted(n, "record lacks", "records lack")
        log.warning("%s subjects, as %s. The first is at %s.", records, obstacle, first_places[obstacle])


def _copy(output: IO[bytes], stream: BufferedReader, changes: Iterable[_Change], is_binary: bool) -> None:
    with_fields = binary_with_fields if is_binary else xml_with_fields
    position = 0
    for span, fields, place in changes:
        while position < span.start and (gap := stream.read(min(span.start - position, BLOCK))):
            position += output.write(gap)
        data = stream.read(span.size)
        if position != span.start or crc32(data) != span.checksum:
            raise out_of_step(place)
        position += len(data)
        output.write(with_fields(data, span, fields) if fields else data)
    copyfileobj(stream, output)


def _convert(
    output: IO[bytes], entries: Iterator[Entry], changes: Iterator[_Change], is_binary: bool
) -> None:
    convert = as_binary if is_binary else as_xml
    output.write(b"" if is_binary else COLLECTION_START)
    change = next(changes, None)
    for record, span, place in entries:
        if change and change.span == span:
            for field in change.fields:
                record.fields.insert(position_for(field.tag, [own.tag for own in record.fields]), field)
            change = next(changes, None)
        output.write(convert(record, place))
    if change:
        raise out_of_step(change.place)
    output.write(b"" if is_binary else COLLECTION_END)
