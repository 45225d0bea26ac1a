import io
import json
import os
import sys
import threading
import zipfile

import numpy as np
import pytest
from sklearn.metrics import f1_score

ORGANISERS = {
    1: [(0.8345, 0.8227, 0.8286, 0.7297), (0.5636, 0.6922, 0.6213, 0.2092)],
    2: [(0.8291, 0.8247, 0.8269, 0.7268), (0.5602, 0.6930, 0.6196, 0.2165)],
    3: [(0.7202, 0.8479, 0.7789, 0.6883), (0, 0, 0, 0)],
    4: [(0.8350, 0.8224, 0.8287, 0.7297), (0, 0, 0, 0)],
}
GOLD = [{"id": "1", "labels": ["A > a1 > x"]}, {"id": "2", "labels": ["B > b1", "A > a2"]}]


@pytest.fixture
def text(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content, "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def hierarchy(text):
    return ["--hierarchy", text("tree.txt", "A\ta1\nA\ta2\na1\tx\na1\ty\nB\tb1\n")]


@pytest.fixture
def gold(jsonl):
    return jsonl("gold.jsonl", GOLD)


def pair(scores):
    return scores["precision"], scores["recall"]


@pytest.mark.parametrize("run", ORGANISERS)
@pytest.mark.parametrize(
    ("gold", "with_hierarchy"), [("dev_gold.txt", 0), ("dev_gold.txt", 1), ("blurbs_dev.txt", 0)]
)
def test_the_four_runs_get_the_organisers_values(cli, shared_data, run, gold, with_hierarchy):
    data = shared_data / "germeval2019"
    flags = ["--hierarchy", data / "hierarchy.txt"] * with_hierarchy
    result = cli("evaluate", data / gold, data / "answers" / f"dev_run_{run}.txt", "--json", *flags).json
    measures = ("recall", "precision", "f1", "subset_accuracy")
    found = [tuple(round(result[task][m], 4) for m in measures) for task in ("subtask_a", "subtask_b")]
    assert found == ORGANISERS[run]


def test_an_answer_gets_no_ancestors_but_the_hierarchical_measures_do(cli, gold, text, hierarchy):
    answer = text("answer.txt", "subtask_b\n1\tx\n2\tb1\nsubtask_a\n1\tB\n2\tB\n")
    result = cli("evaluate", gold, answer, *hierarchy, "--json").json
    assert pair(result["subtask_a"]) == (1 / 2, 1 / 3)
    assert pair(result["subtask_b"]) == (1, 2 / 7)
    assert pair(result["hierarchical"]) == (1, 5 / 7)


@pytest.mark.parametrize("with_hierarchy", [False, True])
def test_other_formats_are_closed_under_ancestors_in_any_order(cli, gold, jsonl, hierarchy, with_hierarchy):
    given = jsonl("given.jsonl", [{"id": "2", "labels": ["b1"]}, {"id": "1", "labels": ["a1"]}])
    result = cli("evaluate", gold, given, *hierarchy * with_hierarchy, "--json").json
    assert pair(result["subtask_a"]) == (1, 2 / 3)
    assert pair(result["subtask_b"]) == (1, 4 / 7)
    assert pair(result["as_catalogued"]) == (1 / 2, 1 / 4)
    assert [(row["level"], row["gold"], row["predicted"]) for row in result["by_level"]] == [
        (1, 3, 2),
        (2, 3, 2),
        (3, 1, 0),
    ]


def test_a_label_in_no_gold_path_is_wrong_and_not_on_the_top_level(cli, gold, jsonl):
    given = jsonl("given.jsonl", [{"id": "1", "labels": ["a1", "y"]}, {"id": "2", "labels": []}])
    outcome = cli("evaluate", gold, given, "--json")
    assert outcome.json["subtask_a"]["precision"] == 1
    assert outcome.json["subtask_b"]["precision"] == 2 / 3
    assert "'y'" in outcome.err


def test_a_name_under_two_parents_goes_by_the_parent_beside_it(cli, jsonl):
    gold = jsonl("gold.jsonl", [{"id": 1, "labels": ["A > other"]}, {"id": 2, "labels": ["B > other"]}])
    given = jsonl("given.jsonl", [{"id": i, "labels": ["A", "other"]} for i in (1, 2)])
    assert pair(cli("evaluate", gold, given, "--json").json["subtask_b"]) == (1 / 2, 1 / 2)
    outcome = cli("evaluate", gold, jsonl("bare.jsonl", [{"id": 1, "labels": ["other"]}]))
    assert outcome.status == 2
    assert "bare.jsonl, line 1" in outcome.err


def test_flat_labels_are_said_to_be_flat(cli, jsonl):
    gold = jsonl("gold.jsonl", [{"id": "1", "labels": ["p", "q"]}])
    outcome = cli("evaluate", gold, jsonl("given.jsonl", [{"id": "1", "labels": ["p", "r"]}]), "--json")
    assert outcome.json["subtask_a"] == outcome.json["subtask_b"]
    assert outcome.json["subtask_b"]["f1"] == 1 / 2
    assert "flat" in outcome.err


def test_a_missing_id_counts_as_no_labels(cli, gold, jsonl):
    outcome = cli("evaluate", gold, jsonl("given.jsonl", GOLD[:1]), "--json")
    assert pair(outcome.json["subtask_b"]) == (1, 3 / 7)
    assert "lacks 1" in outcome.err


def test_rows_with_one_id_are_united(cli, gold, text):
    sheet = text("sheet.csv", "id,labels\n2,B > b1\n1,A > a1 > x\n2,A > a2\n")
    outcome = cli("evaluate", sheet, gold, "--json")
    assert (outcome.json["documents"], outcome.json["subtask_b"]["f1"]) == (2, 1)
    assert "repeat" in outcome.err


def test_a_repeat_without_subtask_a_still_implies_it(cli, gold, jsonl, hierarchy):
    given = jsonl(
        "given.jsonl", [{"id": "2", "labels": ["a2"]}, {"id": "2", "labels": ["b1"], "top_labels": ["B"]}]
    )
    assert pair(cli("evaluate", gold, given, *hierarchy, "--json").json["subtask_a"]) == (1, 2 / 3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "subtask_a\n1\tA\n2\tB\n1\tB\n", "a.txt, line 4: the id 1 also appears on line 2"),
        ("a.txt", "subtask_a\n1\tA\n7\tB\n", "a.txt, line 3: the id 7 is not in"),
        ("a.jsonl", '{"id": "1", "labels": ["a11"]}', "line 1: the label 'a11' is not in the taxonomy"),
        ("a.jsonl", '{"id": "1", "labels": ["A"], "scores": {"A": "high"}}', 'line 1: "scores" takes'),
    ],
)
def test_a_faulty_prediction_is_refused_with_its_place(cli, gold, text, hierarchy, name, content, message):
    outcome = cli("evaluate", gold, text(name, content), *hierarchy)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_an_unknown_label_is_dropped_from_an_answer_or_on_request(cli, gold, text, jsonl, hierarchy):
    answer = [text("a.txt", "subtask_b\n1\tA\tnew\n")]
    skipping = [jsonl("a.jsonl", [{"id": "1", "labels": ["A", "new"]}]), "--skip-unknown-labels"]
    for arguments in (answer, skipping):
        outcome = cli("evaluate", gold, *arguments, *hierarchy, "--json")
        assert pair(outcome.json["subtask_b"]) == (1, 1 / 7)
        assert "'new'" in outcome.err


