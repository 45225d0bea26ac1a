"""serve --exclude, and the language of the names."""

import json

import pytest
from playwright.sync_api import expect

from germeval import Decision
from germeval.errors import InputError
from germeval.formats import ReadOptions
from germeval.service.projects import load_projects
from tests.reviewing.editing import rows_of
from tests.service.editing import CRIME, download

API, SUGGEST = "/api/projects/thesaurus", "/v1/projects/thesaurus/suggest"


@pytest.fixture(scope="module")
def served(serving, thesaurus, example):
    with serving(thesaurus.model, "--exclude", thesaurus.file, "--catalogue", example.train) as client:
        yield client


def test_a_request_can_exclude_more_and_never_less(served):
    def labels(**request):
        answer = served.post(f"{API}/predict", json={"documents": [{"body": CRIME}], **request})
        return answer.json()["predictions"][0]["labels"]

    assert labels() == labels(decision={"exclude": []}) == ["Belletristik", "Regionalkrimi"]
    assert labels(decision={"exclude": ["Belletristik"]}) == ["Regionalkrimi"]
    refused = served.post(f"{API}/explain", json={"document": {"body": CRIME}, "labels": ["Fantasy"]})
    assert refused.status_code == 400 and "excluded" in refused.json()["detail"]


def test_suggestions_lack_excluded_labels_and_come_in_the_language_asked(served, thesaurus):
    results = served.post(SUGGEST, data={"text": CRIME, "limit": 100, "language": "en"}).json()["results"]
    assert (results[0]["uri"], results[0]["label"]) == ("Regionalkrimi", "Regionalkrimi (en)")
    assert {result["uri"] for result in results}.isdisjoint(thesaurus.excluded)
    assert served.get("/v1/vocabs").json()["vocabs"][0]["languages"] == ["de", "en"]


def test_annif_s_learn_refuses_an_excluded_label_and_stores_nothing(served):
    documents = [{"text": f"Ein Buch: {uri}", "subjects": [{"uri": uri}]} for uri in ("Garten", "Fantasy")]
    refused = served.post("/v1/projects/thesaurus/learn", json=documents)
    assert refused.status_code == 400
    assert refused.json()["detail"].startswith("Document 2: the label 'Fantasy' is excluded")
    assert served.get(f"{API}/learning").json()["checked"] == 0


def test_annif_s_learn_skips_what_annif_skips(served):
    subjects = [[], [{"uri": "urn:nowhere"}], [{"uri": "urn:nowhere"}, {"uri": "Garten"}]]
    documents = [{"text": f"Ein Buch: {n}", "subjects": each} for n, each in enumerate(subjects)]
    assert served.post("/v1/projects/thesaurus/learn", json=[*documents, {"text": "Ohne"}]).status_code == 204
    assert served.get(f"{API}/learning").json()["checked"] == 1


def test_our_api_gives_names_in_the_language_asked(served):
    assert served.get("/api/projects").json()[0]["languages"] == ["de", "en"]
    assert served.get(f"{API}/taxonomy?language=en").json()[0]["name"] == "Belletristik (en)"
    explained = served.post(f"{API}/explain", json={"document": {"body": CRIME}, "language": "en"}).json()
    assert explained["reasons"][0]["name"] == "Regionalkrimi (en)"
    for refused in (
        served.get(f"{API}/taxonomy?language=fi"),
        served.post(SUGGEST, data={"text": CRIME, "language": "fi"}),
    ):
        assert refused.status_code == 400 and "It has de, en" in refused.json()["detail"]


def test_the_page_neither_shows_nor_writes_an_excluded_label(page, served, jsonl, tmp_path):
    page.goto(f"{served.url}#file")
    page.locator("#shelf").wait_for()
    page.set_input_files("#file-input", jsonl("list.jsonl", [{"id": "a", "body": CRIME}]))
    expect(page.locator("#desk .tree")).to_contain_text("Regionalkrimi")
    expect(page.locator("#desk")).not_to_contain_text("Krimi & Thriller")
    page.fill("#search", "Fantasy")
    expect(page.locator("#matches")).to_contain_text("No label matches.")
    page.keyboard.press("Escape")
    _, records = download(page, "all", tmp_path)
    assert records[0]["labels"] == [["Regionalkrimi"]] and "Thriller" not in json.dumps(records)


def test_the_service_s_language_is_the_default_of_every_answer(serving, thesaurus, tmp_path):
    with serving(thesaurus.model, "--language", "en") as client:
        assert client.get(f"{API}/taxonomy").json()[0]["name"] == "Belletristik (en)"
        assert client.get("/v1/projects/thesaurus").json()["vocab_language"] == "en"
        for asked, name in (({}, "Regionalkrimi (en)"), ({"language": "de"}, "Regionalkrimi")):
            assert client.post(SUGGEST, data={"text": CRIME, **asked}).json()["results"][0]["label"] == name
            explained = client.post(f"{API}/explain", json={"document": {"body": CRIME}, **asked}).json()
            assert explained["reasons"][0]["name"] == name
        stored = client.post(f"{API}/lists?name=list.jsonl", data=json.dumps({"body": CRIME})).json()
        sheet = tmp_path / "sheet.xlsx"
        sheet.write_bytes(client.get(f"{API}/lists/{stored['id']}/file?suffix=.xlsx").content)
        assert rows_of(sheet)[0]["main_subject"] == "Regionalkrimi (en)"


def test_the_language_goes_to_the_models_that_have_it_and_outlasts_learning(thesaurus, example_model):
    projects = load_projects([thesaurus.model, example_model], Decision(), ReadOptions(), language="en")
    assert projects[example_model.stem].model.taxonomy.names[0] == "Belletristik"
    assert projects["thesaurus"].with_model(thesaurus.model).model.taxonomy.names[0] == "Belletristik (en)"
    with pytest.raises(InputError, match="It has de, en"):
        load_projects([thesaurus.model], Decision(), ReadOptions(), language="fi")
