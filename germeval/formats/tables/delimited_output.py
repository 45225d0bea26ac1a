"""Predictions as CSV and TSV."""

import codecs
import csv
import shutil
from collections.abc import Iterable, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from germeval.compute.tasks import batches
from germeval.documents import Document, Prediction
from germeval.formats.io.files import MAX_RECORD_BYTES, format_suffix, open_input
from germeval.formats.io.text import read_lines
from germeval.formats.options import ReadOptions
from germeval.formats.tables.delimited import delimiter_of
from germeval.formats.tables.reading import GUARDED_STARTS, needs_guard
from germeval.formats.tables.rows import first_lines
from germeval.formats.tables.writing import BATCH, Column, Sheet, cell_text
from germeval.taxonomy import Taxonomy

_first_character = itemgetter(slice(1))


def _delimiter_for(suffix: str, sources: Sequence[Path], options: ReadOptions) -> str:
    """For CSV, the comma for those whose own CSV has it; else the semicolon, which German Excel needs."""
    if suffix == ".tsv":
        return "\t"
    for source in sources:
        if format_suffix(source) == ".csv" and Path(source).is_file():
            with open_input(source) as stream:
                head = first_lines(read_lines(stream, str(source), options.encoding))
                return "," if delimiter_of(head, options) == "," else ";"
    return ";"


def write_delimited(
    output: BinaryIO,
    labelled: Iterable[tuple[Document, Prediction]],
    taxonomy: Taxonomy,
    suffix: str,
    sources: Sequence[Path],
    options: ReadOptions,
) -> None:
    """UTF-8 with the byte-order mark by which Excel knows it. `output` must be readable too."""
    delimiter = _delimiter_for(suffix, sources, options)
    sheet, header = Sheet(taxonomy, "," if delimiter == ";" else "."), None
    for columns in sheet.columns(labelled):
        header = header or _write_header(output, sheet, delimiter)
        output.write(_lines([_guarded(column, sheet.decimal_mark) for column in columns], delimiter))
    if header != sheet.header:
        _widen(output, sheet, delimiter)


def _write_header(output: BinaryIO, sheet: Sheet, delimiter: str) -> list[str]:
    output.write(codecs.BOM_UTF8 + _lines([[name] for name in _guarded(sheet.header)], delimiter))
    return sheet.header


def _widen(output: BinaryIO, sheet: Sheet, delimiter: str) -> None:
    """Write it all again under the final header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    with TemporaryFile("w+", encoding="utf-8-sig", newline="") as narrow:
        output.seek(0)
        shutil.copyfileobj(output, narrow.buffer)
        narrow.seek(0)
        output.seek(0)
        output.truncate()
        _write_header(output, sheet, delimiter)
        rows = map(sheet.widened, islice(csv.reader(narrow, delimiter=delimiter), 1, None))
        for batch in batches(rows, lambda row: sum(map(len, row)), BATCH):
            output.write(_lines(zip(*batch, strict=True), delimiter))


def _guarded(column: Column, decimal_mark: str = ".") -> Sequence[str]:
    """As text that no spreadsheet runs."""
    if set(map(type, column)) != {str}:
        column = [cell_text(cell, decimal_mark) for cell in column]
    if GUARDED_STARTS.isdisjoint(map(_first_character, column)):
        return column
    return [f"'{text}" if text[:1] in GUARDED_STARTS and needs_guard(text) else text for text in column]


def _lines(columns: Iterable[Sequence[str]], delimiter: str) -> bytes:
    """csv.writer goes through a blurb letter by letter, and would take a fifth of the time of `predict`."""
    between = delimiter.encode()
    rows = zip(*(_quoted(column, between) for column in columns), strict=True)
    return b"\r\n".join([*map(between.join, rows), b""])


def _quoted(column: Sequence[str], delimiter: bytes) -> list[bytes]:
    # A NUL would make the file look like a binary one, or like UTF-16.
    cells = [text.replace("\0", " ").encode("utf-8", "replace") for text in column]
    # As numbers, which are found several times quicker than strings of one byte.
    mark, quote, line_feed, carriage_return = specials = delimiter + b'"\n\r'
    if not any(map(b"".join(cells).__contains__, specials)):
        return cells
    return [
        b'"%b"' % cell.replace(b'"', b'""')
        if mark in cell or quote in cell or line_feed in cell or carriage_return in cell
        else cell
        for cell in cells
    ]
