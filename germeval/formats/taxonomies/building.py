"""The taxonomy that a table spells out, once its columns have their roles."""

import logging
import re
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from germeval.errors import InputError
from germeval.formats.tables.cells import split_path
from germeval.formats.tables.headings import whole_number
from germeval.formats.taxonomies.codes import code_parents
from germeval.formats.taxonomies.columns import TOP_MARKS, Column
from germeval.formats.taxonomies.graphs import ROOT
from germeval.formats.taxonomies.languages import with_languages
from germeval.formats.taxonomies.roles import Roles
from germeval.formats.taxonomies.rows import LineError, Row, is_code
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy, path_ids

log = logging.getLogger(__name__)

_ROOTS = ("root", "total")


class Builder:
    """Finds each row's label and the links, and then gives the labels what their rows hold."""

    def __init__(self, roles: Roles, rows: Sequence[Row]) -> None:
        self.roles, self.rows = roles, rows
        key = roles.child or roles.id or roles.name
        self.ids = list(key.cells) if key else []
        # Published lists end in footnotes, which stand alone where a code belongs.
        for i, row in enumerate(rows) if roles.id and roles.name and roles.id.is_code else ():
            if len(row.cells) == 1 and " " in row.cells[0] and not is_code(row.cells[0]):
                log.warning("Line %d of the taxonomy is skipped as a note: %.60r.", row.line, row.cells[0])
                self.ids[i] = ""
        self.links: list[tuple[str, str]] = []
        self.names: dict[str, str] = {}
        """Of the labels that no row names."""

    def taxonomy(self, language: str | None) -> Taxonomy:
        roles = self.roles
        if roles.parent:
            self._link_parents(roles.parent)
        elif roles.path and roles.path.is_code and not (roles.path.has_paths or roles.path.path_sign):
            parents = roles.path.parents or code_parents(roles.path.keys, is_certain=True)
            id_of = dict(zip(roles.path.keys, self.ids, strict=True))
            self.links = [(id_of[a], id_of[b]) for b, a in parents.items() if id_of[a] != id_of[b]]
        elif roles.level or roles.path or roles.depth:
            self._link_paths(list(self._paths()))
        labels = set(self.ids).union(*self.links, self.names) - {"", ROOT}
        # A single root above everything, as research corpora and trade statistics have it, is not a label.
        tops = labels.difference(child for parent, child in self.links if parent in labels)
        if len(tops) == 1 < len(labels) and min(tops).lower() in _ROOTS and roles.parent:
            labels -= tops
        # A label with several rows has a notation in each, and documents may give a path as the table does.
        notations = self.by_id(roles.notation.cells) if roles.notation else {}
        spelled = roles.path and (
            roles.path.path_sign or len(notations) < len(roles.path.values) > len(labels)
        )
        aliases = zip(roles.path.cells, self.ids, strict=True) if roles.path and spelled else ()
        taxonomy = Taxonomy.from_edges(
            filter(labels.issuperset, self.links),
            labels,
            self.names | self.by_id(self._names(), is_name=True),
            notations,
            [(spelling, id) for spelling, id in aliases if id in labels],
            notes=next((self.by_id(column.cells) for column in roles.free if column.is_note), None),
        )
        if roles.name and roles.name.language:
            names = {c.language: self.by_id(c.cells) for c in (roles.name, *roles.free) if c.language}
            return with_languages(taxonomy, names, language)
        _check_spellings(taxonomy, is_linked=roles.parent is not None)
        return taxonomy

    def by_id(self, cells: Sequence[str], *, is_name: bool = False) -> dict[str, str]:
        found: dict[str, str] = {}
        for row, id, cell in zip(self.rows, self.ids, cells, strict=False):
            if id and cell and found.setdefault(id, cell) != cell and is_name:
                first = self.rows[self.ids.index(id)].line
                raise LineError(row.line, f"{id!r} has another name on line {first}. Give each its own id.")
        return found

    def _names(self) -> Sequence[str]:
        """Where no one column of names tells the labels apart, all of them together."""
        name = self.roles.name
        if name is None or name.hint != "name" or name.language or self.roles.level:
            return name.cells if name else []
        parts = sorted([name, *self.roles.hinted("name")], key=lambda column: column.position)
        if len(parts) == 1 or name.n_filled == len(name.values):
            return name.cells
        joined = [
            " / ".join(dict.fromkeys(filter(None, own)))
            for own in zip(*(c.cells for c in parts), strict=True)
        ]
        return name.cells if len(set(joined)) == len(set(name.cells)) else joined

    def _link_parents(self, parent: Column) -> None:
        roles, own_ids = self.roles, self.ids
        ids_of = {} if roles.child else self._ids_of(parent.values.keys() - set(own_ids), parent)
        links = (
            (a, b) for cell, b in zip(parent.cells, own_ids, strict=True) for a in ids_of.get(cell, [cell])
        )
        # A database may mark the top by making a label its own parent.
        self.links = [(a, b) for a, b in links if a != b or roles.child]
        if parent in roles.names_of:
            pairs = zip(parent.cells, roles.names_of[parent].cells, strict=True)
            self.names = {above: name for cell, name in pairs for above in ids_of.get(cell, [cell])}

    def _ids_of(self, cells: set[str], parent: Column) -> dict[str, list[str]]:
        """For parents that are not ids: marks of the top, cells of another column, or lists of them."""
        if cells <= TOP_MARKS:
            return {cell: [] for cell in cells}
        roles = self.roles
        keys = [column for column in (roles.id, roles.name, roles.notation, *roles.free) if column]
        key = max(keys, key=lambda column: len(parent.values.keys() & column.values.keys()))
        if twice := [cell for cell in cells if key.values[cell] > 1]:
            line = self.rows[parent.cells.index(min(twice))].line
            raise LineError(line, f"several labels have the name {min(twice)!r}. Give the parent's id.")
        known = dict.fromkeys(TOP_MARKS, "") | dict(zip(key.keys, self.ids, strict=True))
        found: dict[str, list[str]] = {}
        for cell in sorted(cells):
            readings = ([cell], [whole_number(cell)], *(re.split(rf"\s*[{sign}]\s*", cell) for sign in "|;,"))
            if pieces := next((each for each in readings if all(piece in known for piece in each)), None):
                found[cell] = [known[piece] for piece in pieces]
        missing = [cell for cell in cells.difference(found) if cell.lower() not in _ROOTS]
        if missing and parent.is_code and parent not in roles.names_of:
            log.warning("The parent %r has no row of its own, so it has no name.", min(missing))
        return found

    def _paths(self) -> Iterator[LabelPath]:
        roles, path = self.roles, list[str]()
        if roles.path:
            sign = roles.path.path_sign
            yield from (split_path(cell.replace(sign, " > ") if sign else cell) for cell in roles.path.cells)
        elif roles.depth:
            if not roles.depth.depths:
                raise InputError(f"The column {roles.depth.title!r} needs a small number in every row.")
            steps = roles.id if roles.id and roles.id.n_filled == len(self.rows) else roles.name
            depths: list[int] = []
            for step, depth in zip(steps.cells if steps else [], roles.depth.depths, strict=True):
                while depths and depths[-1] >= depth:
                    depths.pop()
                path[len(depths) :] = [step]
                depths.append(depth)
                yield tuple(filter(None, path))
        else:  # Empty cells on the left repeat the row above, as in an outline.
            for row, *cells in zip(self.rows, *(column.cells for column in roles.level), strict=True):
                filled = [level for level, cell in enumerate(cells) if cell]
                if filled and (filled[0] > len(path) or len(filled) != filled[-1] - filled[0] + 1):
                    raise LineError(row.line, "a level is empty above one that is filled. Fill it in.")
                if filled:
                    path[filled[0] :] = cells[filled[0] : filled[-1] + 1]
                yield tuple(path) if filled else ()

    def _link_paths(self, paths: list[LabelPath]) -> None:
        """A row's id belongs to the last step of its path. A step without one goes by its name or path."""
        roles, id_of, given = self.roles, path_ids(paths), dict[LabelPath, str]()
        for row, path, id in zip(self.rows, paths, roles.id.cells if roles.id else (), strict=False):
            if id and path and given.setdefault(path, id) != id:
                shown = PATH_SEPARATOR.join(path)
                raise LineError(
                    row.line, f"{shown!r} has the ids {given[path]!r} and {id!r}. Give each its own name."
                )
        id_of |= given
        self.ids = [id_of.get(path, "") for path in paths]
        self.links = [(id_of[path[:-1]], id) for path, id in id_of.items() if len(path) > 1]
        self.names = {id: path[-1] for path, id in id_of.items()}
        if given and not roles.name:
            self.by_id([path[-1] if path else "" for path in paths], is_name=True)
        for depth, level in enumerate(roles.level):
            if level in roles.names_of:
                named = zip(paths, roles.names_of[level].cells, strict=True)
                self.names |= {id_of[path[: depth + 1]]: name for path, name in named if name}


def _check_spellings(taxonomy: Taxonomy, *, is_linked: bool) -> None:
    """A parent that was typed in two ways splits its branch. Codes may differ by case, so none are merged.

    In a path the two become siblings. Where rows are linked by their labels, one of them lands at the top.
    """
    labels, names, parents = taxonomy.labels, taxonomy.names, taxonomy.parents
    inner = {parent for above in parents for parent in above}
    unnamed = [label for label in sorted(inner) if labels[label].endswith(names[label])]
    suspects = {(_folded(names[label]), parents[label]): label for label in unnamed}
    for label in range(len(taxonomy)) if suspects else ():
        typed = labels[label] if is_linked else names[label]
        key = _folded(typed)
        twin = suspects.get((key, parents[label]), suspects.get((key, ())) if is_linked else None)
        if twin is not None and twin != label and names[twin] != typed:
            raise InputError(
                f"{names[twin]!r} and {typed!r} would be two labels. If they are one, spell them the same "
                "way. If not, give each a row of its own under the header 'id, parent, name'."
            )


def _folded(label: str) -> str:
    return normalize("NFKC", label).casefold().rstrip(".")
