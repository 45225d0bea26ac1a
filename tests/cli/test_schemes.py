"""Every command reads --scheme alike and applies the same rules, and a crosswalk hides nothing."""

import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from germeval import Crosswalk, Document, Prediction, load_model, read_crosswalk
from germeval.schemes import SCHEMES, scheme_key
from germeval.schemes.labels import with_breach
from germeval.taxonomy import Taxonomy
from tests.formats.marc.catalogue import book, save
from tests.schemes.trade import THEMA_FILE

FICTION = Path(__file__).parents[1] / "schemes/cases/thema-fiction-main"
FAST = ("--recipe", "fast")


def records(outcome):
    assert outcome.status == 0, outcome.err
    return list(map(json.loads, outcome.out.splitlines()))


@pytest.mark.parametrize(
    ("key", "spellings"),
    [
        ("thema", ["Thema", "93", "98"]),
        ("bisac", ["bisacsh", "10"]),
        ("wgs", ["26", "Warengruppe"]),
        ("own:gnd", ["gnd", "24:gnd"]),
        ("own:084:rpb", ["084:rpb"]),
        ("own:bisacmt", ["bisacmt"]),
        ("09", ["9"]),
    ],
)
def test_a_scheme_has_one_key(key, spellings):
    assert {scheme_key(text) for text in (key, *spellings)} == {key}


@pytest.mark.parametrize("scheme", ["bkl", "gnd"])
def test_a_table_is_trained_on_and_served_under_a_marc_vocabulary(cli, tmp_path, monkeypatch, scheme):
    model, served = tmp_path / "m.germeval", []
    assert cli("train", FICTION / "train.csv", "--scheme", scheme, *FAST, "-o", model).status == 0
    assert load_model(model).taxonomy.scheme == f"own:{scheme}"
    monkeypatch.setattr("germeval.service.server.run", lambda app, *_, **__: served.append(app))
    done = cli("serve", model, "--scheme", scheme, "--workspace", tmp_path / "workspace", "--port", 0)
    assert done.status == 0, done.err
    with TestClient(served[0], base_url="http://localhost") as client:
        assert client.post("/v1/projects/m/suggest", data={"text": "Ritter Burg"}).json()["results"]


def test_every_command_obeys_the_schemes_rules(cli, jsonl, tmp_path):
    texts = {"1121": "Mord Kommissar Leiche", "1450": "Suppe Topf Rezept"}
    pairs = [("1121", "1122"), ("1450", "1451")] * 15
    rows = [{"id": n, "body": f"{texts[pair[0]]} Band {n}", "labels": pair} for n, pair in enumerate(pairs)]
    books, model, held_out = jsonl("books.jsonl", rows), tmp_path / "m.germeval", tmp_path / "cv.jsonl"
    assert cli("train", books, *FAST, "-o", model).status == 0
    assert len(records(cli("predict", model, books))[0]["labels"]) == 2
    wgs = "--scheme", "26"
    given = [record["labels"] for record in records(cli("predict", model, books, *wgs))]
    assert set(map(len, given)) == {1}
    assert [each["labels"] for each in cli("explain", model, books, *wgs, "--json").json] == given
    report = cli("report", model, books, *wgs, "-o", tmp_path / "r.html", "--json").json
    assert report["subtask_b"]["recall"] == 0.5
    assert cli("cv", books, *wgs, *FAST, "--folds", 2, "-o", held_out).status == 0
    assert {len(json.loads(line)["labels"]) for line in held_out.read_text().splitlines()} == {1}


def test_cv_forward_writes_no_binary_marc(cli, tmp_path):
    refused = cli("cv", save(tmp_path, book()), "--forward", "-o", tmp_path / "out.mrc")
    assert refused.status == 2 and "Write .jsonl, .csv or .xlsx" in refused.err


def test_the_main_subject_of_fiction_is_a_code_of_fiction(cli, tmp_path):
    model = tmp_path / "m.germeval"
    assert cli("train", FICTION / "train.csv", "--scheme", "thema", *FAST, "-o", model).status == 0
    assert [each["main"] for each in records(cli("predict", model, FICTION / "new.csv"))] == ["YFB", "FV"]


@pytest.mark.parametrize(("fiction", "is_acceptable"), [(0.1, True), (0.4, False)])
def test_a_title_that_may_be_fiction_is_never_accepted_as_non_fiction(fiction, is_acceptable):
    given = Prediction("1", ["NHD"], [], {"NHD": 0.99, "FV": fiction}, main="NHD", is_acceptable=True)
    judged = with_breach(SCHEMES["thema"], given, Taxonomy.from_edges([], ["NHD", "FV"]))
    assert (judged.main, judged.is_acceptable) == ("NHD", is_acceptable)


@pytest.mark.parametrize(("fiction", "codes"), [(0.45, []), (0.6, ["FV", "NHD"])])
def test_a_doubtful_genre_does_not_make_a_book_fiction(fiction, codes):
    genres = Taxonomy.from_edges([], ["Geschichte", "Roman"])
    given = Prediction("1", list(genres.labels), [], {"Geschichte": 0.99, "Roman": fiction})
    coded = Crosswalk(genres, {"thema": {"Geschichte": ["NHD"], "Roman": ["FV"]}}).coded(
        Document("1", {}), given
    )
    assert (coded.codes["thema"], bool(coded.breach)) == (codes, not codes)


def test_codes_are_checked_against_the_code_list(cli, example, example_model, shared_data, tmp_path):
    (table := tmp_path / "table.csv").write_text("label,thema\nBelletristik,FB\nPsychothriller,FFQQ\n")
    thema = shared_data / THEMA_FILE
    refused = cli("predict", example_model, example.test, "--crosswalk", table, "--code-list", thema)
    assert refused.status == 2 and "line 3: the code list of Thema has no FFQQ" in refused.err
    table.write_text("label,thema\nBelletristik,FB\n")
    crosswalk = read_crosswalk(table, load_model(example_model).taxonomy, [thema])
    typed = Prediction("1", ["Belletristik"], [], {}, codes={"thema": ["FFQQ"]}, typed_codes=("thema",))
    assert "no FFQQ" in crosswalk.coded(Document("1", {}), typed).breach


@pytest.mark.parametrize("command", ["predict", "review"])
def test_the_genres_that_inherit_codes_are_listed(cli, example, example_model, tmp_path, command):
    (table := tmp_path / "table.csv").write_text("label,thema\nBelletristik,FB\nRegionalkrimi,FF\n")
    done = cli(command, example_model, example.test, "--crosswalk", table)
    n_titles = sum("Psychothriller" in record["labels"] for record in records(done))
    (listed,) = [line for line in done.err.splitlines() if "inherit them" in line]
    assert f"Psychothriller ({n_titles} titles)" in listed and "Regionalkrimi" not in listed


def test_the_genres_that_a_file_has_can_be_coded(cli, example_model, tmp_path):
    (table := tmp_path / "table.csv").write_text("label,thema\nBacken,WBVS\nRegionalkrimi,FF\n")
    (sheet := tmp_path / "list.csv").write_text("id,title,labels\nb1,Brot und Kuchen backen,Regionalkrimi\n")
    predicted = cli("predict", example_model, sheet, "--crosswalk", table)
    assert "1 title has labels in the file that the model did not predict" in predicted.err
    (coded,) = records(cli("review", example_model, sheet, "--corrections", sheet, "--crosswalk", table))
    assert coded["codes"] == {"thema": ["FF"]}
