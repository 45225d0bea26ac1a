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
from germeval.formats.files import decode, format_suffix, input_name, is_zip, open_input, peek_text
from germeval.formats.taxonomies.graphs import from_children, from_graph
from germeval.formats.taxonomies.headings import is_header
from germeval.formats.taxonomies.rows import LineError, Row, filled_rows, raw_rows, workbook_rows
from germeval.formats.taxonomies.size import check_table_size
from germeval.formats.taxonomies.tables import from_rows, read_names
from germeval.formats.taxonomies.thema import from_thema
from germeval.taxonomy import Taxonomy

__all__ = ["as_taxonomy", "read_taxonomy"]

log = logging.getLogger(__name__)

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"

_XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|[\w:.-]+\s+xml)")
_TURTLE = re.compile(
    r"^[ \t]*(@prefix\s|@base\s|(?i:prefix)\s+\S*:\s*<|(?i:base)\s*<)|<http://www\.w3\.org/2004/02/skos/core#",
    re.MULTILINE,
)
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{"])')
_START = 1 << 16


def read_taxonomy(
    path: Path | str, *, names: Path | str | None = None, language: str | None = None
) -> Taxonomy:
    """`names` is a file of `code<TAB>name` lines. `language` chooses among a vocabulary's own names."""
    contents = _contents(path)
    with _blamed(path):
        taxonomy = _parse(contents, format_suffix(path), language)
        if not len(taxonomy):
            raise InputError("The file holds no labels. Give one line of parent<TAB>child for each link.")
    if names is None:
        return taxonomy
    contents = _contents(names)
    with _blamed(names):
        return _renamed(taxonomy, read_names(_rows(contents)))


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


def _contents(path: Path | str) -> str | list[Row]:
    """A workbook's rows, or any other file's text."""
    name = input_name(path)
    with open_input(path) as stream:
        if is_zip(stream):
            return workbook_rows(stream, name)
        if _XML.match(peek_text(stream)):
            return _plain_xml(stream.read(), name)
        return decode(stream.read())


def _plain_xml(data: bytes, name: str) -> str:
    """RDF/XML often names its namespaces by entities. libxml2 expands those within limits, and no others."""
    from lxml import etree

    from germeval.formats.xml_limits import check_depth, malformed

    try:
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities="internal", no_network=True))
    except etree.XMLSyntaxError as error:
        raise malformed(name, error) from None
    check_depth(root, name)
    if RDF not in root.nsmap.values():
        raise InputError(f"{name}: this XML is not RDF. Give SKOS, or for Thema the JSON edition.")
    return '<?xml version="1.0"?>' + etree.tostring(root, encoding="unicode")


@contextmanager
def _blamed(path: Path | str) -> Iterator[None]:
    """Put the file's name before an error about its contents."""
    try:
        yield
    except InputError as error:
        sign = "," if isinstance(error, LineError) else ":"
        raise InputError(f"{input_name(path)}{sign} {error}") from None


def _parse(contents: str | list[Row], suffix: str, language: str | None) -> Taxonomy:
    if isinstance(contents, str):
        if _XML.match(contents):
            from germeval.formats.taxonomies.skos import from_rdf_xml

            return from_rdf_xml(contents, language)
        if suffix == ".json" or _JSON.match(contents):
            return _from_json(contents)
        if suffix in (".ttl", ".nt", ".n3") or _TURTLE.search(contents[:_START]):
            from germeval.formats.taxonomies.skos import from_turtle

            return from_turtle(contents, language)
        check_table_size(contents)
    return from_rows(_rows(contents), language)


def _rows(contents: str | list[Row]) -> Iterator[Row]:
    return filled_rows(raw_rows(contents, is_header)) if isinstance(contents, str) else iter(contents)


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
            f"It names none of the labels, such as {taxonomy.labels[-1]!r}. Give lines of code<TAB>name."
        )
    if not all(found):
        log.warning(
            "The file of names lacks %d labels, such as %r.",
            found.count(None),
            taxonomy.labels[found.index(None)],
        )
    renamed = tuple(new or old for new, old in zip(found, taxonomy.names, strict=True))
    return replace(taxonomy, names=renamed, language="", translations=())
