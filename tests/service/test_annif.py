import pytest
from annif_client import AnnifClient

from germeval.documents import make_document
from germeval.store import load_model

CRIME = "Ein Kommissar ermittelt an der Nordseeküste: Mord im Watt, und das ganze Dorf schweigt."
SUGGEST = "/v1/projects/books/suggest"


@pytest.fixture
def annif(service, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return AnnifClient(api_base=f"{service.url}v1/")


def test_the_client_lists_the_projects(annif):
    assert annif.api_info.keys() == {"title", "version"}
    assert [project["project_id"] for project in annif.projects] == ["books", "margins", "large"]
    project = annif.get_project("books")
    assert project.keys() >= {"name", "language", "backend", "modification_time"}
    assert project["vocab"]["size"] == 31
    assert {"title", "authors"} <= set(project["metadata_fields"])


def test_a_score_is_the_probability_that_the_children_leave(annif, models):
    model = load_model(models / "books.germeval")
    taxonomy = model.taxonomy
    scores = model.predict([make_document("1", {"body": CRIME})], all_scores=True)[0].scores
    left = dict(scores)
    for label, parents in zip(taxonomy.labels, taxonomy.parents, strict=True):
        for parent in parents:
            left[taxonomy.labels[parent]] -= scores[label]
    results = annif.suggest("books", CRIME, limit=100, threshold=0.001)
    expected = {label: score for label, score in left.items() if score >= 0.001}
    assert {result["uri"]: result["score"] for result in results} == pytest.approx(expected, abs=1e-5)
    assert [result["score"] for result in results] == sorted((r["score"] for r in results), reverse=True)


@pytest.mark.parametrize("project", ["books", "margins", "large"])
def test_an_implied_ancestor_does_not_fill_the_limit(annif, project):
    results = annif.suggest(project, CRIME, limit=2)
    labels = [result["label"] for result in results]
    assert len(labels) == 2 and "Regionalkrimi" in labels and "Belletristik" not in labels
    assert all(0 < result["score"] <= 1 for result in results)


def test_a_notation_is_given_where_there_is_one(annif):
    first, *others = annif.suggest("large", "Im Garten Beete anlegen, Stauden pflanzen und Gemüse ernten")
    assert (first["uri"], first["notation"]) == ("Garten", "67.3")
    assert {result["notation"] for result in others} == {None}


def test_an_empty_text_or_a_limit_of_zero_gives_no_results(annif):
    assert annif.suggest("books", "") == annif.suggest("books", CRIME, limit=0) == []
    assert annif.suggest_batch("books", []) == []


def test_a_batch_gives_what_single_requests_give(annif, new_books):
    documents = [{"text": book["body"], "document_id": book["id"]} for book in new_books[:31]]
    answers = annif.suggest_batch("books", [*documents, {"text": CRIME}], limit=3)
    assert [answer["document_id"] for answer in answers] == [*(d["document_id"] for d in documents), None]
    assert answers[4]["results"] == annif.suggest("books", documents[4]["text"], limit=3)


def test_metadata_counts_in_a_form_and_in_a_batch(annif, service):
    title = "Brot und Kuchen backen"
    in_form = service.post(SUGGEST, data={"text": "Ein Buch", "metadata_title": title}).json()["results"]
    in_batch = annif.suggest_batch("books", [{"text": "Ein Buch", "metadata": {"title": title}}])[0]
    assert in_form == in_batch["results"] != annif.suggest("books", "Ein Buch")
    assert in_form[0]["label"] == "Backen"


def test_a_form_may_hold_unescaped_umlauts_as_curl_sends_them(annif, service):
    headers = {"Content-Type": "application/x-www-form-urlencoded; charset=UTF-8"}
    answer = service.post(SUGGEST, data=f"text={CRIME}".encode(), headers=headers)
    assert answer.json()["results"] == annif.suggest("books", CRIME)


def test_the_client_reports_an_unknown_project(annif):
    with pytest.raises(ValueError, match="Project 'films' not found"):
        annif.suggest("films", CRIME)
