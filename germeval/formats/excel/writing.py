"""Predictions as an Excel workbook: the user's own if that can be, or else a new one."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date
from itertools import chain, islice, starmap
from pathlib import Path
from typing import Any, BinaryIO

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats.excel.choices import looks_and_choices, offer_choices, store_choices
from germeval.formats.excel.copies.copy import open_original, write_copy
from germeval.formats.excel.package import FILTER_NAME, NAMESPACE, Package
from germeval.formats.excel.sheet_xml import (
    MAX_CELL,
    MAX_COLUMNS,
    MAX_ROWS,
    cell_xml,
    letters,
    set_columns,
    sheet_chunks,
)
from germeval.formats.excel.styles import BOLD, DAY, PLAIN, WHOLE_NUMBER, Styles
from germeval.formats.io.spool import Spool
from germeval.formats.tables.added_columns import AddedColumns
from germeval.formats.tables.headings import field_of
from germeval.formats.tables.looks import Look
from germeval.formats.tables.writing import Column, Sheet
from germeval.taxonomy import Taxonomy

log = logging.getLogger(__name__)

_WIDTHS = {"title": 40, "body": 60, "authors": 24, "labels": 30}
_NEW_SHEET = """<worksheet xmlns="{0}"><dimension ref="{1}"/><sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
<sheetData/><autoFilter ref="{1}"/></worksheet>"""


def write_xlsx(
    output: BinaryIO,
    labelled: Iterable[tuple[Document, Prediction]],
    taxonomy: Taxonomy,
    sources: Sequence[Path],
    language: str | None = None,
) -> None:
    rest = iter(labelled)
    labelled = chain(first := list(islice(rest, 1)), rest)
    place = first[0][0].sheet_row if first and sources else None
    if place and (original := open_original(place, sources)):
        write_copy(output, original, labelled, AddedColumns(taxonomy, *first[0], language=language))
        return
    sheet = Sheet(taxonomy, language=language)
    with closing(Spool[list[Column]]("The workbook")) as spool:  # The header is written first and known last.
        for columns in sheet.columns(starmap(_shortened, labelled)):
            if sheet.n_rows >= MAX_ROWS:
                raise InputError(
                    f"A workbook holds at most {MAX_ROWS - 1:,} documents. Write .csv or .jsonl."
                )
            spool.add(columns)
        rows = chain.from_iterable(zip(*columns, strict=True) for columns in spool)
        added, choices = looks_and_choices(sheet.added) if sheet.added else ({}, [])
        own = (Look(_WIDTHS.get(field_of(name) or "", 16)) for name in sheet.header)
        looks = [*islice(own, len(sheet.header) - len(added)), *added.values()]
        write_new(output, "Labels", sheet.header, looks, map(sheet.widened, rows), sheet.n_rows, choices)


def _shortened(document: Document, prediction: Prediction) -> tuple[Document, Prediction]:
    """A review goes back to its input, so the start of a text that no cell can hold is enough."""
    if prediction.status is None or document.size() <= MAX_CELL:
        return document, prediction

    def cut(cells: Mapping[str, Any]) -> dict[str, Any]:
        return {name: cell[:MAX_CELL] if isinstance(cell, str) else cell for name, cell in cells.items()}

    if (fields := cut(document.fields)) != document.fields:
        log.warning(
            "%s: the workbook shows only the first %s characters of a text.", document.place, f"{MAX_CELL:,}"
        )
    return replace(document, fields=fields, row=document.row and cut(document.row)), prediction


def write_new(
    output: BinaryIO,
    title: str,
    header: Sequence[str],
    looks: Sequence[Look],
    rows: Iterable[Sequence[object]],
    n_rows: int,
    choices: Sequence[str] = (),
) -> None:
    """A workbook of one sheet, with a frozen header and a filter."""
    if len(header) > MAX_COLUMNS:
        raise InputError(f"A workbook holds at most {MAX_COLUMNS:,} columns. Write .csv or .jsonl.")
    package, area = Package.blank(), f"A1:{letters(len(header))}{n_rows + 1}"
    part, styles = package.add_sheet(title), Styles(package)
    formats = {
        at: styles.beside(look)(PLAIN) if look.is_typed or look.is_open else ""
        for at, look in enumerate(looks, 1)
    }
    frame = package.parsed(_NEW_SHEET.format(NAMESPACE, area).encode())
    set_columns(frame, dict(enumerate(looks, 1)), formats)
    offer_choices(frame, dict(enumerate(looks, 1)), 2, max(2, n_rows + 1))
    package.define(FILTER_NAME, title, area, is_local=True)

    def cells(number: int, values: Sequence[object]) -> Iterator[bytes]:
        for at, value in enumerate(values, 1):
            yield cell_xml(
                f"{letters(at)}{number}", value, BOLD if number == 1 else _format(value, formats[at])
            )

    numbered = enumerate(chain([header], rows), 1)
    package.replace(part, sheet_chunks(frame, ((n, b"", cells(n, values)) for n, values in numbered)))
    store_choices(package, choices)
    package.save(output)


def _format(value: object, of_column: str) -> str:
    if isinstance(value, date):
        return DAY
    # The general format would show an ISBN as 9.78E+12.
    return WHOLE_NUMBER if isinstance(value, int | float) and value >= 1e11 else of_column
