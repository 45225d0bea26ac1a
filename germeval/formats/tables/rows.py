"""Splitting lines of text into rows: CSV and TSV as spreadsheets and scripts write them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from germeval.documents import MAX_TEXT, too_long
from germeval.errors import InputError
from germeval.formats.tables.headings import take_sample

DELIMITERS = "\t;,|"
DELIMITER_HINT = re.compile(r'"?sep=(.)"?\s*$')
"""Excel's first line."""
_SAMPLE_LINES = 1000
_SNIFFED_ROWS = 200

Rows = Iterator[tuple[int, list[str]]]
"""Each row that holds anything, with the line on which it starts."""


def first_lines(lines: Iterator[str]) -> list[str]:
    return take_sample(lines, len, _SAMPLE_LINES)


def find_delimiter(head: list[str], find_header: Callable[[list[list[str]]], tuple[int, int]]) -> str:
    """The one under which a header scores highest. Without a header, the one that splits most rows.

    `find_header` gives the score and the position of the header among some rows.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))
    if head and (hint := DELIMITER_HINT.match(head[0])):
        return hint[1]

    def fit(delimiter: str) -> tuple[int, int, bool]:
        lines = (line[:10_000] for line in head if line.strip(f"{DELIMITERS} \r\n"))
        rows = list(csv.reader(islice(lines, _SNIFFED_ROWS), delimiter=delimiter, skipinitialspace=True))
        score, position = find_header(rows)
        if score and rows:
            return score, len(rows[max(position, 0)]), False
        # Texts hold commas and semicolons, but hardly ever a tab.
        needed_share = 0.1 if delimiter == "\t" else 0.5
        is_common = sum(len(row) > 1 for row in rows) > needed_share * len(rows)
        is_even = is_common and len(set(map(len, rows[:-1]))) <= 1  # The last row may be cut off.
        return 0, is_even, is_common

    # A table of one column has no delimiter, and Excel leaves the other country's one unquoted.
    # The tab wins then, as it comes first.
    return max(DELIMITERS, key=fit)


def split_rows(lines: Iterator[str], name: str, delimiter: str) -> Rows:
    return _tsv_rows(lines, name) if delimiter == "\t" else csv_rows(lines, name, delimiter)


def _tsv_rows(lines: Iterator[str], name: str) -> Rows:
    """Excel quotes cells, while scripts write quotation marks as they come. The first one tells."""
    tabs = 0
    for number, line in enumerate(lines, 1):
        if '"' in line and (line.startswith('"') or '\t"' in line or '\t "' in line):
            head = first_lines(lines := chain([line], lines))
            quoted = _has_quoted_cells(head, tabs)
            yield from csv_rows(
                chain(head, lines), name, "\t", number, quoted=quoted, tabs=tabs if quoted else 0
            )
            return
        if not line.isspace():
            cells = [cell.lstrip(" ") for cell in line.rstrip("\r\n").split("\t")]
            tabs = max(tabs, len(cells) - 1)
            yield number, cells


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


def csv_rows(
    lines: Iterable[str], name: str, delimiter: str, first: int = 1, *, quoted: bool = True, tabs: int = 0
) -> Rows:
    quote = '"' if quoted else None
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
    line = first
    try:
        for cells in reader:
            following = reader.line_num + first
            if tabs and following > line + 1 and _swallows_rows(cells, tabs):
                raise csv.Error("the cell would swallow the next rows")
            if any(map(str.strip, cells)):
                yield line, cells
            line = following
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(f"{name}, line {line}") from None
        raise InputError(
            f"{name}, line {line}: a quotation mark is not closed, or text follows it ({error}). If the "
            'file is complete, put the cell in double quotes, and write each " inside it as "".'
        ) from None
