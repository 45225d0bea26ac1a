import json
from dataclasses import replace
from pathlib import Path

import pytest

from germeval import (
    Document,
    Prediction,
    Taxonomy,
    TaxonomyClassifier,
    audit,
    draw_audit,
    load_model,
    read_documents,
    review,
    write_review_sheet,
)
from tests.reviewing.editing import edit, rows_of

STORED = Path(__file__).parents[1] / "stored"
OK, WRONG = {"status": "ok"}, {"reviewed_labels": "Geld & Beruf"}


@pytest.fixture
def books(example):
    return [json.loads(line) for line in example.test.read_text("utf-8").splitlines()]


@pytest.fixture
def reviewing(cli, example_model, books, jsonl, tmp_path):
    new = jsonl("new.jsonl", [{key: book[key] for key in book if key != "labels"} for book in books])

    def run(*flags, file=new):
        return cli("review", example_model, file, "--precision", 0.8, "-o", tmp_path / "out.jsonl", *flags)

    return run


def audited(queue):
    return [row["id"] for row in rows_of(queue) if row.get("audit") == "yes"]


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".jsonl", ".parquet"])
def test_an_audit_from_the_draw_to_the_verdict(cli, reviewing, tmp_path, suffix):
    queue, out, checked = tmp_path / f"queue{suffix}", tmp_path / "out.jsonl", tmp_path / f"checked{suffix}"
    reviewing()
    plain = rows_of(out)
    summary = reviewing("--audit", 8, "--queue", queue, "--json").json
    assert rows_of(out) == plain
    drawn, accepted = audited(queue), {row["id"] for row in plain if row["status"] == "accepted"}
    assert summary["audit"] == len(set(drawn) & accepted) == 8 == len(rows_of(queue)) - summary["review"]
    untouched = cli("audit", queue, "--json").json
    assert (untouched["documents"], untouched["precision"], untouched["verdict"]) == (0, None, "too few")

    edit(queue, WRONG, OK, OK, OK, OK)
    found = cli("audit", queue, "--json").json
    assert (found["documents"], found["unchecked"], found["promised"]) == (5, 3, 0.8)
    assert found["low"] < found["precision"] == found["right"] / found["labels"] < found["high"] < 1
    assert audit([queue, queue]) == found
    assert "Check about" in cli("audit", queue).out

    reviewing("--audit", 12, "--queue", queue.with_stem("more"), "--corrections", queue, "--checked", checked)
    delivered = {row["id"]: row for row in rows_of(out)}
    assert {delivered[id]["status"] for id in drawn} == {"accepted"}
    assert delivered[drawn[0]]["labels"] == ["Ratgeber", "Geld & Beruf"]
    assert audited(queue.with_stem("more"))[:8] == drawn
    for files in ([checked], [queue.with_stem("more")], [queue, checked, queue.with_stem("more")]):
        assert [audit(files)[key] for key in ("documents", "precision")] == pytest.approx(
            [5, found["precision"]]
        )


def test_rows_that_only_all_checked_approves_are_no_evidence(reviewing, tmp_path):
    queue, checked = tmp_path / "out-queue.xlsx", tmp_path / "checked.csv"
    reviewing("--audit", 5)
    edit(queue, OK)
    reviewing("--corrections", queue, "--all-checked", "--checked", checked)
    assert audit(checked)["documents"] == 1


def test_the_seed_alone_decides_the_sample(reviewing, example_model, books, jsonl, tmp_path):
    def sample(*flags, **file):
        reviewing("--audit", 6, "--queue", tmp_path / "q.csv", *flags, **file)
        return audited(tmp_path / "q.csv")

    model, backwards = load_model(example_model), jsonl("backwards.jsonl", books[::-1])
    assert sample() == sample(file=backwards) != sample("--seed", 1)
    in_python = draw_audit(review(model, read_documents(backwards), 0.8), 6, model.taxonomy, 0.8)
    assert [document.id for document, _ in in_python] == sample()


TAXONOMY = Taxonomy.from_paths(
    [("Roman", "Krimi", "Noir"), ("Jugend", "Krimi"), ("Garten",), ("Noir, Gothic",)]
)


def accepted(ids):
    labels = ["Roman", "Roman > Krimi"]
    for id in ids:
        yield (
            Document(f"b{id}", {"title": f"Buch {id}"}),
            Prediction(f"b{id}", labels, [], {}, status="accepted"),
        )


def checked_sample(path, ids, *changes):
    write_review_sheet(path, draw_audit(accepted(ids), len(changes), TAXONOMY), TAXONOMY)
    edit(path, *changes)
    return path


@pytest.mark.parametrize(
    ("typed", "precision"),
    [
        ("noir", 1),
        ("Roman > Krimi > Cosy", 1),
        ("Garten | Krimi [Roman > Krimi]", 1),
        ("Garten, Noir", 1),
        ("Noir, Gothic", 0),
        ("Roman", 0),
        ("Jugend > Krimi", 0),
        ("Krimi [Jugend > Krimi]", 0),
        ("", 0),
    ],
)
def test_a_label_is_right_if_the_editor_gave_it_or_one_below(tmp_path, typed, precision):
    assert (
        audit(checked_sample(tmp_path / "a.csv", [1], {"reviewed_labels": typed}))["precision"] == precision
    )


