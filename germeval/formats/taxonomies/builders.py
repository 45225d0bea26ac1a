"""What the shapes of taxonomy files share: building from paths with ids, from codes, and from links."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from unicodedata import normalize

from germeval.errors import InputError
from germeval.formats.taxonomies.graphs import ROOT, from_links
from germeval.formats.taxonomies.rows import LineError, Row
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy

URI = re.compile(r"<(\w+:[^<>]*)>|(\w+://\S+|urn:\S+)")
_PARTED_CODE = re.compile(r"(.*\w)([.,:/-])(\w+)\.?")


def bare(label: str) -> str:
    """A URI without its angle brackets."""
    uri = ":" in label and URI.fullmatch(label)
    return uri[1] or uri[2] if uri else label


def level_paths(columns: Sequence[int], rows: Iterable[Row]) -> Iterator[tuple[Row, LabelPath]]:
    """One column for each level. Empty cells on the left repeat the row above, as in an outline."""
    path: list[str] = []
    for row in rows:
        steps = list(map(row.cell, columns))
        filled = [level for level, step in enumerate(steps) if step]
        if not filled:
            continue
        if filled[0] > len(path) or len(filled) != filled[-1] - filled[0] + 1:
            raise LineError(row.line, "a level is empty above one that is filled. Fill it in.")
        path[filled[0] :] = steps[filled[0] : filled[-1] + 1]
        yield row, tuple(path)


def from_paths_with_ids(entries: Iterable[tuple[str, LabelPath]]) -> Taxonomy:
    """Each id belongs to the last step of its path. A step without one goes by its name or its path."""
    id_of: dict[LabelPath, str] = {}
    name_of: dict[str, str] = {}
    for id, path in entries:
        if id and (id_of.get(path) or id) != id:
            shown = PATH_SEPARATOR.join(path)
            raise InputError(f"{shown!r} has the ids {id_of[path]!r} and {id!r}. Give each its own name.")
        if id and path and name_of.setdefault(id, path[-1]) != path[-1]:
            raise InputError(f"The id {id!r} stands for {name_of[id]!r} and {path[-1]!r}. Give each its own.")
        id_of[path] = id or id_of.get(path, "")
    plain = Taxonomy.from_paths(id_of)
    if not name_of:
        return plain
    paths = (tuple(plain.names[step] for step in plain.path(label)) for label in range(len(plain)))
    ids = [id_of.get(path) or label for path, label in zip(paths, plain.labels, strict=True)]
    edges = [(ids[parent], ids[label]) for label, parents in enumerate(plain.parents) for parent in parents]
    return Taxonomy.from_edges(edges, ids, dict(zip(ids, plain.names, strict=True)))


def code_links(codes: Collection[str]) -> list[tuple[str, str]]:
    """The links that codes such as 01, 01.1 and 01.1.1 spell out, if most longer ones have a parent."""
    known = {code.rstrip("."): code for code in codes if not URI.fullmatch(code)}
    parted = [found.groups() for code in known if (found := _PARTED_CODE.fullmatch(code))]
    # 1.11 follows 1.10 in an outline, but stands below 1.1 where each digit is a level.
    stems = {stem + sign for stem, sign, last in parted if len(last) > 1 and stem + sign + last[:-1] in known}
    by_digit = 2 * sum(f"{stem}9" in known and f"{stem}10" in known for stem in stems) < len(stems)
    links = []
    for stem, sign, last in parted:
        above = [stem + sign + last[:end] for end in range(len(last) - 1, 0, -1) if by_digit]
        above += [stem, f"{stem}{sign}0"] if last != "0" else [stem]
        if parent := next((code for code in above if code in known), None):
            links.append((known[parent], known[stem + sign + last]))
    return links if 2 * len(links) > sum(last != "0" for *_, last in parted) else []


def from_codes(names: Mapping[str, str]) -> Taxonomy:
    return Taxonomy.from_edges(code_links(names), names, {code: name or code for code, name in names.items()})


def from_typed_links(links: Sequence[tuple[str, str]], names: Mapping[str, str] | None = None) -> Taxonomy:
    """An empty parent is none. So is a "Root" above everything, as research corpora have it."""
    tops = {parent for parent, child in links if child} - {child for parent, child in links if parent}
    roots = {"", *(top for top in tops if top.lower() == "root" and tops <= {top, ""})}
    taxonomy = from_links(((ROOT if p in roots else p, ROOT if c in roots else c) for p, c in links), names)
    return check_spellings(taxonomy, is_linked=True)


def check_spellings(taxonomy: Taxonomy, *, is_linked: bool = False) -> Taxonomy:
    """A parent that was typed in two ways splits its branch. Codes may differ by case, so none are merged.

    In a path the two become siblings. Where rows are linked by their labels, one of them lands at the top.
    """
    labels, names, parents = taxonomy.labels, taxonomy.names, taxonomy.parents
    inner = {parent for above in parents for parent in above}
    unnamed = [label for label in sorted(inner) if labels[label].endswith(names[label])]
    suspects = {(_folded(names[label]), parents[label]): label for label in unnamed}
    for label in range(len(taxonomy)) if suspects else ():
        typed = labels[label] if is_linked else names[label]
        key = _folded(typed)
        twin = suspects.get((key, parents[label]), suspects.get((key, ())) if is_linked else None)
        if twin is not None and twin != label and names[twin] != typed:
            raise InputError(
                f"{names[twin]!r} and {typed!r} would be two labels. If they are one, spell them alike. "
                "If not, give each a row of its own under the header 'id, parent, name'."
            )
    return taxonomy


def _folded(label: str) -> str:
    return normalize("NFKC", label).casefold().rstrip(".")


def are_parents_with_children(rows: Sequence[Row]) -> bool:
    """Whether each row is a parent and its children: it starts anew, with a label that another row lists."""
    heads, children = {row.cells[0] for row in rows}, [cell for row in rows for cell in row.cells[1:]]
    n_roots = len(heads.difference(children))
    is_tree = len(set(children)) == len(children) and 2 * n_roots <= len(rows)
    return len(heads) == len(rows) > 1 and all(children) and (n_roots == 1 or is_tree)


def from_parents_with_children(rows: Iterable[Row]) -> Taxonomy:
    return from_typed_links([(bare(r.cells[0]), bare(child)) for r in rows for child in r.cells[1:] or [""]])


def renamed(taxonomy: Taxonomy, names: Mapping[str, str]) -> Taxonomy:
    pairs = zip(taxonomy.labels, taxonomy.names, strict=True)
    return replace(taxonomy, names=tuple(names.get(label) or name for label, name in pairs))
