"""A taxonomy from rows. Those that are not a table yet, such as an outline, first become one."""

import logging
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from germeval.errors import InputError
from germeval.formats.tables.cells import is_path
from germeval.formats.tables.legends import is_totals
from germeval.formats.taxonomies.building import Builder
from germeval.formats.taxonomies.codes import code_parents
from germeval.formats.taxonomies.columns import columns_of
from germeval.formats.taxonomies.headings import (
    MAX_TITLE_ROWS,
    comes_again,
    header_position,
    hints_of,
    is_header,
)
from germeval.formats.taxonomies.naming import check_flat, find_naming
from germeval.formats.taxonomies.roles import STRUCTURE, GivenColumns, Roles, best, is_called, listed, remedy
from germeval.formats.taxonomies.rows import HEADER_SEARCH_ROWS, LineError, Row, is_code
from germeval.formats.taxonomies.structure import find_structure
from germeval.hierarchy_checks import check_hierarchy
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

_CODE_AND_TEXT = re.compile(r"(\S+?):?(\s+[-–:]\s+|\s+)([^>\s].*)")
_RCV1 = re.compile(r"parent:\s+(\S+)\s+child:\s+(\S+)\s+child-description:\s*(.*)")


@dataclass(frozen=True)
class TableReader:
    given: GivenColumns
    labels: Callable[[], Collection[str]]
    """The documents' labels, in lower case."""
    language: str | None = None

    def read(self, rows: list[Row]) -> Taxonomy:
        """Titles are skipped where they cannot be labels, and pointed out where they may be."""
        titles = _rows_set_apart(rows)
        if titles and (header_position(rows, self._is_named) or 0) < len(titles):
            below = self._below_titles(rows[len(titles) :])
            if not below.is_flat and not any(below.find((row.cells[-1],)) for row in titles):
                for row in titles:
                    log.warning("%r is skipped as a title. If it is a label, move it down.", row.cells[-1])
                return below
        taxonomy = self._below_titles(rows)
        first = taxonomy.index.get(rows[0].cells[0], len(taxonomy)) if len(rows) > 2 else len(taxonomy)
        is_alone = first < taxonomy.n_top and not any(first in parents for parents in taxonomy.parents)
        if is_alone and (titles or not taxonomy.is_flat):
            log.warning("%r is read as labels. If it is a title, start its line with '# '.", rows[0].cells[0])
        return taxonomy

    def _is_named(self, heading: str) -> bool:
        titles = (title for each in self.given.values() for title in listed(each))
        return any(is_called(heading, title) and not title.isdecimal() for title in titles)

    def _below_titles(self, rows: list[Row]) -> Taxonomy:
        if all(len(row.cells) == 1 for row in rows):
            if all(_RCV1.fullmatch(row.cells[0]) for row in rows):
                links = [Row(row.line, list(_RCV1.findall(row.cells[0])[0])) for row in rows]
                return self.table(["parent", "id", "name"], links)
            rows = self._split_at_spaces(rows)
        header, rows = self._take_header(rows)
        hints = hints_of(header)
        if self.given or not rows:
            return self.table(header, rows)
        if hints[:2] == ["parent", "children"] or (set(hints) <= {"level"} and _are_families(rows)):
            pairs = [Row(row.line, [row.cells[0], child]) for row in rows for child in row.cells[1:] or [""]]
            return self.table(["parent", "child"], pairs)
        if (
            not header
            and not any(any(row.cells[:-1]) for row in rows)
            and len({len(row.cells) for row in rows}) > 1
        ):
            return self._outline(rows)
        is_aligned = all(row.cells[0] and not any(row.cells[1:-1]) for row in rows)
        if not header and is_aligned and len({row.cells[0] for row in rows}) < len(rows):
            rows = [Row(row.line, list(filter(None, row.cells))) for row in rows]  # Edges, with more tabs.
        return self.table(header, rows)

    def _outline(self, rows: list[Row]) -> Taxonomy:
        """A line such as "510 Mathematics" is one label, unless documents use its code or its name."""
        parts = _codes_and_names(rows)
        is_split = self._is_used(chain(*parts))
        cells = [[name, code] for code, _, name in parts] if is_split else [row.cells[-1:] for row in rows]
        rows = [Row(row.line, [str(len(row.cells)), *own]) for row, own in zip(rows, cells, strict=True)]
        return self.table([], rows, depth=[1], name=[2], id=[3] if is_split else [])

    def _split_at_spaces(self, rows: list[Row]) -> list[Row]:
        """Lines in which spaces separate two codes, or a code from its name, as rows of two cells."""
        if _are_spaced_pairs(rows):
            return [Row(row.line, row.cells[0].split()) for row in rows]
        parts = _codes_and_names(rows)
        coded = {code: (gap, text) for code, gap, text in parts if is_code(code)}
        if len(coded) < 2:
            return rows
        has_paths = all(map(str.isdecimal, coded)) and any(is_path(text) for _, text in coded.values())
        is_spaced = all(gap != " " for gap, _ in coded.values())
        if has_paths or is_spaced or code_parents(list(coded)) or self._is_used(coded):
            return [Row(row.line, [code, text]) for row, (code, _, text) in zip(rows, parts, strict=True)]
        return rows

    def _is_used(self, cells: Iterable[str]) -> bool:
        """Whether any of them is a label of the documents."""
        return any(cell.casefold() in self.labels() for cell in cells)

    def _take_header(self, rows: list[Row]) -> tuple[list[str], list[Row]]:
        position = header_position(rows, self._is_named)
        if position is None:
            position = next((i for i, row in enumerate(rows[: MAX_TITLE_ROWS + 1]) if len(row.cells) > 1), 0)
            if position and (
                len(rows[position].cells) < 3 or comes_again(rows[0], rows[:HEADER_SEARCH_ROWS])
            ):
                return [], rows
            if not self._starts_with_header(rows[position:]):
                return [], rows
        header, below = rows[position].cells, rows[position + 1 :]
        if not is_header(header) and not any(map(self._is_named, header)) and self._is_used(header):
            return [], rows[position:]
        if not is_header(header) and not self.given:
            level = logging.INFO if len(header) > 1 else logging.WARNING  # One word may well be a label.
            log.log(level, "%.80r is read as the taxonomy's header or title.", ", ".join(header))
        is_title = len(header) == 1 and any(len(row.cells) > 1 for row in below)
        return [] if is_title else header, [row for row in below if row.cells != header]

    def _starts_with_header(self, rows: list[Row]) -> bool:
        """Above names alone, a header shows only in that no other row shares a cell with it."""
        first = rows[0].cells if len(rows) > 3 else []
        cells = [cell for row in rows[1 : 4 * HEADER_SEARCH_ROWS] for cell in row.cells]
        has_codes = any(
            is_code(cell) and any(is_code(row.cell(i)) for row in rows[1:HEADER_SEARCH_ROWS])
            for i, cell in enumerate(first)
        )
        if len(first) < 2 or not all(first) or has_codes or any(map(is_path, first)):
            return False
        if len(set(cells)) == len(cells) or comes_again(rows[0], rows):
            return False
        if len(first) > 2 or any(hints_of(first)):
            return True
        if self.given or self._is_used(first):
            return False
        either = f"{remedy(parent=first[0], child=first[1])}. If not, pass {remedy(parent=1, child=2)}"
        raise LineError(rows[0].line, f"no other row links to this one. If it is a header, pass {either}.")

    def table(self, header: Sequence[str], rows: Sequence[Row], **known: str | Sequence[int]) -> Taxonomy:
        """`known` has the roles that follow from the file's form."""
        if not rows:
            return Taxonomy.from_edges([])
        if header and rows[1:] and is_totals(last := rows[-1].cells, rows[-2].cells) and any(last[:-1]):
            problem = "this looks like a row of totals. Delete it, or if it is a label, move it up."
            raise LineError(rows[-1].line, problem)
        roles, given = Roles(columns_of(header, rows, self.labels)), {**known, **self.given}
        roles.assign(given)
        # A few cells beyond the header are the ends of names that held the delimiter.
        long = next((row for row in rows if 0 < len(header) < len(row.cells)), None)
        is_open = STRUCTURE.isdisjoint(given)
        if long and is_open and roles.columns[len(header) - 1].hint in ("name", "child", "path"):
            raise LineError(long.line, "the row has more cells than the header. Put its name in quotes.")
        is_flat = is_open and not find_structure(roles)
        find_naming(roles, given)
        if not (roles.id or roles.name or roles.child or roles.level or roles.path):
            raise roles.refusal("No column holds the labels.")
        if is_flat:
            check_flat(roles)
        taxonomy = Builder(roles, rows).taxonomy(self.language)
        if is_open:
            turned = replace(roles, parent=roles.child, child=roles.parent, level=roles.level[::-1])
            either = (
                f"{turned.as_parameter()} to swap parents and children, or {roles.as_parameter()} to keep "
                "them"
            )
            check_hierarchy(taxonomy, f"Pass {either}.")
            if len(roles.filled) > 2 or (roles.path and roles.path.is_code):
                size = f"{counted(len(taxonomy), 'label')}, {taxonomy.n_top:,} at the top"
                log.info(
                    "The taxonomy has %s. Its columns are read as if you had passed %s.",
                    size,
                    roles.as_parameter(),
                )
        return taxonomy

    def names(self, taxonomy: Taxonomy, rows: list[Row]) -> Taxonomy:
        """The taxonomy under the names that the rows give to its ids or notations."""
        header, rows = self._take_header(rows)
        roles, codes = Roles(columns_of(header, rows, self.labels)), {*taxonomy.labels, *taxonomy.notations}
        roles.id = best(roles.free, lambda column: len(codes.intersection(column.values)))
        roles.name = best(roles.free, lambda c: (c.hint == "name", not c.is_code, not c.is_note))
        names = Builder(roles, rows).by_id(roles.name.cells if roles.name else (), is_name=True)
        spellings = zip(taxonomy.labels, taxonomy.notations or taxonomy.labels, strict=True)
        found = {label: names.get(label) or names.get(notation) for label, notation in spellings}
        missing = [label for label, name in found.items() if not name]
        if len(missing) == len(found):
            raise InputError(
                f"It names none of the labels, such as {missing[-1]!r}. Give lines of code<TAB>name."
            )
        if missing:
            log.warning("The file of names lacks %s, such as %r.", counted(len(missing), "label"), missing[0])
        pairs = zip(found.values(), taxonomy.names, strict=True)
        return taxonomy.with_names(tuple(new or old for new, old in pairs))


