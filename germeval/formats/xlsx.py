"""Excel workbooks: read with openpyxl, which knows the number formats, and written with XlsxWriter."""

import logging
import pickle
import re
import warnings
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain, islice
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, BinaryIO

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats.columns import REVIEWED_LABELS, WRITTEN_LABELS, find_columns
from germeval.formats.files import open_zip
from germeval.formats.labels import codes_as_numbers
from germeval.formats.options import ReadOptions
from germeval.formats.sheets import Sheet, cell_text
from germeval.formats.tables import HEADER_ROWS, Row, find_header, read_table
from germeval.taxonomy import Taxonomy

log = logging.getLogger(__name__)

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767

_PADDED = re.compile(r"(0+)(?:\.(0+))?")
_WIDTHS = {"title": 40, "body": 60, "authors": 24, "labels": 30}


def read_xlsx(stream: BinaryIO, name: str, options: ReadOptions) -> Iterator[Document]:
    """Reads the visible sheet whose header names the most fields, and each other one with that header."""
    headed = []
    for sheet in visible_sheets(stream, name):
        if head := [texts for _, texts, _ in islice(sheet_rows(sheet, name), HEADER_ROWS)]:
            header = find_header(head, options.columns)
            headed.append((header.score, head[header.position], sheet))
    _, best, _ = max(headed, key=lambda found: found[0], default=(0, [], None))
    for _, names, sheet in headed:
        where = f"{name}, sheet {sheet.title!r}" if len(headed) > 1 else name
        if set(names) - {""} == set(best) - {""}:
            rows = _placed_rows(sheet, where, _label_columns(names, options), options.taxonomy)
            yield from read_table(rows, where, options)
        else:
            log.warning("%s: not read, as it has other columns. To read it, save it on its own.", where)


def visible_sheets(stream: BinaryIO, name: str) -> list[Any]:
    from openpyxl import load_workbook

    archive = open_zip(stream, name)
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which are not needed.
            workbook = load_workbook(archive.fp, read_only=True, data_only=True, keep_links=False)
    except Exception as error:  # openpyxl lets the errors of every layer beneath it through.
        raise _unreadable(name, error) from None
    sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the sheet short.
    return sheets


def _unreadable(name: str, error: Exception) -> InputError:
    return InputError(f"{name}: this is not a readable workbook ({error}). Save it again as .xlsx.")


def _label_columns(names: list[str], options: ReadOptions) -> set[int]:
    columns = {i for found in find_columns(names, options.columns).get("labels", []) for i in found}
    return columns | {i for i, name in enumerate(names) if name in WRITTEN_LABELS}


def _placed_rows(sheet: Any, name: str, columns: set[int], taxonomy: Taxonomy | None) -> Iterator[Row]:
    """A number in one of the label `columns` is a code, and becomes text."""
    doubtful = {number: codes for number, codes in codes_as_numbers(taxonomy).items() if len(codes) > 1}
    for number, texts, values in sheet_rows(sheet, name):
        place = f"{name}, row {number}"
        for i in columns:
            if i < len(values) and type(values[i]) in (int, float):
                values[i] = texts[i]
                if codes := doubtful.pop(texts[i], None):
                    meant = " or ".join(codes)
                    log.warning("%s: the number %s may be %s. Store codes as text.", place, texts[i], meant)
        yield place, texts, values


def sheet_rows(sheet: Any, name: str) -> Iterator[tuple[int, list[str], list[Any]]]:
    """The rows that hold anything: their number, their cells as text, and their cells as stored."""
    from openpyxl.utils.escape import unescape

    try:
        for number, cells in enumerate(islice(sheet.iter_rows(), MAX_ROWS), 1):
            texts, values = [], []
            for cell in cells:
                text = value = cell.value
                if value is None or cell.data_type == "e":  # An error, such as #N/A, is no text.
                    text = ""
                elif type(value) is str:
                    text = value = unescape(value) if "_x" in value else value
                elif cell.data_type != "n":
                    text = cell_text(value)
                elif (text := _number_text(value, cell.number_format)).startswith("0") and value >= 1:
                    value = text
                texts.append(text)
                values.append(value)
            if any(map(str.strip, texts)):
                yield number, texts, values
    except Exception as error:
        raise _unreadable(name, error) from None


def _number_text(value: float, number_format: str) -> str:
    """A number with the zeros that its format shows, as 01.10 under 00.00. No digit is rounded away."""
    if (padded := _PADDED.fullmatch(number_format)) and 0 <= value < 1e9:
        whole, _, fraction = cell_text(value).partition(".")
        return f"{whole.zfill(len(padded[1]))}.{fraction.ljust(len(padded[2] or ''), '0')}".rstrip(".")
    return cell_text(value).zfill(len(number_format) if not number_format.strip("0") else 0)


def write_xlsx(output: BinaryIO, labelled: Iterable[tuple[Document, Prediction]], taxonomy: Taxonomy) -> None:
    from xlsxwriter import Workbook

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
            _lay_out(workbook, page, header, sheet.n_rows)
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


def _lay_out(workbook: Any, page: Any, header: list[str], n_rows: int) -> None:
    fields = {i: field for field, found in find_columns(header, {}).items() for i in found[0]}
    for column, name in enumerate(header):
        style: dict[str, object] = {}
        if name == REVIEWED_LABELS:
            style = {"bg_color": "#FFF6D5", "num_format": "@"}  # As text, or Excel makes a date of 01.10.
        width = 45 if name in WRITTEN_LABELS else _WIDTHS.get(fields.get(column, ""), 16)
        page.set_column(column, column, width, workbook.add_format(style) if style else None)
    page.set_row(0, None, workbook.add_format({"bold": True}))
    for column, name in enumerate(header):
        _write_text(page, 0, column, name, header)
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, n_rows, len(header) - 1)
