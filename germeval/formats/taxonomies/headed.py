"""The shapes of a taxonomy table with a header. The headings choose the shape, and the rows must fit it."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from germeval.errors import InputError
from germeval.formats.tables.cells import is_path, split_path
from germeval.formats.tables.headings import level_columns, whole_number
from germeval.formats.tables.legends import is_totals
from germeval.formats.taxonomies.builders import (
    are_parents_with_children,
    bare,
    code_links,
    from_parents_with_children,
    from_paths_with_ids,
    from_typed_links,
    level_paths,
    renamed,
)
from germeval.formats.taxonomies.concepts import Concept, from_concepts
from germeval.formats.taxonomies.headings import child_column, column_of, language_of, roles_of
from germeval.formats.taxonomies.rows import LineError, Row
from germeval.taxonomy import LabelPath, Taxonomy

log = logging.getLogger(__name__)

HEADERS = "'parent, child', 'id, parent, name', 'level 1, level 2', 'parent, children' or 'id, name'"


class Table:
    def __init__(self, header: Sequence[str], rows: Iterable[Row], language: str | None) -> None:
        self.header, self.rows, self.language = header, list(rows), language
        self.roles = roles_of(header)
        self._cells = cache(self._column)
        self.id = column_of(self.roles, "id", "notation")
        self.name_columns = self._columns("name") or self._columns("class")

    def taxonomy(self) -> Taxonomy:
        self._check_totals()
        roles = self.roles
        if roles[:2] == ["parent", "children"]:
            return from_parents_with_children(self.rows)
        # IAB's taxonomies have ids, parents and levels, and then a column without a heading.
        long = next((row for row in self.rows if len(row.cells) > len(roles)), None)
        if long and not {"id", "parent", "level"} <= set(roles):
            raise LineError(
                long.line,
                "the row has more cells than the header. Name every column, and quote a label "
                "that holds the separator.",
            )
        if self.id is not None and ("level" in roles or "path" in roles) and self._is_running_number():
            self.id = None
        # Two such columns alone are an edge list, in which a child may come again as a parent.
        branch = level_columns(self.header, []) if "level" not in roles else []
        if len(branch) > 2 or (branch and self.id is not None and not self._is_running_number()):
            return self._from_paths(level_paths(branch, self.rows))
        has_levels = "level" in roles or "path" in roles
        if ("parent" in roles and (self.id is not None or not has_levels)) or (
            "child" in roles and not has_levels
        ):
            return self._from_links()
        if "level" in roles:
            return self._from_paths(self._level_paths())
        if "path" in roles:
            return self._from_paths((row, split_path(row.cell(roles.index("path")))) for row in self.rows)
        is_outline = "depth" in roles and (self.id is not None or self.name_columns)
        if is_outline and not code_links(self._cells(self.id)):
            return self._from_paths(self._outline_paths())
        return self._from_list()

    def _check_totals(self) -> None:
        """Without an amount beside it, "Total" is a label like any other."""
        if (
            len(self.rows) > 1
            and is_totals(last := self.rows[-1].cells, self.rows[-2].cells)
            and any(last[:-1])
        ):
            raise LineError(
                self.rows[-1].line,
                "this looks like a row of totals. Delete it, or if it is a label, move it up.",
            )

    def _columns(self, role: str) -> list[int]:
        return [i for i, own in enumerate(self.roles) if own == role]

    def _column(self, column: int | None) -> list[str]:
        return [bare(row.cell(column)) for row in self.rows]

    def _is_running_number(self) -> bool:
        is_counting = self._cells(self.id) == [str(n) for n in range(1, len(self.rows) + 1)]
        return is_counting and self.header[self.id or 0].lower().rstrip(".") in ("nr", "nummer")

    def _refusal(self, problem: str) -> InputError:
        found = ", ".join(map(repr, self.header))
        return InputError(f"{problem} The headings are {found}. Rename them to a header such as {HEADERS}.")

    def _from_links(self) -> Taxonomy:
        """Each row is a label and its parent."""
        roles, child = self.roles, child_column(self.roles)
        parents = (
            self._columns("parent") or self._columns("class") or self._columns("name") or self._columns("id")
        )
        # Of "parent_name" and "parent_id", the one that the labels' own column answers.
        labels = self._cells(child)
        parent = max(parents, key=lambda i: len(set(self._cells(i)) & set(labels)), default=None)
        if parent is None or child is None or parent == child:
            raise self._refusal("A parent and a child need a column each.")
        name = next((i for i in self.name_columns if i not in (parent, child)), None)
        names = {label: text for label, text in zip(labels, self._cells(name), strict=True) if label and text}
        above = self._parents_as_ids(self._cells(parent), labels, names)
        links = list(zip(above, labels, strict=True))
        if name is not None and language_of(self.header[name]) and "child" not in roles:
            return self._from_concepts(link for link in links if all(link))
        return from_typed_links(links, names)

    def _parents_as_ids(self, parents: list[str], labels: list[str], names: dict[str, str]) -> list[str]:
        """A parent may be given by name. Databases mark the top with 0, NULL or the label itself."""
        uses, ids = Counter(names.values()), set(labels)
        id_of = {name: id for id, name in names.items() if name not in ids}
        id_of |= dict.fromkeys(
            {"0", "-1", "-", "NULL", "null", "None", "\\N"} - ids if self.id is not None else (), ""
        )
        # pandas writes 1.0 for the id 1 in a column with gaps.
        id_of |= {
            parent: whole_number(parent) for parent in set(parents) - ids if whole_number(parent) in ids
        }
        for row, parent in zip(self.rows, parents, strict=True):
            if parent not in ids and uses[parent] > 1:
                raise LineError(row.line, f"several labels have the name {parent!r}. Give the parent's id.")
        found = [id_of.get(parent, parent) for parent in parents]
        if names and "child" not in self.roles and (missing := set(found) - ids - {"", "Root", "root"}):
            log.warning("The parent %r has no row of its own, so it is a label without a name.", min(missing))
        return [
            "" if names and parent == label else parent for parent, label in zip(found, labels, strict=True)
        ]

    def _level_paths(self) -> Iterator[tuple[Row, LabelPath]]:
        numbers = {i: int(re.findall(r"\d+", self.header[i])[0]) for i in self._columns("level")}
        columns = sorted(numbers, key=numbers.__getitem__)
        if sorted(numbers.values()) != list(range(min(numbers.values()), max(numbers.values()) + 1)):
            raise self._refusal("Each level needs exactly one column.")
        paths = list(level_paths(columns, self.rows))
        if min(numbers.values()) > 1:
            raise self._refusal("The top level has no column.")
        if len(paths) > 2 and are_parents_with_children([Row(row.line, list(path)) for row, path in paths]):
            raise self._refusal("The rows are parents with their children, and not levels.")
        return iter(paths)

    def _outline_paths(self) -> Iterator[tuple[Row, LabelPath]]:
        """A column gives each row's level, and a label follows its parent."""
        step = self.name_columns[0] if self.id is None else self.id
        depths = [re.findall(r"\d+", cell) for cell in self._cells(self.roles.index("depth"))]
        path: list[str] = []
        for row, depth in zip(self.rows, depths, strict=True):
            if len(depth) != 1 or not 0 <= (level := int(depth[0]) - int(depths[0][0])) <= len(path):
                raise LineError(row.line, "the row's level does not follow from the row above. Correct it.")
            path[level:] = [bare(row.cell(step))]
            yield row, tuple(path)
        # In an outline, that would leave all but the last top label without children.
        levels = [int(depth) for (depth,) in depths]
        if len(set(levels)) > 1 and levels == sorted(levels) and levels[0] == levels[1]:
            raise self._refusal("The rows are sorted by level, so they do not show each label's parent.")

    def _from_paths(self, paths: Iterable[tuple[Row, LabelPath]]) -> Taxonomy:
        taxonomy = from_paths_with_ids((bare(row.cell(self.id)), path) for row, path in paths)
        if self.id is None or (not self._columns("name") and "depth" not in self.roles):
            return taxonomy
        if any(map(language_of, self.header)):
            ids = taxonomy.labels
            return self._from_concepts(
                (ids[p], ids[c]) for c, parents in enumerate(taxonomy.parents) for p in parents
            )
        return renamed(taxonomy, dict(zip(self._cells(self.id), self._names(), strict=True)))

    def _from_list(self) -> Taxonomy:
        """Ids with names. Only the codes themselves can nest them."""
        self.id = child_column(self.roles)
        if self.id is None:
            raise self._refusal("No column holds the labels.")
        labels = self._cells(self.id)
        names = self._names()
        self._check_unused(labels, names)
        if self.name_columns == [self.id] and any(map(is_path, labels)):
            return Taxonomy.from_paths(map(split_path, labels))
        if any(map(is_path, names)) and not any(map(language_of, self.header)):
            return from_paths_with_ids(zip(labels, map(split_path, names), strict=True))
        return self._from_concepts(code_links(set(labels)))

    def _check_unused(self, labels: list[str], names: list[str]) -> None:
        """A column that is not read may hold the hierarchy."""
        known = {*labels, *names}
        for i, heading in enumerate(self.header):
            if not heading or self.roles[i] not in (None, "class") or i in (self.id, *self.name_columns):
                continue
            cells = [
                cell
                for cell, *own in zip(self._cells(i), labels, names, strict=True)
                if cell and cell not in own
            ]
            if len(set(cells)) < len(labels) and 2 * sum(cell in known for cell in cells) > len(cells):
                raise self._refusal(f"{heading!r} links the labels, but its role is unknown.")
            if 2 < 2 * len(set(cells)) <= len(cells):
                log.warning(
                    "The column %r is not read. If it holds each label's parent, head it 'parent'.", heading
                )

    def _names(self) -> list[str]:
        """The first column that tells the labels apart, or else all of them together."""
        columns = [self._cells(i) for i in self.name_columns if i != self.id] or [self._cells(None)]
        joined = [" / ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*columns, strict=True)]
        return next((cells for cells in columns if len(set(cells)) == len(set(joined))), joined)

    def _from_concepts(self, links: Iterable[tuple[str, str]]) -> Taxonomy:
        languages = {i: code for i in self.name_columns if (code := language_of(self.header[i]))}
        notation = next((i for i in self._columns("notation") if i != self.id), None)
        concepts: dict[str, Concept] = {}
        for row, id, name in zip(self.rows, self._cells(self.id), self._names(), strict=True):
            names = {code: row.cell(i) for i, code in languages.items()} or {"": name}
            concept = Concept({code: text for code, text in names.items() if text}, row.cell(notation))
            if id and concepts.setdefault(id, concept).names != concept.names:
                raise LineError(row.line, f"{id!r} has another name above. Give each label its own id.")
        links = list(links)
        concepts |= {id: Concept() for link in links for id in link if id not in concepts}
        return from_concepts(concepts, links, self.language)
