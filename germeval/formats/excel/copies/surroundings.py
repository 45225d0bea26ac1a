"""What must grow or make way where a sheet gains columns: tables, filters and drawings."""

from lxml import etree

from germeval.formats.excel.copies.placement import Placement
from germeval.formats.excel.package import FILTER_NAME, MAIN, Element, Package
from germeval.formats.excel.sheet_xml import bounds, letters

_FILTER = f"{MAIN}autoFilter"


def extend(element: Element, right: int) -> None:
    """Makes its range reach this column."""
    left, top, before, bottom = bounds(element.get("ref"))
    element.set("ref", f"{letters(left or 1)}{top or 1}:{letters(max(before, right))}{bottom or top or 1}")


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
            extend(each, right)
        if self._columns is None:
            self._package.define(FILTER_NAME, sheet, self._range.get("ref"), is_local=True)
        else:
            self._name_columns(self._columns, placement, range(left, right + 1))
        return all(left <= at <= right for at in placement.columns.values())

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
