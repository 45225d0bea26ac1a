"""The cells of a workbook, as they are shown.

calamine reads the values. It knows no number formats, and takes a formula without a value for an empty cell,
so in an .xlsx those two are looked up in the XML.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date, datetime, time
from functools import cached_property
from io import BytesIO
from itertools import islice
from typing import Any, BinaryIO

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from germeval.errors import InputError
from germeval.formats.excel.choices import CHOICES_SHEET
from germeval.formats.excel.package import NAMESPACE, Package, unreadable
from germeval.formats.excel.sheet_xml import SheetXml, column_number, letters
from germeval.formats.io.files import check_growth, open_zip
from germeval.formats.tables.headings import COVERED, REVIEWED_LABELS
from germeval.formats.tables.reading import HEADER_ROWS
from germeval.formats.tables.translation import english_header
from germeval.formats.tables.writing import cell_text

MAX_EMPTY_CELLS = 20_000_000
"""calamine holds the whole rectangle around a sheet's cells, at 32 bytes each."""

_SIGNS_OF_REVIEW = [
    re.compile(sign) for sign in (rb"reviewed[\W_]*labels", rb"kategorien[\W_]*bitte", b"<r>", b":r>", b"<\0")
]
"""In lower case: an editor's heading in either language, or text in pieces or UTF-16, which may hide one."""
_PADDED = re.compile(r"(0+)(?:\.(0+))?")
_UNCOMPUTED = (
    rb'<c r="([A-Z]+)(\d+)"(?![^>]* t="(?!n"))[^>]*>\s*<f(?:[^>]*/>|[^/]*?>[^<]*</f>)\s*(?:%b)?\s*</c>'
)


