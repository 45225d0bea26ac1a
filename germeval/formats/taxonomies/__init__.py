"""Taxonomies from files and from Python objects. A file's format is told by its content."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import orjson

from germeval.errors import InputError
from germeval.formats.files import decode, format_suffix, input_name, open_input
from germeval.formats.taxonomies.graphs import from_children, from_graph
from germeval.formats.taxonomies.rows import LineError, Row, text_rows
from germeval.formats.taxonomies.tables import from_rows, is_header, read_names
from germeval.formats.taxonomies.thema import from_thema
from germeval.taxonomy import Taxonomy

__all__ = ["as_taxonomy", "read_taxonomy"]

log = logging.getLogger(__name__)

_XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|[\w:.-]+\s+xml)")
_TURTLE = re.compile(
    r"^\s*(@prefix\s|@base\s|(?i:prefix)\s+\S*:\s*<|(?i:base)\s*<)|<http://www\.w3\.org/2004/02/skos/core#",
    re.MULTILINE,
)
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{"])')
_START = 1 << 16


def read_taxonomy(
    path: Path | str, *, names: Path | str | None = None, language: str | None = None
) -> Taxonomy:
    """`names` is a file of `code<TAB>name` lines. `language` chooses among a vocabulary's own names."""
    with _contents(path) as data:
        taxonomy = _parse(data, format_suffix(path), language)
        if not len(taxonomy):
            raise InputError("The file holds no labels. Give one line of parent<TAB>child for each link.")
    if names is None:
        return taxonomy
    with _contents(names) as data:
        return _renamed(taxonomy, read_names(_rows(data)))


def as_taxonomy(value: object) -> Taxonomy:
    """Take a taxonomy, the path of one, a networkx graph or a parent-to-children dictionary."""
    if isinstance(value, Taxonomy):
        return value
    if isinstance(value, str | os.PathLike):
        return read_taxonomy(Path(value))
    if isinstance(value, Mapping):
        return from_children(value)
    import networkx as nx

    if isinstance(value, nx.Graph):
        return from_graph(value)
    raise InputError(
        f"A {type(value).__name__} is no taxonomy. Give a path, a networkx DiGraph, "
        "or a dictionary from each parent to its children."
    )


@contextmanager
def _contents(path: Path | str) -> Iterator[bytes]:
    """The file's bytes. An error about them gains the file's name."""
    with open_input(path) as stream:
        data = stream.read()
    try:
        yield data
    except InputError as error:
        raise InputError(
            f"{input_name(path)}{',' if isinstance(error, LineError) else ':'} {error}"
        ) from None


def _parse(data: bytes, suffix: str, language: str | None) -> Taxonomy:
    text = decode(data)
    if _XML.match(text):
        from germeval.formats.taxonomies.skos import from_rdf_xml

        return from_rdf_xml(text, language)
    if suffix == ".json" or _JSON.match(text):
        return _from_json(text)
    if suffix in (".ttl", ".nt", ".n3") or _TURTLE.search(text[:_START]):
        from germeval.formats.taxonomies.skos import from_turtle

        return from_turtle(text, language)
    return from_rows(text_rows(text, is_header), language)


def _rows(data: bytes) -> Iterator[Row]:
    return text_rows(decode(data), is_header)


def _from_json(text: str) -> Taxonomy:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise LineError(error.lineno, f"this is not valid JSON ({error.msg}). Correct it.") from None
    if not isinstance(value, dict) or not {"@context", "@graph"}.isdisjoint(value):
        raise InputError(
            "A JSON taxonomy is Thema's code list, or an object from each parent to its children. "
            "Export SKOS as Turtle or RDF/XML."
        )
    return from_thema(value["CodeList"]) if "CodeList" in value else from_children(value)


def _renamed(taxonomy: Taxonomy, names: Mapping[str, str]) -> Taxonomy:
    codes = zip(taxonomy.labels, taxonomy.notations or taxonomy.labels, strict=True)
    found = [names.get(label) or names.get(notation) for label, notation in codes]
    if not any(found):
        raise InputError(
            f"It names no label of the taxonomy, such as {taxonomy.labels[-1]!r}. Give lines of code<TAB>name."
        )
    if not all(found):
        log.warning(
            "The file of names lacks %d labels, such as %r.",
            found.count(None),
            taxonomy.labels[found.index(None)],
        )
    return replace(taxonomy, names=tuple(new or old for new, old in zip(found, taxonomy.names, strict=True)))
