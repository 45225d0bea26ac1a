"""What must grow or make way where a sheet gains columns: widths, tables, filters and drawings."""

from copy import deepcopy

from lxml import etree
from openpyxl.utils import get_column_letter, range_boundaries

from germeval.formats.excel.copies.package import MAIN, Element, Package, child
from germeval.formats.excel.copies.placement import Placement
from germeval.formats.excel.copies.styles import column_width

_FILTER = f"{MAIN}autoFilter"
_BEFORE_COLUMNS = ("sheetPr", "dimension", "sheetViews", "sheetFormatPr")


def bounds(reference: str) -> tuple[int, int, int, int]:
    """The first column and row of a range, and its last. Whole columns or rows give 0 for the other."""
    left, top, right, bottom = (side or 0 for side in range_boundaries(reference))
    return left, top, right, bottom


def _reaching(reference: str, right: int, form: str = "{}{}") -> str:
    left, top, _, bottom = bounds(reference)
    corners = ((left or 1, top or 1), (right, bottom or top or 1))
    return ":".join(form.format(get_column_letter(column), row) for column, row in corners)


def set_widths(frame: Element, placement: Placement) -> None:
    """A new column is cut out of the range that it lay in, which may be hidden."""
    for name, at in placement.columns.items():
        if at in placement.kept:
            continue
        columns = child(frame, "cols", _BEFORE_COLUMNS)
        for span in list(columns):
            if (first := int(span.get("min"))) <= at <= (last := int(span.get("max"))):
                columns.remove(span)
                for side, edge in [("max", at - 1)] * (first < at) + [("min", at + 1)] * (at < last):
                    columns.append(deepcopy(span))
                    columns[-1].set(side, str(edge))
        width = str(column_width(name))
        etree.SubElement(columns, f"{MAIN}col", min=str(at), max=str(at), width=width, customWidth="1")
        columns[:] = sorted(columns, key=lambda span: int(span.get("min")))
    if (dimension := frame.find(f"{MAIN}dimension")) is not None:
        right = max(bounds(dimension.get("ref"))[2], *placement.headings)
        dimension.set("ref", _reaching(dimension.get("ref"), right))


def move_drawings(package: Package, part: str, appended: range) -> None:
    """Charts and pictures to the right of the table would hide the new columns."""
    for link in package.links(part, "drawing") if appended else ():
        if any(_is_right_of(start, appended) for start in package.read(link.part).iterfind(".//{*}from")):
            for start in package.edit(link.part).iterfind(".//{*}from"):
                for column in start.findall("../*/{*}col") if _is_right_of(start, appended) else ():
                    column.text = str(int(column.text) + len(appended))


def _is_right_of(corner: Element, appended: range) -> bool:
    return int(corner.findtext("{*}col") or -1) + 1 >= appended.start  # Drawings count from 0.


class SortRange:
    """The Excel table or the filter that starts in the header. Sorting moves only the cells within it."""

    def __init__(self, package: Package, part: str, frame: Element, header: int) -> None:
        self._package = package
        tables = {package.read(link.part): link.part for link in package.links(part, "table")}
        found = [each for each in (*tables, *frame.iterfind(_FILTER)) if each.get("ref")]
        found = [each for each in found if bounds(each.get("ref"))[1] == header]
        first: Element = min(found, key=lambda each: bounds(each.get("ref")), default=None)
        self._range = package.edit(tables[first]) if first in tables else first
        self._columns = None if first is None else self._range.find(f"{MAIN}tableColumns")

    @property
    def totals_row(self) -> int | None:
        has_totals = self._columns is not None and self._range.get("totalsRowCount", "0") != "0"
        return bounds(self._range.get("ref"))[3] if has_totals else None

    def take_in(self, placement: Placement, sheet: str) -> bool:
        """Extends it over the columns of ours that adjoin it. Says whether none is left outside."""
        if self._range is None:
            return True
        left, _, right, _ = bounds(self._range.get("ref"))
        # The columns of a table that a query fills are the query's.
        while right + 1 in placement.columns.values() and self._range.get("tableType") != "queryTable":
            right += 1
        for each in (self._range, *self._range.iterfind(_FILTER)):
            each.set("ref", _reaching(each.get("ref"), right))
        if self._columns is None:
            self._rename_filter(sheet, right)
        else:
            self._name_columns(self._columns, placement, range(left, right + 1))
        return all(left <= at <= right for at in placement.columns.values())

    def _rename_filter(self, sheet: str, right: int) -> None:
        book = self._package.edit(self._package.book)
        position = [each.get("name") for each in book.find(f"{MAIN}sheets")].index(sheet)
        for name in book.iterfind(f".//*[@name='_xlnm._FilterDatabase'][@localSheetId='{position}']"):
            quoted = sheet.replace("'", "''")
            name.text = f"'{quoted}'!{_reaching(self._range.get('ref'), right, '${}${}')}"

    @staticmethod
    def _name_columns(columns: Element, placement: Placement, covered: range) -> None:
        """Excel takes a table for damaged unless each column has a name, and the same in its header."""
        while len(columns) < len(covered):
            id = max(int(column.get("id")) for column in columns) + 1
            etree.SubElement(columns, f"{MAIN}tableColumn", id=str(id))
        columns.set("count", str(len(columns)))
        for at, column in zip(covered, columns, strict=False):
            if at in placement.headings:
                placement.headings[at] = placement.headings[at] or f"column {at}"
                column.set("name", placement.headings[at])
                etree.strip_elements(column, f"{MAIN}calculatedColumnFormula")
