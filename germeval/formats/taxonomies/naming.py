"""Finding the ids, names and notations among the columns that the hierarchy leaves."""

import logging

from germeval.errors import InputError
from germeval.formats.taxonomies.codes import code_parents
from germeval.formats.taxonomies.columns import Column
from germeval.formats.taxonomies.roles import GivenColumns, Roles, best, remedy

log = logging.getLogger(__name__)


def find_naming(roles: Roles, given: GivenColumns) -> None:
    for coded in [*roles.level, *filter(None, [roles.parent])]:
        _find_names_of(coded, roles)
    steps = roles.level[-1] if roles.level else roles.path
    codes = [column for column in roles.filled if _may_identify(column, roles)]
    if "id" not in given and not roles.child:
        roles.id = best(
            (c for c in codes if c.hint == "id" or not (roles.level and roles.level[-1].is_code)),
            lambda column: -column.position if column.hint == "id" else -len(roles.columns),
            lambda column: _n_children(column, roles),
            lambda column: (column.is_uri, column is roles.path, not column.is_counter),
            lambda column: column.n_known,
        )
    steps_are_names = steps and not steps.is_code and not (roles.id and roles.hinted("name"))
    if "name" not in given and not steps_are_names and steps not in roles.names_of:
        roles.name = _name(roles)
    if "notation" not in given and roles.id:
        others = [c for c in codes if c not in (roles.id, roles.name) and not c.is_counter]
        # Annif's vocabulary has no header, and a notation for only some of its labels.
        others += [c for c in roles.free if c.hint == "notation" or (roles.id.is_uri and not c.heading)]
        roles.notation = best(c for c in others if c is roles.path or c.hint or not c.heading or c.n_known)
    if (id := roles.id) and (name := roles.name):
        # MeSH lists a name once for each of its places, and documents give only the name.
        is_repeated = id is roles.path and name.position < id.position and name.n_filled > len(name.values)
        if is_repeated and name.n_known > id.n_known:
            roles.id, roles.notation = name, id
        # The levels may be just the groups above each row's own label.
        if 0 < len(set(zip(*(level.cells for level in roles.level), strict=True))) < len(id.values):
            roles.level.append(name)


def _find_names_of(coded: Column, roles: Roles) -> None:
    """As "Family Title" stands beside "Family", and usually on its right."""
    fitting = (column for column in roles.free if (column.hint == "parent") == (coded is roles.parent))
    names = best(
        filter(coded.is_named_by, fitting),
        lambda column: not column.is_note,
        lambda column: (-abs(column.position - coded.position), column.position),
    )
    if names:
        roles.names_of[coded] = names


def _n_children(column: Column, roles: Roles) -> int:
    return roles.parent.references(column).total() if roles.parent else 0


def _may_identify(column: Column, roles: Roles) -> bool:
    if column not in roles.free:
        return column is roles.path and column.is_code and column is not roles.notation
    heading, has_header = column.heading.lower(), any(each.heading for each in roles.columns)
    # Paths do without ids, so there a row's number is one only if something says so.
    if column.is_counter and has_header and (roles.level or roles.path or roles.depth):
        return (column.hint == "id" and heading.rstrip(".") not in ("nr", "nummer")) or column.n_known > 0
    if column.hint in ("id", "notation"):
        return column.is_varied or column.n_filled == len(column.values)
    # Beside a name, a label is what machines call it.
    if column.hint == "group" or heading.endswith("label"):
        return column.is_key and bool(set(roles.hinted("name")) - {column}) and not roles.hinted("id")
    if _n_children(column, roles):
        return column.is_code or all(cell.islower() and " " not in cell for cell in column.sample)
    return not column.hint and column.is_code and column.is_key and not column.is_date


def _name(roles: Roles) -> Column | None:
    """Short text that tells the rows apart, and best of all the text that the documents use."""
    texts = [c for c in roles.free if c.hint in ("name", "group") or (c.is_varied and not c.is_code)]
    if roles.child:
        texts = [column for column in texts if column.hint == "name" or roles.child.is_named_by(column)]
    return best(
        texts or [column for column in roles.filled if len(roles.filled) == 1 and not roles.id],
        lambda column: _n_children(column, roles) > 0,
        lambda column: column.hint != "note" or not roles.hinted("name"),
        lambda column: (column.is_varied, column.is_full or bool(column.hint)),
        lambda column: 0 if column.language else column.n_known,
        lambda column: (column.hint == "name", not column.is_note),
        lambda column: 0 if column.hint else -column.length,
    )


def check_flat(roles: Roles) -> None:
    """In a table that shows no hierarchy, a column that is not read may still hold one."""
    own = [column for column in (roles.id, roles.name) if column]
    unused = [c for c in roles.free if not (c.is_note or c.is_date or c.language) and len(set(c.cells)) > 1]
    if unused and not (len(own) == 2 or any(column.hint for column in own)):
        raise roles.refusal("Its columns do not show a hierarchy or a list.")
    for column in unused:
        if column.values.keys() <= {"0", "1"} and column.is_full and roles.id:  # A flag.
            continue
        n_linked = max(column.references(key).total() for key in own)
        is_linked = 2 * n_linked > column.n_filled - column.values["0"]
        role = "depth" if column.is_outline and not (is_linked and column.cells[0] == "0") else "parent"
        either = f"each label's {role}. If so, pass {remedy(**{role: column})}"
        if column.is_outline or is_linked:
            raise InputError(
                f"The column {column.title!r} may hold {either}. If not, pass {remedy(parent='')}."
            )
        if not (column.is_varied or column.is_amount or column.hint == "name"):
            log.warning("The labels are read as flat, but the column %r may hold %s.", column.title, either)
    for column in own:
        is_padded = (
            column.is_code and column.cells[0].endswith("00") and code_parents(column.cells, is_certain=True)
        )
        if is_padded or column.path_sign:
            shown, flag = column.sample[-1], remedy(path=column)
            log.warning(
                "The labels are read as flat. If cells such as %r show the hierarchy, pass %s.", shown, flag
            )
