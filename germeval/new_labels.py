"""Labels that an editor adds to a taxonomy, and how they are told from typing errors."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import groupby, islice

from germeval.documents import Document
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy

log = logging.getLogger(__name__)

MISSPELLING_SIMILARITY = 0.8
"""From this similarity on, a name is taken for a misspelling. One wrong letter in five gives 0.8."""


def with_new_labels(taxonomy: Taxonomy, documents: Iterable[Document], *, by_path: bool = False) -> Taxonomy:
    """Add the labels that editors declared new, and with `by_path` those that a path shows to be new."""
    places: dict[LabelPath, str] = {}
    for document in documents:
        shown = [path for path in document.labels if _looks_new(path, taxonomy)] if by_path else []
        for path in (*document.new_labels, *shown):
            places.setdefault(path, document.place)
    placed = {path[-1:] for path in places if len(path) > 1}
    for _, paths in groupby(sorted(places.keys() - placed, key=lambda path: (len(path), path)), len):
        # A path whose parent is unknown stays an unknown label, as the typo may be in the parent.
        new = [path for path in paths if not taxonomy.find(path) and _has_place(path, taxonomy)]
        for path in new:
            nearest = taxonomy.nearest(path[-1])
            log.warning(
                "%s: %r is taken as a new label.%s",
                *(places[path], PATH_SEPARATOR.join(path)),
                f" The nearest known one is {nearest!r}." if nearest else "",
            )
        taxonomy = widen(taxonomy, new)
    return taxonomy


def warn_of_strangers(documents: Sequence[Document], known: set[str]) -> None:
    """Where the documents spell out the taxonomy, an editor's typo or a retired label would join it."""
    declared = {path[-1] for each in documents for path in each.new_labels}
    places: dict[str, str] = {}
    for document in documents if known else ():
        for path in document.labels if document.is_checked else ():
            if path[-1] not in known and path[-1] not in declared:
                places.setdefault(path[-1], document.place)
    for name, place in islice(places.items(), 10):
        nearest = get_close_matches(name, known, 1)
        log.warning(
            "%s: only checked rows have the label %r, so it is taken as a new one.%s If it is a typo or no "
            "longer in use, correct it or replace it with `relabel`.",
            *(place, name, f" The nearest is {nearest[0]!r}." if nearest else ""),
        )


def _has_place(path: LabelPath, taxonomy: Taxonomy) -> bool:
    return len(path) == 1 or taxonomy.find_one(path[:-1]) is not None


def _looks_new(path: LabelPath, taxonomy: Taxonomy) -> bool:
    """Whether it leads through a known label to a name that is unknown, and like none beside it."""
    if len(path) == 1 or taxonomy.find(path[-1:]) or not _has_place(path, taxonomy):
        return False
    children = taxonomy.parent_matrix[:, taxonomy.find(path[:-1])].nonzero()[0]
    siblings = [taxonomy.names[child].casefold() for child in children]
    return not get_close_matches(path[-1].casefold(), siblings, 1, MISSPELLING_SIMILARITY)


def widen(taxonomy: Taxonomy, paths: Iterable[LabelPath]) -> Taxonomy:
    """Add the paths that the taxonomy lacks. Its own labels keep their ids."""
    unknown = sorted(path for path in set(paths) if not taxonomy.find(path))
    if not unknown:
        return taxonomy
    ids = taxonomy.labels
    names = dict(zip(ids, taxonomy.names, strict=True))
    edges = [
        (ids[parent], ids[label]) for label, parents in enumerate(taxonomy.parents) for parent in parents
    ]
    placed: dict[LabelPath, str] = {}
    for step in dict.fromkeys(path[:end] for path in unknown for end in range(1, len(path) + 1)):
        if found := taxonomy.find(step):
            placed[step] = ids[found[0]]
            continue
        placed[step] = PATH_SEPARATOR.join(step) if step[-1] in names else step[-1]
        names[placed[step]] = step[-1]
        edges += [(placed[step[:-1]], placed[step])] if step[:-1] else []
    notations = dict(zip(ids, taxonomy.notations, strict=False))
    aliases = [(spelling, ids[label]) for spelling, label in taxonomy.aliases]
    synonyms = [(name, ids[label]) for name, label in taxonomy.synonyms]
    notes = dict(zip(ids, taxonomy.notes, strict=False))
    wider = Taxonomy.from_edges(edges, names, names, notations, aliases, synonyms, notes)
    # A new label has one name, in every language.
    by_id = ((code, names | dict(zip(ids, own, strict=True))) for code, own in taxonomy.translations)
    return replace(
        wider,
        language=taxonomy.language,
        translations=tuple((code, tuple(own[id] for id in wider.labels)) for code, own in by_id),
        scheme=taxonomy.scheme,
        headings=taxonomy.headings,
        is_inferred=taxonomy.is_inferred,
        is_language_open=taxonomy.is_language_open,
        excluded=frozenset(wider.index[ids[label]] for label in taxonomy.excluded),
    )
