"""One sheet of the user's, written again with our cells beside hers."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO

from openpyxl.utils import get_column_letter

from germeval.documents import SheetRow
from germeval.errors import InputError
from germeval.formats.excel.copies.cells import CELL, FORMULA, add_cell
from germeval.formats.excel.copies.choices import offer_choices
from germeval.formats.excel.copies.package import MAIN, Element, Package
from germeval.formats.excel.copies.placement import Placement
from germeval.formats.excel.copies.rows import Rows, column_of, write_sheet
from germeval.formats.excel.copies.styles import Styles
from germeval.formats.excel.copies.surroundings import SortRange, bounds, move_drawings, set_widths
from germeval.formats.excel.reading import MAX_COLUMNS
from germeval.wording import counted

log = logging.getLogger(__name__)


class Worksheet:
    """It is read twice: to find where the user's cells end, and to write it."""

    def __init__(self, package: Package, first: SheetRow, names: Sequence[str], needs_ids: bool) -> None:
        self._package, self._title, self._header = package, first.sheet, first.header
        self._part, self._name = package.sheets()[first.sheet], f"{package.name}, sheet {first.sheet!r}"
        self._frame, last_column, self._last_row = self._survey()
        self.placement = Placement(first.names, last_column, names, needs_ids)
        if max(self.placement.headings) > MAX_COLUMNS:
            raise InputError(f"{self._name}: there is no room for more columns. Write .csv or .jsonl.")
        self._letters = {at: get_column_letter(at) for at in sorted(self.placement.headings)}
        self._names = {at: name for name, at in self.placement.columns.items()}
        self.lost_formulas: list[str] = []

    def _survey(self) -> tuple[Element, int, int]:
        """The sheet without its rows, the last column in use from the header down, and the last row."""
        rows, last_column, last_row = Rows(self._package, self._part), 0, self._header + 1
        for number, row in rows:
            filled = next((cell for cell in row.iterchildren(CELL, reversed=True) if len(cell)), None)
            if number >= self._header and filled is not None:
                last_column, last_row = max(last_column, column_of(filled)), max(last_row, number)
        for merged in rows.frame.iterfind(f"{MAIN}mergeCells/{MAIN}mergeCell"):
            _, _, right, bottom = bounds(merged.get("ref"))
            last_column = max(last_column, right * (bottom >= self._header))
        return rows.frame, last_column, last_row

    def write(
        self,
        target: IO[bytes],
        records: Iterable[tuple[int, Mapping[str, object]]],
        styles: Styles,
        has_choices: bool,
    ) -> None:
        """`records` are the numbers of rows, rising, with our cells for each."""
        package, frame, placement = self._package, self._frame, self.placement
        sort_range = SortRange(package, self._part, frame, self._header)
        if not sort_range.take_in(placement, self._title):
            log.warning(
                "%s: its table or filter could not be extended to the added columns, so sorting would leave "
                "them behind. Extend it before you sort.",
                self._name,
            )
        set_widths(frame, placement)
        move_drawings(package, self._part, placement.appended)
        if has_choices:
            offer_choices(frame, placement.columns, range(self._header + 1, self._last_row + 1))
        write_sheet(target, frame, self._rows(iter(records), styles, sort_range.totals_row))
        package.replace(self._part, target)
        if lost := self.lost_formulas:
            formulas = counted(len(lost), "formula is", "formulas are")
            log.warning(
                "%s: %s not kept in the columns of an earlier run, from %s on.", self._name, formulas, lost[0]
            )

    def _rows(
        self, records: Iterator[tuple[int, Mapping[str, object]]], styles: Styles, totals_row: int | None
    ) -> Iterator[Element]:
        record, header = next(records, None), None
        for number, row in Rows(self._package, self._part):
            while record and record[0] < number:
                record = next(records, None)
            if number < self._header or number == totals_row:
                pass
            elif record and record[0] == number:
                self._fill(row, {at: record[1][name] for at, name in self._names.items()}, styles)
            elif number == self._header or _content(row) == header:
                # A header that is repeated further down must stay equal, or it would be read as a document.
                header = _content(row)
                self._fill(row, self.placement.headings, styles, is_header=True)
            else:
                self._fill(row, {}, styles)
            yield row

    def _fill(
        self, row: Element, values: Mapping[int, object], styles: Styles, is_header: bool = False
    ) -> None:
        """Empties our columns in this row, and writes the `values`."""
        placement, number = self.placement, row.get("r")
        cells = {column_of(cell): cell for cell in row.iterchildren(CELL)}
        neighbour = cells[placement.neighbour].get("s", "0") if placement.neighbour in cells else "0"
        is_appended = max(cells, default=0) < min(self._letters) and len(cells) == len(row)
        for at, letter in self._letters.items():
            value, style = values.get(at), None
            if (old := cells.get(at)) is not None:
                if old.find(FORMULA) is not None:
                    self.lost_formulas.append(letter + number)
                if at in placement.kept or at not in values:
                    style = old.get("s")
                row.remove(cells.pop(at))
            if style is None and at in values and (value or at in self._names):
                style = styles.beside(neighbour, None if is_header else self._names[at])
            if style or value not in (None, ""):
                cells[at] = add_cell(row, letter + number, value, style)
        if not is_appended:
            row[:] = [*map(cells.get, sorted(cells)), *(other for other in row if other.tag != CELL)]
        row.attrib.pop("spans", None)  # An optional hint at the columns in use.


def _content(row: Element) -> list[tuple[int, str, str]]:
    cells = (cell for cell in row.iterchildren(CELL) if len(cell))
    return [(column_of(cell), cell.get("t"), "".join(cell.itertext())) for cell in cells]
