"""Taxonomies in JSON whose labels are objects: nested under `children`, or listed with their parents."""

from collections.abc import Iterator
from typing import Any

from germeval.documents import clean_text
from germeval.errors import InputError
from germeval.formats.labels import scalar_text
from germeval.formats.taxonomies.builders import from_paths_with_ids
from germeval.formats.taxonomies.headed import Table
from germeval.formats.taxonomies.headings import column_of, roles_of
from germeval.formats.taxonomies.rows import Row
from germeval.taxonomy import MAX_LEVELS, LabelPath, Taxonomy


def from_objects(value: Any, language: str | None) -> Taxonomy | None:
    """None if the JSON holds no such objects."""
    tops = value if isinstance(value, list) else [value]
    if not tops or not all(isinstance(top, dict) for top in tops):
        return None
    if isinstance(value, dict):
        if not _nested(value):
            return None
        # An object that only holds the list, or is called "root", is no label.
        if _identity(value)[1].lower() in ("", "root") or (
            not any(map(_nested, _nested(value))) and _is_listed(_nested(value))
        ):
            tops = _nested(value)
    if _is_listed(tops):
        keys = list(dict.fromkeys(key for top in tops for key in top))
        rows = (
            Row(n, [clean_text(scalar_text(top.get(key))) for key in keys]) for n, top in enumerate(tops, 1)
        )
        return Table(keys, rows, language).taxonomy()
    return from_paths_with_ids(_paths(tops, ()))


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
        if isinstance(node, dict) and len(above) <= MAX_LEVELS:
            children = next(
                (v for key, v in node.items() if "child" in key.lower() and isinstance(v, list)), None
            )
            yield from _paths(_nested(node) if children is None else children, (*above, name))