def test_batches_count_by_their_size_and_a_title_counts_once(tmp_path):
    wrong = {"reviewed_labels": "Garten"}
    small = checked_sample(tmp_path / "small.csv", range(100), *[OK] * 30, *[{}] * 20)
    large = checked_sample(tmp_path / "large.csv", range(100, 1000), *[OK, wrong] * 5)
    assert audit([small, large])["precision"] == pytest.approx((100 + 900 / 2) / 1000)
    again = checked_sample(tmp_path / "again.csv", range(101), *[OK] * 30)
    assert audit([small, again])["documents"] in (30, 31)


def test_an_audit_needs_no_flags_for_the_users_own_columns(tmp_path):
    rows = (
        (replace(d, row={"A": "x " * 90, "B": "y " * 90, "Genre": "{"}), p) for d, p in accepted(range(3))
    )
    write_review_sheet(tmp_path / "a.csv", draw_audit(rows, 3, TAXONOMY), TAXONOMY)
    edit(tmp_path / "a.csv", OK, OK)
    assert audit(tmp_path / "a.csv")["right"] == 2


def test_each_title_is_drawn_about_as_often():
    drawn = [
        int(d.id[1:])
        for seed in range(200)
        for d, _ in draw_audit(accepted(range(10)), 3, TAXONOMY, seed=seed)
    ]
    assert all(40 <= drawn.count(id) <= 80 for id in range(10))


def test_mistakes_in_an_audit_get_a_message(cli, reviewing, example, example_model, tmp_path):
    assert "nothing to audit" in cli("audit", example.test).err
    assert "Add --queue" in cli("review", example_model, example.test, "--audit", 5).err
    assert reviewing("--audit", 0).status == 2
    damaged = cli("audit", checked_sample(tmp_path / "a.csv", [1], OK | {"audit_batch": "7"}))
    assert damaged.status == 2 and "line 2: the column audit_batch was changed" in damaged.err


def test_drift_fails_the_run_only_on_request_and_the_output_is_written(reviewing, books, jsonl, tmp_path):
    assert reviewing("--fail-on-drift", "--json").json["drift"]["alarm"] is False
    emptied = jsonl("emptied.jsonl", [book | {"body": ""} for book in books[:40]])
    failed = reviewing("--fail-on-drift", "--json", file=emptied)
    assert failed.status == 3 and len(rows_of(tmp_path / "out.jsonl")) == 40
    assert "(40 of 40) have no blurb" in json.loads(failed.out)["drift"]["reasons"][0]
    warned = reviewing(file=emptied)
    assert warned.status == 0 and "have no blurb" in warned.err


def test_an_old_model_says_that_it_cannot_tell(cli, tmp_path):
    command = ("review", STORED / "1-default.model", STORED / "documents.jsonl", "-o", tmp_path / "out.csv")
    done = cli(*command, "--json")
    assert done.json["drift"]["alarm"] is None and "too old" in done.err
    assert done.json["model"]["name"] == "1-default.model"
    assert cli(*command, "--fail-on-drift").status == 2


def test_a_suspect_is_corrected_and_trains_the_next_model(cli, example, jsonl, tmp_path):
    books = [json.loads(line) for line in example.train.read_text("utf-8").splitlines()]
    crimes = [book for book in books if book["labels"] == ["Regionalkrimi"]][:2]
    train = jsonl(
        "train.jsonl", [book | {"labels": ["Backen"]} if book in crimes else book for book in books]
    )
    sheet, training = tmp_path / "suspects.xlsx", ("--hierarchy", example.hierarchy, "--recipe", "fast")
    assert cli("cv", train, *training, "--folds", 3, "--suspects", sheet).status == 0
    rows = rows_of(sheet)
    assert len(rows) == len(books)
    assert {row["id"] for row in rows[:2]} == {book["id"] for book in crimes}
    assert rows[0]["reviewed_labels"] == "Backen" and "rimi" in rows[0]["alternative"]
    classifier = TaxonomyClassifier(example.hierarchy, recipe="fast")
    classifier.write_suspects(read_documents(train), output=tmp_path / "python.xlsx", folds=3)
    assert rows_of(tmp_path / "python.xlsx") == rows

    edit(sheet, {"reviewed_labels": "Regionalkrimi"}, OK)
    model = classifier.fit(read_documents([train, sheet])).model_
    counts = dict(zip(model.taxonomy.names, model.provenance.label_counts, strict=True))
    assert counts["Backen"] == sum("Backen" in book["labels"] for book in books) + 1
    assert (model.provenance.n_documents, model.provenance.n_checked) == (len(books), 2)
    assert [file.name for file in model.provenance.files] == ["train.jsonl", "suspects.xlsx", "example.txt"]


@pytest.mark.parametrize("flags", [("--forward",), ("--recipe", "twistbytes"), ("--suspects", "s.xml")])
def test_suspects_that_cannot_be_written_are_refused_before_training(
    cli, example, tmp_path, monkeypatch, flags
):
    monkeypatch.setattr("germeval.evaluation.cross_validation.cross_validate", None)
    assert cli("cv", example.train, "--suspects", tmp_path / "s.csv", *flags).status == 2


@pytest.mark.parametrize("suffix", [".xlsx", ".jsonl"])
def test_a_corrected_main_subject_counts_as_wrong(cli, reviewing, example_model, tmp_path, suffix):
    queue = tmp_path / f"queue{suffix}"
    reviewing("--audit", 4, "--queue", queue)
    edit(queue, WRONG, OK, OK, OK)
    found = cli("evaluate", queue, queue, "--hierarchy", example_model, "--json").json
    assert found["main_subject"] == {"documents": 4, "accuracy": 0.75, "among_gold": 0.75}
