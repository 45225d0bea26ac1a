"""SKOS vocabularies. The parser reads the bytes that it is given, and fetches nothing."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from pyoxigraph import Literal, Quad, RdfFormat, parse

from germeval.documents import clean_text
from germeval.errors import InputError
from germeval.formats.taxonomies.concepts import Concept, from_concepts
from germeval.taxonomy import MAX_LEVELS, Taxonomy, check_size

log = logging.getLogger(__name__)

SKOS = "http://www.w3.org/2004/02/skos/core#"
CONCEPT, PREFERRED_LABEL, NOTATION = SKOS + "Concept", SKOS + "prefLabel", SKOS + "notation"
BROADER, NARROWER = SKOS + "broader", SKOS + "narrower"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
DEPRECATED = "http://www.w3.org/2002/07/owl#deprecated"
REPLACED_BY = "http://purl.org/dc/terms/isReplacedBy"
# Relative URIs need a base. One that is taken off again keeps ids the same wherever the file lies.
BASE = "relative:/"


def from_turtle(text: str, language: str | None) -> Taxonomy:
    return _read(text, RdfFormat.TURTLE, language)


def from_rdf_xml(text: str, language: str | None) -> Taxonomy:
    return _read(text, RdfFormat.RDF_XML, language)


def _read(text: str, syntax: RdfFormat, language: str | None) -> Taxonomy:
    try:
        # Lenient, as published vocabularies have URIs with spaces and odd language tags.
        vocabulary = _Vocabulary(parse(text, syntax, base_iri=BASE, lenient=True))
    except SyntaxError as error:
        raise InputError(
            f"This is not valid {syntax.name}: {error.msg}. Correct it, or export it again."
        ) from None
    return vocabulary.taxonomy(language)


class _Vocabulary:
    """The few statements that make a taxonomy, gathered in one pass."""

    def __init__(self, statements: Iterable[Quad]) -> None:
        self.concepts: set[str] = set()
        self.deprecated: set[str] = set()
        self.described: defaultdict[str, Concept] = defaultdict(Concept)
        self.parents: defaultdict[str, set[str]] = defaultdict(set)
        self.successors: defaultdict[str, set[str]] = defaultdict(set)
        self.notes: Counter[str] = Counter()
        for statement in statements:
            self._note(statement)

    def _note(self, statement: Quad) -> None:
        predicate, target = statement.predicate.value, statement.object
        uri = getattr(statement.subject, "value", "").removeprefix(BASE)
        value = getattr(target, "value", "").removeprefix(BASE)
        if predicate == TYPE and value == CONCEPT:
            self.concepts.add(uri)
            check_size(len(self.concepts))
        elif predicate == BROADER:
            self.parents[uri].add(value)
        elif predicate == NARROWER:
            self.parents[value].add(uri)
        elif predicate == PREFERRED_LABEL and isinstance(target, Literal) and (name := clean_text(value)):
            self.described[uri].names.setdefault((target.language or "").lower(), name)
        elif predicate == NOTATION:
            if self.described[uri].notation:
                self.described[uri].aliases.append(clean_text(value))
            else:
                self.described[uri].notation = clean_text(value)
        elif predicate == DEPRECATED and value.lower() in ("true", "1"):
            self.deprecated.add(uri)
        elif predicate == REPLACED_BY:
            self.successors[uri].add(value)
        elif isinstance(target, Literal) and target.language:
            self.notes[target.language.lower()] += 1

    def taxonomy(self, language: str | None) -> Taxonomy:
        # Whatever has a name and a place in the hierarchy is a concept, even if typed by a subclass.
        linked = set(self.parents).union(*self.parents.values())
        live = (self.concepts | (linked & self.described.keys())) - self.deprecated
        if not live:
            raise InputError("The file has no skos:Concept that is not deprecated. Give a SKOS vocabulary.")
        concepts = {uri: self.described[uri] for uri in live}
        parents, successors = self._bridged(self.parents, live), self._bridged(self.successors, live)
        for uri in self.deprecated:
            for successor in successors.get(uri, ()):
                concepts[successor].aliases += filter(None, (uri, self.described[uri].notation))
        if self.deprecated:
            log.info("Left out %d deprecated concepts.", len(self.deprecated))
        edges = [(parent, uri) for uri in live for parent in parents.get(uri, ())]
        return from_concepts(concepts, edges, language, self.notes)

    def _bridged(self, links: Mapping[str, set[str]], live: Collection[str]) -> dict[str, set[str]]:
        """The live concepts that each one links to, directly or by way of deprecated ones."""
        bridged = {}
        for uri, targets in links.items():
            reached, fresh = set(targets), targets
            for _ in range(MAX_LEVELS):
                fresh = {far for near in fresh & self.deprecated for far in links.get(near, ())} - reached
                if not fresh:
                    break
                reached |= fresh
            bridged[uri] = {target for target in reached if target in live}
        return bridged
