"""The commands review and explain, as an editor uses them."""

import json
from xml.sax.saxutils import escape

import openpyxl
import pytest

from germeval import ReadOptions, read_documents, read_taxonomy
from germeval.corpus import build_corpus
from tests.formats.onix.feeds import described, feed, product, save


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def subjects(path):
    return {document.id: [label[-1] for label in document.labels] for document in read_documents(path)}


def rows_of(path):
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.iter_rows()
    return book, [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]


@pytest.fixture
def reviewing(cli, example, example_model, tmp_path):
    """Reviews an ONIX feed of the example's test books."""
    books = [product(rest=described(escape(d.text)), reference=d.id) for d in read_documents(example.test)]
    source = save(tmp_path, feed(*books))
    return lambda *more: cli(
        "review", example_model, source, "--precision", 0.7, "-o", tmp_path / "out.xml", "--json", *more
    )


def test_review_writes_every_document_in_order_and_prints_the_share(cli, example, example_model, tmp_path):
    outcome = cli("review", example_model, example.test, "--precision", 0.95, "-o", tmp_path / "out.jsonl")
    found = records(tmp_path / "out.jsonl")
    assert [record["id"] for record in found] == [record["id"] for record in records(example.test)]
    accepted = sum(record["status"] == "accepted" for record in found)
    assert 0 < accepted < 60
    assert f"Accepted {accepted} of 60 documents ({accepted / 60:.1%})" in outcome.out


def test_review_says_when_the_precision_is_out_of_reach(cli, example, example_model):
    outcome = cli("review", example_model, example.test, "--precision", 0.999)
    assert "out of reach" in outcome.err
    assert {json.loads(line)["status"] for line in outcome.out.splitlines()} == {"review"}


def test_onix_gains_subjects_on_accepted_records_and_the_rest_are_queued(reviewing, tmp_path):
    summary = reviewing().json
    _, rows = rows_of(tmp_path / "out-queue.xlsx")
    bare = {id for id, labels in subjects(tmp_path / "out.xml").items() if not labels}
    assert {row["id"].value for row in rows} == bare
    assert 0 < len(bare) == summary["review"] < 60
    priorities = [row["priority"].value for row in rows]
    assert priorities == sorted(priorities, reverse=True)


def test_corrections_reach_the_feed_and_training_and_untouched_rows_do_not(reviewing, cli, example, tmp_path):
    before, queue, checked = reviewing().json, tmp_path / "out-queue.xlsx", tmp_path / "checked.csv"
    book, rows = rows_of(queue)
    corrected, approved, untouched = rows[0], rows[-1], rows[-2]
    corrected["reviewed_labels"].value = "krimi & thriller | Fantasy"
    approved["status"].value = "ok"
    book.save(queue)
    work = queue.read_bytes()

    after = reviewing("--corrections", queue, "--checked", checked).json
    assert (after["checked"], after["review"]) == (2, before["review"] - 2)
    expected = {
        corrected["id"].value: {"Krimi & Thriller", "Fantasy"},
        approved["id"].value: set(approved["reviewed_labels"].value.split(" | ")),
    }
    written = subjects(tmp_path / "out.xml")
    assert {id: set(written[id]) for id in expected} == expected
    assert written[untouched["id"].value] == []
    assert {id: set(labels) for id, labels in subjects(checked).items()} == expected
    assert queue.read_bytes() == work
    assert len(rows_of(tmp_path / "out-queue-2.xlsx")[1]) == after["review"]
    options = "--hierarchy", example.hierarchy, "--recipe", "fast", "-o", tmp_path / "m", "--json"
    assert cli("train", example.train, checked, *options).json["training_documents"] == 262

    unlabelled = sum(not row["reviewed_labels"].value for row in rows)
    assert reviewing("--corrections", queue, "--all-checked").json["review"] == unlabelled


def test_a_mistyped_correction_names_its_row_and_changes_nothing(reviewing, tmp_path):
    reviewing()
    queue, before = tmp_path / "out-queue.xlsx", (tmp_path / "out.xml").read_bytes()
    book, rows = rows_of(queue)
    rows[1]["reviewed_labels"].value = "Fantsy"
    book.save(queue)
    outcome = reviewing("--corrections", queue)
    assert outcome.status == 2
    assert "row 3" in outcome.err and "The nearest is 'Fantasy'" in outcome.err
    assert (tmp_path / "out.xml").read_bytes() == before


