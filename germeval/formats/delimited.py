"""CSV and TSV, as Excel and scripts write them."""

import codecs
import csv
import io
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from germeval.compute.tasks import batches
from germeval.documents import MAX_TEXT, Document, Prediction, too_long
from germeval.errors import InputError
from germeval.formats import annif
from germeval.formats.columns import take_sample
from germeval.formats.files import MAX_RECORD_BYTES, format_suffix, open_input, read_lines
from germeval.formats.options import ReadOptions
from germeval.formats.sheets import BATCH, Column, Sheet, cell_text
from germeval.formats.tables import FORMULA_STARTS, HEADER_ROWS, Row, find_header, needs_guard, read_table
from germeval.taxonomy import Taxonomy

_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 1000
_MAY_NEED_GUARD = {"'", *FORMULA_STARTS}
_first_character = itemgetter(slice(1))


def read_delimited(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Document]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))
    lines = read_lines(stream, name)
    head = _head(lines)
    if (start := annif.start_of_short_texts(head, name, options)) is not None:
        return annif.read_short_texts(chain(head, lines), start, name, options)
    delimiter = _find_delimiter(head, options)
    # Excel quotes the cells of a TSV, while scripts write a quotation mark as it comes.
    quoted = delimiter != "\t" or not _has_bare_quotes(head)
    return read_table(_rows(chain(head, lines), name, delimiter, quoted), name, options, delimited=True)


def _head(lines: Iterator[str]) -> list[str]:
    return take_sample(lines, len, _SAMPLE_LINES)


def _find_delimiter(head: list[str], options: ReadOptions) -> str:
    """The delimiter under which the header names the most fields, and then has the most columns."""

    def fit(delimiter: str) -> tuple[int, int]:
        lines = (line[:10_000] for line in head if line.strip(f"{_DELIMITERS} \r\n"))
        rows = list(csv.reader(islice(lines, HEADER_ROWS), delimiter=delimiter, skipinitialspace=True))
        header = find_header(rows, options.columns)
        return header.score, len(rows[header.position]) if rows else 0

    best = max(_DELIMITERS, key=fit)
    # A table of one column has no delimiter, and Excel leaves the other country's one unquoted.
    return best if fit(best)[1] > 1 else "\t"


def _has_bare_quotes(head: list[str]) -> bool:
    reader = csv.reader(head, delimiter="\t", strict=True)
    try:
        for _ in reader:
            pass
    except csv.Error as error:
        return "end of data" not in str(error) or len(head) < _SAMPLE_LINES
    return False


def _rows(lines: Iterable[str], name: str, delimiter: str, quoted: bool) -> Iterator[Row]:
    quote = '"' if quoted else None
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield f"{name}, line {line}", cells, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(f"{name}, line {line}") from None
        raise InputError(
            f"{name}, line {line}: a quotation mark is not closed, or text follows it ({error}). If the file "
            'is whole, put the cell in double quotes, and write each " inside it as "".'
        ) from None


def delimiter_for(suffix: str, sources: Sequence[Path], options: ReadOptions) -> str:
    """For CSV, the comma for those whose own CSV has it; else the semicolon, which German Excel needs."""
    if suffix == ".tsv":
        return "\t"
    for source in sources:
        if format_suffix(source) == ".csv" and Path(source).is_file():
            with open_input(source) as stream:
                return "," if _find_delimiter(_head(read_lines(stream, str(source))), options) == "," else ";"
    return ";"


def write_delimited(
    output: BinaryIO, labelled: Iterable[tuple[Document, Prediction]], taxonomy: Taxonomy, delimiter: str
) -> None:
    """UTF-8 with the byte-order mark by which Excel knows it. `output` must be readable too."""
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
    if _MAY_NEED_GUARD.isdisjoint(map(_first_character, column)):
        return column
    return [f"'{text}" if text[:1] in _MAY_NEED_GUARD and needs_guard(text) else text for text in column]


def _lines(columns: Iterable[Sequence[str]], delimiter: str) -> bytes:
    """csv.writer goes through a blurb letter by letter, and would take a fifth of the time of `predict`."""
    between = delimiter.encode()
    rows = zip(*(_quoted(column, between) for column in columns), strict=True)
    return b"\r\n".join([*map(between.join, rows), b""])


def _quoted(column: Sequence[str], delimiter: bytes) -> list[bytes]:
    cells = [text.encode("utf-8", "replace") for text in column]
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
