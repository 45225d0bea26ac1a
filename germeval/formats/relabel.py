"""Renaming, merging, moving and dropping labels as they are read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from germeval.documents import Document
from germeval.errors import InputError
from germeval.formats.io.files import input_name
from germeval.formats.options import ReadOptions
from germeval.formats.tables.cells import LabelReader
from germeval.formats.tables.headings import name_key
from germeval.taxonomy import LabelPath
from germeval.verdicts.verdict import Verdict

_HEADINGS = {"old": "old", "alt": "old", "new": "new", "neu": "new"}


class RelabelTable(dict[str, list[str]]):
    """The new cells of each old label, from a file, which may be a pipe and so is read only once."""

    def __init__(self, path: Path | str, encoding: str | None = None) -> None:
        from germeval.formats.taxonomies.rows import read_contents, table_rows

        self.path = Path(path)
        rows = table_rows(read_contents(path, encoding=encoding), _is_header)
        header = next((_roles(row.cells) for row in rows if _is_header(row.cells)), None)
        if header is None:
            raise InputError(f"{input_name(path)}: `relabel` takes a table with the header old, new. Add it.")
        for row in rows:
            old, new = row.cell(header.index("old")), row.cell(header.index("new"))
            if not old or len(row.cells) > len(header):
                raise InputError(
                    f"{input_name(path)}, line {row.line}: a row needs an old label, and at most one new "
                    "cell. Separate alternatives with |, and use several rows if several new labels all "
                    "apply."
                )
            cells = self.setdefault(old, [])
            cells += [] if new in cells else [new]
            if "" in cells and len(cells) > 1:
                raise InputError(
                    f"{input_name(path)}, line {row.line}: one row drops {old!r}, and another replaces it. "
                    "Delete one of them."
                )


def _roles(cells: list[str]) -> list[str | None]:
    return [_HEADINGS.get(name_key(cell)) for cell in cells]


def _is_header(cells: list[str]) -> bool:
    return {"old", "new"} <= set(_roles(cells))


def relabel_table(options: ReadOptions) -> Mapping[str, str | list[str]]:
    if options.relabel is None or isinstance(options.relabel, Mapping):
        return options.relabel or {}
    return RelabelTable(options.relabel, options.encoding)


class Relabeller:
    """Each label is replaced once, by the row for its deepest step. The labels below that step follow it."""

    def __init__(self, options: ReadOptions) -> None:
        self.taxonomy, reader = options.taxonomy, LabelReader(options.taxonomy, in_table=True)
        self.new = {
            reader.label(str(old)): [
                reader.value(cell, "") for cell in (new if isinstance(new, list) else [new])
            ]
            for old, new in relabel_table(options).items()
        }
        self.new_by_label = {label: new for old, new in self.new.items() for label in self._find(old)}
        ends = Counter(old[-1] for old in self.new)
        self.paths = {old[-1:]: old for old in self.new if ends[old[-1]] == 1 and not self._find(old[-1:])}
        self.choices = lru_cache(1 << 16)(self._choices)

    def documents(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            if document.verdict:
                document.verdict = self.verdict(document.verdict)
                document.labels = tuple(self.paths.get(label, label) for label in document.labels)
                document.main = document.main and self.paths.get(document.main, document.main)
            if document.labels:
                choices = dict.fromkeys(choice for old in document.labels for choice in self.choices(old))
                document.labels = tuple(choice[0] for choice in choices if len(choice) == 1)
                document.one_of = tuple(choice for choice in choices if len(choice) > 1)
            if document.main:
                document.main = next((new[0] for new in self.choices(document.main) if len(new) == 1), None)
            yield document

    def verdict(self, verdict: Verdict) -> Verdict:
        """One on a label that has since been split settles nothing, so its title is queued again."""

        def whole(label: LabelPath) -> LabelPath:
            # A review writes a name that is unique without its path, which the table may give.
            return self.paths.get(label, label)

        is_split = self.splits(map(whole, verdict.labels))
        return verdict.mapped(lambda label: () if is_split else self.replace(whole(label)))

    def splits(self, paths: Iterable[LabelPath]) -> bool:
        """Whether one of the labels has several successors, of which only one applies."""
        return any(len(choice) > 1 for path in paths for choice in self.choices(path))

    def replace(self, path: LabelPath) -> tuple[LabelPath, ...]:
        """All successors, whether they all apply or only one."""
        return tuple(new for choice in self.choices(path) for new in choice)

    def _find(self, path: LabelPath) -> list[int]:
        """The table and the documents may spell a label of the taxonomy in different ways."""
        found = self.taxonomy.find_one(path) if self.taxonomy else None
        return [] if found is None else [found]

    def _choices(self, path: LabelPath) -> tuple[tuple[LabelPath, ...], ...]:
        """One successor out of each applies."""
        for end in range(len(path), 0, -1):
            known = (self.new_by_label.get(label) for label in self._find(path[:end]))
            for new in (*(self.new.get(path[start:end]) for start in range(end)), *known):
                if new is not None:
                    # The table may change the parent too.
                    above = next(iter(self.replace(path[: end - 1])), path[: end - 1])
                    return tuple(
                        tuple(self._placed(above, label, path[end:]) for label in cell)
                        for cell in new
                        if cell
                    )
        return ((path,),)

    def _placed(self, above: LabelPath, label: LabelPath, below: LabelPath) -> LabelPath:
        """A new name stays under its parent, unless it is a path, or an ancestor, or stands elsewhere."""
        if len(label) > 1:
            return label + below
        if label[0] in above:
            return above[: above.index(label[0])] + label + below
        renamed = above + label + below
        return label + below if self._find(label) and not self._find(renamed) else renamed
