"""Taxonomies from files and from Python objects. A file's format is told by its content."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import orjson

from germeval.errors import InputError
from germeval.formats.io.files import format_suffix, input_name
from germeval.formats.taxonomies.builders import check_spellings
from germeval.formats.taxonomies.graphs import from_children, from_graph
from germeval.formats.taxonomies.headed import HEADERS, Table
from germeval.formats.taxonomies.headerless import from_headerless
from germeval.formats.taxonomies.headings import is_header, take_header
from germeval.formats.taxonomies.names import with_names
from germeval.formats.taxonomies.rows import XML, LineError, Row, read_contents, table_rows
from germeval.formats.taxonomies.size import check_table_size
from germeval.formats.taxonomies.thema import from_thema
from germeval.formats.taxonomies.trees import from_objects
from germeval.hierarchy_checks import check_hierarchy
from germeval.taxonomy import Taxonomy

__all__ = ["as_taxonomy", "read_taxonomy"]

_TURTLE = re.compile(
    r"^[ \t]*(@prefix\s|@base\s|(?i:prefix)\s+\S*:\s*<|(?i:base)\s*<)|<http://www\.w3\.org/2004/02/skos/core#",
    re.MULTILINE,
)
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{"])')
_START = 1 << 16


def read_taxonomy(
    path: Path | str,
    *,
    names: Path | str | None = None,
    language: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Taxonomy:
    """Read a taxonomy from a table, a text file, JSON or SKOS. The content tells the format.

    Parameters
    ----------
    path : path
        The file, gzipped or not. ``"-"`` is standard input.
    names : path, default=None
        A file of ``code<TAB>name`` lines, for a taxonomy of codes.
    language : str, default=None
        Chooses among the names of a vocabulary in several languages, as in ``"fi"``.
    sheet : str, default=None
        The sheet to read, if the workbook has one of this name. By default, the first that has rows.
    encoding : str, default=None
        The encoding of a file that is not UTF-8. By default it is detected.

    Returns
    -------
    Taxonomy

    Raises
    ------
    InputError
        If the file fits no known shape or fits two, or its hierarchy is upside down or has a cycle.
    """
    contents = read_contents(path, sheet=sheet, encoding=encoding)
    with _blamed(path):
        taxonomy = _parse(contents, format_suffix(path), language)
        if not len(taxonomy):
            raise InputError("The file holds no labels. Give one line of parent<TAB>child for each link.")
        check_hierarchy(taxonomy, f"Turn it round, or correct its header, which may be {HEADERS}.")
    if names is None:
        return taxonomy
    contents = read_contents(names, sheet=sheet, encoding=encoding)
    with _blamed(names):
        return with_names(taxonomy, table_rows(contents, is_header))


def as_taxonomy(value: object) -> Taxonomy:
    """Take a taxonomy, the path of one, a networkx graph or a parent-to-children dictionary."""
    if isinstance(value, Taxonomy):
        return value
    if isinstance(value, str | os.PathLike):
        return read_taxonomy(Path(value))
    if isinstance(value, Mapping):
        return check_hierarchy(from_children(value), "Map each parent to its children.")
    import networkx as nx

    if isinstance(value, nx.Graph):
        return check_hierarchy(from_graph(value), "Let the edges lead from parent to child.")
    raise InputError(
        f"A {type(value).__name__} is no taxonomy. Give a path, a networkx DiGraph, "
        "or a dictionary from each parent to its children."
    )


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
        if XML.match(contents):
            from germeval.formats.taxonomies.skos import from_rdf_xml

            return from_rdf_xml(contents, language)
        if suffix == ".json" or _JSON.match(contents):
            return _from_json(contents, language)
        if suffix in (".ttl", ".nt", ".n3") or _TURTLE.search(contents[:_START]):
            from germeval.formats.taxonomies.skos import from_turtle

            return from_turtle(contents, language)
        check_table_size(contents)
    header, rows = take_header(table_rows(contents, is_header))
    table = Table(header, rows, language).taxonomy() if header else from_headerless(list(rows), language)
    return check_spellings(table)


def _from_json(text: str, language: str | None) -> Taxonomy:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise LineError(error.lineno, f"this is not valid JSON ({error.msg}). Correct it.") from None
    tops = value if isinstance(value, list) else [value]
    if any(isinstance(top, dict) and not {"@context", "@graph", "@id"}.isdisjoint(top) for top in tops):
        raise InputError("JSON-LD cannot be read. Export SKOS as Turtle or RDF/XML.")
    if isinstance(value, dict) and "CodeList" in value:
        return from_thema(value["CodeList"])
    if (taxonomy := from_objects(value, language)) is not None:
        return taxonomy
    if not isinstance(value, dict):
        raise InputError(
            'A JSON taxonomy is an object from each parent to its children, objects with a "name" and '
            '"children" or a "parent", or Thema\'s code list. Give one of these.'
        )
    return from_children(value)
