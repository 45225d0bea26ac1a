"""What a page must know of a file to show how it was read, and to give it back."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from germeval.errors import InputError
from germeval.formats.io.files import format_suffix, open_input
from germeval.formats.io.text import peek_text
from germeval.formats.options import ReadOptions, Remembered
from germeval.formats.registry import BINARY_MARC_SUFFIX, FORMATS, QUEUE_SUFFIX, format_of, load
from germeval.formats.tables.layout import as_text

_LONGEST_HEADING = 40


class Column(NamedTuple):
    name: str
    """As `ReadOptions.columns` takes it: a heading, or a position."""
    example: str


def own_suffix(path: Path) -> str:
    """That of the output which is the file itself with labels. A format that has none gets a review sheet."""
    match format := format_of(path):
        case "onix" | "marc":
            with open_input(path) as stream:
                return ".xml" if peek_text(stream).startswith("<") else BINARY_MARC_SUFFIX
        case "delimited":
            return ".tsv" if format_suffix(path) == ".tsv" else ".csv"
        case "jsonl" | "parquet":
            return f".{format}"
    return QUEUE_SUFFIX


def described_columns(path: Path, options: ReadOptions) -> list[Column]:
    """The columns of a table or a file of records, even if no blurb is found. Other files have none."""
    if rows := _first_rows(path, options, body=""):
        return _described(rows, {name: name for row in rows for name in row})
    rows = _first_rows(path, options, body=1)
    if len(rows) > 1 and all(0 < len(cell) <= _LONGEST_HEADING for cell in rows[0].values()):
        return _described(rows[1:], rows[0])
    return _described(rows, {name: str(at) for row in rows[:1] for at, name in enumerate(row, 1)})


def sheets_of(path: Path) -> list[str]:
    """The names of a workbook's visible sheets. Any other file has none."""
    with suppress(InputError), open_input(path) as stream:
        if format_of(path) == "xlsx":
            from germeval.formats.excel.workbook import Workbook

            return [sheet.title for sheet in Workbook(stream, str(path)).sheets]
    return []


def _first_rows(path: Path, options: ReadOptions, body: str | int) -> list[dict[str, str]]:
    plain = replace(options, columns={"body": body}, levels=(), remembered=Remembered(), on_columns=None)
    with suppress(InputError), open_input(path) as stream:
        if (format := format_of(path)) in ("delimited", "jsonl", "parquet", "xlsx"):
            documents = islice(load(FORMATS[format].reader)(stream, str(path), plain), 20)
            return [{name: as_text(cell) for name, cell in (d.row or {}).items()} for d in documents]
    return []


def _described(rows: list[dict[str, str]], names: dict[str, str]) -> list[Column]:
    return [
        Column(name, next((row[key][:60] for row in rows if row.get(key)), "")) for key, name in names.items()
    ]
