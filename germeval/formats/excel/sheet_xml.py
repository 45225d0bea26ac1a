"""The XML of a worksheet. Its rows are handled as bytes, which is several times quicker than as a tree."""

import re
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from datetime import date, datetime
from functools import cache, reduce
from html import escape
from itertools import chain, pairwise

from lxml import etree

from germeval.errors import InputError
from germeval.formats.excel.package import Element, Package, child, serialised
from germeval.formats.tables.looks import Look
from germeval.formats.tables.writing import cell_text

MAX_ROWS, MAX_COLUMNS, MAX_CELL = 1_048_576, 16_384, 32_767

CELL = re.compile(rb'(<c r="([A-Z]+)[^>]*+(?:(?<=/)>|>(?:[^<]++|<(?!/c>))*+</c>))')
"""Gives a whole cell, and the letters of its column."""
FILLED_CELL = re.compile(rb'<c r="([A-Z]+)[^>]*+(?<!/)>(?!</c>)')
_ROW = re.compile(rb'<row r="(\d+)"([^>]*?)/?>')
_UNUSUAL = re.compile(rb"""<(?:[!?]|(?:c|row)\b(?! r="[A-Z]*\d+"[^>']*+>))""")
# What XML forbids is written as _x0001_, and so is the underscore of a text that looks like that.
_UNSAFE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_EPOCH = datetime(1899, 12, 30)


@cache
def letters(column: int) -> str:
    """A for 1."""
    return letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""


@cache
def column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def bounds(reference: str) -> tuple[int, int, int, int]:
    """The first column and row of a range, and its last. Whole columns or rows give 0 for the other."""
    corners = [re.match(rb"\$?([A-Z]*)\$?(\d*)", corner) for corner in reference.encode().split(b":")]
    places = [(column_number(corner[1]), int(corner[2] or 0)) for corner in corners if corner]
    return *places[0], *places[-1]


class SheetXml:
    """`data` holds the rows as Excel spells them, and `frame` is the tree of everything else."""

    def __init__(self, package: Package, part: str) -> None:
        with package.reading():
            xml = package.bytes_of(part)
            start, end = xml.find(b"<sheetData>"), xml.rfind(b"</sheetData>")
            self.is_utf8 = not re.match(rb"(?i)\xff\xfe|\xfe\xff|[^>]*encoding=.(?!utf-8)", xml)
            if start < 0 or _UNUSUAL.search(xml, start, end) or not self.is_utf8:
                xml = _respelled(package.read(part))
                start, end = xml.find(b"<sheetData>"), xml.rfind(b"</sheetData>")
            self.data = xml[start + len(b"<sheetData>") : end]
            self.frame = package.parsed(xml[:start] + b"<sheetData>" + xml[end:])

    def rows(self) -> Iterator[tuple[int, bytes, bytes]]:
        """Each row's number, its other attributes, and the XML that holds its cells."""
        for row, following in pairwise(chain(_ROW.finditer(self.data), [None])):
            if row:
                yield int(row[1]), row[2], self.data[row.end() : following and following.start()]

    def extent(self, first: int = 1) -> tuple[int, int]:
        """The last column and the last row that hold anything, from the row `first` down."""
        start = next(
            (row.start() for row in _ROW.finditer(self.data) if int(row[1]) >= first), len(self.data)
        )
        end = max(self.data.rfind(closing) for closing in (b"</v>", b"</is>", b"</f>"))
        last = _ROW.match(self.data, self.data.rfind(b"<row ", 0, end)) if end > 0 else None
        columns = set(FILLED_CELL.findall(self.data, start))
        return max(map(column_number, columns), default=0), int(last[1]) if last else 0


def _respelled(sheet: Element) -> bytes:
    """Other programs may use UTF-16, a prefix or comments, or leave out the places of rows and cells."""
    namespace = etree.QName(sheet).namespace
    others = {prefix: uri for prefix, uri in sheet.nsmap.items() if uri != namespace}
    root = etree.Element(sheet.tag, sheet.attrib, others | {None: namespace})
    root.extend(sheet)
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    data, number = root.find("{*}sheetData"), 0
    data.text = ""
    for row in data:
        number, column = int(float(row.get("r") or number + 1)), 0
        _place(row, str(number))
        for cell in row.iterchildren("{*}c"):
            column = bounds(cell.get("r", ""))[0] or column + 1
            _place(cell, f"{letters(column)}{number}")
    return serialised(root)


def _place(element: Element, reference: str) -> None:
    others = {key: value for key, value in element.items() if key != "r"}
    element.attrib.clear()
    element.attrib.update([("r", reference), *others.items()])


def cell_xml(reference: str, value: object, style: str = "") -> bytes:
    """Text is stored as text, and so is never run as a formula. A date needs a `style` that shows it."""
    start = f'<c r="{reference}" s="{style}"' if style else f'<c r="{reference}"'
    if type(value) is not str:
        if isinstance(value, bool):
            return f'{start} t="b"><v>{value:d}</v></c>'.encode()
        if isinstance(value, date) and value.year > 1900:
            moment = datetime.fromisoformat(value.isoformat()).replace(tzinfo=None)
            value = (moment - _EPOCH).total_seconds() / 86_400
        if isinstance(value, int | float) and abs(value) < 1e15:
            return f"{start}><v>{value}</v></c>".encode()
        value = cell_text(value)
    if not value:
        return f"{start}/>".encode() if style else b""
    if len(value) > MAX_CELL:
        raise InputError(
            f"The cell {reference} exceeds Excel's limit of {MAX_CELL:,} characters. Write .csv."
        )
    if not value.isprintable() or "_x" in value:
        value = _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    text = escape(value, quote=False) if "&" in value or "<" in value or ">" in value else value
    return f'{start} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'.encode()


def set_columns(frame: Element, looks: Mapping[int, Look], styles: Mapping[int, str] | None = None) -> None:
    """Each column is cut out of the range that it lay in, which may be hidden."""
    if not looks:
        return
    listed = child(frame, "cols", ("sheetPr", "dimension", "sheetViews", "sheetFormatPr"))
    spans = [(int(span.get("min")), int(span.get("max")), span) for span in listed]
    listed.clear()
    for first, last, span in spans:
        for before, after in pairwise(
            [first - 1, *sorted(at for at in looks if first <= at <= last), last + 1]
        ):
            if after - before > 1:
                listed.append(piece := deepcopy(span))
                piece.attrib.update({"min": str(before + 1), "max": str(after - 1)})
    for at, look in looks.items():
        attributes = {
            "min": at,
            "max": at,
            "width": look.width,
            "customWidth": 1,
            "hidden": int(look.is_hidden),
        }
        attributes["style"] = int((styles or {}).get(at) or 0)
        etree.SubElement(listed, listed.tag[:-1], {key: str(value) for key, value in attributes.items()})
    listed[:] = sorted(listed, key=lambda span: int(span.get("min")))


def sheet_chunks(frame: Element, rows: Iterable[tuple[int, bytes, Iterable[bytes]]]) -> Iterator[bytes]:
    """A whole sheet. Each row is its number, its other attributes and its cells."""
    frame.find("{*}sheetData").text = ""
    start, closing, end = serialised(frame).partition(b"</sheetData>")
    yield start
    for number, attributes, cells in rows:
        yield b'<row r="%d"%b>%b</row>' % (number, attributes, b"".join(cells))
    yield closing + end
