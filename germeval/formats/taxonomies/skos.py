"""SKOS vocabularies. The parser reads the bytes that it is given, and fetches nothing."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from pyoxigraph import Literal, Quad, RdfFormat, parse

from germeval.documents import clean_text
from germeval.errors import InputError
from germeval.formats.taxonomies.concepts import Concept, from_concepts
from germeval.schemes.identifiers import tag_of_class
from germeval.taxonomy import MAX_LEVELS, Taxonomy, check_size
from germeval.wording import counted

log = logging.getLogger(__name__)

SKOS = "http://www.w3.org/2004/02/skos/core#"
CONCEPT, PREFERRED_LABEL, NOTATION = SKOS + "Concept", SKOS + "prefLabel", SKOS + "notation"
RDF, RDFS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2000/01/rdf-schema#"
TYPE, SUBCLASS, PLAIN_LABEL = RDF + "type", RDFS + "subClassOf", RDFS + "label"
XL = "http://www.w3.org/2008/05/skos-xl#"
XL_LABEL, XL_FORM = XL + "prefLabel", XL + "literalForm"
SYNONYMS, XL_SYNONYMS = ({prefix + "altLabel", prefix + "hiddenLabel"} for prefix in (SKOS, XL))
NOTES = {SKOS + "definition", SKOS + "scopeNote", SKOS + "example"}
ISO, ISO_KINDS = "http://purl.org/iso25964/skos-thes#", ("Generic", "Partitive", "Instantial")
BROADER, NARROWER = (
    {SKOS + way, *(ISO + way + kind for kind in ISO_KINDS)} for way in ("broader", "narrower")
)
ANCESTOR, DESCENDANT = SKOS + "broaderTransitive", SKOS + "narrowerTransitive"
DEPRECATED = "http://www.w3.org/2002/07/owl#deprecated"
REPLACED_BY = "http://purl.org/dc/terms/isReplacedBy"
# Relative URIs need a base. One that is taken off again keeps ids the same wherever the file lies.
BASE = "relative:/"


def plain_xml(data: bytes, name: str) -> str:
    """RDF/XML often names its namespaces by entities. libxml2 expands those within limits, and no others."""
    from lxml import etree

    from germeval.formats.io.xml import check_depth, malformed

    try:
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities="internal", no_network=True))
    except etree.XMLSyntaxError as error:
        raise malformed(name, error) from None
    check_depth(root, name)
    if RDF not in root.nsmap.values():
        raise InputError(f"{name}: this XML is not RDF. Give SKOS, or for Thema the JSON edition.")
    return '<?xml version="1.0"?>' + etree.tostring(root, encoding="unicode")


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
        self.members: defaultdict[str, set[str]] = defaultdict(set)
        self.subclasses: defaultdict[str, set[str]] = defaultdict(set)
        self.ancestors: defaultdict[str, set[str]] = defaultdict(set)
        self.label_nodes: list[tuple[str, str]] = []
        self.synonym_nodes: list[tuple[str, str]] = []
        self.synonyms: defaultdict[str, list[str]] = defaultdict(list)
        """Apart from `described`, since a synonym alone does not make its subject a concept."""
        self.other_names: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """From rdfs:label for a concept, and from the literal form for a label of SKOS-XL."""
        self.deprecated: set[str] = set()
        self.described: defaultdict[str, Concept] = defaultdict(Concept)
        self.parents: defaultdict[str, set[str]] = defaultdict(set)
        self.successors: defaultdict[str, set[str]] = defaultdict(set)
        self.notes: defaultdict[str, list[str]] = defaultdict(list)
        self.n_texts: Counter[str] = Counter()
        for statement in statements:
            self._note(statement)

    def _note(self, statement: Quad) -> None:
        predicate, target = statement.predicate.value, statement.object
        uri = getattr(statement.subject, "value", "").removeprefix(BASE)
        value = getattr(target, "value", "").removeprefix(BASE)
        if predicate == TYPE:
            self.members[value].add(uri)
            if value == CONCEPT:
                check_size(len(self.members[CONCEPT]))
        elif predicate in BROADER:
            self.parents[uri].add(value)
        elif predicate in NARROWER:
            self.parents[value].add(uri)
        elif predicate == PREFERRED_LABEL and isinstance(target, Literal) and (name := clean_text(value)):
            if self.described[uri].names.setdefault((target.language or "").lower(), name) != name:
                self.synonyms[uri].append(name)
        elif predicate == NOTATION:
            if self.described[uri].notation:
                self.described[uri].aliases.append(clean_text(value))
            else:
                self.described[uri].notation = clean_text(value)
        elif predicate == DEPRECATED and value.lower() in ("true", "1"):
            self.deprecated.add(uri)
        elif predicate == REPLACED_BY:
            self.successors[uri].add(value)
        elif predicate == ANCESTOR:
            self.ancestors[uri].add(value)
        elif predicate == DESCENDANT:
            self.ancestors[value].add(uri)
        elif predicate == SUBCLASS:
            self.subclasses[value].add(uri)
        elif predicate == XL_LABEL:
            self.label_nodes.append((uri, value))
        elif predicate in XL_SYNONYMS:
            self.synonym_nodes.append((uri, value))
        elif predicate in (PLAIN_LABEL, XL_FORM) and isinstance(target, Literal) and clean_text(value):
            self.other_names[uri].setdefault((target.language or "").lower(), clean_text(value))
        elif isinstance(target, Literal):
            if predicate in SYNONYMS and (name := clean_text(value)):
                self.synonyms[uri].append(name)
            elif predicate in NOTES:
                self.notes[uri].append(value)
            if target.language:
                self.n_texts[target.language.lower()] += 1

    def taxonomy(self, language: str | None) -> Taxonomy:
        for uri, node in self.label_nodes:
            self.described[uri].names = self.other_names[node] | self.described[uri].names
        for uri, node in (*self.label_nodes, *self.synonym_nodes):
            self.synonyms[uri] += self.other_names[node].values()
        # Transitive links give the parents only where no direct ones do: the ancestors that are nearest.
        for uri in self.ancestors.keys() - self.parents.keys():
            above = self.ancestors[uri] - {uri}
            further = (self.ancestors.get(a, set()) - {a} | self.parents.get(a, set()) for a in above)
            self.parents[uri] = above.difference(*further)
        # Whatever has a name and a place in the hierarchy is a concept, whatever its class.
        linked = set(self.parents).union(*self.parents.values())
        live = (self._typed_concepts() | (linked & self.described.keys())) - self.deprecated
        if not live:
            raise InputError("The file has no skos:Concept that is not deprecated. Give a SKOS vocabulary.")
        concepts = {uri: self.described[uri] for uri in live}
        for uri, concept in concepts.items():
            concept.names = concept.names or self.other_names.get(uri, {})
            concept.synonyms = self.synonyms[uri]
            concept.note = clean_text(" ".join(sorted(self.notes.get(uri, ()))))
        parents, successors = self._bridged(self.parents, live), self._bridged(self.successors, live)
        for uri in self.deprecated:
            for successor in successors.get(uri, ()):
                concepts[successor].aliases += filter(None, (uri, self.described[uri].notation))
        if self.deprecated:
            log.info("Left out %s.", counted(len(self.deprecated), "deprecated concept"))
        edges = [(parent, uri) for uri in live for parent in parents.get(uri, ())]
        tags = {
            uri: tag
            for kind, uris in self.members.items()
            if (tag := tag_of_class(kind))
            for uri in uris & live
        }
        return replace(
            from_concepts(concepts, edges, language, self.n_texts), headings=tuple(sorted(tags.items()))
        )

    def _typed_concepts(self) -> set[str]:
        classes = fresh = {CONCEPT}
        while fresh := {sub for known in fresh for sub in self.subclasses[known]} - classes:
            classes = classes | fresh
        return {uri for known in classes for uri in self.members[known]}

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
