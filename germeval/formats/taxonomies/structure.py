"""Finding the columns that hold a table's hierarchy: parents, levels, paths, depths or nested codes."""

import re
from itertools import pairwise

from germeval.errors import InputError
from germeval.formats.tables.headings import level_columns
from germeval.formats.taxonomies.columns import TOP_MARKS, Column
from germeval.formats.taxonomies.roles import Roles, best, remedy

_SHORT_EDGE_LIST = 5
"""Up to this many rows, an edge list may well have no parent twice."""


def find_structure(roles: Roles) -> bool:
    """Each finder gives some columns their role if they fit. The surest evidence comes first."""
    return any(find(roles) for find in (_parents, _headed_levels, _paths, _edges, _groups))


def _parents(roles: Roles) -> bool:
    """Parents refer to the other rows. Of several such columns, they are the one that names the most."""
    keys = [column for column in roles.filled if column.is_varied]
    links = {(c, key): n for c in roles.free for key in keys if (n := _n_parents(c, key))}
    if not links or (len(roles.filled) == 2 and not roles.hinted("id")):
        return False
    roles.parent, key = max(links, key=lambda link: (link[0].hint == "parent", links[link]))
    roles.child = key if key.hint == "child" else roles.child
    return True


def _n_parents(column: Column, key: Column) -> int:
    """How many rows of `key` the column names, if it can be that of their parents."""
    found, cells = column.references(key), column.values.keys() - TOP_MARKS
    if not found or column.hint == "parent":
        return len(found) if 2 * len(found) >= len(cells) else 0
    # Small numbers match ids by chance, and a column of ancestors holds the row's own label too.
    is_other = column.is_amount or column.is_key or sum(map(str.__eq__, column.cells, key.cells)) > 1
    is_complete = len(cells - found.keys()) <= 1 + len(cells) // 20
    return len(found) if column.hint in ("", "group") and is_complete and not is_other else 0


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
    if not (pair := _headed_pair(roles) or _only_pair(roles)):
        return False
    parent, child = pair
    is_outline = 2 * parent.n_filled <= child.n_filled and not parent.references(child)
    if is_outline and parent.is_above(child):
        roles.level = pair
    else:
        roles.parent, roles.child = parent, None if child.hint == "id" else child
    return True


def _headed_pair(roles: Roles) -> list[Column]:
    """A parent and its child, where the user or a heading names one of them and no third level follows."""
    parent = best(roles.hinted("parent"), lambda column: column.is_code)
    child = roles.child or best(roles.hinted("child"))
    has_index = len(roles.filled) > 2 and (child or not roles.hinted("id"))
    columns = [column for column in roles.filled if not (has_index and column.is_counter)]
    if len(columns) == 2 and (parent or child):
        return columns if columns[0] is parent or columns[1] is child else columns[::-1]
    further = (c for c in roles.free if c.hint in ("", "name") and not (c.is_note or c.is_code))
    return [parent, child] if parent and child and not any(map(child.is_above, further)) else []


def _only_pair(roles: Roles) -> list[Column]:
    """Two columns alone are a parent and its child, unless one holds the other's names, notes or depths."""
    pair = roles.free
    if len(pair) != 2 or len(roles.filled) != 2 or _is_list(*pair) or _is_list(*pair[::-1]):
        return []
    parent, child = pair
    # A hierarchy branches on the way down, and numbers beside names are levels or groups.
    links = {link for link in zip(parent.cells, child.cells, strict=True) if all(link)}
    tops, children = {top for top, _ in links}, {below for _, below in links}
    is_thin = len(tops) == len(links) and (
        len(tops) > len(children) or len(tops - children) > _SHORT_EDGE_LIST
    )
    if is_thin or (parent.is_amount and len(tops) > 1 and not child.is_code):
        either = f"{remedy(parent=child, child=parent)} or {remedy(id=parent, name=child)}"
        raise InputError(f"Its two columns do not look like parents and their children. Pass {either}.")
    return pair


