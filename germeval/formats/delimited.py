"""CSV and TSV, as Excel and scripts write them."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from germeval.documents import MAX_TEXT, Document, Prediction, too_long
from germeval.errors import InputError
from germeval.formats import annif
from germeval.formats.columns import take_sample
from germeval.formats.files import format_suffix, open_input, read_lines
from germeval.formats.options import ReadOptions
from germeval.formats.sheets import Column, Sheet, cell_text
from germeval.formats.tables import FORMULA_STARTS, HEADER_ROWS, Row, find_header, needs_guard, read_table
from germeval.taxonomy import Taxonomy

_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 1000
_MAY_NEED_GUARD = {"'", *FORMULA_STARTS}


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
    """UTF-8 with the byte-order mark by which Excel knows it."""
    decimal_mark, between = "," if delimiter == ";" else ".", delimiter.encode()

    def pack(columns: Iterable[Column]) -> list[bytes]:
        cells = [_encode_column(column, between, decimal_mark) for column in columns]
        return list(map(between.join, zip(*cells, strict=True)))

    with Sheet(labelled, taxonomy, decimal_mark, pack) as sheet:
        output.write(codecs.BOM_UTF8)
        for rows in chain([[pack([name] for name in sheet.header)]], sheet.rows()):
            output.write(b"\r\n".join([*map(between.join, rows), b""]))


def _encode_column(column: Column, delimiter: bytes, decimal_mark: str) -> list[bytes]:
    """Most columns need no guard and no quotes, which is quick to tell for all their cells at once.

    csv.writer goes through a blurb letter by letter, and would take a fifth of the time of `predict`.
    """
    if set(map(type, column)) != {str}:
        column = [cell_text(cell, decimal_mark) for cell in column]
    if not _MAY_NEED_GUARD.isdisjoint([text[:1] for text in column]):
        column = [
            f"'{text}" if text[:1] in _MAY_NEED_GUARD and needs_guard(text) else text for text in column
        ]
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
