import gzip
import json

import networkx as nx
import pyoxigraph
import pytest

from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.errors import InputError
from germeval.formats import read_documents
from germeval.formats.taxonomies import read_taxonomy

TURTLE = """# A small vocabulary
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix : <http://x/> .
:scheme a skos:ConceptScheme ; skos:prefLabel "Alles"@de .
:art a skos:Concept ; skos:prefLabel "Künste"@de, "Arts"@en-GB ; skos:narrower :film .
:media a skos:Concept ; skos:prefLabel "Medien"@de ; owl:deprecated false .
:gone a skos:Concept ; owl:deprecated true ; skos:broader :media ;
    <http://purl.org/dc/terms/isReplacedBy> :film .
:film a skos:Concept ; skos:prefLabel "Kino"@de, "Film"@en-GB ; skos:notation "07.10" ;
    skos:broader :gone, <http://elsewhere/1> .
"""
RDF_XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE rdf:RDF [<!ENTITY x "http://x/">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://www.w3.org/2004/02/skos/core#">
<Concept rdf:about="&x;art"><prefLabel xml:lang="de">Künste</prefLabel>
  <prefLabel xml:lang="en-GB">Arts</prefLabel><narrower rdf:resource="&x;film"/></Concept>
<Concept rdf:about="&x;media"><prefLabel xml:lang="de">Medien</prefLabel></Concept>
<Concept rdf:about="&x;gone"><deprecated xmlns="http://www.w3.org/2002/07/owl#">true</deprecated>
  <broader rdf:resource="&x;media"/><isReplacedBy xmlns="http://purl.org/dc/terms/" rdf:resource="&x;film"/>
</Concept>
<Concept rdf:about="&x;film"><prefLabel xml:lang="de">Kino</prefLabel><notation>07.10</notation>
  <prefLabel xml:lang="en-GB">Film</prefLabel><broader rdf:resource="&x;gone"/></Concept>
</rdf:RDF>"""


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "vocabulary").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_taxonomy(tmp_path / "vocabulary", **options)

    return read


def test_a_deprecated_concept_is_no_label_and_its_children_move_up(read):
    taxonomy = read(TURTLE)
    assert taxonomy.labels == ("http://x/art", "http://x/media", "http://x/film")
    assert taxonomy.parents == ((), (), (0, 1))


@pytest.mark.parametrize("spelling", ["http://x/film", "07.10", "Kino", "Film", "http://x/gone"])
def test_a_document_may_name_a_concept_in_any_way(read, spelling):
    assert read(TURTLE).find((spelling,)) == [2]


def test_names_are_in_the_chosen_language_where_it_has_them(read):
    assert read(TURTLE).names == read(TURTLE, language="fi").names == ("Künste", "Medien", "Kino")
    assert read(TURTLE, language="en").names == ("Arts", "Medien", "Film")


def test_rdf_xml_and_gzip_give_the_same_taxonomy(read):
    assert read(RDF_XML.encode("latin-1")) == read(gzip.compress(TURTLE.encode("utf-8-sig"))) == read(TURTLE)


def test_relative_uris_do_not_depend_on_the_place_of_the_file(read):
    assert read("<a> a <http://www.w3.org/2004/02/skos/core#Concept> .").labels == ("a",)


def test_an_external_entity_is_not_read(read, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    declaration = f'[<!ENTITY p SYSTEM "{(tmp_path / "private.txt").as_uri()}">'
    with pytest.raises(InputError, match="Entity 'p' not defined"):
        read(RDF_XML.replace("[", declaration).replace("Kino", "&p;").encode("latin-1"))


def test_entities_that_multiply_are_refused(read):
    entities = '[<!ENTITY e0 "aa">' + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    with pytest.raises(InputError, match="amplification"):
        read(RDF_XML.replace("[", entities).replace("Kino", "&e9;").encode("latin-1"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TURTLE.replace(":art a", ":art a ;"), "vocabulary: .*Turtle.* line 6"),
        (TURTLE + ":art skos:broader :film .", "cycle: http://x/art > http://x/film > http://x/art"),
        (TURTLE[: TURTLE.index(":art")], "no skos:Concept"),
        (RDF_XML[:-20], "vocabulary, line 11: this is not well-formed XML"),
        ('<?xml version="1.0"?><codes/>', "not RDF"),
    ],
)
def test_a_faulty_vocabulary_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_stw_is_a_dag_without_its_one_deprecated_concept(shared_data):
    stw = read_taxonomy(shared_data / "formats/skos/stw-skos.ttl.gz")
    assert (len(stw), stw.n_top) == (6244 - 1, 7)
    assert "http://zbw.eu/stw/thsys/70818" not in stw.index
    assert sum(len(parents) > 1 for parents in stw.parents) == 4566


def test_every_label_of_makupalat_is_a_concept_of_ykl(shared_data):
    folder = shared_data / "makupalat-ykl"
    ykl = read_taxonomy(folder / "ykl-skos-2021-01-21.ttl")
    assert ykl.language == "fi"
    assert (len(ykl), ykl.depths.max() + 1) == (2404, 7)
    assert ykl.find(("86.2",)) == [ykl.index["http://urn.fi/URN:NBN:fi:au:ykl:86.2"]]
    for name, size in [("train", 15_212), ("test", 537)]:
        corpus = build_corpus(read_documents(folder / f"makupalat-{name}.tsv"), ykl)
        assert len(corpus) == size
        assert corpus.taxonomy.names[ykl.find(("79.32",))[0]] == "Pesäpallo"


@pytest.mark.parametrize(
    ("text", "language", "name"),
    [("A film about the arts", None, "Film"), ("Medien im Kino", None, "Kino"), ("Arts", "de", "Kino")],
)
def test_training_takes_the_names_in_the_documents_language_unless_one_is_chosen(read, text, language, name):
    documents = [make_document("1", {"body": text}, [("07.10",)])]
    taxonomy = build_corpus(documents, read(TURTLE, language=language)).taxonomy
    assert taxonomy.names[2] == name
    assert taxonomy.find(("Kino",)) == taxonomy.find(("Film",)) == [2]


def test_a_model_on_stw_gives_the_ancestors_on_every_path(cli, jsonl, shared_data, tmp_path):
    path, links = shared_data / "formats/skos/stw-skos.ttl.gz", nx.DiGraph()
    for statement in pyoxigraph.parse(gzip.decompress(path.read_bytes()), pyoxigraph.RdfFormat.TURTLE):
        if statement.predicate.value.endswith("core#broader"):
            links.add_edge(statement.object.value, statement.subject.value)
    stw = read_taxonomy(path, language="en")
    names = dict(zip(stw.labels, stw.names, strict=True))
    concepts = sorted(uri for uri in links if links.in_degree(uri) > 2)[::100]
    records = [{"title": f"{i}. On {names[uri]}", "labels": [uri]} for i in range(12) for uri in concepts]
    model, new = tmp_path / "model", [{"title": f"A study of {names[uri]}"} for uri in concepts]
    assert "in en" in cli("train", jsonl("train.jsonl", records), "--hierarchy", path, "-o", model).err
    given = [
        set(json.loads(line)["labels"]) for line in cli("predict", model, jsonl("new", new)).out.splitlines()
    ]
    assert sum(uri in labels for uri, labels in zip(concepts, given, strict=True)) >= 0.8 * len(concepts) > 10
    for labels in given:
        assert all(nx.ancestors(links, uri) <= labels for uri in labels)
