"""Finding the columns that hold a table's hierarchy: parents, levels, paths, depths or nested codes."""

import re
from itertools import pairwise

from germeval.errors import InputError
from germeval.formats.tables.headings import level_columns
from germeval.formats.taxonomies.columns import TOP_MARKS, Column
from germeval.formats.taxonomies.roles import Roles, best, remedy

_FEW = 5
"""Up to so many rows, an edge list may well have no parent twice."""


def find_structure(roles: Roles) -> bool:
    """Each finder gives some columns their role if they fit. The surest evidence comes first."""
    return any(find(roles) for find in (_parents, _headed_levels, _paths, _edges, _groups))


def _parents(roles: Roles) -> bool:
    """Parents refer to the other rows. Of several such columns, they are the one that names the most."""
    keys = [column for column in roles.filled if column.is_varied]
    links = [(column, key) for column in roles.free for key in keys if _are_parents(column, key)]
    if not links or (len(roles.filled) == 2 and links[0][1].hint != "id"):
        return False
    roles.parent, key = max(
        links, key=lambda link: (link[0].hint == "parent", len(link[0].references(link[1])))
    )
    if key.hint == "child":
        roles.child = key
    return True


def _are_parents(column: Column, key: Column) -> bool:
    found, cells = column.references(key), column.values.keys() - TOP_MARKS
    if not found or column.hint == "parent":
        return 2 * len(found) >= len(cells) > 0
    # Small numbers match ids by chance, and a column of ancestors holds the row's own label too.
    n_own = sum(map(str.__eq__, column.cells, key.cells))
    is_complete = len(cells - found.keys()) <= 1 + len(cells) // 20
    return (
        column.hint in ("", "group")
        and is_complete
        and n_own <= 1
        and not (column.is_amount or column.is_key)
    )


def _headed_levels(roles: Roles) -> bool:
    """Headings give the order of levels, which a small or unsorted table does not show."""
    numbered = {c: int(re.findall(r"\d+", c.heading)[0]) for c in roles.columns if c.hint == "level"}
    if numbered:
        numbers = sorted(numbered.values())
        if numbers[0] > 1 or numbers != list(range(numbers[0], numbers[-1] + 1)):
            raise roles.refusal("Each level needs exactly one column.")
        roles.level = sorted(numbered, key=numbered.__getitem__)
    else:  # "Genre, Subgenre" alone is an edge list, in which a child may come again as a parent.
        branch = [roles.columns[i] for i in level_columns([column.heading for column in roles.columns], [])]
        roles.level = branch if len(branch) > 2 or any(not c.is_counter for c in roles.hinted("id")) else []
    return bool(roles.level)


def _paths(roles: Roles) -> bool:
    paths = (c for c in roles.free if c.hint == "path" or (c.has_paths and not roles.hinted("parent")))
    roles.path = best(paths, lambda column: column.hint == "path", lambda column: len(column.values))
    return roles.path is not None


def _edges(roles: Roles) -> bool:
    """Two columns are a parent and its child, unless one holds the other's names, notes or depths."""
    child = roles.child or best(roles.hinted("child"))
    has_index = len(roles.filled) > 2 and (child or (roles.filled[1].heading and not roles.filled[0].heading))
    pair = [column for column in roles.filled if not (has_index and column.is_counter)]
    further = (c for c in roles.free if c.hint in ("", "name") and not (c.is_note or c.is_code))
    if child and not roles.child and any(map(child.is_above, further)):
        return False
    if child and (roles.child or len(pair) == 2 or roles.hinted("parent")):
        is_coded = child.is_code
        others = (column for column in roles.free if column is not child and not column.is_counter)
        parent = best(others, lambda c: c.hint == "parent", lambda c: c.is_code == is_coded)
    elif len(pair) != 2 or roles.id or roles.name or _is_list(*pair) or _is_list(*pair[::-1]):
        return False
    elif pair[1].hint == "parent":
        child, parent = pair
    else:
        parent, child = pair
        # A hierarchy branches on the way down, and numbers beside names are levels or groups.
        links = {link for link in zip(parent.cells, child.cells, strict=True) if all(link)}
        tops, children = {top for top, _ in links}, {below for _, below in links}
        is_thin = len(tops) == len(links) and (len(tops) > len(children) or len(tops - children) > _FEW)
        if parent.hint != "parent" and (
            is_thin or (parent.is_amount and len(tops) > 1 and not child.is_code)
        ):
            either = f"{remedy(parent=child, child=parent)} or {remedy(id=parent, name=child)}"
            raise InputError(f"Its two columns are no parents with their children. Pass {either}.")
    if (
        parent
        and 2 * parent.n_filled <= child.n_filled
        and parent.is_above(child)
        and not parent.references(child)
    ):
        roles.level = [parent, child]
    else:
        roles.parent, roles.child = parent, None if child.hint == "id" else child
    return parent is not None


def _is_list(first: Column, second: Column) -> bool:
    if first.hint == "parent" or second.hint == "parent":
        return False
    if first.hint in ("id", "notation", "depth") or first.is_note or (first.hint == "name" and second.hint):
        return True
    if second.is_code or not first.is_key:
        return first.is_outline and not second.is_code
    return bool(first.parents) or (
        first.is_named_by(second) and (first.position < second.position or second.is_key)
    )


def _groups(roles: Roles) -> bool:
    """Levels, codes and depths group the rows. A table may have all three, and then the finest counts."""
    usable = [column for column in roles.free if not (column.is_note or column.is_date or column.is_counter)]
    levels = max((_levels([c for c in usable if c.is_code is kind]) for kind in (True, False)), key=len)
    # Beside ids and names, one further column is as often a status as a group.
    is_status = len(levels) == 2 and (roles.id or roles.hinted("id")) and (roles.name or roles.hinted("name"))
    nested = best(
        (c for c in roles.filled if c.is_varied and c.is_full and c.parents), lambda c: len(c.parents)
    )
    depth = best(roles.hinted("depth"))
    # Any column of two numbers is an outline, and ranks among siblings never repeat.
    outlines = [
        c for c in usable if c.is_outline and max(c.depths) > 1 and any(a == b for a, b in pairwise(c.depths))
    ]
    if any(column.is_counter for column in roles.filled):  # Depths from 0 may as well be row numbers.
        outlines = [column for column in outlines if column.cells[0] != "0"]
    if depth and depth.is_outline:
        roles.depth = depth
    elif levels and not (levels[-1].is_full and (nested or is_status)):
        roles.level = levels
    elif nested:
        roles.path = nested
    elif roles.hinted("parent"):
        roles.parent = best(roles.hinted("parent"), lambda column: column.is_code, lambda c: len(c.values))
    elif outlines:
        roles.depth = outlines[0]
    elif depth and len(depth.values) > 1:
        raise roles.refusal("The rows are sorted by level or skip one, so they do not show each parent.")
    else:
        return False
    return True


def _levels(columns: list[Column]) -> list[Column]:
    """The longest chain of columns in which each one groups the next."""
    below = {a: [b for b in columns if b is not a and not a.is_key and a.is_above(b)] for a in columns}
    chains = [[top] for top in columns if len(top.values) > 1 and (top.is_grouped or len(below[top]) > 1)]
    longest: list[Column] = []
    while chains := list(
        {c: [*chain, c] for chain in chains for c in below[chain[-1]] if c not in chain}.values()
    ):
        longest = max(chains, key=lambda c: (c[-1].is_key, c[-1].length if c[-1].is_code else -c[-1].length))
    return longest