def test_a_correction_for_another_text_with_the_same_id_is_not_applied(cli, example_model, jsonl):
    source = jsonl("new.jsonl", [{"title": "Mord im Dorf"}, {"title": "Brot backen"}])
    fixes = [{"id": id, "title": "Brot backen", "labels": ["Fantasy"]} for id in "12"]
    outcome = cli("review", example_model, source, "--corrections", jsonl("fixes.jsonl", fixes))
    assert ["Fantasy" in json.loads(line)["labels"] for line in outcome.out.splitlines()] == [False, True]
    assert "1 correction matches no document" in outcome.err


def test_a_correction_in_a_table_replaces_the_rows_earlier_labels(cli, example_model, jsonl, tmp_path):
    source = jsonl("old.jsonl", [{"id": "1", "title": "Mord im Dorf", "labels": ["Ratgeber"]}])
    fixes = jsonl("fixes.jsonl", [{"id": "1", "labels": ["Fantasy"]}])
    assert (
        cli("review", example_model, source, "--corrections", fixes, "-o", tmp_path / "out.csv").status == 0
    )
    assert subjects(tmp_path / "out.csv") == {"1": ["Fantasy"]}


def test_review_refuses_a_model_without_probabilities(cli, example, jsonl, tmp_path):
    few, model = jsonl("few.jsonl", records(example.train)[:12]), tmp_path / "m"
    assert cli("train", few, "--recipe", "twistbytes", "--jobs", 1, "-o", model).status == 0
    outcome = cli("review", model, few)
    assert (outcome.status, "needs probabilities" in outcome.err) == (2, True)
    assert cli("report", model, few, "-o", tmp_path / "report.html").status == 0
    assert "no probabilities" in (tmp_path / "report.html").read_text("utf-8")


def test_explain_prints_the_path_and_the_words_of_one_document(cli, example, example_model):
    arguments = "explain", example_model, example.test, "--id", "beispiel-261", "--label", "krimi & thriller"
    (explanation,) = cli(*arguments, "--json").json
    step, text = explanation["reasons"][0]["path"][-1], cli(*arguments).out
    assert f"> Krimi & Thriller ({step['score']:.0%})" in text
    assert f"{step['words_for'][0]['text']} +" in text


def test_explain_covers_a_whole_file_and_refuses_an_unknown_id(cli, example, example_model):
    assert len(cli("explain", example_model, example.test, "--json").json) == 60
    outcome = cli("explain", example_model, example.test, "--id", "nobody")
    assert (outcome.status, "no document has the id nobody" in outcome.err) == (2, True)


def test_a_record_that_thema_cannot_file_is_queued_until_it_gets_a_narrower_code(cli, jsonl, tmp_path):
    texts = {"F": "Roman Liebe Sommer", "FF": "Mord Kommissar Leiche", "WB": "Kochen Rezepte Suppe"}
    books = [
        {"title": f"{text} {n}", "labels": [list(dict.fromkeys([code[0], code]))]}
        for code, text in texts.items()
        for n in range(20)
    ]
    model, queue = tmp_path / "m", tmp_path / "out-queue.xlsx"
    assert cli("train", jsonl("books.jsonl", books), "--recipe", "fast", "--jobs", 1, "-o", model).status == 0
    source = save(tmp_path, feed(*(product(rest=described(t), reference=c) for c, t in texts.items())))
    arguments = "review", model, source, "--precision", 0.7, "--scheme", "thema", "--json", "-o"
    assert cli(*arguments, tmp_path / "out.jsonl").json["accepted"] == 2

    outcome = cli(*arguments, tmp_path / "out.xml")
    assert (outcome.json["accepted"], outcome.json["review"]) == (2, 1)
    book, (row,) = rows_of(queue)
    assert row["id"].value == "F"
    for column, typed, left, written in (
        ("reviewed_labels", "F", 1, []),
        ("reviewed_labels", "FF", 0, ["FF"]),
    ):
        row[column].value = typed
        book.save(queue)
        assert cli(*arguments, tmp_path / "out.xml", "--corrections", queue).json["review"] == left
        assert subjects(tmp_path / "out.xml") == {"F": written, "FF": ["FF"], "WB": ["WB"]}


