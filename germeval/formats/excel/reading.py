"""Documents from the sheets of a workbook."""

import logging
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, cast

from germeval.documents import Document, SheetRow
from germeval.errors import InputError
from germeval.formats.excel.workbook import Workbook
from germeval.formats.options import ReadOptions
from germeval.formats.tables.headings import REVIEWED_LABELS, written_columns
from germeval.formats.tables.reading import find_header, read_table
from germeval.places import Place

log = logging.getLogger(__name__)


def read_xlsx(stream: BinaryIO, name: str, options: ReadOptions) -> Iterator[Document]:
    """Reads the sheet with our columns, or else with the most fields, and each other one with its header."""
    workbook, headed = Workbook(stream, name, options.sheet), []
    if options.remembered.sheet and not options.sheet:
        _prefer(workbook, options.remembered.sheet)
    for sheet in workbook.sheets:
        if sheet.head:
            header = find_header([texts for _, texts in sheet.head], options)
            number, first = sheet.head[max(header.position, 0)]
            names = header.names or first
            rank = (bool(written_columns(names)), header.score)
            headed.append((rank, names, number if header.position >= 0 else 0, sheet))
    best = max(headed, key=lambda found: found[0])[1] if headed else []
    if options.sheet and not workbook.named:
        # A workbook that we wrote is read under the flags of other files, as by `evaluate` and `train`.
        if not written_columns(best):
            listed = ", ".join(repr(sheet.title) for sheet in workbook.sheets)
            raise InputError(f"{name}: there is no sheet {options.sheet!r}. Set `sheet` to one of {listed}.")
        if len(headed) > 1:
            log.warning("%s: there is no sheet %r, so the sheet with labels is read.", name, options.sheet)
    if workbook.named and REVIEWED_LABELS not in best and workbook.has_review():
        log.warning(
            "%s: its review sheet is not read, because `sheet` names another sheet, %r.", name, options.sheet
        )
    may_lack_zeros = not (workbook.package or options.taxonomy)
    for _, names, header_row, sheet in headed:
        title = sheet.title if len(headed) > 1 else ""
        where = f"{name}, sheet {title!r}" if title else name
        # An editor may add a column of notes to one sheet of a review, and not to the others.
        if set(names) - {""} == set(best) - {""} or (REVIEWED_LABELS in names and REVIEWED_LABELS in best):
            rows = ((Place(name, n, "row", title), texts, values) for n, texts, values in sheet.rows())
            for document in read_table(
                rows, where, options, on_columns=partial(sheet.refuse_uncomputed, where)
            ):
                row = cast(Place, document.place).row
                document.sheet_row = SheetRow(workbook.checksum, sheet.title, header_row, names, row)
                if may_lack_zeros and any(re.fullmatch(r"[1-9][\d.]*", path[-1]) for path in document.labels):
                    log.warning("%s: number formats are read only from .xlsx, so 01.10 may become 1.1.", name)
                    may_lack_zeros = False
                yield document
        else:
            log.warning(
                "%s: this sheet is not read, as it has other columns. To read it, select it with `sheet`.",
                where,
            )


def _prefer(workbook: Workbook, title: str) -> None:
    """Keep to the sheet that a model remembers, unless an editor's work might stand on another."""
    same = [each for each in workbook.sheets if each.title.casefold() == title.casefold()]
    if same and len(workbook.sheets) > 1 and not workbook.has_review():
        workbook.sheets = same
        log.warning(
            "%s: only %r is read, as in training. To read another sheet, pass `sheet`.", workbook.name, title
        )
