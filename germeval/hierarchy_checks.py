"""The signs that a taxonomy was misread, whether from its own file or from the labels of documents."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from germeval.errors import InputError
from germeval.taxonomy import PATH_SEPARATOR, Taxonomy

log = logging.getLogger(__name__)

MIN_CHILDREN_PER_PARENT = 1.3
"""On average. A level with fewer, and with more parents than children, is upside down."""


def check_hierarchy(taxonomy: Taxonomy, remedy: str) -> Taxonomy:
    """Stop at a hierarchy that is upside down, and warn of codes that look nested and are flat."""
    for links in _layers(taxonomy):
        parents, children = {parent for parent, _ in links}, {child for _, child in links}
        # Parents that share their many children, as countries share "Travel" and "History", are in order.
        if len(parents) > len(children) + 1 and len(links) < MIN_CHILDREN_PER_PARENT * len(parents):
            n_parents, child = max((n, child) for child, n in Counter(child for _, child in links).items())
            raise InputError(
                f"The hierarchy is upside down: one level has more parents than children, and {child!r} has "
                f"{n_parents:,} parents. {remedy}"
            )
    codes = (
        {c for c in taxonomy.labels if len(c) < 12 and c == c.upper()} if not any(taxonomy.parents) else set()
    )
    if not all(map(str.isdecimal, codes)):
        nested = sorted(code for code in codes if any(code[:end] in codes for end in range(1, len(code))))
        if len(nested) > 2 and 2 * len(nested) > len(taxonomy):
            log.warning(
                "Codes such as %r look nested, but are read as flat. Give a `hierarchy` with their parents.",
                nested[0],
            )
    return taxonomy


def _layers(taxonomy: Taxonomy) -> Iterator[Collection[tuple[str, str]]]:
    """All links; and for paths, those below each level on which no path ends, as two may be swapped."""
    if max(map(len, taxonomy.parents), default=0) < 2 and PATH_SEPARATOR not in "".join(taxonomy.labels):
        return  # A tree cannot narrow.
    # Paths make several labels of a name under several parents. Those go by the name here.
    keys = tuple(
        name if PATH_SEPARATOR in label and label.endswith(PATH_SEPARATOR + name) else label
        for label, name in zip(taxonomy.labels, taxonomy.names, strict=True)
    )
    links = [(parent, label) for label, parents in enumerate(taxonomy.parents) for parent in parents]
    yield {(keys[parent], keys[label]) for parent, label in links}
    if keys != taxonomy.labels:
        depths, by_level = taxonomy.depths.tolist(), defaultdict(list)
        for parent, label in links:
            by_level[depths[parent]].append((parent, label))
        for depth, below in by_level.items():
            layer = {(keys[parent], keys[label]) for parent, label in below}
            # One name under every parent, such as "General", is not evidence of that.
            if len(dict(below)) == depths.count(depth) and len({child for _, child in layer}) > 1:
                yield layer
