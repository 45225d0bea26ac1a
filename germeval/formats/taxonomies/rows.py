"""The rows of a taxonomy that was typed, or saved from a spreadsheet."""

import csv
import io
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from germeval.documents import clean_text, normal_spelling
from germeval.errors import InputError
from germeval.formats.io.files import input_name, is_workbook, open_input, refuse_foreign
from germeval.formats.io.text import peek_text, read_text
from germeval.formats.tables.cells import is_path

log = logging.getLogger(__name__)

SEPARATORS = "\t;,|"
HEAD = 50
"""Rows in which the header is sought."""

XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|[\w:.-]+\s+xml)")

_SAMPLE = 2_000
_LONG_LINE = 500
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*?[\r\n]')
_INDENT = re.compile(r"^ {2,}(?=\S)", re.MULTILINE)


class LineError(InputError):
    """A mistake on one line. `read_taxonomy` puts the file's name before it."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Cleaned, and without the empty ones at the end."""

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def read_contents(
    path: Path | str, *, sheet: str | None = None, encoding: str | None = None
) -> str | list[Row]:
    """A workbook's rows, or any other file's text."""
    name = input_name(path)
    with open_input(path) as stream:
        refuse_foreign(stream, name)
        if is_workbook(stream):
            return _workbook_rows(stream, name, sheet)
        if XML.match(peek_text(stream)):
            from germeval.formats.taxonomies.skos import plain_xml

            return plain_xml(stream.read(), name)
        return read_text(stream, name, encoding)


def table_rows(contents: str | list[Row], is_header: Callable[[list[str]], bool]) -> Iterator[Row]:
    return filled_rows(raw_rows(contents, is_header)) if isinstance(contents, str) else iter(contents)


def filled_rows(rows: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Row]:
    """Leave out empty rows, comments such as "# Genres", and the fences and rules of Markdown."""
    for line, raw in rows:
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith(("# ", "```")) and not cells[-1].startswith(("---", ":--")):
            yield Row(line, cells)


def _workbook_rows(stream: BinaryIO, name: str, wanted: str | None) -> list[Row]:
    """The rows of the wanted sheet if there is one, or else of the first visible sheet that has any."""
    from germeval.formats.excel.sheet_xml import MAX_COLUMNS
    from germeval.formats.excel.workbook import Workbook

    workbook = Workbook(stream, name, wanted)
    for position, sheet in enumerate(sheets := workbook.sheets):
        cells = ((n, map(clean_text, texts)) for n, texts, _ in sheet.rows(range(MAX_COLUMNS)))
        if rows := list(filled_rows(cells)):
            may_be_notes = all(len(row.cells) == 1 and not is_path(row.cells[0]) for row in rows)
            later = sheets[position + 1 :] if may_be_notes else []
            if others := [other.title for other in later if len(other.head) > len(rows)]:
                raise InputError(
                    f"{name}: the sheet {sheet.title!r} may hold notes or a flat list of labels. Give "
                    f"`sheet` the one with the taxonomy: {', '.join(map(repr, [sheet.title, *others]))}."
                )
            if len(sheets) > 1:
                log.info("%s: only the sheet %r is read. `sheet` names another.", name, sheet.title)
            return rows
    return []


def raw_rows(text: str, is_header: Callable[[list[str]], bool]) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells, for `filled_rows` to tidy."""
    text = normal_spelling(text).replace("\ufeff", "")
    if hint := _SEPARATOR_HINT.match(text):
        return _split(text[hint.end() - 1 :], hint[1])
    separator = _separator(text, is_header)
    if separator == "\t" and "\t" not in text:
        # An outline that is indented by spaces becomes one that is indented by tabs.
        widths = sorted({len(indent) for indent in _INDENT.findall(text)})
        text = _INDENT.sub(lambda indent: "\t" * (1 + widths.index(len(indent[0]))), text)
    return _split(text, separator)


def _separator(text: str, is_header: Callable[[list[str]], bool]) -> str:
    """Labels hold commas and semicolons too, so only the one that parts most rows is a separator."""
    start = "\n".join(text[: _SAMPLE * _LONG_LINE].split("\n")[:_SAMPLE])
    samples = {sign: [row.cells for row in filled_rows(_split(start, sign))] for sign in SEPARATORS}
    for sign, rows in samples.items():
        if any(len(cells) > 1 and is_header(cells) for cells in rows[:HEAD]):
            return sign
    lines = [line for line in start.split("\n") if line.strip()]
    # No label holds a tab, but one in a single row is a stray.
    if 10 * sum(len(cells) > 1 for cells in samples["\t"]) > len(lines):
        return "\t"
    for sign in SEPARATORS:
        if all(line.rstrip().endswith(sign) for line in lines):
            return sign
    paths = sum(is_path(line) for line in lines)
    for sign, rows in samples.items():
        if sum(len(cells) > 1 for cells in rows) > max(len(rows) / 2, paths):
            return sign
    return "\t"


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Quotes are a spreadsheet's where the whole file keeps to its rules, and else part of the labels."""
    try:
        for _ in _parse(text, separator, csv.QUOTE_MINIMAL) if '"' in text else ():
            pass
    except InputError:
        return _parse(text, separator, csv.QUOTE_NONE)
    return _parse(text, separator, csv.QUOTE_MINIMAL)


def _parse(text: str, separator: str, quoting: Literal[0, 3]) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise LineError(reader.line_num, f"this is no row of a taxonomy ({error}). Correct it.") from None
