"""Where a record is in its file."""

from typing import Self


class Place(str):
    """As text it is what a message shows, such as "books.xlsx, sheet 'Herbst', row 7".

    Attributes
    ----------
    file : str
        The name of the file, or of whatever else holds the record.
    row : int
        The number of the row, line or record, as `unit` says.
    sheet : str
        The sheet, where a workbook has several that could be read.
    line : int
        The line on which a record of an XML file starts, or 0.
    """

    __slots__ = ("file", "line", "row", "sheet", "unit")
    file: str
    row: int
    unit: str
    sheet: str
    line: int

    def __new__(cls, file: str, row: int, unit: str = "line", sheet: str = "", line: int = 0) -> Self:
        within = f"{file}, sheet {sheet!r}" if sheet else f"{file}, line {line}" if line else file
        place = str.__new__(cls, f"{within}, {unit} {row}")
        place.file, place.row, place.unit, place.sheet, place.line = file, row, unit, sheet, line
        return place

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.file, self.row, self.unit, self.sheet, self.line)

    def renamed(self, file: str) -> "Place":
        return Place(file, self.row, self.unit, self.sheet, self.line)


def file_of(place: str) -> str:
    """Empty for a place that is only text, as that of a document which a program made."""
    return place.file if isinstance(place, Place) else ""
