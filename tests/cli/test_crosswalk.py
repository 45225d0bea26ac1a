"""A publisher's own genres, delivered with the trade's codes by every command."""

import csv
import json
import re

import pytest
from fastapi.testclient import TestClient

from germeval import Decision, ReadOptions, TaxonomyClassifier, read_documents
from germeval.service.app import create_app
from germeval.service.projects import load_projects

# The row for children's books lacks its age.
TABLE = """label,thema,wgs
Belletristik,FB,1110
Krimi & Thriller,FF,1121
Sachbuch,GT,1900
Ratgeber,VS,1400
Kinder & Jugend,YFB,1250
"""


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "crosswalk.csv").write_text(TABLE, "utf-8")
    return path


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def save(path, records):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]), delimiter="\t")
        writer.writeheader()
        writer.writerows(records)


def test_the_warnings_account_for_every_title_without_a_code(cli, example, example_model, table, tmp_path):
    table.write_text("label,wgs\nBacken,1455\n")
    done = cli("predict", example_model, example.test, "--crosswalk", table, "-o", tmp_path / "out.tsv")
    counts = re.findall(r"(\d+) titles? needs? an editor", done.err)
    assert sum(map(int, counts)) == sum(bool(row["rule_breach"]) for row in rows(tmp_path / "out.tsv"))
    assert len(counts) == 11 and "other causes" in done.err
    assert f"Wrote {tmp_path / 'out.tsv'}" in done.err


def test_json_a_table_and_the_service_give_the_same_codes(cli, example, example_model, table, tmp_path):
    done = cli("predict", example_model, example.test, "--crosswalk", table)
    records = list(map(json.loads, done.out.splitlines()))
    assert {tuple(r["codes"]["wgs"]) for r in records if r.get("main") == "Psychothriller"} == {("1121",)}
    assert "need an editor, because Thema needs an age" in done.err

    once, twice = tmp_path / "once.tsv", tmp_path / "twice.tsv"
    for source, output in ((example.test, once), (once, twice)):
        assert cli("predict", example_model, source, "--crosswalk", table, "-o", output).status == 0
    assert rows(twice) == rows(once)
    for scheme in ("thema", "wgs"):
        assert [row[f"predicted_{scheme}"] for row in rows(once)] == [
            "; ".join(r["codes"][scheme]) for r in records
        ]

    app = create_app(load_projects([example_model], Decision(), ReadOptions(), crosswalk=table), None)
    documents = list(map(json.loads, example.test.read_text("utf-8").splitlines()))
    with TestClient(app) as client:
        assert client.post("/api/projects/example/predict", json={"documents": documents}).json() == {
            "predictions": records
        }
        judged = client.post("/api/projects/example/predict", json={"documents": documents, "precision": 0.5})
        assert {r["status"] for r in judged.json()["predictions"] if "breach" in r} == {"review"}
        chosen = client.post("/api/projects/example/codes", json={"label_sets": [["Garten"], []]})
        assert chosen.json() == [
            {"codes": {"thema": ["VS"], "wgs": ["1400"]}},
            {"codes": {"thema": [], "wgs": []}},
        ]


def test_a_review_queues_what_breaks_a_rule_and_codes_an_editors_labels(
    cli, example, example_model, table, tmp_path
):
    first, second = tmp_path / "first.tsv", tmp_path / "second.tsv"
    command = "review", example_model, example.test, "--crosswalk", table, "--precision", 0.5
    assert cli(*command, "-o", first).status == 0
    found = rows(first)
    assert {(row["status"], row["predicted_thema"]) for row in found if row["rule_breach"]} == {
        ("review", "")
    }
    at = next(at for at, row in enumerate(found) if row["rule_breach"])
    found[at]["reviewed_labels"] = "Regionalkrimi"
    save(first, found)
    assert cli(*command, "-o", second, "--corrections", first).status == 0
    shown = [rows(second)[at][name] for name in ("status", "predicted_thema", "predicted_wgs", "rule_breach")]
    assert shown == ["accepted", "FF", "1121", ""]


@pytest.mark.parametrize(
    ("cell", "status", "main", "breach"),
    [("1DFG | FF", "accepted", "FF", ""), ("FF | 5AJ", "review", "FF", "age"), ("FYT", "review", "", "main")],
)
def test_an_editors_codes_are_never_changed_but_queued_again(
    cli, jsonl, tmp_path, cell, status, main, breach
):
    codes = {"Mord": ["FF", "1DFG", "FYT"], "Pony": ["YFB", "5AJ"]}
    books = jsonl(
        "books.jsonl", [{"title": f"{w} {n}", "labels": codes[w]} for n in range(10) for w in codes]
    )
    TaxonomyClassifier(recipe="fast").fit(read_documents(books)).save(model := tmp_path / "model.germeval")
    new, sheet = jsonl("new.jsonl", [{"id": "a", "title": "Pony"}]), tmp_path / "sheet.tsv"
    assert cli("review", model, new, "-o", sheet).status == 0
    save(sheet, [rows(sheet)[0] | {"reviewed_labels": cell}])
    record = cli("review", model, new, "--corrections", sheet).json
    assert (set(record["labels"]), record["status"], record.get("main", "")) == (
        set(cell.split(" | ")),
        status,
        main,
    )
    assert breach in record.get("breach", "")
