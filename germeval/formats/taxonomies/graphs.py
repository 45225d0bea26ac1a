"""Taxonomies that are Python objects: networkx graphs and parent-to-children dictionaries."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from germeval.documents import clean_text
from germeval.errors import InputError
from germeval.taxonomy import Taxonomy, check_size

if TYPE_CHECKING:
    import networkx as nx

ROOT = "<ROOT>"
"""In `sklearn-hierarchical-classification`, the parent of the top level. It is not a label."""


def from_graph(graph: "nx.DiGraph") -> Taxonomy:
    """Edges lead from parent to child. A node's `name` attribute is its name."""
    if not graph.is_directed():
        raise InputError("The graph is undirected. Pass a DiGraph whose edges lead from parent to child.")
    names = {_label(node): _label(name) for node, name in graph.nodes(data="name") if name}
    return _from_links([*graph.edges(), *((ROOT, node) for node in graph)], names)


def from_children(children: Mapping[Any, Any]) -> Taxonomy:
    """Each value lists the key's children, or is such a dictionary itself."""
    return _from_links(_links(children))


def _from_links(links: Iterable[tuple[Any, Any]], names: Mapping[str, str] | None = None) -> Taxonomy:
    """Build from (parent, child) pairs, in which `ROOT` may stand for no parent."""
    edges, labels = [], {ROOT}
    for parent, child in links:
        pair = _label(parent), _label(child)
        labels.update(pair)
        check_size(len(labels) - 1)
        if ROOT not in pair:
            edges.append(pair)
    return Taxonomy.from_edges(edges, labels - {ROOT}, names)


def _links(hierarchy: Mapping[Any, Any]) -> Iterator[tuple[Any, Any]]:
    pending, seen = [hierarchy], {id(hierarchy)}
    while pending:
        for parent, children in pending.pop().items():
            if isinstance(children, Mapping) and id(children) not in seen:
                seen.add(id(children))
                pending.append(children)
            elif children is not None and (isinstance(children, str) or not isinstance(children, Iterable)):
                raise InputError(
                    f"The children of {parent!r} are given as {children!r}. Map each parent to a list."
                )
            yield ROOT, parent
            yield from ((parent, child) for child in (() if children is None else children))


def _label(node: Any) -> str:
    """1 and "1" are one label, as they are in documents."""
    # Asking for a Mapping is slow, and nearly every node is a text.
    is_plain = isinstance(node, str) or not (node is None or isinstance(node, Mapping | list))
    if not is_plain or not (label := clean_text(str(node))):
        raise InputError(f"{node!r:.60} cannot be a label. Use a text or a number.")
    return label
