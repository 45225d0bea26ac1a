"""Taxonomies in JSON whose labels are objects: nested under `children`, or listed with their parents."""

from collections.abc import Iterator
from typing import Any

from germeval.documents import clean_text
from germeval.errors import InputError
from germeval.formats.tables.cells import scalar_text
from germeval.formats.taxonomies.builders import from_paths_with_ids
from germeval.formats.taxonomies.headed import Table
from germeval.formats.taxonomies.headings import column_of, roles_of
from germeval.formats.taxonomies.rows import Row
from germeval.taxonomy import MAX_LEVELS, LabelPath, Taxonomy


def from_objects(value: Any, language: str | None) -> Taxonomy | None:
    """None if the JSON holds no such objects."""
    tops = _top_objects(value) if isinstance(value, dict) else value
    if not tops or not isinstance(tops, list) or any(isinstance(top, list) for top in tops):
        return None
    names = dict(map(_identity, tops))
    links = [(_identity(top)[0], child) for top in tops for child in map(_reference, _children(top))]
    if links and all(child and child in names for _, child in links):
        return Taxonomy.from_edges(links, names, names)
    if _is_listed(tops):
        keys = list(dict.fromkeys(key for top in tops for key in top))
        rows = (
            Row(n, [clean_text(scalar_text(top.get(key))) for key in keys]) for n, top in enumerate(tops, 1)
        )
        return Table(keys, rows, language).taxonomy()
    return from_paths_with_ids(_paths(tops, ()))


def _top_objects(value: dict[str, Any]) -> list[Any]:
    """The object may hold them by id or by parent, may only wrap them, or may be the top label itself."""
    name = _identity(value)[1]
    if all(isinstance(node, dict) and _identity(node)[1] for node in value.values()):
        return [{"id": key} | node for key, node in value.items()]
    if not _nested(value) and not (name and _children(value)):
        return []
    if not name and len(value) > 1 and all(isinstance(nodes, list) for nodes in value.values()):
        return [{"name": key, "children": nodes} for key, nodes in value.items()]
    return _children(value) if name.lower() in ("", "root") or _is_listed(_children(value)) else [value]


def _reference(child: object) -> str:
    """The id by which a child is listed, if its own object stands elsewhere."""
    return "" if isinstance(child, dict) else scalar_text(child)


def _is_listed(nodes: list[Any]) -> bool:
    """Whether the objects are the rows of a table, in which they name their parents or paths."""
    roles = roles_of(list(dict.fromkeys(key for node in nodes if isinstance(node, dict) for key in node)))
    return all(isinstance(n, dict) and not _nested(n) for n in nodes) and not {
        "parent",
        "path",
        "level",
    }.isdisjoint(roles)


def _nested(node: Any) -> list[Any]:
    """The objects below one, under whatever key."""
    lists = [v for v in node.values() if isinstance(v, list)] if isinstance(node, dict) else []
    return [item for items in lists if any(isinstance(item, dict) for item in items) for item in items]


def _children(node: Any) -> list[Any]:
    items = node.items() if isinstance(node, dict) else ()
    return next(
        (value for key, value in items if "child" in key.lower() and isinstance(value, list)), _nested(node)
    )


def _identity(node: Any) -> tuple[str, str]:
    """Its id, if it has one, and its name."""
    if not isinstance(node, dict):
        return "", clean_text(scalar_text(node))
    roles, cells = roles_of(list(node)), Row(0, [clean_text(scalar_text(value)) for value in node.values()])
    id = cells.cell(column_of(roles, "id", "notation"))
    return id, cells.cell(column_of(roles, "name", "class")) or id


def _paths(nodes: list[Any], above: LabelPath) -> Iterator[tuple[str, LabelPath]]:
    for node in nodes:
        id, name = _identity(node)
        if not name:
            raise InputError(f'{node!r:.80} has no name and no id. Give each label a "name".')
        yield id, (*above, name)
        if len(above) <= MAX_LEVELS:
            yield from _paths(_children(node), (*above, name))