def _rows_set_apart(rows: list[Row]) -> list[Row]:
    """The first few rows, if each has one cell and the list's only empty line follows them."""
    n = max((i for i in range(1, len(rows)) if rows[i].line > rows[i - 1].line + 1), default=0)
    if not 0 < n <= min(MAX_TITLE_ROWS, len(rows) - 2) or _are_spaced_pairs(rows):
        return []
    *margin, _ = rows[0].cells
    is_lone = all(row.cells[:-1] == margin and not is_path(row.cells[-1]) for row in rows[:n])
    return rows[:n] if is_lone and not any(margin) and any(rows[n].cells[: len(margin) + 1]) else []


def _codes_and_names(rows: list[Row]) -> list[tuple[str, ...]]:
    """Each line as its code, the gap and the rest. Only the first, which may be a header, can lack a code."""
    parts: dict[str, tuple[str, ...]] = {}
    for row in rows:
        found = _CODE_AND_TEXT.fullmatch(row.cells[-1])
        if not found or found[1] in parts or (parts and not is_code(found[1])):
            return []
        parts[found[1]] = found.groups()
    return list(parts.values())


def _are_spaced_pairs(rows: Sequence[Row]) -> bool:
    """Two words on each line are a parent and a child if they are codes, or if some child has children."""
    if not rows or any(len(row.cells[0].split()) != 2 for row in rows):
        return False
    parents, children = map(set, zip(*(row.cells[0].split() for row in rows), strict=True))
    return bool(parents & children) or all(re.search(r"\d", word) for word in parents | children)


def _are_families(rows: Sequence[Row]) -> bool:
    """Whether each row is a parent and its children: it starts anew, with a label that another row lists."""
    heads = {row.cells[0] for row in rows}
    if len(heads) < max(len(rows), 2) or all(len(row.cells) < 3 for row in rows):
        return False
    children = [cell for row in rows for cell in row.cells[1:]]
    n_roots = len(heads.difference(children))
    return all(children) and (
        n_roots == 1 or (len(set(children)) == len(children) and 2 * n_roots <= len(rows))
    )
