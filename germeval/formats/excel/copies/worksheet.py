"""One sheet of the user's, written again with our cells beside hers."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from germeval.documents import SheetRow
from germeval.errors import InputError
from germeval.formats.excel.choices import offer_choices
from germeval.formats.excel.copies.placement import Placement
from germeval.formats.excel.copies.surroundings import SortRange, extend, move_drawings
from germeval.formats.excel.package import MAIN, Package
from germeval.formats.excel.sheet_xml import (
    CELL,
    FILLED_CELL,
    MAX_COLUMNS,
    SheetXml,
    bounds,
    cell_xml,
    column_number,
    letters,
    set_columns,
    sheet_chunks,
)
from germeval.formats.excel.styles import PLAIN, Styles
from germeval.formats.tables.looks import Look
from germeval.wording import counted

log = logging.getLogger(__name__)

_STYLE = re.compile(rb'<c [^>]*? s="(\d+)"')
_SPANS = re.compile(rb' spans="[^"]*"')  # An optional hint at the columns in use.


class Worksheet:
    """`looks` has our columns by name, in the order of their cells in a record."""

    def __init__(
        self, package: Package, first: SheetRow, looks: Mapping[str, Look], needs_ids: bool, styles: Styles
    ) -> None:
        self._package, self._title, self._header = package, first.sheet, first.header
        self._part, self._name = package.sheets()[first.sheet], f"{package.name}, sheet {first.sheet!r}"
        self._xml = SheetXml(package, self._part)
        last_column, self._last_row = self._xml.extent(first.header)
        for merged in self._xml.frame.iterfind(f"{MAIN}mergeCells/{MAIN}mergeCell"):
            _, _, right, bottom = bounds(merged.get("ref"))
            if bottom >= first.header:
                last_column = max(last_column, right)
        self.placement = placement = Placement(
            first.names, last_column, dict(list(looks.items())[1:]), needs_ids
        )
        if max(placement.headings) > MAX_COLUMNS:
            raise InputError(f"{self._name}: there is no room for more columns. Write .csv or .jsonl.")
        self._places = [placement.columns.get(name, 0) for name in looks]
        self._looks = {at: looks[name] for name, at in placement.columns.items()}
        self._styles = {at: styles.beside(look) for at, look in self._looks.items()}
        self._heading_styles = dict.fromkeys(self._looks, styles.beside(None))
        self._lost_formulas: list[str] = []

    def write(self, records: Iterable[tuple[int, Sequence[object]]]) -> None:
        """`records` are the numbers of rows, rising, with our cells for each."""
        package, frame, placement = self._package, self._xml.frame, self.placement
        sort_range = SortRange(package, self._part, frame, self._header)
        if not sort_range.take_in(placement, self._title):
            log.warning(
                "%s: its table or filter could not be extended to the added columns, so sorting would leave "
                "them behind. Extend it before you sort.",
                self._name,
            )
        for dimension in frame.iterfind(f"{MAIN}dimension"):
            extend(dimension, max(placement.headings))
        set_columns(frame, {at: look for at, look in self._looks.items() if at not in placement.kept})
        move_drawings(package, self._part, placement.appended)
        offer_choices(frame, self._looks, self._header + 1, max(self._header + 1, self._last_row))
        if placement.earlier:
            # Formulas may refer to the replaced cells. Excel computes a file from an older version anew, and
            # rebuilds the list of formulas, but takes a wrong one for damage.
            package.remove(package.book, "calcChain")
            for settings in package.edit(package.book).iterfind(f"{MAIN}calcPr"):
                settings.set("calcId", "0")
        package.replace(self._part, sheet_chunks(frame, self._rows(iter(records), sort_range.totals_row)))

    def _rows(
        self, records: Iterator[tuple[int, Sequence[object]]], totals_row: int | None
    ) -> Iterator[tuple[int, bytes, Iterable[bytes]]]:
        record, header = next(records, None), None
        for number, attributes, xml in self._xml.rows():
            cells = {column_number(column): cell for cell, column in CELL.findall(xml)}
            while record and record[0] < number:
                record = next(records, None)
            if number < self._header or number == totals_row:
                pass
            elif record and record[0] == number:
                self._fill(number, cells, dict(zip(self._places, record[1], strict=True)), self._styles)
            elif number == self._header or _content(cells) == header:
                # A header that is repeated further down must stay equal, or it would be read as a document.
                header = _content(cells)
                self._fill(number, cells, self.placement.headings, self._heading_styles)
            else:
                self._fill(number, cells, {}, {})
            yield number, _SPANS.sub(b"", attributes), map(cells.__getitem__, sorted(cells))
        if lost := self._lost_formulas:
            formulas = counted(len(lost), "formula is", "formulas are")
            log.warning(
                "%s: %s not kept, because the columns of an earlier run are overwritten. The first is in %s.",
                self._name,
                formulas,
                lost[0],
            )

    def _fill(
        self,
        number: int,
        cells: dict[int, bytes],
        values: Mapping[int, object],
        styles: Mapping[int, Callable[[str], str]],
    ) -> None:
        """Empties our columns in this row, and writes the `values`."""
        placement = self.placement
        neighbour = _style_of(cells.get(placement.neighbour, b"")) or PLAIN
        for at in placement.headings:
            reference, style = f"{letters(at)}{number}", ""
            if old := cells.get(at):
                if b"<f" in old:
                    self._lost_formulas.append(reference)
                if at in placement.kept or at not in styles:
                    style = _style_of(old)
            if not style and at in styles:
                style = styles[at](neighbour)
            cells[at] = cell_xml(reference, values.get(at), style)


def _style_of(cell: bytes) -> str:
    return found[1].decode() if (found := _STYLE.match(cell)) else ""


def _content(cells: Mapping[int, bytes]) -> dict[int, bytes]:
    return {at: re.sub(rb' [rs]="\w+"', b"", cell) for at, cell in cells.items() if FILLED_CELL.match(cell)}
