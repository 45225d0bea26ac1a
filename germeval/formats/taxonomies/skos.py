"""SKOS vocabularies. The parser reads the bytes that it is given, and fetches nothing."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import product

from pyoxigraph import Literal, Quad, RdfFormat, parse

from germeval.documents import clean_text
from germeval.errors import InputError
from germeval.formats.taxonomies.languages import with_languages
from germeval.schemes.identifiers import tag_of_class
from germeval.taxonomy import MAX_LEVELS, Taxonomy, check_size
from germeval.wording import counted

log = logging.getLogger(__name__)

SKOS, XL = "http://www.w3.org/2004/02/skos/core#", "http://www.w3.org/2008/05/skos-xl#"
RDF, RDFS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2000/01/rdf-schema#"
ISO, ISO_KINDS = "http://purl.org/iso25964/skos-thes#", ("Generic", "Partitive", "Instantial")
CONCEPT = SKOS + "Concept"
_PREDICATES = {
    "type": [RDF + "type"],
    "superclass": [RDFS + "subClassOf"],
    "parent": [SKOS + "broader", *(f"{ISO}broader{kind}" for kind in ISO_KINDS)],
    "child": [SKOS + "narrower", *(f"{ISO}narrower{kind}" for kind in ISO_KINDS)],
    "ancestor": [SKOS + "broaderTransitive"],
    "descendant": [SKOS + "narrowerTransitive"],
    "name": [SKOS + "prefLabel"],
    "other name": [RDFS + "label", XL + "literalForm"],
    "name node": [XL + "prefLabel"],
    "synonym": [SKOS + "altLabel", SKOS + "hiddenLabel"],
    "synonym node": [XL + "altLabel", XL + "hiddenLabel"],
    "notation": [SKOS + "notation"],
    "note": [SKOS + "definition", SKOS + "scopeNote", SKOS + "example"],
    "deprecated": ["http://www.w3.org/2002/07/owl#deprecated"],
    "successor": ["http://purl.org/dc/terms/isReplacedBy"],
}
_KINDS = {predicate: kind for kind, predicates in _PREDICATES.items() for predicate in predicates}
_INVERSES = {"type": "member", "superclass": "subclass", "child": "parent", "descendant": "ancestor"}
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
        raise InputError(
            f"{name}: this XML is not RDF with SKOS. List its labels one per line, with children indented "
            "below their parent. For Thema, give the JSON edition."
        )
    return '<?xml version="1.0"?>' + etree.tostring(root, encoding="unicode")


def from_skos(text: str, language: str | None, *, is_xml: bool) -> Taxonomy:
    syntax = RdfFormat.RDF_XML if is_xml else RdfFormat.TURTLE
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
        self.objects: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        """By kind of statement and by subject."""
        self.names: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self.other_names: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """From rdfs:label for a concept, and from the literal form for a label of SKOS-XL."""
        self.n_texts: Counter[str] = Counter()
        for statement in statements:
            self._note(statement)
        flags = self.objects["deprecated"].items()
        self.deprecated = {uri for uri, values in flags if values[0].lower() in ("true", "1")}

    def _note(self, statement: Quad) -> None:
        kind, target = _KINDS.get(statement.predicate.value, ""), statement.object
        language = (target.language or "").lower() if isinstance(target, Literal) else None
        if language and kind in ("", "synonym", "note"):
            self.n_texts[language] += 1
        if not kind:
            return
        uri = getattr(statement.subject, "value", "").removeprefix(BASE)
        value = getattr(target, "value", "").removeprefix(BASE)
        if language is not None and not (value := clean_text(value)):
            return
        if kind in _INVERSES:
            self.objects[_INVERSES[kind]][value].append(uri)
            check_size(len(self.objects["member"][CONCEPT]))
        elif kind == "other name" and language is not None:
            self.other_names[uri].setdefault(language, value)
        elif kind != "name":
            self.objects[kind][uri].append(value)
        elif language is not None and self.names[uri].setdefault(language, value) != value:
            self.objects["synonym"][uri].append(value)

    def taxonomy(self, language: str | None) -> Taxonomy:
        objects = self.objects
        for uri, nodes in objects["name node"].items():
            for node in nodes:
                self.names[uri] = self.other_names[node] | self.names[uri]
        parents, ancestors = (
            {uri: set(v) for uri, v in objects[kind].items()} for kind in ("parent", "ancestor")
        )
        # Transitive links give the parents only where no direct ones do: the ancestors that are nearest.
        for uri in ancestors.keys() - parents.keys():
            above = ancestors[uri] - {uri}
            further = (ancestors.get(a, set()) - {a} | parents.get(a, set()) for a in above)
            parents[uri] = above.difference(*further)
        # Whatever has a name and a place in the hierarchy is a concept, whatever its class.
        linked = set(parents).union(*parents.values()) & (self.names.keys() | objects["notation"].keys())
        if not (live := (self._typed_concepts() | linked) - self.deprecated):
            raise InputError("The file has no skos:Concept that is not deprecated. Give a SKOS vocabulary.")
        if self.deprecated:
            log.info("Left out %s.", counted(len(self.deprecated), "deprecated concept"))
        names: defaultdict[str, dict[str, str]] = defaultdict(dict)
        synonyms = [(name, uri) for uri in live for name in objects["synonym"].get(uri, ())]
        for uri in live:
            for code, name in (self.names.get(uri) or self.other_names.get(uri, {})).items():
                names[code][uri] = name
            for node in (*objects["name node"].get(uri, ()), *objects["synonym node"].get(uri, ())):
                synonyms += ((name, uri) for name in self.other_names[node].values())
        notations = {uri: own for uri, own in objects["notation"].items() if uri in live}
        aliases = [(notation, uri) for uri, own in notations.items() for notation in own[1:]]
        for uri, successors in self._bridged(objects["successor"], live).items():
            spellings = (uri, *objects["notation"][uri][:1]) if uri in self.deprecated else ()
            aliases += product(spellings, successors)
        edges = [
            (parent, uri)
            for uri, own in self._bridged(parents, live).items()
            if uri in live
            for parent in own
        ]
        first = {uri: own[0] for uri, own in notations.items()}
        notes = {uri: " ".join(sorted(own)) for uri, own in objects["note"].items()}
        taxonomy = Taxonomy.from_edges(edges, live, None, first, aliases, synonyms, notes)
        classes = ((tag, uris) for kind, uris in objects["member"].items() if (tag := tag_of_class(kind)))
        tags = {uri: tag for tag, uris in classes for uri in live.intersection(uris)}
        return with_languages(
            replace(taxonomy, headings=tuple(sorted(tags.items()))), names, language, self.n_texts
        )

    def _typed_concepts(self) -> set[str]:
        classes = fresh = {CONCEPT}
        while fresh := {sub for known in fresh for sub in self.objects["subclass"][known]} - classes:
            classes = classes | fresh
        return {uri for known in classes for uri in self.objects["member"][known]}

    def _bridged(self, links: Mapping[str, Collection[str]], live: Collection[str]) -> dict[str, set[str]]:
        """The live concepts that each one links to, directly or by way of deprecated ones."""
        bridged = {}
        for uri, targets in links.items():
            reached, fresh = set(targets), set(targets)
            for _ in range(MAX_LEVELS):
                fresh = {far for near in fresh & self.deprecated for far in links.get(near, ())} - reached
                if not fresh:
                    break
                reached |= fresh
            bridged[uri] = {target for target in reached if target in live}
        return bridged