def test_gold_without_labels_is_refused(cli, gold, jsonl):
    outcome = cli("evaluate", jsonl("bare.jsonl", [{"id": "1", "body": "Text"}]), gold)
    assert outcome.status == 2
    assert "bare.jsonl: no document has a label" in outcome.err


def test_predictions_may_come_from_standard_input_or_a_zip(cli, gold, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gold.read_bytes())))
    with zipfile.ZipFile(tmp_path / "submission.zip", "w") as archive:
        archive.writestr("answer.txt", "subtask_a\n1\tA\n2\tA\tB\nsubtask_b\n1\tA\n2\tA\tB\n")
    against = cli("evaluate", gold, "-", "--against", tmp_path / "submission.zip", "--json").json["against"]
    assert against["subtask_a"]["difference"] == 0
    assert against["subtask_b"]["difference"] == pytest.approx(1 - 6 / 10)


@pytest.fixture
def small_batches(monkeypatch):
    """So that a few records go the way of millions: through processes and a file, in many batches."""
    monkeypatch.setattr("germeval.evaluation.records.MAX_BYTES_IN_MEMORY", 100)
    monkeypatch.setattr("germeval.evaluation.comparison.MOST_MENTIONS", 50)
    monkeypatch.setattr("germeval.formats.scoring_input.BATCH", 7)
    monkeypatch.setattr("germeval.formats.scoring_input.FEW_BATCHES", 2)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("name", ["given.jsonl", "given.csv", "given.txt"])
