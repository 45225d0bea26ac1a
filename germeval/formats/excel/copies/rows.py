"""The rows of a sheet's XML as a stream, so that memory does not grow with them."""

from collections.abc import Iterable, Iterator
from typing import IO

from lxml import etree
from openpyxl.utils import column_index_from_string, get_column_letter

from germeval.formats.excel.copies.cells import CELL, ROW
from germeval.formats.excel.copies.package import MAIN, Element, Package, serialised

_MARK = "rows"


class Rows:
    """Each row with its number, and freed once it has been seen. Then `frame` is the rest of the sheet."""

    frame: Element

    def __init__(self, package: Package, part: str) -> None:
        self._package, self._part = package, part

    def __iter__(self) -> Iterator[tuple[int, Element]]:
        number = 0
        for row in self._finished():
            # Rows and cells may leave out their place, which then follows from the one before.
            number = int(float(row.get("r") or number + 1))
            row.set("r", str(number))
            before = None
            for cell in row.iterchildren(CELL):
                if not cell.get("r"):
                    column = 1 if before is None else column_of(before) + 1
                    cell.set("r", f"{get_column_letter(column)}{number}")
                before = cell
            yield number, row
            row.clear()
            if (parent := row.getparent()) is not None:
                parent.remove(row)

    def _finished(self) -> Iterator[Element]:
        """One row behind the parser, which may still add to the latest."""
        with self._package.reading(), self._package.open(self._part) as source:
            parser, held = etree.iterparse(source, tag=ROW, resolve_entities=False), list[Element]()
            for _, row in parser:
                yield from held
                held = [row]
            yield from held
            self.frame = parser.root


def column_of(cell: Element) -> int:
    return column_index_from_string(cell.get("r").rstrip("0123456789"))


def write_sheet(target: IO[bytes], frame: Element, rows: Iterable[Element]) -> None:
    data = frame.find(f"{MAIN}sheetData")
    data[:] = [mark := etree.ProcessingInstruction(_MARK)]
    start, _, end = serialised(frame).partition(etree.tostring(mark))
    target.write(start)
    # On its own, each row would repeat the namespaces. The holder declares them, and its tags are cut off.
    holder = etree.Element(data.tag, nsmap=data.nsmap)
    for row in rows:
        holder.append(row)
        held = etree.tostring(holder, encoding="UTF-8")
        target.write(held[held.index(b">") + 1 : held.rindex(b"<")])
        holder.remove(row)
    target.write(end)
