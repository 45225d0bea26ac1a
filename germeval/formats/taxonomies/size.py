"""A quick count of a table's labels, since building the rows of one past the limit takes seconds."""

from itertools import islice

from germeval.formats.taxonomies.graphs import ROOT
from germeval.formats.taxonomies.headings import child_column, is_header, roles_of, take_header
from germeval.formats.taxonomies.rows import HEAD, filled_rows, raw_rows
from germeval.taxonomy import MAX_LABELS, check_size

_BATCH = 500


def check_table_size(text: str) -> None:
    if text.count("\n") < MAX_LABELS // 2:
        return
    rows = raw_rows(text, is_header)
    header, first = take_header(filled_rows(islice(rows, HEAD)))
    batch = [row.cells for row in first]
    roles = roles_of(header)
    columns = [i for i, role in enumerate(roles) if role in ("parent", "level", "path")]
    if "id" in roles and ("level" in roles or "path" in roles):
        columns = []
    if header and (child := child_column(roles)) is not None:
        columns.append(child)
    elif not header:  # Beside a URI may stand its name, which is no further label.
        columns = [0] if any("://" in cells[0] and "://" not in cells[-1] for cells in batch) else [0, 1]
    labels = {"", ROOT}
    while batch:
        for i in columns:
            labels.update([cells[i].strip() for cells in batch if i < len(cells)])
        check_size(len(labels) - 2)
        batch = [cells for _, cells in islice(rows, _BATCH)]
