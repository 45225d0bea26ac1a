"""From a model without labels to a trained one, by checking the titles that it picks."""

import json

import pytest
from playwright.sync_api import expect
from sklearn.metrics import f1_score

from germeval import load_model, read_documents
from germeval.corpus import build_corpus
from germeval.formats import read_taxonomy
from germeval.matrices import label_sets
from germeval.recipe import load_recipe
from germeval.store import save_model
from germeval.training import train
from tests.service.editing import confirm, open_file
from tests.service.office import office, table

API = "/api/projects/start"


@pytest.fixture(scope="module")
def books(example):
    return list(read_documents(example.train))


@pytest.fixture(scope="module")
def titles(books):
    return table(*(["", book.fields["title"], book.fields["body"]] for book in books))


@pytest.fixture(scope="module")
def unlabelled_model(example, books, tmp_path_factory):
    corpus = build_corpus([], read_taxonomy(example.hierarchy), unlabelled=books)
    save_model(train(corpus, load_recipe()), path := tmp_path_factory.mktemp("pool") / "start.germeval")
    return path


def check_picks(desk, id, books, n):
    keys, picks = desk.open(id)["keys"], desk.call("GET", f"lists/{id}/picks").json()
    for key in picks[:n]:
        assert desk.send(key, [path[-1] for path in books[keys.index(key)].labels]).status_code == 200
    return picks


def test_each_round_learns_without_a_catalogue_also_after_a_restart(
    unlabelled_model, books, titles, tmp_path, quick_learning
):
    with office(unlabelled_model, tmp_path) as desk:
        id = desk.add(titles, precision=0.9)
        assert "about 400 more labelled titles" in desk.open(id)["warnings"][-1]
        first = check_picks(desk, id, books, 30)
    with office(unlabelled_model, tmp_path) as desk:
        assert desk.call("GET", f"lists/{id}/picks").json() == first
        assert desk.learn()["expected"] == [{"titles": 0, "f1": None}, {"titles": 30, "f1": None}]
    with office(unlabelled_model, tmp_path) as desk:
        assert set(check_picks(desk, id, books, 70)).isdisjoint(first[:30])
        estimate = desk.learn()["expected"][1]["f1"]
        learned = desk.call("GET", "learning").json()["models"][-1]
        shown = desk.open(id)
    model = load_model(tmp_path / "models" / learned["path"])
    assert learned["in_use"] and (model.provenance.n_documents, model.provenance.n_unlabelled) == (100, 160)
    unchecked = ~model.was_trained_on(books)
    given = label_sets(
        [map(model.taxonomy.index.get, d["labels"]) for d in shown["documents"]], len(model.taxonomy)
    )
    truth = build_corpus(books, model.taxonomy).truth
    f1 = f1_score(truth.toarray()[unchecked], given.toarray()[unchecked], average="micro")
    assert estimate == pytest.approx(f1, abs=0.1)


def test_titles_that_a_catalogue_brought_are_never_dropped(
    unlabelled_model, example, books, titles, jsonl, tmp_path, quick_learning
):
    records = list(map(json.loads, example.test.read_text("utf-8").splitlines()))
    catalogue = [
        jsonl("few.jsonl", records[:5]),
        jsonl("pool.jsonl", [{"body": r["body"]} for r in records[5:9]]),
    ]
    with office(unlabelled_model, tmp_path, catalogue=catalogue) as desk:
        check_picks(desk, desk.add(titles), books, 10)
        assert desk.learn()["titles"] == 15
    (learned,) = (tmp_path / "models").glob("*.germeval")
    assert load_model(learned).provenance.n_unlabelled == 254
    with office(unlabelled_model, tmp_path) as desk, pytest.raises(AssertionError, match="only 0 of the 5"):
        desk.learn()
    with office(learned, tmp_path / "other") as desk:
        assert desk.client.post("learning").status_code == 403


def test_the_page_leads_from_one_round_to_the_next(page, serving, unlabelled_model, books, jsonl):
    path = jsonl("titles.jsonl", [book.fields for book in books[:100]])
    with serving(unlabelled_model, "--jobs", 1) as service:
        open_file(page, service, path, "0.9")
        expect(page.locator("#warnings")).to_contain_text("about 400 more titles")
        expect(page.get_by_role("button", name="Picked 50")).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#learning")).to_contain_text("A score appears here once")
        shown, picks = (service.get(f"{API}/lists/1{part}").json() for part in ("", "/picks"))
        for key in picks[2:50]:  # A colleague's share.
            labels = [path[-1] for path in books[shown["keys"].index(key)].labels]
            service.put(f"{API}/titles/{key}/verdict", json={"labels": labels})
        confirm(page, 2)
        page.get_by_role("button", name="Learn now").click()
        page.get_by_role("button", name="Check them").click(timeout=120_000)
        expect(page.get_by_role("button", name="Picked 50")).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#book-state")).to_have_text("To check")
        expect(page.locator("#learning")).to_contain_text("has seen only 100 titles, and the earlier one 260")
        expect(page.locator("#rounds")).to_be_hidden()

        def model(id, titles, f1):
            expected = [{"titles": 0, "f1": None}, {"titles": titles, "f1": f1}]
            result = {"verdict": "better", "expected": expected, "warnings": []}
            return {"id": id, "parent": id - 1, "time": "2026-03-01T10:00:00+00:00", "result": result}

        models = [model(1, 100, 0.5), model(2, 300, 0.58) | {"in_use": True}, model(3, 600, 0.58)]
        page.route("**/learning", lambda route: route.fulfill(json={"checked": 300, "models": models}))
        expect(page.locator("#learning")).to_contain_text("The last 200 titles raised the score by 8 points")
        models[1]["in_use"], models[2]["in_use"] = False, True
        expect(page.locator("#learning")).to_contain_text("The last 300 titles have hardly raised")
