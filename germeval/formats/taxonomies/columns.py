"""A taxonomy table as columns, and what each column's content says about it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence, Set
from functools import cached_property
from itertools import accumulate, pairwise, zip_longest

from germeval.formats.tables.cells import is_path
from germeval.formats.taxonomies.codes import code_parents
from germeval.formats.taxonomies.headings import hints_of, languages_of
from germeval.formats.taxonomies.rows import URI, Row, bare, is_code, is_sentence
from germeval.taxonomy import MAX_LEVELS

TOP_MARKS = frozenset(("", "0", "-1", "-", "NULL", "null", "None", "\\N", "#", "NA"))
"""What databases write for no parent."""
_MAJORITY_SHARE = 0.9
_MAX_JUMP_SHARE = 0.05
"""In an outline, fewer than this share of the rows skip a level."""
_MAX_PARENTS_PER_LABEL = 1.3
"""On average. With more, two columns are independent categories, and not levels."""
_SAMPLE = 300
_NOTE_LENGTH = 100
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./](19|20)\d\d\b")
_DEPTH = re.compile(r"\D{,8}(\d\d?)\D{,8}")


def _is_most(n: int, of_all: int) -> bool:
    """One stray cell, such as "n/a", changes nothing even in a short column."""
    return n >= _MAJORITY_SHARE * of_all or n == of_all - 1 > 2


class Column:
    """`labels` gives the documents' labels. It is called only where they decide something."""

    def __init__(
        self, position: int, cells: Sequence[str], heading: str, labels: Callable[[], Collection[str]]
    ) -> None:
        self.position, self.heading, self.labels = position, heading, labels
        self.cells = list(map(bare, cells)) if any(cell[:1] == "<" for cell in cells[:_SAMPLE]) else cells
        self.values = Counter(filter(None, self.cells))
        self.n_filled = self.values.total()
        self.sample = list(self.values)[:: len(self.values) // _SAMPLE + 1]
        self.hint = self.language = ""

    @property
    def title(self) -> str | int:
        """What a user calls it."""
        return self.heading or self.position + 1

    def _share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(cell)) for cell in self.sample) / max(len(self.sample), 1)

    @cached_property
    def keys(self) -> Sequence[str]:
        """The cells as they are compared: pandas writes 1.0 for 1 in some columns, and not in others."""
        are_floats = all(cell.endswith(".0") for cell in self.values)
        return [cell.removesuffix(".0") for cell in self.cells] if are_floats else self.cells

    @cached_property
    def is_code(self) -> bool:
        return _is_most(sum(map(is_code, self.sample)), len(self.sample))

    @cached_property
    def is_uri(self) -> bool:
        return self._share(URI.fullmatch) >= _MAJORITY_SHARE

    @cached_property
    def has_paths(self) -> bool:
        """A few names hold a > of their own, as in "Cattle > 50 kg", and share no start."""
        starts = Counter(cell.partition(">")[0].strip() for cell in self.values if ">" in cell)
        has_branch = any(n > 1 or start in self.values for start, n in starts.items())
        return self._share(is_path) > (0.2 if has_branch else 0.45)

    @cached_property
    def path_sign(self) -> str:
        """What stands between the steps of most cells, if they are paths and it is not >."""
        signs = [] if self.is_uri or self.parents or self.has_paths else [" / ", "::", "|", "/", " -- "]
        if signs and not self.is_code and any(cell.rpartition(".")[0] in self.values for cell in self.sample):
            signs.append(".")
        return next(
            (sign for sign in signs if 2 * sum(sign in c for c in self.sample) >= len(self.sample)), ""
        )

    @cached_property
    def length(self) -> float:
        return sum(map(len, self.sample)) / max(len(self.sample), 1)

    @cached_property
    def is_note(self) -> bool:
        is_prose = self._share(is_sentence) > 0.5
        return self.hint == "note" or (not self.hint and (is_prose or self.length > _NOTE_LENGTH))

    @cached_property
    def is_date(self) -> bool:
        return self._share(_DATE.match) >= _MAJORITY_SHARE

    @property
    def is_full(self) -> bool:
        return _is_most(self.n_filled, len(self.cells))

    @property
    def is_key(self) -> bool:
        return len(self.values) >= _MAJORITY_SHARE * len(self.cells)

    @property
    def is_varied(self) -> bool:
        """Names may repeat, as "Other" does, but most rows have their own."""
        return len(self.values) > (0.5 if len(self.cells) < _SAMPLE else 0.3) * len(self.cells)

    @cached_property
    def is_counter(self) -> bool:
        return self.cells[0] in ("0", "1") and all(
            cell == str(n) for n, cell in enumerate(self.cells, int(self.cells[0]))
        )

    @cached_property
    def is_amount(self) -> bool:
        """Small numbers in every row, which match ids by chance if they are counts, flags or depths."""
        limit = max(len(self.cells), 20)
        return all(cell.isdecimal() and len(cell) < 9 and int(cell) <= limit for cell in set(self.cells))

    @cached_property
    def n_known(self) -> int:
        """How many of the documents' labels it holds."""
        return len({value.casefold() for value in self.values}.intersection(self.labels()))

    @cached_property
    def parents(self) -> dict[str, str]:
        """Ids in the order of their value, such as 1, 2, 12, are a database's, and match by chance."""
        is_serial = self.heading.lower().endswith("id") and self.sample != sorted(self.sample)
        is_serial = self.is_counter or (is_serial and all(map(str.isdecimal, self.sample)))
        return code_parents(self.keys) if self.is_code and not (self.is_uri or is_serial) else {}

    @cached_property
    def depths(self) -> list[int]:
        """Each row's depth from 0, if the column holds a small number in every row, as "Tier 2" does."""
        cells = set(self.cells) if len(self.values) < 2 * MAX_LEVELS else ()
        found = {cell: _DEPTH.fullmatch(cell) for cell in cells}
        numbers = {cell: int(match[1]) for cell, match in found.items() if match}
        ranks = sorted(set(numbers.values()))
        return [ranks.index(numbers[cell]) for cell in self.cells] if 0 < len(found) == len(numbers) else []

    @property
    def is_outline(self) -> bool:
        """Whether its depths put each row below its parent. Rows that are sorted by depth do not."""
        depths = self.depths
        n_jumps = sum(below > above + 1 for above, below in pairwise(depths))
        is_sorted = depths[:2] == [0, 0] and depths == sorted(depths)
        return depths[:1] == [0] and not is_sorted and n_jumps / len(depths) < _MAX_JUMP_SHARE

    def agreement(self, codes: "Column") -> float:
        """The share of the rows whose depth is one more than that of their code's parent."""
        depth_of = dict(zip(codes.keys, self.depths, strict=True))
        above = (depth_of.get(codes.parents.get(code, ""), -1) + 1 for code in depth_of)
        return sum(map(int.__eq__, above, depth_of.values())) / len(depth_of)

    def references(self, key: "Column") -> Counter[str]:
        """Its cells that name another row of `key`."""
        if self is key or not (shared := self._key_set & key._key_set):
            return Counter()
        rows = zip(self.cells, self.keys, key.keys, strict=True)
        return Counter(cell for cell, own, other in rows if own in shared and own != other)

    @cached_property
    def _key_set(self) -> Set[str]:
        return self.values.keys() if self.keys is self.cells else set(self.keys) - {""}

    def is_named_by(self, other: "Column") -> bool:
        """Whether it holds codes, and `other` has one name for each in the same rows."""
        if not self.is_code or other.is_code or other.n_filled != self.n_filled:
            return False
        pairs = {pair for pair in zip(self.cells, other.cells, strict=True) if any(pair)}
        return len(pairs) == len(self.values) < 2 * len(other.values)

    def groups_of(self, other: "Column") -> set[tuple[str, str]]:
        """Its labels with those of `other`, if each of these has one group. A few, as "Other", have more."""
        # An outline writes a label only where it starts: to the left of a child, or in a row of its own.
        is_outline = self.n_filled == len(self.values) and (
            self.position < other.position or not any(map(all, zip(self.cells, other.cells, strict=True)))
        )
        filled_down: Iterable[str] = accumulate(self.cells, lambda last, cell: cell or last)
        rows = zip(filled_down if is_outline else self.cells, other.cells, strict=True)
        pairs = {pair for pair in rows if pair[1]}
        return (
            pairs
            if all(map(all, pairs)) and len(pairs) <= _MAX_PARENTS_PER_LABEL * len(other.values)
            else set()
        )

    def is_above(self, other: "Column") -> bool:
        """Whether `other` is a level below it: it branches, has rows of its own, or prolongs its codes."""
        pairs = self.groups_of(other)
        groups = {above for above, _ in pairs}
        if len(pairs) > len(groups) or not pairs:
            return bool(pairs)
        with_own_row = {cell for cell, below in zip(self.cells, other.cells, strict=True) if not below}
        prolongs = (below.startswith(above.rstrip("0") or "0") and below > above for above, below in pairs)
        return groups <= with_own_row or (self.is_code and all(prolongs))

    @property
    def is_grouped(self) -> bool:
        """Whether equal cells stand together, as those of a level do and those of a status do not."""
        return sum(a != b for a, b in pairwise(filter(None, self.cells))) < len(self.values)


def columns_of(
    header: Sequence[str], rows: Sequence[Row], labels: Callable[[], Collection[str]]
) -> list[Column]:
    """Every column, also the empty ones, since the user counts them."""
    cells = zip_longest(header, zip_longest(*(row.cells for row in rows), fillvalue=""))
    columns = [
        Column(i, own or [""] * len(rows), heading or "", labels) for i, (heading, own) in enumerate(cells)
    ]
    for column, hint, language in zip(columns, hints_of(header), languages_of(header), strict=False):
        column.hint, column.language = hint, language
    return columns
