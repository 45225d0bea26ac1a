"""The rows of a taxonomy that was typed, or saved from a spreadsheet."""

import io
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from germeval.documents import clean_text, normal_spelling
from germeval.errors import InputError
from germeval.formats.io.files import input_name, is_workbook, open_input, refuse_foreign
from germeval.formats.io.text import peek_text, read_text
from germeval.formats.tables.cells import is_path
from germeval.formats.tables.rows import csv_rows, find_delimiter, first_lines
from germeval.taxonomy import check_size

log = logging.getLogger(__name__)

HEADER_SEARCH_ROWS = 50
"""Rows in which the header is sought."""

XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|[\w:.-]+\s+xml|(?s:.{,5000}?)</\w+>)")
URI = re.compile(r"<(\w+:[^<>]*)>|(\w+://\S+|urn:\S+)")

_CODE = re.compile(r"[^\s\d]*+\d\S*|\d[\d ]+|[A-Z]{1,6}|\w+://\S+|<\w+:\S+>")
_INDENT = re.compile(r"(?m)^(?:[ \t│├└─]|[-–—*•+]+ )++(?=\S)")
_HEADING_OR_INDENT = re.compile(f"{_INDENT.pattern}|^#+ ")
_YAML_KEY = re.compile(r"(?m)^[ -]+[a-z_]+: (?!(~|null|\[]|{})$)\S|: [\[{].*,.*[]}]$")
_GRAPH = re.compile(r"(?m)^(\[Term]|digraph .*{|(graph|flowchart) [A-Z]{2})$")
_YAML_END = re.compile(r"(?m): *(~|null|\[]|{})? *$")
_MARKDOWN = re.compile(r"\*\*(.+?)\*\*|\[([^][]+)]\([^()\s]+\)")


def is_code(cell: str) -> bool:
    return bool(_CODE.fullmatch(cell))


def is_sentence(cell: str) -> bool:
    return cell.endswith(".") and " " in cell


def bare(label: str) -> str:
    """A URI without its angle brackets."""
    uri = ":" in label and URI.fullmatch(label)
    return uri[1] or uri[2] if uri else label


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
    return filled_rows(_text_rows(contents, is_header)) if isinstance(contents, str) else iter(contents)


def filled_rows(rows: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Row]:
    """Leave out empty rows, comments such as "# Genres", and the fences and rules of Markdown."""
    for line, raw in rows:
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith(("# ", "```", "sep=")) and "".join(cells).strip("-:"):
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
                    f"{name}: the sheet {sheet.title!r} may hold notes or a flat list of labels. Set "
                    "`sheet` to the sheet with the taxonomy: "
                    f"{', '.join(map(repr, [sheet.title, *others]))}."
                )
            if len(sheets) > 1:
                log.info("%s: only the sheet %r is read. To read another, pass `sheet`.", name, sheet.title)
            return rows
    return []


def _text_rows(text: str, is_header: Callable[[list[str]], bool]) -> Iterator[tuple[int, list[str]]]:
    """Quotes are a spreadsheet's where the whole file keeps to its rules, and else part of the labels."""
    check_size(text.count("\n") + 1)  # Building the rows of a file past the limit would take seconds.
    text = normal_spelling(text).replace("\ufeff", "")
    lines = [line for line in first_lines(io.StringIO(text)) if line.strip() and not line.startswith("# ")]
    delimiter = find_delimiter(lines, partial(_find_header, is_header=is_header))
    if delimiter != "\t" and _is_prose(lines, delimiter, is_header):
        delimiter = "\t"
    if delimiter == "\t" and not any("\t" in line.strip() for line in lines):
        text = _indented_by_tabs(text)
    try:
        return iter(list(csv_rows(io.StringIO(text), "", delimiter)))
    except InputError:
        return csv_rows(io.StringIO(text), "the taxonomy", delimiter, quoted=False)


def _find_header(rows: list[list[str]], is_header: Callable[[list[str]], bool]) -> tuple[int, int]:
    found = (i for i, cells in enumerate(rows[:HEADER_SEARCH_ROWS]) if len(cells) > 1 and is_header(cells))
    return next(((1, i) for i in found), (0, 0))


def _is_prose(lines: list[str], sign: str, is_header: Callable[[list[str]], bool]) -> bool:
    """Whether the sign stands inside labels, as the comma in "Kunst, Musik"."""
    if any(
        re.search(f"[{sign}](?! )", line) or is_header(line.split(sign)[:9])
        for line in lines[:HEADER_SEARCH_ROWS]
    ):
        return False
    return len({line.count(sign) for line in lines}) > 1 or any(map(is_path, lines))


def _indented_by_tabs(text: str) -> str:
    """An outline may mark its levels with spaces, bullets, the lines of a tree, or Markdown's headings."""
    marks = _HEADING_OR_INDENT if "\n## " in text else _INDENT
    if _YAML_KEY.search(text) or _GRAPH.search(text, 0, 10_000):
        raise InputError(
            "YAML with values, OBO, DOT and Mermaid cannot be read. Convert it to JSON or a table."
        )
    if not (found := set(marks.findall(text)) - {" "}):
        return text
    widths = {mark: len(mark) - 10 if "#" in mark else len(mark.expandtabs()) for mark in found}
    levels = sorted({*widths.values()} | ({0} if marks is _INDENT else set()))
    tabs = {mark: "\t" * levels.index(width) for mark, width in widths.items()}
    text = _YAML_END.sub("", marks.sub(lambda mark: tabs.get(mark[0], ""), text))
    return _MARKDOWN.sub(r"\1\2", text) if "**" in text or "](" in text else text
