"""Which column of the user's sheet takes which of ours."""

from collections.abc import Mapping, Sequence
from itertools import chain, count

from germeval.documents import clean_text
from germeval.formats.tables.headings import (
    CLASH_PREFIX,
    WRITTEN_LABELS,
    name_key,
    plain_name,
    written_columns,
)
from germeval.formats.tables.looks import Look
from germeval.formats.tables.translation import heading

ID = "id"


class Placement:
    """Columns count from 1. `last` is the last that holds anything, and new ones follow it.

    A column of an earlier run keeps its place, as the user's formulas may refer to it.
    """

    def __init__(self, header: Sequence[str], last: int, names: Mapping[str, Look], needs_ids: bool) -> None:
        header = [clean_text(name) for name in header]
        self.earlier = earlier = _earlier_columns(header)
        """Those of an earlier run, by name."""
        own = {at: name for at, name in enumerate(header, 1) if name and at not in earlier.values()}
        self.neighbour = max(own, default=1)
        """The last of the user's own."""
        needs_ids = needs_ids and ID not in map(name_key, own.values())
        self.kept = {earlier[name] for name in names if name in earlier}
        spare = sorted(set(earlier.values()) - self.kept)
        free = chain(spare, count(last + 1))
        # The id stands first, but leaves the first of the earlier places to a column that marks ours.
        order = [*names, ID] if earlier else [ID, *names]
        self.columns = {name: earlier.get(name) or next(free) for name in order if name != ID or needs_ids}
        self.headings = dict.fromkeys(spare, "") | {
            at: heading(name, list(own.values()), names.get(name, Look()).language)
            for name, at in self.columns.items()
        }
        """Of every column that is written. One that is no longer needed is emptied."""
        self.appended = range(last + 1, max(self.headings) + 1)


def _earlier_columns(header: list[str]) -> dict[str, int]:
    start = next((at for at, name in enumerate(header) if name in WRITTEN_LABELS), len(header))
    # Where ours had to make way with a prefix, the plain name is the user's, wherever she has moved it.
    ours = [name for name in written_columns(header) if CLASH_PREFIX + name not in header]
    return {plain_name(name): header.index(name, start) + 1 for name in ours}
