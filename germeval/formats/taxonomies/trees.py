"""Taxonomies in JSON whose labels are objects. They become the rows of a table, with the keys as header."""

from collections.abc import Iterator
from typing import Any

from germeval.documents import clean_text
from germeval.formats.tables.cells import scalar_text
from germeval.formats.taxonomies.headings import hints_of
from germeval.formats.taxonomies.rows import Row
from germeval.formats.taxonomies.tables import TableReader
from germeval.taxonomy import MAX_LEVELS, Taxonomy

_DEPTH = "(depth)"


def from_objects(value: Any, reader: TableReader) -> Taxonomy | None:
    """None if the JSON holds no such objects."""
    tops = _top_objects(value) if isinstance(value, dict) else value
    if not tops or not isinstance(tops, list) or any(isinstance(top, list) for top in tops):
        return None
    ids = {_text(top, "id", "notation") for top in tops}
    listed = [(child, top) for top in tops for child in _children(top)]
    if listed and all(not isinstance(child, dict) and scalar_text(child) in ids for child, _ in listed):
        links = [(_text(top, "id", "notation"), scalar_text(child)) for child, top in listed]
        names = {_text(top, "id", "notation"): _name(top) for top in tops}
        return Taxonomy.from_edges(links, names, names)
    records = list(_records(tops, 0, "name"))
    keys = list(dict.fromkeys(key for record in records for key in record if listed or key != _DEPTH))
    rows = [Row(n, [record.get(key, "") for key in keys]) for n, record in enumerate(records, 1)]
    return reader.table(keys, rows, depth=_DEPTH) if listed else reader.table(keys, rows)


def _records(nodes: list[Any], depth: int, name_key: str) -> Iterator[dict[str, str]]:
    """A child may be just its name, which goes under the key that its parent uses."""
    for node in nodes:
        own = node if isinstance(node, dict) else {name_key: node}
        yield {_DEPTH: str(depth)} | {key: clean_text(scalar_text(value)) for key, value in own.items()}
        if depth <= MAX_LEVELS and (children := _children(node)):
            yield from _records(children, depth + 1, _key(own, "name", "group") or name_key)


def _top_objects(value: dict[str, Any]) -> list[Any]:
    """The object may hold them by id or by parent, may only wrap them, or may be the top label itself."""
    name, children = _name(value), _children(value)
    if all(isinstance(node, dict) and _name(node) for node in value.values()):
        return [{"id": key} | node for key, node in value.items()]
    if not _nested(value) and not (name and children):
        return []
    if not name and len(value) > 1 and all(isinstance(nodes, list) for nodes in value.values()):
        return [{"name": key, "children": nodes} for key, nodes in value.items()]
    is_table = all(_key(child, "parent", "path", "level") and not _nested(child) for child in children)
    return children if name.lower() in ("", "root") or is_table else [value]


def _nested(node: Any) -> list[Any]:
    """The objects below one, under whatever key."""
    lists = [v for v in node.values() if isinstance(v, list)] if isinstance(node, dict) else []
    return [item for items in lists if any(isinstance(item, dict) for item in items) for item in items]


def _children(node: Any) -> list[Any]:
    items = node.items() if isinstance(node, dict) else ()
    named = (value for key, value in items if "child" in key.lower() and isinstance(value, list))
    return next(named, None) or _nested(node)


def _key(node: Any, *wanted: str) -> str:
    hints = list(zip(node, hints_of(tuple(node)), strict=True)) if isinstance(node, dict) else []
    return next((key for hint in wanted for key, own in hints if own == hint), "")


def _text(node: Any, *wanted: str) -> str:
    return clean_text(scalar_text(node[key])) if (key := _key(node, *wanted)) else ""


def _name(node: Any) -> str:
    return _text(node, "name", "group", "note") or _text(node, "id", "notation")
