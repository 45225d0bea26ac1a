"""Reading Excel workbooks with openpyxl, which knows the number formats."""

import logging
import re
import warnings
from collections.abc import Collection, Iterator
from functools import cached_property, partial
from itertools import islice
from typing import Any, BinaryIO, cast

from germeval.documents import Document, SheetRow
from germeval.errors import InputError
from germeval.formats.io.files import BLOCK, open_zip, zip_checksum
from germeval.formats.options import ReadOptions
from germeval.formats.remembered import for_header
from germeval.formats.tables.cells import codes_as_numbers
from germeval.formats.tables.headings import (
    EDITED_COLUMNS,
    REVIEWED_LABELS,
    SUGGESTED_MAIN,
    WRITTEN_LABELS,
    columns_named,
    find_columns,
    written_columns,
)
from germeval.formats.tables.label_columns import level_columns
from germeval.formats.tables.reading import HEADER_ROWS, Row, find_header, read_table
from germeval.formats.tables.writing import cell_text
from germeval.places import Place

log = logging.getLogger(__name__)

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767
CHOICES_SHEET = "germeval_choices"

_PADDED = re.compile(r"(0+)(?:\.(0+))?")


class Workbook:
    """The sheet of a given name, or else all the visible ones."""

    def __init__(self, stream: BinaryIO, name: str, sheet: str | None = None) -> None:
        self.name, self._archive = name, open_zip(stream, name)
        self.checksum = zip_checksum(self._archive)
        sheets = self._all_sheets = self._load(data_only=True).worksheets
        self.named = [each for each in sheets if each.title.casefold() == (sheet or "").casefold()]
        visible = [each for each in sheets if each.sheet_state == "visible" and each.title != CHOICES_SHEET]
        self.sheets = self.named or visible

    def prefer(self, title: str) -> None:
        """Keep to the sheet that a model remembers, unless an editor's work might stand on another."""
        same = [each for each in self.sheets if each.title.casefold() == title.casefold()]
        if same and len(self.sheets) > 1 and not self.has_column(REVIEWED_LABELS):
            self.sheets = same
            log.warning(
                "%s: only %r is read, as the model remembers. `sheet` names another.", self.name, title
            )

    def has_column(self, column: str) -> bool:
        """Whether any sheet has it, even a hidden one."""
        return any(column in texts for sheet in self._all_sheets for _, texts in self.head(sheet))

    def head(self, sheet: Any) -> list[tuple[int, list[str]]]:
        """The rows that may be the header, with their numbers."""
        return [(number, texts) for number, texts, _ in islice(self.rows(sheet, self.name), HEADER_ROWS)]

    def _load(self, *, data_only: bool) -> Any:
        from openpyxl import load_workbook

        try:
            with warnings.catch_warnings(
                action="ignore"
            ):  # About styles and extensions, which are not needed.
                book = load_workbook(self._archive.fp, read_only=True, data_only=data_only, keep_links=False)
        except Exception as error:  # openpyxl lets the errors of every layer beneath it through.
            raise unreadable(self.name, error) from None
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the sheet short.
        return book

    def _mentions(self, folder: str, pattern: bytes) -> bool:
        for member in self._archive.namelist():
            if member.startswith(folder):
                with self._archive.open(member) as part:
                    if any(re.search(pattern, block) for block in iter(partial(part.read, BLOCK), b"")):
                        return True
        return False

    @cached_property
    def _formulas(self) -> Any:
        """openpyxl gives either values or formulas. A workbook with none is spared a second pass."""
        return self._load(data_only=False) if self._mentions("xl/worksheets/", rb"</(\w+:)?f>") else None

    @cached_property
    def _stand_ins(self) -> tuple[int | None, ...]:
        """What a program that computes no formulas stores as their value."""
        return (None, 0) if self._mentions("xl/workbook.xml", rb'fullCalcOnLoad="1"') else (None,)

    def rows(
        self, sheet: Any, name: str, read: Collection[int] = ()
    ) -> Iterator[tuple[int, list[str], list[Any]]]:
        """The rows that hold anything: their number, their cells as text, and their cells as stored.

        A formula without a value in one of the columns that are `read` is refused.
        """
        from openpyxl.utils.escape import unescape

        formulas: Iterator[tuple[int, Any]] | None = None
        try:
            for number, cells in enumerate(islice(sheet.iter_rows(), MAX_ROWS), 1):
                texts: list[str] = []
                values, blank = [], []
                for cell in cells:
                    text = value = cell.value
                    # Only a cell that is stored has a coordinate.
                    if not value and len(texts) in read and cell.data_type == "n" and hasattr(cell, "row"):
                        blank += [len(texts)] if value in self._stand_ins else []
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
                if blank and self._formulas is not None:
                    formulas = formulas or enumerate(self._formulas[sheet.title].iter_rows(), 1)
                    row = next(row for at, row in formulas if at == number)
                    if found := [row[i].coordinate for i in blank if row[i].data_type == "f"]:
                        raise InputError(
                            f"{name}, cell {found[0]}: this formula has no value, as it was never computed. "
                            "Open the workbook in a spreadsheet program, and save it again."
                        )
                if any(map(str.strip, texts)):
                    yield number, texts, values
        except InputError:
            raise
        except Exception as error:
            raise unreadable(name, error) from None