def test_shuffled_files_in_many_batches_score_as_scikit_learn_does(
    cli, jsonl, text, small_batches, name, jobs
):
    random = np.random.default_rng(0)
    truth, given = random.random((2, 200, 6)) < 0.4
    order = random.permutation(200)
    given[order[190:]] = False

    def labels(row):
        return [f"l{label}" for label in np.flatnonzero(row)]

    # A record for each label, so that those of a document lie far apart.
    gold = [{"id": f"d{i}", "labels": []} for i in range(200)]
    gold += [{"id": f"d{i}", "labels": [f"l{label}"]} for label, i in np.argwhere(truth.T)]
    rows = {f"d{i}": labels(given[i]) for i in order[:190]}
    content = {
        "given.jsonl": [json.dumps({"id": id, "labels": found}) for id, found in rows.items()],
        "given.csv": ["id,labels", *(f"{id},{'|'.join(found)}" for id, found in rows.items())],
        "given.txt": ["subtask_b", *("\t".join([id, *found]) for id, found in rows.items())],
    }
    files = jsonl("gold.jsonl", gold), text(name, "\n".join(content[name]))
    scores = cli("evaluate", *files, "--jobs", jobs, "--json").json["subtask_b"]
    expected = [f1_score(truth, given, average=of, zero_division=0) for of in ("micro", "macro", "samples")]
    assert [scores["f1"], scores["macro_f1"], scores["example_f1"]] == pytest.approx(expected)


def test_probabilities_score_the_same_in_batches(cli, example, example_model, tmp_path, request):
    cli("predict", example_model, example.test, "-o", tmp_path / "out.jsonl")
    arguments = "evaluate", example.test, tmp_path / "out.jsonl", "--hierarchy", example.hierarchy, "--json"
    whole = cli(*arguments).json
    request.getfixturevalue("small_batches")
    parts = cli(*arguments, "--jobs", 2).json
    for key in ("calibration_error", "as_catalogued", "subtask_a", "hierarchical"):
        assert parts[key] == pytest.approx(whole[key])
    assert parts["by_label"] == whole["by_label"]


def test_ids_and_faults_keep_their_place_far_into_a_file(cli, jsonl, text, small_batches):
    gold = jsonl("gold.jsonl", [{"id": i, "labels": [f"l{i}"]} for i in range(1, 61)])
    lines = [json.dumps({"labels": [f"l{i}"]}) for i in range(1, 61)]
    unnamed = text("unnamed.jsonl", "\n\n".join(lines))
    assert cli("evaluate", gold, unnamed, "--jobs", 2, "--json").json["subtask_b"]["f1"] == 1
    outcome = cli("evaluate", gold, text("bad.jsonl", "\r\n".join([*lines[:50], "{", *lines])), "--jobs", 2)
    assert outcome.status == 2
    assert "bad.jsonl, line 51: this is not valid JSON" in outcome.err


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="There are no named pipes here.")
def test_a_named_pipe_is_read_like_a_file(cli, gold, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[gold.read_bytes()], daemon=True).start()
    assert cli("evaluate", gold, pipe, "--json").json["subtask_b"]["f1"] == 1


def test_labels_are_printed_as_plain_text(cli, jsonl):
    file = jsonl("gold.jsonl", [{"id": "1", "labels": ["[/bold] :smile:", "\x1b[31mred"]}])
    out = cli("evaluate", file, file).out
    assert "[/bold] :smile:" in out
    assert "\x1b" not in out


def test_one_table_serves_as_gold_and_as_predictions_under_its_own_column_names(
    cli, text, example, example_model
):
    sheet = text("books.csv", "Nr,Inhalt,Regal\n7,Der Kommissar jagt den Mörder im Dorf,Kochen\n")
    flags = "--column", "id=Nr", "--column", "body=Inhalt", "--column", "labels=Regal"
    for name in ("out.csv", "out.jsonl"):
        assert (
            cli("predict", example_model, sheet, *flags, "--at-least-one", "-o", sheet.with_name(name)).status
            == 0
        )
        files = sheet.with_name("out.csv"), sheet.with_name(name)
        rows = cli("evaluate", *files, *flags, "--hierarchy", example.hierarchy, "--json").json["by_label"]
        counts = {row["label"]: (row["gold"], row["predicted"]) for row in rows}
        assert (counts["Kochen"], counts["Belletristik"]) == ((1, 0), (0, 1))