def _is_list(first: Column, second: Column) -> bool:
    is_name = first.hint == "name" and (second.hint or second.is_code)
    if is_name or first.is_note or first.hint in ("id", "notation", "depth"):
        return True
    if second.is_code or not first.is_key:
        return first.is_outline and not second.is_code
    is_named = first.is_named_by(second) and (first.position < second.position or second.is_key)
    return is_named or bool(first.parents)


def _groups(roles: Roles) -> bool:
    """Levels, codes and depths group the rows. A table may have all three, and then the finest counts."""
    usable = [column for column in roles.free if not (column.is_note or column.is_date or column.is_counter)]
    levels = max((_levels([c for c in usable if c.is_code is kind]) for kind in (True, False)), key=len)
    # Beside ids and names, one further column is as often a status as a group.
    is_status = len(levels) == 2 and (roles.id or roles.hinted("id")) and (roles.name or roles.hinted("name"))
    codes = [column for column in roles.filled if column.is_varied and column.is_full and column.parents]
    path, depth = best(codes, lambda column: len(column.parents)), best(roles.hinted("depth"))
    # Depths that mostly agree with the codes place the irregular ones too.
    outlines = [c for c in usable if _is_depth(c, roles) and (not path or 0.5 < c.agreement(path) < 1)]
    if depth and depth.is_outline:
        roles.depth = depth
    elif levels and not (levels[-1].is_full and (codes or is_status)):
        roles.level = levels
        _check_levels(roles, usable)
    elif path and not outlines:
        roles.path = path
    elif roles.hinted("parent") and not path:
        roles.parent = best(roles.hinted("parent"), lambda column: column.is_code, lambda c: len(c.values))
    elif outlines:
        roles.depth = outlines[0]
    elif depth and len(depth.values) > 1:
        raise roles.refusal("The rows are sorted by level or skip one, so they do not show each parent.")
    else:
        return False
    return True


def _is_depth(column: Column, roles: Roles) -> bool:
    """Any two numbers make an outline, ranks among siblings never repeat, and 0, 1, 2 may name rows."""
    may_name_rows = column.cells[0] == "0" and any(other.is_counter for other in roles.filled)
    repeats = (above == below for above, below in pairwise(column.depths))
    return column.is_outline and max(column.depths) > 1 and any(repeats) and not may_name_rows


def _levels(columns: list[Column]) -> list[Column]:
    """The longest chain of columns in which each one groups the next."""
    below = {a: [b for b in columns if b is not a and a.is_above(b)] for a in columns}
    tops = (top for top in columns if top.cells[0] and len(top.values) > 1 and not top.is_key)
    chains = [[top] for top in tops if top.is_grouped or len(below[top]) > 1]
    longest: list[Column] = []

    def may_follow(chain: list[Column], column: Column) -> bool:
        """A level has more cells than the one above only in an outline, which writes each top label once."""
        is_outline = chain[0].n_filled == len(chain[0].values)
        return column not in chain and (is_outline or column.n_filled <= chain[-1].n_filled)

    while grown := {c: [*chain, c] for chain in chains for c in below[chain[-1]] if may_follow(chain, c)}:
        last = max(grown, key=lambda c: (c.is_key, c.length if c.is_code else -c.length))
        longest, chains = grown[last], list(grown.values())
    return longest


def _check_levels(roles: Roles, usable: list[Column]) -> None:
    """A level that never branches has no place in the chain, and would be lost."""
    top, second = roles.level[:2]
    is_staggered = sum(level.n_filled for level in roles.level) <= len(top.cells)
    for column in (c for c in usable if c in roles.free and not (is_staggered and c.is_full)):
        if column.is_code == top.is_code and column.hint in ("", "id"):
            is_top = len(column.values) > 1 and column.is_grouped and column.is_above(second)
            if is_top or top.groups_of(column):
                problem = f"{column.title!r} may be a level too. If not, pass {roles.as_parameter()}."
                raise roles.refusal(f"The column {problem}")
