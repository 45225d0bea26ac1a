"""Values as the cells of a sheet's XML. Text is stored as text, and so is never run as a formula."""

import re

from lxml import etree

from germeval.errors import InputError
from germeval.formats.excel.copies.package import MAIN, Element
from germeval.formats.excel.reading import MAX_CELL
from germeval.formats.tables.writing import cell_text

ROW, CELL, FORMULA = (MAIN + name for name in ("row", "c", "f"))

_VALUE, _INLINE, _TEXT = (MAIN + name for name in ("v", "is", "t"))
_KEEP_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
# What XML forbids is written as _x0001_, and so is the underscore of a text that looks like that.
_UNSAFE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def add_cell(row: Element, reference: str, value: object, style: str | None = None) -> Element:
    cell = etree.SubElement(row, CELL, {"r": reference, "s": style} if style else {"r": reference})
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15:
        etree.SubElement(cell, _VALUE).text = str(value)
    elif text := cell_text(value):
        if len(text) > MAX_CELL:
            raise InputError(
                f"The cell {reference} would be past Excel's limit of {MAX_CELL:,} characters. Write .csv or "
                ".jsonl."
            )
        cell.set("t", "inlineStr")
        holder = etree.SubElement(cell, _INLINE)
        escaped = _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        etree.SubElement(holder, _TEXT, _KEEP_SPACES if text != text.strip() else None).text = escaped
    return cell
