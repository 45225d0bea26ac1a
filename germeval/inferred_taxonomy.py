"""The taxonomy that documents spell out, where the user gives none."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from germeval.documents import Document
from germeval.headings import names_of
from germeval.hierarchy_checks import check_hierarchy
from germeval.new_labels import warn_of_strangers
from germeval.places import file_of
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy

log = logging.getLogger(__name__)


def infer_taxonomy(documents: Sequence[Document], records: Sequence[Document]) -> Taxonomy:
    """The taxonomy that the documents' own label paths spell out.

    `records` are the documents as they were read, before verdicts replaced some of them.
    """
    catalogued = {
        path for record in records if not record.is_checked for path in chain(record.labels, *record.one_of)
    }
    by_file: dict[tuple[str, bool], set[LabelPath]] = {}
    for document in documents:
        for path in chain(document.labels, *document.one_of):
            is_apart = document.is_checked and len(path) == 1
            by_file.setdefault((file_of(document.place), is_apart), set()).add(path)
    # A file without any path may name labels that another file places. So may an editor, beside new paths.
    paths = {path for labels in by_file.values() if any(len(path) > 1 for path in labels) for path in labels}
    # A verdict may have replaced the only record that gave the path of a label that an editor names.
    unplaced = {path[0] for labels in by_file.values() for path in labels} - set(chain(*paths))
    paths |= {
        path[:end] for path in catalogued for end in range(2, len(path) + 1) if path[end - 1] in unplaced
    }
    placed = {step for path in paths for step in path}
    paths |= {path for labels in by_file.values() for path in labels if path[0] not in placed}
    paths = _without_variants(paths, Counter(path for document in documents for path in document.labels))
    named = names_of(documents)
    paths -= {(name,) for name, n in Counter(named.values()).items() if n == 1}  # It lacks only its id.
    taxonomy = check_hierarchy(
        Taxonomy.from_paths(paths), "Start each path at the top, or pass `levels` in that order."
    )
    if len(taxonomy) and taxonomy.is_flat:
        log.warning("There is no hierarchy and no label is a path, so the labels are flat.")
    warn_of_strangers(documents, known=set(chain(*catalogued)))
    names = tuple(named.get(id, name) for id, name in zip(taxonomy.labels, taxonomy.names, strict=True))
    return replace(taxonomy, names=names, is_inferred=True)


def _without_variants(paths: set[LabelPath], uses: Counter[LabelPath]) -> set[LabelPath]:
    """Leave out what is another label in other case, or the bare name of one that has just one parent."""
    nodes: dict[LabelPath, LabelPath] = {(): ()}
    kept = {}
    for path in sorted(paths, key=lambda path: (-uses[path], path)):
        # Short codes and URIs may differ in their case alone.
        is_name = len(path) > 1 or (len(path[0]) > 3 and "://" not in path[0])
        key = tuple(step.casefold() for step in path) if is_name else (path[0], "")
        for end in range(1, len(path) + 1):
            nodes.setdefault(key[:end] if is_name else key, (*nodes[key[: end - 1]], path[end - 1]))
        kept[path] = nodes[key]
    places = Counter(node[-1].casefold() for node in nodes.values() if len(node) > 1)
    lower = {node[-1].casefold(): node for node in nodes.values() if len(node) > 1}
    tops = {path[0].casefold() for path in paths if path[1:]}
    for path in kept:
        if len(path) == 1 and places[name := path[0].casefold()] == 1 and name not in tops:
            kept[path] = lower[name]
    for path, meant in islice(((path, meant) for path, meant in kept.items() if path != meant), 10):
        log.warning("The label %r is read as %r.", PATH_SEPARATOR.join(path), PATH_SEPARATOR.join(meant))
    return set(kept.values())
