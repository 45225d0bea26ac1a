"""The shapes of a taxonomy file without a header. Each accounts for every row, or declines with None."""

import logging
import re
from collections.abc import Callable, Sequence

from germeval.formats.tables.cells import is_path, split_path
from germeval.formats.taxonomies.builders import (
    URI,
    are_parents_with_children,
    bare,
    code_links,
    from_codes,
    from_parents_with_children,
    from_paths_with_ids,
    from_typed_links,
    level_paths,
)
from germeval.formats.taxonomies.concepts import Concept, from_concepts
from germeval.formats.taxonomies.headed import HEADERS
from germeval.formats.taxonomies.headings import role_of
from germeval.formats.taxonomies.rows import LineError, Row
from germeval.taxonomy import Taxonomy

log = logging.getLogger(__name__)

_CODE = re.compile(r"\S*\d\S*|[A-Z]{1,6}")
_CODE_AND_TEXT = re.compile(r"(\S+)\s+(?:([-–:])\s+)?([^>\s].*)")
_RCV1 = re.compile(r"parent:\s+(\S+)\s+child:\s+(\S+)\s+child-description:\s*(.*)")
_FEW = 5
"""Up to so many rows, an edge list may well have no parent twice."""
_TITLES = 4
"""How many rows may stand above a list that has no header."""


def from_headerless(rows: list[Row], language: str | None) -> Taxonomy:
    """Titles are skipped where they cannot be labels, and pointed out where they may be."""
    if concepts := _vocabulary_rows(rows):
        return from_concepts({bare(row.cells[0]): _concept(row) for row in concepts}, (), language)
    if titles := _rows_set_apart(rows):
        below = _by_shape(rows[len(titles) :])
        if not below.is_flat and not any(below.find((row.cells[-1],)) for row in titles):
            for row in titles:
                log.warning("%r is skipped as a title. If it is a label, move it down.", row.cells[-1])
            return below
    taxonomy = _by_shape(rows)
    if titles or (rows and _stands_alone(rows[0], taxonomy)):
        cells = list(filter(None, rows[0].cells))
        if len(cells) > 1 and any(role_of(cell) in ("parent", "id", "level") for cell in cells):
            raise LineError(
                rows[0].line, f"the headings {cells} are not all known. Rename them to {HEADERS}."
            )
        log.warning(
            "%r is read as labels. If it is a title or a header, start its line with '# '.", " ".join(cells)
        )
    return taxonomy


def _by_shape(rows: list[Row]) -> Taxonomy:
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    rows = [Row(row.line, row.cells[margin:]) for row in rows] if margin else rows
    if all(len(row.cells) == 1 for row in rows):
        rows = _parted_lines(rows)
    fitting = {name: taxonomy for name, shape in _SHAPES.items() if (taxonomy := shape(rows)) is not None}
    if len(fitting) == 1:
        return fitting.popitem()[1]
    widest = max(rows, key=lambda row: len(row.cells))
    shown = ", ".join(map(repr, widest.cells[:6]))
    found = f"may be {' or '.join(fitting)}" if fitting else f"are none of these: {'; '.join(_SHAPES)}"
    raise LineError(
        widest.line,
        f"rows such as {shown} {found}. Add a header that says what they are: {HEADERS}, in any order.",
    )


def _parted_lines(rows: list[Row]) -> list[Row]:
    """Lines in which spaces part two codes, or a code from its name or path, as rows of two cells."""
    lines = [row.cells[0] for row in rows]
    if _are_spaced_pairs(rows):
        return [Row(row.line, row.cells[0].split()) for row in rows]
    parts = [found for line in lines if (found := _CODE_AND_TEXT.fullmatch(line)) and _is_code(found[1])]
    codes = {found[1] for found in parts}
    has_paths = any(is_path(found[3]) for found in parts)
    is_marked = all(found[2] for found in parts) or all(map(str.isdecimal, codes))
    if len(codes) == len(rows) and ((has_paths and is_marked) or code_links(codes)):
        return [Row(row.line, [found[1], found[3]]) for row, found in zip(rows, parts, strict=True)]
    return rows


def _is_code(cell: str) -> bool:
    return bool(_CODE.fullmatch(cell) or URI.fullmatch(cell))


def _lines(rows: list[Row]) -> Taxonomy | None:
    """A label or a path on each line; or a link, as the Reuters corpus RCV1 lists them."""
    if any(len(row.cells) > 1 for row in rows):
        return None
    lines = [bare(row.cells[0]) for row in rows]
    if lines and all(map(_RCV1.fullmatch, lines)):
        links = _RCV1.findall("\n".join(lines))
        names = {child: name for _, child, name in links}
        return from_typed_links([(parent, child) for parent, child, _ in links if parent != "None"], names)
    if all(map(_is_code, lines)):
        return from_codes(dict.fromkeys(lines, ""))
    return Taxonomy.from_paths(map(split_path, lines))


