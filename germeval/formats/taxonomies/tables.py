"""Taxonomies in rows: edge lists, paths, tables of ids with their parents, and Annif's vocabularies."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from unicodedata import normalize

from germeval.errors import InputError
from germeval.formats.taxonomies.concepts import Concept, from_concepts
from germeval.formats.taxonomies.graphs import ROOT, from_links
from germeval.formats.taxonomies.headings import column_of, role_of, take_header
from germeval.formats.taxonomies.rows import LineError, Row, split_path
from germeval.taxonomy import Taxonomy, check_size

log = logging.getLogger(__name__)

_URI = re.compile(r"<(\w+:[^<>]*)>|(\w+://\S+|urn:\S+)")
_FEW = 10


def from_rows(rows: Iterator[Row], language: str | None) -> Taxonomy:
    header, rows = take_header(rows)
    roles = [role_of(cell) for cell in header]
    if "uri" in map(str.lower, header) and "parent" not in roles:
        return _from_vocabulary(header, rows, language)
    if "level" in roles:
        return Taxonomy.from_paths(_level_paths([i for i, role in enumerate(roles) if role == "level"], rows))
    if "path" in roles:
        return Taxonomy.from_paths(split_path(_cell(row, roles.index("path"))) for row in rows)
    if header:
        return _from_columns(roles, rows)
    return _from_bare_rows(list(_within_limit(rows)), language)


def read_names(rows: Iterator[Row]) -> dict[str, str]:
    """`code<TAB>name` rows."""
    header, rows = take_header(rows)
    roles = [role_of(cell) for cell in header]
    code, name = column_of(roles, "id", "notation", "child", "class"), column_of(roles, "name", "class")
    if code is None or name is None or code == name:
        code, name = 0, 1
    names: dict[str, Row] = {}
    for row in rows:
        if _cell(row, name):
            first = names.setdefault(_bare(_cell(row, code)), row)
            if first.cells[name] != row.cells[name]:
                raise LineError(
                    row.line, f"{row.cells[code]!r} has another name on line {first.line}. Keep one."
                )
    return {label: row.cells[name] for label, row in names.items()}


def _cell(row: Row, column: int | None) -> str:
    return row.cells[column] if column is not None and column < len(row.cells) else ""


def _bare(label: str) -> str:
    """A URI without its angle brackets."""
    uri = _URI.fullmatch(label)
    return uri[1] or uri[2] if uri else label


def _within_limit(rows: Iterable[Row]) -> Iterator[Row]:
    """Each distinct row has a label in its last cell, so these count towards the limit."""
    seen = set()
    for row in rows:
        seen.add(row.cells[-1])
        check_size(len(seen))
        yield row


def _from_columns(roles: Sequence[str | None], rows: Iterable[Row]) -> Taxonomy:
    parent, name = column_of(roles, "parent"), column_of(roles, "name", "class")
    child = column_of(roles, "child", "id", "notation", "class", "name")
    if parent is None and "child" in roles:  # Genre, Subgenre
        parent, name = column_of(roles, "class", "name", "id"), None
    if name == child:
        name = None
    links, names = [], {}
    for row in _within_limit(rows):
        if len(row.cells) > len(roles):
            raise LineError(
                row.line, "the row has more cells than the header. Quote a label that holds the separator."
            )
        above, label = _bare(_cell(row, parent)), _bare(_cell(row, child))
        links.append((above or ROOT, label or ROOT))
        if label and _cell(row, name):
            names[label] = _cell(row, name)
    return _from_typed_links(links, names)


def _level_paths(columns: Sequence[int], rows: Iterable[Row]) -> Iterator[tuple[str, ...]]:
    """One column for each level. Empty cells on the left repeat the row above, as in an outline."""
    path: list[str] = []
    for row in rows:
        steps = [_cell(row, column) for column in columns[: len(row.cells)]]
        filled = [level for level, step in enumerate(steps) if step]
        if not filled:
            continue
        if filled[0] > len(path) or len(filled) != filled[-1] - filled[0] + 1:
            raise LineError(row.line, "a level is empty above one that is filled. Fill it in.")
        path[filled[0] :] = steps[filled[0] : filled[-1] + 1]
        yield tuple(path)


def _from_vocabulary(header: Sequence[str], rows: Iterable[Row], language: str | None) -> Taxonomy:
    roles, uri = [role_of(cell) for cell in header], [cell.lower() for cell in header].index("uri")
    languages = {i: header[i].lower().partition("_")[2] for i, role in enumerate(roles) if role == "name"}
    concepts = {}
    for row in rows:
        if _cell(row, uri):
            names = {code: _cell(row, i) for i, code in languages.items() if _cell(row, i)}
            concepts[_bare(row.cells[uri])] = Concept(names, _cell(row, column_of(roles, "notation")))
            check_size(len(concepts))
    return from_concepts(concepts, (), language)


def _from_bare_rows(rows: list[Row], language: str | None) -> Taxonomy:
    """With no header, the shape tells: an outline, paths, URIs with their names, or parent and child."""
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    if margin:
        rows = [Row(row.line, row.cells[margin:]) for row in rows]
    if any(len(row.cells) > 1 for row in rows) and not any(any(row.cells[:-1]) for row in rows):
        return Taxonomy.from_paths(_level_paths(range(max(len(row.cells) for row in rows)), rows))
    rows = [Row(r.line, [r.cells[0], *filter(None, r.cells[1:])]) if "" in r.cells else r for r in rows]
    wide = [row for row in rows if len(row.cells) > 1]
    if not wide and _are_spaced_pairs(rows):
        rows = wide = [Row(row.line, row.cells[0].split()) for row in rows]
    if not wide:
        return Taxonomy.from_paths(split_path(_bare(row.cells[0])) for row in rows)
    if all(_URI.fullmatch(row.cells[0]) and not _URI.fullmatch(row.cells[1]) for row in wide):
        concepts = (row for row in rows if _URI.fullmatch(row.cells[0]))  # The others are titles.
        return _from_vocabulary(["uri", "label", "notation"], concepts, language)
    if long := next((row for row in wide if len(row.cells) > 2), None):
        raise LineError(
            long.line,
            f"the row has {len(long.cells)} cells, but an edge list has a parent and a child. Part these "
            "by one tab, or add a header such as 'id, parent, name' or 'level 1, level 2, level 3'.",
        )
    _check_direction(wide)
    linked = {cell for row in wide for cell in row.cells}
    if len(rows[0].cells) == 1 and rows[0].cells[0] not in linked:
        log.warning("%r is read as a label. If it is a title, start its line with '# '.", rows[0].cells[0])
    return _from_typed_links([(_bare(row.cells[0]) or ROOT, _bare(_cell(row, 1)) or ROOT) for row in rows])


def _from_typed_links(links: Iterable[tuple[str, str]], names: Mapping[str, str] | None = None) -> Taxonomy:
    """A parent that was typed in two ways splits its branch. Codes may differ by case, so none are merged."""
    taxonomy = from_links(links, names)
    spellings: dict[str, str] = {}
    for label in taxonomy.labels:
        first = spellings.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        if first != label and taxonomy.index[first] < taxonomy.n_top:
            log.warning("%r and %r are two labels. If they are one, spell them alike.", first, label)
            break
    return taxonomy


def _are_spaced_pairs(rows: Sequence[Row]) -> bool:
    """Two words on each line are a parent and a child if they are codes, or if some child has children."""
    pairs = [row.cells[0].split() for row in rows]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        return False
    parents, children = map(set, zip(*pairs, strict=True))
    return bool(parents & children) or all(re.search(r"\d", word) for word in parents | children)


def _check_direction(rows: Sequence[Row]) -> None:
    """In a hierarchy some parent has two children, unless it is one chain."""
    parents, children = {row.cells[0] for row in rows}, {row.cells[1] for row in rows}
    if len(parents) == len(rows) > _FEW and len(parents - children) > _FEW / 2:
        raise InputError(
            "No label in the first column stands there twice, so this is hardly a list of parent and child. "
            "Add a header that says what it is: 'parent, child', 'child, parent' or 'id, name'."
        )
