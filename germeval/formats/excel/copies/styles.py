"""How the added columns look: like the user's column beside them, and an editor's column in colour."""

from collections.abc import Hashable
from copy import deepcopy
from functools import cache

from lxml import etree

from germeval.formats.excel.copies.package import MAIN, Element, Package, child
from germeval.formats.tables.headings import (
    EDITED_COLUMNS,
    MAIN_SUBJECT,
    NEXT_BEST,
    REVIEWED_LABELS,
    SUGGESTED_MAIN,
    WRITTEN_LABELS,
)

EDITORS_COLOUR = "FFF6D5"

_GENERAL, _TEXT = "0", "49"


def column_width(name: str) -> int:
    """In characters."""
    return (
        45 if name in (*WRITTEN_LABELS, NEXT_BEST) else 30 if name in (MAIN_SUBJECT, SUGGESTED_MAIN) else 18
    )


class Styles:
    """Adds cell formats behind the workbook's own, whose numbers thus stay as they are."""

    def __init__(self, package: Package, is_review: bool) -> None:
        roots = [package.edit(link.part) for link in package.links(package.book, "styles")]
        self._formats, self._fills = (
            roots[0].find(MAIN + name) if roots else None for name in ("cellXfs", "fills")
        )
        self._typed = EDITED_COLUMNS if is_review else ()
        self._open = (*self._typed, "status") if is_review else ()
        self._numbers = cache(lambda listed: {_shape(each): str(n) for n, each in enumerate(listed)})
        self.beside = cache(self._beside)

    def _beside(self, neighbour: str, column: str | None) -> str | None:
        """The format for a cell of `column`, or of the header, beside one with the format `neighbour`."""
        if self._formats is None or self._fills is None or int(neighbour) >= len(self._formats):
            return None
        style = deepcopy(self._formats[int(neighbour)])
        # As text, or Excel makes a date of 01.10.
        style.attrib.update(
            {"numFmtId": _TEXT if column in self._typed else _GENERAL, "applyNumberFormat": "1"}
        )
        if column and (alignment := style.find(f"{MAIN}alignment")) is not None:
            alignment.attrib.pop("horizontal", None)
        if column in self._open:  # The sheet may be protected.
            child(style, "protection", ("alignment",)).set("locked", "0")
            style.set("applyProtection", "1")
        if column == REVIEWED_LABELS and self._typed:
            fill = etree.Element(f"{MAIN}fill")
            pattern = etree.SubElement(fill, f"{MAIN}patternFill", patternType="solid")
            etree.SubElement(pattern, f"{MAIN}fgColor", rgb=f"FF{EDITORS_COLOUR}")
            style.attrib.update({"fillId": self._number_in(self._fills, fill), "applyFill": "1"})
        return self._number_in(self._formats, style)

    def _number_in(self, listed: Element, item: Element) -> str:
        """Its position in the list, to which it is added only if new, as Excel holds only so many formats."""
        numbers, shape = self._numbers(listed), _shape(item)
        if shape not in numbers:
            numbers[shape] = str(len(listed))
            listed.append(item)
            listed.set("count", str(len(listed)))
        return numbers[shape]


def _shape(item: Element) -> Hashable:
    return tuple((each.tag, frozenset(each.items())) for each in item.iter())