class Workbook:
    """`sheets` are the one of a given name, or else all the visible ones."""

    def __init__(self, stream: BinaryIO, name: str, sheet: str | None = None) -> None:
        data = stream.read()
        self.name, self.size, self.package, self.checksum = name, len(data), None, 0
        if data.startswith(b"PK"):
            archive = open_zip(BytesIO(data), name)
            if "content.xml" in archive.namelist():
                _check_open_document(archive.read("content.xml"), name, len(data))
            elif (package := Package(archive, name)).book.endswith(".xml"):
                self.package = package
                # Strict Open XML has other namespaces, and cannot be copied.
                self.checksum = package.checksum if NAMESPACE in package.read(package.book).tag else 0
        try:
            self.book = CalamineWorkbook.from_filelike(BytesIO(data))
        except PasswordError:
            raise InputError(f"{name}: this workbook has a password. Save it without one.") from None
        except CalamineError as error:
            raise unreadable(name, error) from None
        listed = [each for each in self.book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        self._all = [Sheet(self, each.name, each.visible == SheetVisibleEnum.Visible) for each in listed]
        self.named = [each for each in self._all if each.title.casefold() == (sheet or "").casefold()]
        self.sheets = self.named or [
            each for each in self._all if each.is_visible and each.title != CHOICES_SHEET
        ]

    def has_review(self) -> bool:
        """Whether any sheet has an editor's column, even a hidden sheet."""
        if package := self.package:
            contents = (
                package.bytes_of(part).lower() for part in package.parts_of("sharedStrings", "worksheet")
            )
            if not any(sign.search(content) for content in contents for sign in _SIGNS_OF_REVIEW):
                return False
        return any(REVIEWED_LABELS in texts for sheet in self._all for _, texts in sheet.head)

    @cached_property
    def paddings(self) -> dict[bytes, tuple[int, int]]:
        """By cell format, the least digits before and after the point: 01.10 has the number format 00.00."""
        if not (self.package and (parts := self.package.parts_of("styles"))):
            return {}
        styles = self.package.read(parts[0])
        codes = {each.get("numFmtId"): each.get("formatCode") for each in styles.iterfind("{*}numFmts/*")}
        shown = (
            ({"2": "0.00"} | codes).get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/*")
        )
        found = enumerate(map(_PADDED.fullmatch, shown))
        return {b"%d" % style: (len(padded[1]), len(padded[2] or "")) for style, padded in found if padded}

    @cached_property
    def string_sizes(self) -> list[int]:
        package = self.package
        xml = b"".join(map(package.bytes_of, package.parts_of("sharedStrings"))) if package else b""
        starts = [found.start() for found in re.finditer(rb"<(?:\w+:)?si\b", xml)]
        return [end - start for start, end in zip(starts, [*starts[1:], len(xml)], strict=False)]


class Sheet:
    def __init__(self, workbook: Workbook, title: str, is_visible: bool) -> None:
        self._workbook, self.title, self.is_visible = workbook, title, is_visible
        self._paddings: dict[tuple[int, int], tuple[int, int]] = {}
        self._uncomputed: list[tuple[int, int]] = []

    @cached_property
    def head(self) -> list[tuple[int, list[str]]]:
        """The rows that may be the header, with their numbers."""
        return [(number, english_header(texts)) for number, texts, _ in islice(self.rows(), HEADER_ROWS)]

    @cached_property
    def _cells(self) -> Any:
        workbook, book = self._workbook, self._workbook.book
        if (package := workbook.package) and (part := package.sheets().get(self.title)):
            self._survey(xml := SheetXml(package, part), package)
            if not xml.is_utf8:  # calamine reads no other encoding.
                package.replace(part, package.read(part))
                package.save(saved := BytesIO())
                book = CalamineWorkbook.from_filelike(BytesIO(saved.getvalue()))
        try:
            with suppress(MergedCellsNotSupported):
                cells = book.get_sheet_by_name(self.title, load_merged_cells=True)
                return cells, sorted(cells.merged_cell_ranges, reverse=True)
            return book.get_sheet_by_name(self.title, load_merged_cells=False), []
        except CalamineError as error:
            raise unreadable(workbook.name, error) from None

    def _survey(self, xml: SheetXml, package: Package) -> None:
        """Refuses what would not fit in memory, and notes what calamine does not tell."""
        workbook, (width, height) = self._workbook, xml.extent()
        if width * height > MAX_EMPTY_CELLS + len(xml.data):
            raise InputError(
                f"{workbook.name}: the sheet {self.title!r} reaches {letters(width)}{height}, which exceeds "
                f"the limit of {MAX_EMPTY_CELLS:,} empty cells. Delete the stray cells far from the table."
            )
        sizes = workbook.string_sizes  # Each cell gets a copy of its text.
        with package.reading():
            used = map(int, re.findall(rb't="s"[^<]*<v>(\d{1,9})', xml.data))
            check_growth(workbook.name, workbook.size, sum(map(sizes.__getitem__, used)))
        if paddings := workbook.paddings:
            for column, row, style in re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]*? s="(\d+)"', xml.data):
                if style in paddings:
                    self._paddings[int(row), column_number(column) - 1] = paddings[style]
        if re.search(rb"<f[ >]", xml.data):
            # A program that computes no formulas stores nothing, or 0 and a request to compute them.
            stores_zeros = b'fullCalcOnLoad="1"' in package.bytes_of(package.book)
            pattern = _UNCOMPUTED % (rb"<v/>|<v>0?</v>" if stores_zeros else rb"<v/>|<v></v>")
            self._uncomputed = [
                (column_number(column), int(row)) for column, row in re.findall(pattern, xml.data)
            ]

    def refuse_uncomputed(self, name: str, columns: Collection[int]) -> None:
        for column, row in self._uncomputed if self._cells else ():
            if column - 1 in columns:
                raise InputError(
                    f"{name}, cell {letters(column)}{row}: this formula has no value, as it was never "
                    "computed. Open the workbook in a spreadsheet program, and save it again."
                )

    def rows(self, read: Collection[int] = ()) -> Iterator[tuple[int, list[str], list[Any]]]:
        """The rows that hold anything: their number, their cells as text, and their cells as stored.

        A merged cell counts in each of its rows. A formula without a value is refused in the columns `read`.
        """
        self.refuse_uncomputed(self._workbook.name, read)
        cells, waiting = self._cells[0], list(self._cells[1])
        margin, merged = [""] * (cells.start[1] if cells.start else 0), list[Any]()
        for number, stored in enumerate(cells.iter_rows(), 1):
            if stored.count("") == len(stored):
                continue
            values = margin + stored
            texts = values.copy()
            for i, value in enumerate(values):
                if type(value) is not str:
                    texts[i], values[i] = _shown(value, self._paddings.get((number, i)))
            while waiting and waiting[-1][0][0] < number:
                (top, left), (bottom, right) = waiting.pop()
                if left < len(texts):
                    first = (texts[left], values[left]) if top == number - 1 else ("", "")
                    merged.append((bottom, left, min(right, len(texts) - 1), first))
            merged = [each for each in merged if each[0] >= number - 1]
            for _, left, right, first in merged:
                texts[left], values[left] = first
                texts[left + 1 : right + 1] = [COVERED] * (right - left)
            if any(map(str.strip, texts)):
                yield number, texts, values


def _shown(value: Any, padding: tuple[int, int] | None) -> tuple[str, Any]:
    """The text and the value. A number has the zeros that its format shows, and no digit is rounded away."""
    if type(value) is float and value.is_integer():
        value = int(value)
    text = cell_text(value)
    if padding and type(value) in (int, float) and value >= 0 and "e" not in text:
        whole, _, fraction = text.partition(".")
        text = f"{whole.zfill(padding[0])}.{fraction.ljust(padding[1], '0')}".rstrip(".")
        return text, text if text.startswith("0") and value >= 1 else value
    return text, datetime.combine(value, time()) if type(value) is date else value


def _check_open_document(content: bytes, name: str, packed: int) -> None:
    """calamine reports no merged cells of such a file, and spells out each repeated cell."""
    for row in re.findall(rb"(?s)<table:table-row [^>]*rows-repeated=.*?</table:table-row>", content):
        if repeats := re.findall(rb'repeated="(\d+)"[^>]*(?<!/)>', row if b"<text:p" in row else b""):
            check_growth(name, packed, int(repeats[0]) * (1 + sum(map(int, repeats[1:]))) * len(row))
    if re.search(rb'number-rows-spanned="(?!1")', content):
        raise InputError(f"{name}: merged cells cannot be read from an OpenDocument file. Save it as .xlsx.")