def test_an_approved_row_stays_checked_when_the_model_would_accept_it_too(reviewing, tmp_path):
    reviewing("--precision", 0.999)
    queue, checked = tmp_path / "out-queue.xlsx", tmp_path / "checked.csv"
    book, rows = rows_of(queue)
    rows[-1]["status"].value = "ok"
    book.save(queue)
    assert reviewing("--corrections", queue, "--checked", checked).json["checked"] == 1
    assert list(subjects(checked)) == [rows[-1]["id"].value]


def test_two_columns_for_one_field_are_refused(cli, example, example_model):
    outcome = cli("review", example_model, example.test, "--column", "body=A", "--column", "Body=B")
    assert (outcome.status, "two values" in outcome.err) == (2, True)


def test_an_untouched_row_in_a_later_queue_does_not_undo_an_edit(reviewing, tmp_path):
    edited, untouched = tmp_path / "edited.xlsx", tmp_path / "out-queue.xlsx"
    reviewing()
    book, rows = rows_of(untouched)
    rows[-1]["reviewed_labels"].value = "Krimi & Thriller | Fantasy"
    book.save(edited)
    reviewing("--corrections", edited, "--corrections", untouched, "--all-checked")
    assert set(subjects(tmp_path / "out.xml")[rows[-1]["id"].value]) == {"Krimi & Thriller", "Fantasy"}


@pytest.fixture
def reviewed(cli, example, example_model, tmp_path):
    """Reviews the example's test books into a file of this name."""
    return lambda name, precision, *more: cli(
        "review",
        example_model,
        example.test,
        "--precision",
        precision,
        "-o",
        tmp_path / name,
        "--json",
        *more,
    )


@pytest.mark.parametrize("whole", ["whole.xlsx", "whole.csv", "whole.jsonl"])
def test_what_the_model_accepted_does_not_come_back_as_checked(reviewed, tmp_path, whole):
    lenient, strict = reviewed(whole, 0.7).json, reviewed("strict.jsonl", 0.95).json
    assert lenient["accepted"] > strict["accepted"]
    checked = tmp_path / "checked.jsonl"
    outcome = reviewed("again.jsonl", 0.95, "--corrections", tmp_path / whole, "--checked", checked)
    assert records(tmp_path / "again.jsonl") == records(tmp_path / "strict.jsonl")
    assert records(checked) == []
    assert f"{lenient['accepted']} rows say accepted" in outcome.err


def test_other_labels_on_an_accepted_record_are_a_correction(reviewed, jsonl, tmp_path):
    reviewed("whole.jsonl", 0.7)
    whole = records(tmp_path / "whole.jsonl")
    edited = next(r for r in whole if r["status"] == "accepted" and "Fantasy" not in r["labels"])
    edited["labels"] = ["Fantasy"]
    checked = tmp_path / "checked.csv"
    reviewed("again.jsonl", 0.95, "--corrections", jsonl("edited.jsonl", whole), "--checked", checked)
    assert subjects(checked) == {edited["id"]: ["Fantasy"]}


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".jsonl"])
def test_an_approval_lasts_through_the_output_and_the_checked_file(reviewed, jsonl, tmp_path, suffix):
    reviewed("first.jsonl", 0.95)
    approved = next(r for r in records(tmp_path / "first.jsonl") if r["status"] == "review" and r["labels"])
    work, checked = jsonl("work.jsonl", [approved | {"status": "ok"}]), tmp_path / f"checked{suffix}"
    reviewed(f"second{suffix}", 0.95, "--corrections", work, "--checked", checked)
    for earlier in (tmp_path / f"second{suffix}", checked):
        reviewed("third.jsonl", 0.95, "--corrections", earlier, "--checked", tmp_path / "last.jsonl")
        assert [record["id"] for record in records(tmp_path / "last.jsonl")] == [approved["id"]]


def test_a_table_of_ones_own_may_say_accepted(reviewed, jsonl):
    own = jsonl("own.jsonl", [{"id": "beispiel-261", "labels": ["Fantasy"], "status": "accepted"}])
    assert reviewed("out.jsonl", 0.95, "--corrections", own).json["checked"] == 1


def test_a_queue_without_its_status_column_approves_nothing(reviewing, tmp_path):
    reviewing()
    queue = tmp_path / "out-queue.xlsx"
    book, rows = rows_of(queue)
    rows[0]["reviewed_labels"].value = "Krimi & Thriller | Fantasy"
    book.active.delete_cols(rows[0]["status"].column)
    book.save(queue)
    assert reviewing("--corrections", queue).json["checked"] == 1


