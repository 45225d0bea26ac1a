"""Taxonomies in rows: edge lists, paths, tables of ids with their parents, and Annif's vocabularies."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from unicodedata import normalize

from germeval.errors import InputError
from germeval.formats.labels import split_path
from germeval.formats.taxonomies.concepts import Concept, from_concepts
from germeval.formats.taxonomies.graphs import ROOT, from_links
from germeval.formats.taxonomies.headings import child_column, column_of, role_of, take_header
from germeval.formats.taxonomies.rows import LineError, Row
from germeval.taxonomy import Taxonomy

log = logging.getLogger(__name__)

_URI = re.compile(r"<(\w+:[^<>]*)>|(\w+://\S+|urn:\S+)")
_FEW = 10
_TITLES = 4
"""How many rows may stand above a list that has no header."""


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
    return _from_bare_rows(list(rows), language)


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


def _from_columns(roles: Sequence[str | None], rows: Iterator[Row]) -> Taxonomy:
    parent, name = column_of(roles, "parent"), column_of(roles, "name", "class")
    child = child_column(roles)
    if parent is None and "child" in roles:  # Genre, Subgenre
        parent, name = column_of(roles, "class", "name", "id"), None
    if name == child:
        name = None
    links, names = [], {}
    for row in rows:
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
    return from_concepts(concepts, (), language)


def _from_bare_rows(rows: list[Row], language: str | None) -> Taxonomy:
    """Titles are skipped where they cannot be labels, and pointed out where they may be."""
    if concepts := _vocabulary_rows(rows):
        return _from_vocabulary(["uri", "label", "notation"], concepts, language)
    if titles := _rows_set_apart(rows):
        below = _by_shape(rows[len(titles) :])
        if not below.is_flat and not any(below.find((row.cells[-1],)) for row in titles):
            for row in titles:
                log.warning("%r is skipped as a title. If it is a label, move it down.", row.cells[-1])
            return below
    taxonomy = _by_shape(rows)
    if titles or (rows and _stands_alone(rows[0], taxonomy)):
        shown = " ".join(filter(None, rows[0].cells))
        log.warning("%r is read as labels. If it is a title or a header, start its line with '# '.", shown)
    return taxonomy


def _vocabulary_rows(rows: list[Row]) -> list[Row]:
    """The rows of URIs with their names, if the others are titles."""
    start = next((i for i, row in enumerate(rows[: _TITLES + 1]) if _URI.fullmatch(row.cells[0])), len(rows))
    wide = [row.cells for row in rows[start:] if len(row.cells) > 1]
    if wide and all(_URI.fullmatch(cells[0]) and not _URI.fullmatch(cells[-1]) for cells in wide):
        return [row for row in rows[start:] if _URI.fullmatch(row.cells[0])]
    return []


def _rows_set_apart(rows: list[Row]) -> list[Row]:
    """The first few rows, if each has one cell and the list's only empty line follows them."""
    n = max((i for i in range(1, len(rows)) if rows[i].line > rows[i - 1].line + 1), default=0)
    if not 0 < n <= min(_TITLES, len(rows) - 2) or _are_spaced_pairs(rows):
        return []
    *margin, _ = rows[0].cells
    is_lone = all(row.cells[:-1] == margin and len(split_path(row.cells[-1])) == 1 for row in rows[:n])
    return rows[:n] if is_lone and not any(margin) and any(rows[n].cells[: len(margin) + 1]) else []


def _stands_alone(row: Row, taxonomy: Taxonomy) -> bool:
    """Whether no other row of a hierarchy links to the labels of this one."""
    own = {taxonomy.index[cell] for cell in row.cells if cell in taxonomy.index}
    linked = (
        {label, *parents}
        for label, parents in enumerate(taxonomy.parents)
        if label in own or not own.isdisjoint(parents)
    )
    return 0 < 2 * len(own) < len(taxonomy) and not taxonomy.is_flat and all(map(own.issuperset, linked))


def _by_shape(rows: list[Row]) -> Taxonomy:
    """With no header, the shape tells: an outline, paths, or parent and child."""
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
    if long := next((row for row in wide if len(row.cells) > 2), None):
        raise LineError(
            long.line,
            f"the row has {len(long.cells)} cells, but an edge list has a parent and a child. Part these "
            "by one tab, or add a header such as 'id, parent, name' or 'level 1, level 2, level 3'.",
        )
    _check_direction(wide)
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
