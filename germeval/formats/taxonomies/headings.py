"""The header of a taxonomy table, and the role of each column by its usual English and German headings."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from germeval.formats.taxonomies.rows import HEAD, Row

# Matched against a heading's letters and digits in lower case.
_SUFFIX = "(id|code|codevalue|label|node|name|category|kategorie|genre|begriff|knoten|gruppe|klasse)?"
_ROLES = {
    "parent": f"(code)?(parent|broader|source|from|eltern|ober|haupt|übergeordnete?[rs]?|vater){_SUFFIX}",
    "child": f"(child|narrower|target|to|kind|unter|sub|untergeordnete?[rs]?){_SUFFIX}",
    "id": "(label|node|category|thema)?(id|code)|codevalue|uri|kürzel|nummer|nr",
    "notation": "notation",
    "level": r"(level|ebene|stufe|tier|category|kategorie|genre|l)\d+",
    "path": "paths?|pfade?",
    "name": "names?|labels?|(code)?description|heading|title|titel|bezeichnung|benennung|beschreibung",
    "class": "category|kategorie|genre|node",
}
_ANNIF_NAME = re.compile(r"label_([\w-]+)")


def role_of(heading: str) -> str | None:
    if _ANNIF_NAME.fullmatch(heading) and heading not in ("label_id", "label_code"):
        return "name"
    letters = re.sub(r"[\W_]", "", heading[:40].lower())
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, letters)), None)


def column_of(roles: Sequence[str | None], *wanted: str) -> int | None:
    return next((roles.index(role) for role in wanted if role in roles), None)


def child_column(roles: Sequence[str | None]) -> int | None:
    return column_of(roles, "child", "id", "notation", "class", "name")


def is_header(cells: list[str]) -> bool:
    roles = [role for cell in cells if (role := role_of(cell))]
    if len(cells) == 1:
        return roles in (["path"], ["name"], ["id"])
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
