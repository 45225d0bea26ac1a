"""Taxonomies from files and from Python objects. A file's format is told by its content."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import orjson

from germeval.errors import InputError
from germeval.formats.io.files import format_suffix, input_name
from germeval.formats.taxonomies.graphs import from_children, from_graph
from germeval.formats.taxonomies.headings import is_header
from germeval.formats.taxonomies.roles import GivenColumns
from germeval.formats.taxonomies.rows import XML, LineError, Row, read_contents, table_rows
from germeval.formats.taxonomies.tables import TableReader
from germeval.formats.taxonomies.thema import from_thema
from germeval.formats.taxonomies.trees import from_objects
from germeval.hierarchy_checks import check_hierarchy
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy

__all__ = ["as_taxonomy", "read_taxonomy", "sample_labels"]

_TURTLE = re.compile(
    r"^[ \t]*(@prefix\s|@base\s|(?i:prefix)\s+\S*:\s*<|(?i:base)\s*<)|<http://www\.w3\.org/2004/02/skos/core#",
    re.MULTILINE,
)
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{"])')
_START = 1 << 16
_SAMPLE = 1000


def read_taxonomy(
    path: Path | str,
    *,
    names: Path | str | None = None,
    language: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    hierarchy_columns: GivenColumns | None = None,
    labels: Iterable[str] = (),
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
    hierarchy_columns : mapping of str to str, int or list, default=None
        A table's column, by heading or position from 1, for the roles id, name, notation, parent, child,
        path and depth. ``"level"`` takes a list, from the top. Other roles are found by content.
    labels : iterable of str, default=()
        Some labels of documents. Of a table's columns, the ones that hold them are preferred.

    Returns
    -------
    Taxonomy

    Raises
    ------
    InputError
        If the file can be read in two ways, or its hierarchy is upside down or has a cycle.
    """
    contents = read_contents(path, sheet=sheet, encoding=encoding)
    known = cache(lambda: {label.casefold() for label in labels})
    reader = TableReader(hierarchy_columns or {}, known, language)
    with _blamed(path):
        taxonomy = _parse(contents, format_suffix(path), reader)
        if not len(taxonomy):
            raise InputError("The file holds no labels. Give one line of parent<TAB>child for each link.")
    if names is None:
        return taxonomy
    contents = read_contents(names, sheet=sheet, encoding=encoding)
    with _blamed(names):
        return reader.names(taxonomy, list(table_rows(contents, is_header)))


def as_taxonomy(value: object, **reading: Any) -> Taxonomy:
    """Take a taxonomy, a networkx graph, a parent-to-children dictionary, or a path for `read_taxonomy`."""
    if isinstance(value, Taxonomy):
        return value
    if isinstance(value, str | os.PathLike):
        return read_taxonomy(Path(value), **reading)
    if isinstance(value, Mapping):
        return check_hierarchy(from_children(value), "Map each parent to its children.")
    import networkx as nx

    if isinstance(value, nx.Graph):
        return check_hierarchy(from_graph(value), "Let the edges lead from parent to child.")
    raise InputError(
        f"A {type(value).__name__} is not a taxonomy. Give a path, a networkx DiGraph, or a dictionary from "
        "each parent to its children."
    )


def sample_labels(read: Callable[[], Iterable[Iterable[LabelPath]]]) -> Iterator[str]:
    """The labels of the first documents, read on demand and quietly, as they will be read again."""
    log = logging.getLogger("germeval")
    level, paths = log.level, list[LabelPath]()
    log.setLevel(logging.ERROR)
    try:
        with suppress(InputError):
            paths += chain.from_iterable(islice(read(), _SAMPLE))
    finally:
        log.setLevel(level)
    yield from map(PATH_SEPARATOR.join, paths)


@contextmanager
def _blamed(path: Path | str) -> Iterator[None]:
    """Put the file's name before an error about its contents."""
    try:
        yield
    except InputError as error:
        sign = "," if isinstance(error, LineError) else ":"
        raise InputError(f"{input_name(path)}{sign} {error}") from None


def _parse(contents: str | list[Row], suffix: str, reader: TableReader) -> Taxonomy:
    if isinstance(contents, str):
        is_xml = bool(XML.match(contents))
        if not is_xml and (suffix == ".json" or _JSON.match(contents)):
            return _from_json(contents, reader)
        if is_xml or suffix in (".ttl", ".nt", ".n3") or _TURTLE.search(contents[:_START]):
            from germeval.formats.taxonomies.skos import from_skos

            return check_hierarchy(
                from_skos(contents, reader.language, is_xml=is_xml), "Swap broader and narrower."
            )
    return reader.read(list(table_rows(contents, is_header)))


def _from_json(text: str, reader: TableReader) -> Taxonomy:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise LineError(error.lineno, f"this is not valid JSON ({error.msg}). Correct it.") from None
    tops = value if isinstance(value, list) else [value]
    if any(isinstance(top, dict) and not {"@context", "@graph", "@id"}.isdisjoint(top) for top in tops):
        raise InputError("JSON-LD cannot be read. Export SKOS as Turtle or RDF/XML.")
    if isinstance(value, dict) and "CodeList" in value:
        return from_thema(value["CodeList"])
    if (taxonomy := from_objects(value, reader)) is not None:
        return taxonomy
    if not isinstance(value, dict):
        raise InputError(
            'A JSON taxonomy is an object from each parent to its children, objects with a "name" and '
            '"children" or a "parent", or Thema\'s code list. Give one of these.'
        )
    return as_taxonomy(value)
