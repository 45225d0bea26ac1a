"""The header of a taxonomy table, and the role of each column by its usual English and German headings."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from germeval.formats.taxonomies.rows import HEAD, Row

# Matched against a heading's letters and digits in lower case.
_TOPIC = (
    "(label|node|category|kategorie|genre|thema|topic|subject|concept|class|begriff|knoten|gruppe|klasse)"
)
_SUFFIX = f"{_TOPIC}?(id|code|codevalue|uri|name)?"
_ROLES = {
    "parent": f"(code)?(parent|broader|source|from|eltern|ober|haupt|main|übergeordnet.?.?|vater){_SUFFIX}",
    "children": "children",
    "child": f"(child|narrower|target|to|kind|unter|sub|untergeordnete?[rs]?){_SUFFIX}",
    "id": f"(unique|{_TOPIC})?(id|code|uri|key)|codevalue|kürzel|nummer|nr|schlüssel",
    "notation": f"notation|{_TOPIC}?qcode(flat)?",
    "level": rf"{_TOPIC}?(level|ebene|stufe|tier|category|kategorie|genre|lvl|l)\d+{_TOPIC}?",
    "depth": "level|ebene|stufe|tier|depth|tiefe",
    "path": f"(full|{_TOPIC})?(paths?|pfade?)",
    "name": f"{_TOPIC}?(names?|labels?|title|titel|bezeichnung)|preflabel|heading|benennung",
    "description": "(code)?description|beschreibung",
    "class": "category|kategorie|genre|node",
}
_IN_LANGUAGE = re.compile(
    r"(?i)label(?:_| (?=[a-z]{2}$)(?!n[or]))(?!id$|code$|name$)([\w-]+)"
    r"|(?:name|label) ?\(([a-z]{2}(?:-\w+)?)\)"
)
_QUALIFIED = re.compile(r"(?i)\w+[ _-](id|code|name|category)")


def language_of(heading: str) -> str:
    """Of a column of names, such as Annif's `label_de`, or "Name (de)"."""
    return (found[1] or found[2]).lower() if (found := _IN_LANGUAGE.fullmatch(heading)) else ""


def role_of(heading: str) -> str | None:
    if language_of(heading):
        return "name"
    letters = re.sub(r"[\W_]", "", heading[:40].lower())
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, letters)), None)


def roles_of(header: Sequence[str]) -> list[str | None]:
    roles = list(map(role_of, header))
    # "Shop Code" is the id where no heading says so more plainly.
    for i, heading in enumerate(header):
        if not roles[i] and (found := _QUALIFIED.fullmatch(heading)) and role_of(found[1]) not in roles:
            roles[i] = role_of(found[1])
    # Beside a name, a label is what machines call it.
    labels = [
        i for i, heading in enumerate(header) if roles[i] == "name" and heading.lower().endswith("label")
    ]
    if labels and roles.count("name") > 1 and {"id", "child", "notation"}.isdisjoint(roles):
        roles[labels[0]] = "id"
    if "name" not in roles and "description" in roles:
        roles[roles.index("description")] = "name"
    return roles


def column_of(roles: Sequence[str | None], *wanted: str) -> int | None:
    return next((roles.index(role) for role in wanted if role in roles), None)


def child_column(roles: Sequence[str | None]) -> int | None:
    return column_of(roles, "child", "id", "notation", "class", "name")


def is_header(cells: list[str]) -> bool:
    roles = list(filter(None, roles_of(cells[:100])))
    if len(cells) == 1:
        return roles in (["path"], ["name"], ["id"]) and bool(role_of(cells[0]))
    return roles.count("level") > 1 or len(set(roles)) > 1


def take_header(rows: Iterator[Row]) -> tuple[list[str], Iterator[Row]]:
    """The headings, if there are any, and the rows below them. Only titles may stand above them."""
    head = list(islice(rows, HEAD))
    wide = [i for i, row in enumerate(head) if sum(map(bool, row.cells)) > 1]
    for i in [*wide[:3], 0] if head else []:
        header = head[i].cells
        # Labels may look like headings, but a heading does not come again beside other labels.
        is_label = any(row.cells != header and set(header[:2]) & set(row.cells) - {""} for row in head)
        if is_header(header) and (i in wide or not wide) and not (is_label and len(header) == 2):
            return header, (row for row in chain(head[i + 1 :], rows) if row.cells != header)
    return [], chain(head, rows)
