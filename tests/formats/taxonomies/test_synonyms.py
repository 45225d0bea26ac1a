"""Synonyms and translations: where they come from, and that nothing loses them."""

import gzip
import json

import pyoxigraph
import pytest

from germeval import TaxonomyClassifier, load_model
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.formats.taxonomies import read_taxonomy
from germeval.new_labels import widen

TURTLE = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix : <http://x/> .
:art a skos:Concept ; skos:prefLabel "Kunst"@de, "Arts"@en ; skos:altLabel "Künste"@de, "Kunst"@de ;
    skos:definition "Schönes"@de .
:film a skos:Concept ; skos:broader :art, :outside ; skos:prefLabel "Kino"@de, "Cinema"@en ;
    skos:hiddenLabel "Kintopp" ; xl:altLabel [ xl:literalForm "Movies"@en ] ; xl:hiddenLabel :typo .
:typo xl:literalForm "Cinéma"@fr .
:outside skos:altLabel "Elsewhere"@en .
"""
ART, FILM = "http://x/art", "http://x/film"
OF_FILM = {"Kintopp", "Movies", "Cinéma"}
IN_GERMAN = {ART: {"Arts", "Künste"}, FILM: {"Cinema", *OF_FILM}}
IN_ENGLISH = {ART: {"Kunst", "Künste"}, FILM: {"Kino", *OF_FILM}}


def synonyms(taxonomy):
    found = {}
    for name, label in taxonomy.synonyms:
        found.setdefault(taxonomy.labels[label], set()).add(name)
    return found


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "vocabulary").write_text(content, "utf-8")
        return read_taxonomy(tmp_path / "vocabulary", **options)

    return read


def test_every_other_name_of_a_concept_is_a_synonym(read):
    assert synonyms(read(TURTLE)) == IN_GERMAN
    assert synonyms(read(TURTLE, language="en")) == IN_ENGLISH
    assert read(TURTLE).labels == (ART, FILM)
    assert read(TURTLE).find(("Kintopp",)) == []


def test_a_table_s_other_languages_are_synonyms(read):
    taxonomy = read("uri,label_en,label_fi\nhttp://x/1,cats,kissat\nhttp://x/2,jazz,jazz\n", language="fi")
    assert synonyms(taxonomy) == {"http://x/1": {"cats"}}
    assert taxonomy.translations == (("en", ("cats", "jazz")),)


def test_the_documents_choose_the_language_unless_the_user_did(read):
    documents = [make_document("1", {"body": "Cinema and the arts"}, [(FILM,)])]
    guessed = build_corpus(documents, read(TURTLE)).taxonomy
    assert guessed == read(TURTLE, language="en")
    assert guessed.translations == (("de", ("Kunst", "Kino")),)
    chosen = build_corpus(documents, read(TURTLE, language="de")).taxonomy
    assert (chosen.names, chosen.translations) == (("Kunst", "Kino"), (("en", ("Arts", "Cinema")),))


def test_names_that_are_replaced_become_synonyms(read, tmp_path):
    (tmp_path / "names.tsv").write_text(f"{ART}\tKünste\n{FILM}\tFilm\n", "utf-8")
    taxonomy = read(TURTLE, names=tmp_path / "names.tsv")
    assert synonyms(taxonomy) == {ART: {"Arts", "Kunst"}, FILM: {"Kino", "Cinema", *OF_FILM}}
    documents = [make_document("1", {"body": "Cinema and the arts"}, [(FILM,)])]
    assert build_corpus(documents, taxonomy).taxonomy.names == ("Künste", "Film")


def test_they_follow_their_labels_when_a_new_one_moves_them(read):
    wider = widen(read(TURTLE), [("Angeln",)])
    assert wider.labels == ("Angeln", ART, FILM)
    assert synonyms(wider) == IN_GERMAN
    assert wider.translations == (("en", ("Angeln", "Arts", "Cinema")),)


def test_the_model_file_keeps_them(read, tmp_path):
    texts = {ART: "Kunst im Museum", FILM: "Ein Abend im Kino"}
    documents = [
        make_document(f"{id}{n}", {"body": f"{text} {n}"}, [(id,)])
        for id, text in texts.items()
        for n in range(9)
    ]
    TaxonomyClassifier(read(TURTLE), recipe="fast").fit(documents).save(tmp_path / "model")
    stored = load_model(tmp_path / "model").taxonomy
    assert synonyms(stored) == IN_GERMAN
    assert stored.translations == (("en", ("Arts", "Cinema")),)


@pytest.mark.parametrize(
    ("note", "phrases"),
    [
        ("Class here: otters, sea mink, etc. Use with: WNC for pets", {"otters", "sea mink"}),
        (
            "Also class here: Polecats, Use for: stoats, weasels. DO NOT USE: for badgers, skunks",
            {"Polecats"},
        ),
        ("Hier einzuordnen: St. Gallen, Iltis (Ratz) S. auch: WNC", {"St. Gallen", "Iltis", "Ratz"}),
        ("Hier einzuorden: Otter / Nerze, verwenden mit: WNC, PSV", {"Otter", "Nerze"}),
        ("Hier einzuordnen: Stein-, Baummarder und alle ihre nahen Verwandten, und Dachse", {"Dachse"}),
        ("Hier einzuordnen: Werke, die von Zucht, Haltung, Pflege handeln", set()),
        ("Verwenden für: Wiesel, Hermeline. NICHT VERWENDEN: Dachse", set()),
        ("Class here: Marder", set()),
        (None, set()),
    ],
)
def test_thema_s_notes_give_only_what_belongs_there(read, note, phrases):
    code = {"CodeValue": "W", "CodeDescription": "Marder", "CodeNotes": note}
    taxonomy = read(json.dumps({"CodeList": {"ThemaCodes": {"Code": [code]}}}))
    assert synonyms(taxonomy).get("W", set()) == phrases


def test_thema_s_real_notes(shared_data):
    found = synonyms(read_taxonomy(shared_data / "formats/thema/20250204_Thema_v1.6_de.json"))
    assert found["YNNJ29"] == {"Gorillas", "Schimpansen", "Gibbons"}
    assert found["FFL"] == {"Roman noir", "domestic noir crime stories"}
    assert "A" not in found


def test_stw_has_the_synonyms_that_a_query_finds(shared_data):
    path, store = shared_data / "formats/skos/stw-skos.ttl.gz", pyoxigraph.Store()
    store.load(gzip.decompress(path.read_bytes()), pyoxigraph.RdfFormat.TURTLE, lenient=True)
    rows = store.query(
        "PREFIX s: <http://www.w3.org/2004/02/skos/core#> "
        "SELECT ?c ?n { ?c s:prefLabel|s:altLabel|s:hiddenLabel ?n }"
    )
    taxonomy = read_taxonomy(path)
    named = {(n.value.strip(), taxonomy.index[c.value]) for c, n in rows if c.value in taxonomy.index}
    assert set(taxonomy.synonyms) == named - {(name, label) for label, name in enumerate(taxonomy.names)}
