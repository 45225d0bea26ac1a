"""Reading lines of text: CSV and TSV as Excel and scripts write them, and corpora without a header."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from germeval.documents import MAX_TEXT, Document, too_long
from germeval.errors import InputError
from germeval.formats.corpora import annif, fasttext
from germeval.formats.io.text import read_lines
from germeval.formats.options import ReadOptions
from germeval.formats.tables.headings import take_sample
from germeval.formats.tables.reading import HEADER_ROWS, Row, find_header, read_table
from germeval.places import Place

_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 1000


def read_delimited(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Document]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))
    lines = read_lines(stream, name, options.encoding)
    head = first_lines(lines)
    lines = chain(head, lines)
    if fasttext.is_fasttext(head):
        return fasttext.read_fasttext(lines, name, options)
    if (start := annif.start_of_short_texts(head, name, options)) is not None:
        return annif.read_short_texts(lines, start, name, options)
    delimiter = find_delimiter(head, options)
    rows = _tsv_rows(lines, name) if delimiter == "\t" else _rows(lines, name, delimiter)
    return read_table(rows, name, options, delimited=True)


def first_lines(lines: Iterator[str]) -> list[str]:
    return take_sample(lines, len, _SAMPLE_LINES)


def find_delimiter(head: list[str], options: ReadOptions) -> str:
    """The one under which the header names the most fields. Without a header, the one that parts all rows."""

    def fit(delimiter: str) -> tuple[int, bool, bool, int]:
        lines = (line[:10_000] for line in head if line.strip(f"{_DELIMITERS} \r\n"))
        rows = list(csv.reader(islice(lines, HEADER_ROWS), delimiter=delimiter, skipinitialspace=True))
        header = find_header(rows, options)
        width = len(rows[max(header.position, 0)]) if rows else 0
        is_even = not header.score and width > 1 and all(len(row) == width for row in rows[:-1])
        return header.score, is_even, is_even and delimiter == "\t", width

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    # A table of one column has no delimiter, and Excel leaves the other country's one unquoted.
    return best if fits[best][-1] > 1 else "\t"


def _tsv_rows(lines: Iterator[str], name: str) -> Iterator[Row]:
    """Excel quotes cells, while scripts write quotation marks as they come. The first one tells."""
    tabs = 0
    for number, line in enumerate(lines, 1):
        if '"' in line and (line.startswith('"') or '\t"' in line or '\t "' in line):
            head = first_lines(lines := chain([line], lines))
            quoted = _has_quoted_cells(head, tabs)
            yield from _rows(
                chain(head, lines), name, "\t", number, quoted=quoted, tabs=tabs if quoted else 0
            )
            return
        if not line.isspace():
            cells = [cell.lstrip(" ") for cell in line.rstrip("\r\n").split("\t")]
            tabs = max(tabs, len(cells) - 1)
            yield Place(name, number), cells, cells


def _has_quoted_cells(lines: list[str], tabs: int) -> bool:
    """Whether the lines keep to the rules of quoting, and no quoted cell would swallow whole rows."""
    rows = csv.reader(lines, delimiter="\t", strict=True)
    try:
        return not any(_swallows_rows(cells, tabs or len(cells) - 1) for cells in rows)
    except csv.Error as error:
        return "end of data" in str(error) and len(lines) == _SAMPLE_LINES


def _swallows_rows(cells: list[str], tabs: int) -> bool:
    """Whether these cells span lines, each of which is a whole row in itself."""
    lines = "\t".join(cells).split("\n")
    return (
        tabs > 0
        and len(lines) > 1
        and all(line.count("\t") >= tabs for line in lines if line.strip())
        and "\t" in lines[-1]
    )


def _rows(
    lines: Iterable[str], name: str, delimiter: str, first: int = 1, *, quoted: bool = True, tabs: int = 0
) -> Iterator[Row]:
    quote = '"' if quoted else None
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
    line = first
    try:
        for cells in reader:
            following = reader.line_num + first
            if tabs and following > line + 1 and _swallows_rows(cells, tabs):
                raise csv.Error("the cell would swallow the next rows")
            if any(map(str.strip, cells)):
                yield Place(name, line), cells, cells
            line = following
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(f"{name}, line {line}") from None
        raise InputError(
            f"{name}, line {line}: a quotation mark is not closed, or text follows it ({error}). If the file "
            'is whole, put the cell in double quotes, and write each " inside it as "".'
        ) from None