def with_statuses(path, statuses):
    """Types these into the first rows of a queue that have suggestions, and returns their ids."""
    book, rows = rows_of(path)
    rows = [row for row in rows if row["reviewed_labels"].value][: len(statuses)]
    for row, status in zip(rows, statuses, strict=True):
        row["status"].value = status
    book.save(path)
    return [row["id"].value for row in rows]


def test_only_a_word_of_approval_counts_as_a_check(reviewed, tmp_path):
    queue, checked = tmp_path / "queue.xlsx", tmp_path / "checked.jsonl"
    reviewed("first.jsonl", 0.95, "--queue", queue)
    ids = with_statuses(queue, ["OK", "accepted", "Ja", True, "nein", "?", "rejected"])
    outcome = reviewed("again.jsonl", 0.95, "--corrections", queue, "--checked", checked)
    assert {record["id"] for record in records(checked)} == set(ids[:4])
    assert "3 rows have a status that does not mean approval" in outcome.err
    reviewed("again.jsonl", 0.95, "--corrections", queue, "--checked", checked, "--all-checked")
    assert {record["id"] for record in records(checked)}.isdisjoint(ids[4:])


@pytest.mark.parametrize("name", ["checked.xlsx", "checked.jsonl"])
def test_records_without_ids_go_from_review_to_training(cli, example, example_model, jsonl, tmp_path, name):
    old, new = (
        jsonl(path.name, [{key: value for key, value in r.items() if key != "id"} for r in records(path)])
        for path in (example.train, example.test)
    )
    queue, checked = tmp_path / "queue.xlsx", tmp_path / name
    review = "review", example_model, new, "--precision", 0.95, "-o", tmp_path / "out.jsonl", "--json"
    cli(*review, "--queue", queue)
    with_statuses(queue, ["ok"] * 3)
    cli(*review, "--corrections", queue, "--checked", checked)
    assert cli(*review, "--corrections", checked).json["checked"] == 3
    taxonomy = read_taxonomy(example.hierarchy)
    corpus = build_corpus(read_documents([old, checked], ReadOptions(taxonomy=taxonomy)), taxonomy)
    assert len(corpus) == len(records(old)) + 3
    again = build_corpus(read_documents([new, checked], ReadOptions(taxonomy=taxonomy)), taxonomy)
    assert (len(again), sum(document.is_checked for document in again.documents)) == (len(records(new)), 3)


def test_an_approved_suggestion_displaces_the_rows_own_labels(reviewed, tmp_path):
    reviewed("first.jsonl", 0.95, "--queue", queue := tmp_path / "queue.xlsx")
    book, rows = rows_of(queue)
    for row in rows:
        row["labels"].value = "Own"
    book.save(queue)
    (id,) = with_statuses(queue, ["ok"])
    assert {row.id for row in read_documents(queue) if row.labels != (("Own",),)} == {id}


def test_reviewing_a_table_again_makes_nothing_look_checked(cli, reviewed, example_model, tmp_path):
    reviewed("once.csv", 0.9)
    once, twice = tmp_path / "once.csv", tmp_path / "twice.csv"
    cli("review", example_model, once, "--threshold", 0.1, "-o", twice)
    first, second = ([row.row["predicted_ids"] for row in read_documents(path)] for path in (once, twice))
    assert first != second
    assert not any(document.is_checked for document in read_documents(twice))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        ({"status": "checked"}, {"B"}),
        ({"status": "accepted", "priority": 0.0, "top_labels": ["B"]}, {"B"}),
        ({"status": "done", "priority": 2}, {"A", "B"}),
        ({"status": "accepted", "priority": 0.02, "top_labels": ["B"]}, {"A"}),
        ({"status": "ok"}, {"A", "B"}),
    ],
)
def test_checked_labels_replace_those_of_the_catalogue(jsonl, verdict, expected, order):
    book = {"id": "1", "title": "Titel"}
    files = [
        jsonl("old.jsonl", [book | {"labels": "A"}]),
        jsonl("new.jsonl", [book | {"labels": "B"} | verdict]),
    ]
    (merged,) = build_corpus(read_documents(files[::order])).documents
    assert {label for (label,) in merged.labels} == expected
