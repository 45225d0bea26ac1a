"""From labelled documents to a copy of the workbook that they were read from."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import BinaryIO, TypeAlias

from germeval.documents import Document, Prediction, SheetRow
from germeval.errors import InputError
from germeval.formats.excel.choices import looks_and_choices, store_choices
from germeval.formats.excel.copies.placement import ID
from germeval.formats.excel.copies.worksheet import Worksheet
from germeval.formats.excel.package import ROOT, Package
from germeval.formats.excel.styles import Styles
from germeval.formats.io.files import open_input, open_zip
from germeval.formats.io.spool import Spool
from germeval.formats.tables.added_columns import AddedColumns
from germeval.formats.tables.looks import Look

log = logging.getLogger(__name__)

_Record: TypeAlias = tuple[int, tuple[object, ...]]
"""A row's number and our cells. The first of them is its id, if that is only a position."""


def open_original(place: SheetRow, sources: Sequence[Path]) -> Package | None:
    """The workbook in which a document stands, or else None and a notice of why it cannot be copied."""
    path = Path(sources[0])
    if len(sources) > 1:
        obstacle = "there are several inputs"
    elif not path.is_file():
        obstacle = "the input is a pipe"
    elif not place.checksum:
        obstacle = f"{path} is not saved as an ordinary .xlsx"
    elif not place.header:
        obstacle = f"the sheet {place.sheet!r} has no header"
    else:
        with open_input(path) as stream:
            package = Package(open_zip(stream, str(path)), str(path))
        if package.checksum == place.checksum:
            return package
        obstacle = f"{path} has changed since it was read"
    log.warning(
        "The output is a new workbook, without your formulas, formats and other sheets, because %s.", obstacle
    )
    return None


def write_copy(
    output: BinaryIO, package: Package, labelled: Iterable[tuple[Document, Prediction]], added: AddedColumns
) -> None:
    sheets: dict[str, tuple[SheetRow, Spool[_Record]]] = {}
    needs_ids = False
    with ExitStack() as stack:
        for document, prediction in labelled:
            if (place := document.sheet_row) is None or place.checksum != package.checksum:
                raise InputError(f"Document {document.id} is not from {package.name}. Leave out `sources`.")
            if place.sheet not in sheets:
                sheets[place.sheet] = place, stack.enter_context(closing(Spool[_Record]("The workbook")))
            needs_ids |= document.is_numbered
            id = document.id if document.is_numbered else None
            sheets[place.sheet][1].add((place.row, (id, *added.cells(document, prediction))), place.row)
        looks, choices = looks_and_choices(added)
        styles = Styles(package)
        for first, spool in sheets.values():
            Worksheet(package, first, {ID: Look(), **looks}, needs_ids, styles).write(spool)
        store_choices(package, choices)
        _make_plain(package)
        package.save(output)


def _make_plain(package: Package) -> None:
    """Excel opens no .xlsx that says it is a template or has macros."""
    package.declare(package.book, "sheet.main")
    if package.remove(package.book, "vbaProject"):
        log.warning("%s: its macros are not kept, as an .xlsx file cannot hold any.", package.name)
    if package.remove(ROOT, "origin"):
        log.warning(
            "%s: its digital signature is not kept, as it would be invalid for the changed copy.",
            package.name,
        )