def _is_outline(rows: list[Row]) -> bool:
    return any(len(row.cells) > 1 for row in rows) and not any(any(row.cells[:-1]) for row in rows)


def _outline(rows: list[Row]) -> Taxonomy | None:
    if not _is_outline(rows):
        return None
    if all(row.cells[-1].startswith(("- ", "* ")) for row in rows):  # A list in Markdown.
        rows = [Row(row.line, [*row.cells[:-1], row.cells[-1][2:].strip()]) for row in rows]
    return Taxonomy.from_paths(path for _, path in level_paths(range(max(len(r.cells) for r in rows)), rows))


def _pairs(rows: list[Row]) -> list[tuple[str, str]]:
    """The rows, if none has more than two cells. Further tabs between them only align them."""
    cells = [
        row.cells if len(row.cells) < 3 else [row.cells[0], *filter(None, row.cells[1:])] for row in rows
    ]
    if max(map(len, cells), default=0) != 2 or _is_outline(rows):
        return []
    return [(bare(pair[0]), bare(pair[1]) if pair[1:] else "") for pair in cells]


def _named_codes(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """Each code once, with a name or a path that is no code. The first row may hold unknown headings."""
    if len(pairs) > 2 and not _is_code(pairs[0][0]) and not any(code.isalpha() for code, _ in pairs[1:]):
        pairs = pairs[1:]
    names = dict(pairs)
    if len(names) < max(len(pairs), 2) or not all(map(_is_code, names)) or not all(names.values()):
        return {}
    is_named = names.keys().isdisjoint(names.values()) and 2 * sum(map(_is_code, names.values())) < len(names)
    # Few names for many codes are the codes' parents.
    return names if is_named and 2 * len(set(names.values())) > len(names) else {}


def _code_list(rows: list[Row]) -> Taxonomy | None:
    if not (names := _named_codes(_pairs(rows))):
        return None
    if len(names) < len(rows):
        log.warning("%r is skipped as a header.", " ".join(rows[0].cells))
    if any(map(is_path, names.values())):
        return from_paths_with_ids((code, split_path(name)) for code, name in names.items())
    return from_codes(names)


def _edge_list(rows: list[Row]) -> Taxonomy | None:
    pairs = _pairs(rows)
    links = {pair for pair in pairs if all(pair)}
    parents, children = {parent for parent, _ in links}, {child for _, child in links}
    # A hierarchy branches on the way down.
    if len(parents) == len(links) and (len(parents) > len(children) or len(parents - children) > _FEW):
        return None
    # Numbers beside names are levels or groups.
    if all(map(str.isdecimal, parents)) and not any(map(_is_code, children)) and len(parents) > 1:
        return None
    return from_typed_links(pairs) if pairs and not _named_codes(pairs) else None


def _parents_with_children(rows: list[Row]) -> Taxonomy | None:
    fits = any(len(row.cells) > 2 for row in rows) and not _pairs(rows) and are_parents_with_children(rows)
    return from_parents_with_children(rows) if fits else None


_SHAPES: dict[str, Callable[[list[Row]], Taxonomy | None]] = {
    "a label or a path a line": _lines,
    "an outline": _outline,
    "a parent and then its child": _edge_list,
    "a parent and then all its children": _parents_with_children,
    "a code and its name or path": _code_list,
}


def _concept(row: Row) -> Concept:
    return Concept({"": row.cell(1)} if row.cell(1) else {}, row.cell(2))


def _vocabulary_rows(rows: list[Row]) -> list[Row]:
    """The rows of URIs with their names, if the others are titles."""
    start = next((i for i, row in enumerate(rows[: _TITLES + 1]) if URI.fullmatch(row.cells[0])), len(rows))
    wide = [row.cells for row in rows[start:] if len(row.cells) > 1]
    if (
        wide
        and not any(is_path(cells[1]) for cells in wide[:50])
        and all(URI.fullmatch(cells[0]) and not URI.fullmatch(cells[-1]) for cells in wide)
    ):
        return [row for row in rows[start:] if URI.fullmatch(row.cells[0])]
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


def _are_spaced_pairs(rows: Sequence[Row]) -> bool:
    """Two words on each line are a parent and a child if they are codes, or if some child has children."""
    pairs = [row.cells[0].split() for row in rows]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        return False
    parents, children = map(set, zip(*pairs, strict=True))
    return bool(parents & children) or all(re.search(r"\d", word) for word in parents | children)