def read_xlsx(stream: BinaryIO, name: str, options: ReadOptions) -> Iterator[Document]:
    """Reads the sheet with our columns, or else with the most fields, and each other one with its header."""
    workbook, headed = Workbook(stream, name, options.sheet), []
    if options.remembered.sheet and not options.sheet:
        workbook.prefer(options.remembered.sheet)
    for sheet in workbook.sheets:
        if head := workbook.head(sheet):
            header = find_header([texts for _, texts in head], options)
            number, names = head[max(header.position, 0)]
            rank = (bool(written_columns(names)), header.score)
            headed.append((rank, names, number * (header.position >= 0), sheet))
    best = max(headed, key=lambda found: found[0])[1] if headed else []
    if options.sheet and not workbook.named:
        # A workbook that we wrote is read under the flags of other files, as by `evaluate` and `train`.
        if not written_columns(best):
            listed = ", ".join(repr(sheet.title) for sheet in workbook.sheets)
            raise InputError(f"{name}: there is no sheet {options.sheet!r}. Give `sheet` one of {listed}.")
        if len(headed) > 1:
            log.warning("%s: there is no sheet %r, so the labelled one is read.", name, options.sheet)
    if workbook.named and REVIEWED_LABELS not in best and workbook.has_column(REVIEWED_LABELS):
        log.warning("%s: its review is not read, as `sheet` names another sheet, %r.", name, options.sheet)
    for _, names, header_row, sheet in headed:
        title = sheet.title if len(headed) > 1 else ""
        where = f"{name}, sheet {title!r}" if title else name
        # An editor may add a column of notes to one sheet of a review, and not to the others.
        if set(names) - {""} == set(best) - {""} or (REVIEWED_LABELS in names and REVIEWED_LABELS in best):
            rows = _placed_rows(workbook, sheet, where, title, names, options)
            for document in read_table(rows, where, options):
                row = cast(Place, document.place).row
                document.sheet_row = SheetRow(workbook.checksum, sheet.title, header_row, names, row)
                yield document
        else:
            log.warning("%s: not read, as it has other columns. To read it, name it as `sheet`.", where)


def unreadable(name: str, error: Exception) -> InputError:
    return InputError(f"{name}: this is not a readable workbook ({error}). Save it again as .xlsx.")


def _placed_rows(
    workbook: Workbook, sheet: Any, name: str, title: str, header: list[str], options: ReadOptions
) -> Iterator[Row]:
    """A number in a label column is a code, and becomes text."""
    options = for_header(options, header)
    used = {
        field: {i for columns in found for i in columns}
        for field, found in find_columns(header, options.columns).items()
    }
    ours = (*WRITTEN_LABELS, *EDITED_COLUMNS, SUGGESTED_MAIN)
    labels = used.get("labels", set()) | {i for i, column in enumerate(header) if column in ours}
    labels.update(i for level in options.levels for i in columns_named(header, str(level)))
    labels.update(level_columns(header, []), used.get("main", ()))
    doubtful = {
        number: codes for number, codes in codes_as_numbers(options.taxonomy).items() if len(codes) > 1
    }
    for number, texts, values in workbook.rows(sheet, name, labels.union(*used.values())):
        place = Place(workbook.name, number, "row", title)
        for i in labels:
            if i < len(values) and type(values[i]) in (int, float):
                values[i] = texts[i]
                if codes := doubtful.pop(texts[i], None):
                    meant = " or ".join(codes)
                    log.warning("%s: the number %s may be %s. Store codes as text.", place, texts[i], meant)
        yield place, texts, values


def _number_text(value: float, number_format: str) -> str:
    """A number with the zeros that its format shows, as 01.10 under 00.00. No digit is rounded away."""
    if (padded := _PADDED.fullmatch(number_format)) and 0 <= value < 1e9:
        whole, _, fraction = cell_text(value).partition(".")
        return f"{whole.zfill(len(padded[1]))}.{fraction.ljust(len(padded[2] or ''), '0')}".rstrip(".")
    return cell_text(value).zfill(len(number_format) if not number_format.strip("0") else 0)
