import gzip
import json
from dataclasses import asdict

import pytest

from germeval import read_documents
from germeval.explanation.explain import explain
from germeval.service.uploads import MAX_DOCUMENTS
from germeval.store import load_model

BOOKS = "/api/projects/books"


def lines(outcome):
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


@pytest.mark.parametrize(
    ("project", "flags", "decision"),
    [
        ("books", [], None),
        ("margins", [], None),
        ("large", [], None),
        ("books", ["--decision", "pt-f1", "--beta", "2"], {"rule": "pt-f1", "beta": 2}),
        ("books", ["--threshold", "0.1", "--max-labels", "2"], {"threshold": 0.1, "max_labels": 2}),
    ],
)
def test_it_gives_what_the_command_gives(service, models, cli, jsonl, new_books, project, flags, decision):
    records = [*new_books, {"Titel": "Ba\u0308ren", "text": " Ein Bil\xadderbuch "}, {}]
    expected = lines(cli("predict", models / f"{project}.germeval", jsonl("new.jsonl", records), *flags))
    answer = service.post(
        f"/api/projects/{project}/predict", json={"documents": records, "decision": decision}
    )
    assert answer.json()["predictions"] == expected


def test_the_flags_of_serve_decide_unless_a_request_does(serving, service, models, cli, example, new_books):
    model, flags = models / "books.germeval", ["--decision", "best-path"]
    expected = lines(cli("predict", model, example.test, *flags))
    usual = service.post(f"{BOOKS}/predict", json={"documents": new_books}).json()
    with serving(model, *flags) as client:
        flagged = client.post(f"{BOOKS}/predict", json={"documents": new_books}).json()
        assert flagged["predictions"] == expected != usual["predictions"]
        assert client.post(f"{BOOKS}/predict", json={"documents": new_books, "decision": {}}).json() == usual


def test_a_precision_gives_the_statuses_of_review(service, models, cli, example, new_books, tmp_path):
    output = tmp_path / "reviewed.jsonl"
    assert (
        cli("review", models / "books.germeval", example.test, "--precision", 0.95, "-o", output).status == 0
    )
    expected = list(map(json.loads, output.read_text("utf-8").splitlines()))
    posted = service.post(f"{BOOKS}/predict", json={"documents": new_books, "precision": 0.95}).json()
    uploaded = service.post(f"{BOOKS}/file?precision=0.95", data=example.test.read_bytes()).json()
    assert {record["status"] for record in expected} == {"accepted", "review"}
    for key in ("labels", "status", "priority"):
        for records in (posted["predictions"], uploaded["documents"]):
            assert [record[key] for record in records] == [record[key] for record in expected]


def test_an_explanation_is_that_of_the_library(service, models, example, new_books):
    document = next(iter(read_documents(example.test)))
    expected = json.loads(json.dumps(asdict(explain(load_model(models / "books.germeval"), document))))
    assert expected["reasons"][0]["path"][-1]["words_for"]
    assert service.post(f"{BOOKS}/explain", json={"document": new_books[0]}).json() == expected


def test_the_taxonomy_lists_every_parent(service):
    labels = {label["id"]: label for label in service.get("/api/projects/large/taxonomy").json()}
    assert len(labels) == 9031
    assert labels["X7"]["parents"] == ["Ratgeber", "Sachbuch"]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_a_table_gets_the_labels_of_the_same_books_as_json(service, models, cli, example, tmp_path, suffix):
    model, table = models / "books.germeval", tmp_path / f"books{suffix}"
    cli("predict", model, example.test, "-o", table)
    found = service.post(f"{BOOKS}/file", params={"name": table.name}, data=table.read_bytes()).json()
    expected = lines(cli("predict", model, example.test))
    assert [record["labels"] for record in found["documents"]] == [record["labels"] for record in expected]
    assert found["documents"][2]["own_labels"] == ["Fantasy", "Jugendroman"]


def test_a_gzipped_onix_file_is_read(service):
    feed = """<ONIXMessage release="2.1"><Product><RecordReference>r1</RecordReference>
        <Title><TitleType>01</TitleType><TitleText>Brot und Kuchen backen</TitleText></Title>
        </Product></ONIXMessage>"""
    (document,) = service.post(f"{BOOKS}/file", data=gzip.compress(feed.encode())).json()["documents"]
    assert document["fields"]["title"] == "Brot und Kuchen backen"
    assert "Backen" in document["labels"]


def test_the_sender_gets_the_warnings_under_the_name_of_the_file(service):
    table = b"title,labels,body\nEins,Lyrik,Gedichte\nZwei,Garten\n"
    short, unknown = service.post(f"{BOOKS}/file?name=list.csv", data=table).json()["warnings"]
    assert short.startswith("list.csv, line 3") and "fewer cells" in short
    assert "'Lyrik'" in unknown


def test_the_column_of_the_blurb_can_be_named(service, new_books):
    table = f"title\tInhalt\nEins\t{new_books[0]['body']}\n".encode()
    refusal = service.post(f"{BOOKS}/file?name=list.tsv", data=table).json()["detail"]
    assert refusal.startswith("list.tsv: ") and "'Inhalt'" in refusal
    (document,) = service.post(f"{BOOKS}/file?body_column=Inhalt", data=table).json()["documents"]
    assert document["fields"]["body"] == new_books[0]["body"]


def test_a_small_file_of_too_many_documents_is_refused(service):
    answer = service.post(f"{BOOKS}/file", data=gzip.compress(b'{"title": "a"}\n' * (MAX_DOCUMENTS + 1)))
    assert answer.status_code == 413 and "20,000 documents" in answer.json()["detail"]


def test_the_health_check_answers(service):
    assert service.get("/health").json() == {"status": "ok"}
