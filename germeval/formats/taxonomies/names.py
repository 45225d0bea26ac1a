"""A file that gives names to the codes of a taxonomy."""

import logging
from collections.abc import Iterator

from germeval.errors import InputError
from germeval.formats.taxonomies.builders import bare, renamed
from germeval.formats.taxonomies.headings import column_of, roles_of, take_header
from germeval.formats.taxonomies.rows import LineError, Row
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)


def with_names(taxonomy: Taxonomy, rows: Iterator[Row]) -> Taxonomy:
    """The rows give a name for each id or notation."""
    names = _read_names(rows)
    codes = zip(taxonomy.labels, taxonomy.notations or taxonomy.labels, strict=True)
    found = {label: names.get(label) or names.get(notation, "") for label, notation in codes}
    missing = [label for label, name in found.items() if not name]
    if len(missing) == len(found):
        raise InputError(
            f"It names none of the labels, such as {missing[-1]!r}. Give lines of code<TAB>name."
        )
    if missing:
        log.warning("The file of names lacks %s, such as %r.", counted(len(missing), "label"), missing[0])
    return taxonomy.with_names(renamed(taxonomy, found).names)


def _read_names(rows: Iterator[Row]) -> dict[str, str]:
    header, rows = take_header(rows)
    roles = roles_of(header)
    code, name = column_of(roles, "id", "notation", "child", "class"), column_of(roles, "name", "class")
    if code is None or name is None or code == name:
        code, name = 0, 1
    names: dict[str, Row] = {}
    for row in rows:
        if row.cell(name):
            first = names.setdefault(bare(row.cell(code)), row)
            if first.cells[name] != row.cells[name]:
                raise LineError(
                    row.line, f"{row.cells[code]!r} has another name on line {first.line}. Keep one."
                )
    return {label: row.cells[name] for label, row in names.items()}
