"""Predictions as an Excel workbook: the user's own if that can be, or else a new one."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats.excel.copies.choices import PICKED_COLUMNS, choices_for, choices_range
from germeval.formats.excel.copies.copy import open_original, write_copy
from germeval.formats.excel.copies.styles import EDITORS_COLOUR, column_width
from germeval.formats.excel.reading import CHOICES_SHEET, MAX_CELL, MAX_COLUMNS, MAX_ROWS
from germeval.formats.tables.added_columns import AddedColumns
from germeval.formats.tables.headings import EDITED_COLUMNS, REVIEWED_LABELS, find_columns
from germeval.formats.tables.writing import Sheet, cell_text
from germeval.taxonomy import Taxonomy

_WIDTHS = {"title": 40, "body": 60, "authors": 24, "labels": 30}


class _Detachable:
    """Stands in for a file. XlsxWriter leaves its archive open after an error, to be closed at any time."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)


def write_xlsx(
    output: BinaryIO,
    labelled: Iterable[tuple[Document, Prediction]],
    taxonomy: Taxonomy,
    sources: Sequence[Path],
) -> None:
    rest = iter(labelled)
    labelled = chain(first := list(islice(rest, 1)), rest)
    place = first[0][0].sheet_row if first and sources else None
    if place and (original := open_original(place, sources)):
        write_copy(output, original, labelled, AddedColumns(taxonomy, *first[0]))
        return
    target = _Detachable(output)
    try:
        _write_workbook(target, labelled, taxonomy)
    except FileCreateError as error:  # It wraps the error of a full disk.
        raise error.args[0] from None
    finally:
        target.file = BytesIO()


def _write_workbook(
    output: _Detachable, labelled: Iterable[tuple[Document, Prediction]], taxonomy: Taxonomy
) -> None:
    sheet = Sheet(taxonomy)
    # The header is written first and known last. The file has no name, so it is ours alone to read back.
    with TemporaryFile() as spool, TemporaryDirectory() as scratch:
        n_batches = 0
        for columns in sheet.columns(_within_limit(labelled)):
            pickle.dump(columns, spool)
            n_batches += 1
        spool.seek(0)
        rows = chain.from_iterable(zip(*pickle.load(spool), strict=True) for _ in range(n_batches))
        header = sheet.header
        if len(header) > MAX_COLUMNS:
            raise InputError(f"A workbook holds at most {MAX_COLUMNS:,} columns. Write .csv or .jsonl.")
        settings = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True, "remove_timezone": True}
        with Workbook(output, settings) as workbook:
            page = workbook.add_worksheet("Labels")
            _lay_out(workbook, page, sheet)
            if choices := choices_for(sheet.added):
                _offer_choices(workbook, page, sheet, choices)
            day, whole = (workbook.add_format({"num_format": shown}) for shown in ("yyyy-mm-dd", "0"))
            for row, cells in enumerate(map(sheet.widened, rows), 1):
                for column, value in enumerate(cells):
                    if type(value) is str and value:
                        _write_text(page, row, column, value, header)
                    elif isinstance(value, date):
                        page.write_datetime(row, column, value, day)
                    elif isinstance(value, bool):
                        page.write_boolean(row, column, value)
                    elif isinstance(value, int | float) and abs(value) < 1e15:
                        # The general format would show an ISBN as 9.78E+12.
                        page.write_number(row, column, value, whole if value >= 1e11 else None)
                    elif text := cell_text(value):
                        _write_text(page, row, column, text, header)


def _write_text(page: Any, row: int, column: int, text: str, header: list[str]) -> None:
    if len(text) > MAX_CELL:
        raise InputError(
            f"Document {row}: its {header[column]!r} is past Excel's limit of {MAX_CELL:,} characters in a "
            "cell. Write .csv or .jsonl."
        )
    # XlsxWriter takes "<r>…</r>" for ready-made markup, unless it comes in pieces.
    if text.startswith("<r>") and text.endswith("</r>"):
        page.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        page.write_string(row, column, text)


def _within_limit(labelled: Iterable[tuple[Document, Prediction]]) -> Iterator[tuple[Document, Prediction]]:
    for count, pair in enumerate(labelled, 1):
        if count >= MAX_ROWS:
            raise InputError(f"A workbook holds at most {MAX_ROWS - 1:,} documents. Write .csv or .jsonl.")
        yield pair


def _lay_out(workbook: Any, page: Any, sheet: Sheet) -> None:
    header = sheet.header
    added = dict(enumerate(sheet.added_names, len(header) - len(sheet.added_names)))
    fields = {i: field for field, found in find_columns(header, {}).items() for i in found[0]}
    for column in range(len(header)):
        name = added.get(column)
        style = {"num_format": "@"} if name in EDITED_COLUMNS else {}  # Or Excel makes a date of 01.10.
        if name == REVIEWED_LABELS:
            style["bg_color"] = f"#{EDITORS_COLOUR}"
        width = column_width(name) if name else _WIDTHS.get(fields.get(column, ""), 16)
        page.set_column(column, column, width, workbook.add_format(style) if style else None)
    page.set_row(0, None, workbook.add_format({"bold": True}))
    for column, name in enumerate(header):
        _write_text(page, 0, column, name, header)
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, sheet.n_rows, len(header) - 1)


def _offer_choices(workbook: Any, page: Any, sheet: Sheet, choices: list[str]) -> None:
    hidden = workbook.add_worksheet(CHOICES_SHEET)
    hidden.hide()
    for row, choice in enumerate(choices):
        _write_text(hidden, row, 0, choice, ["label"])
    workbook.define_name(CHOICES_SHEET, choices_range(choices))
    rule = {"validate": "list", "source": f"={CHOICES_SHEET}", "show_error": False}
    for name in PICKED_COLUMNS:
        column = len(sheet.own) + sheet.added_names.index(name)
        page.data_validation(1, column, sheet.n_rows, column, rule)
