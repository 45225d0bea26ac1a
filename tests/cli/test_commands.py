"""run, train, predict, cv and sweep, on the example."""

import json
import zipfile

import pytest

from germeval import TaxonomyClassifier, load_model, read_documents, read_taxonomy
from tests.formats.answer_files import read_answers

FAST = ("--recipe", "fast")
PNG = b"\x89PNG"


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def main_scores(result):
    return result["subtask_a"], result["subtask_b"]


def test_the_example_runs_with_no_other_flag(cli, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("run", "--example", "--json").json
    folder = tmp_path / "submissions" / "example"
    assert {path.name for path in tmp_path.iterdir()} == {"submissions"}
    assert {path.name for path in folder.iterdir()} == {
        "model.germeval",
        "model.germeval.titles",
        "answer.txt",
        "submission.zip",
        "sweep.png",
    }
    assert (folder / "sweep.png").read_bytes().startswith(PNG)
    with zipfile.ZipFile(folder / "submission.zip") as archive:
        assert archive.read("answer.txt") == (folder / "answer.txt").read_bytes()
    assert result["subtask_b"]["f1"] > 0.5
    again = cli("evaluate", example.test, folder / "answer.txt", "--hierarchy", example.hierarchy, "--json")
    assert main_scores(again.json) == main_scores(result)
    cli("predict", folder / "model.germeval", example.test, "-o", "reloaded.txt")
    assert (tmp_path / "reloaded.txt").read_bytes() == (folder / "answer.txt").read_bytes()


def test_a_real_submission_is_whole_and_closed_under_ancestors(cli, shared_data, tmp_path):
    data = shared_data / "germeval2019"
    training = ["--train", data / "blurbs_train_part.txt", "--train", data / "blurbs_dev.txt"]
    test = ["--test", data / "blurbs_test_participants.txt", "--hierarchy", data / "hierarchy.txt"]
    assert cli("run", *training, *test, *FAST, "-o", tmp_path).status == 0
    answers, taxonomy = read_answers(tmp_path / "submission.zip"), read_taxonomy(data / "hierarchy.txt")
    assert len(answers.subtask_a) == len(answers.subtask_b) == 4157
    for labels in answers.subtask_b.values():
        columns = {taxonomy.index[label] for label in labels}
        assert all(columns.issuperset(taxonomy.parents[column]) for column in columns)
    top = {label for labels in answers.subtask_a.values() for label in labels}
    assert "Literatur & Unterhaltung" in top
    assert top <= set(taxonomy.labels[:8])


def test_a_test_label_that_training_never_saw_counts_as_missed(cli, jsonl, tmp_path):
    books = [
        {"body": f"{word} Nummer {i}", "labels": [word]} for i in range(10) for word in ("Mord", "Kuchen")
    ]
    test = jsonl("test.jsonl", [{"body": "Mord", "labels": ["Mord", "Neu"]}])
    result = cli(
        "run", "--train", jsonl("train.jsonl", books), "--test", test, *FAST, "-o", tmp_path, "--json"
    )
    assert (result.json["subtask_b"]["precision"], result.json["subtask_b"]["recall"]) == (1, 0.5)


def test_the_command_and_the_estimator_give_the_same_labels(cli, example, example_model, tmp_path):
    model = tmp_path / "model.germeval"
    cli("train", example.train, "--hierarchy", example.hierarchy, *FAST, "--jobs", 1, "-o", model)
    written = records(cli("predict", model, example.test).out)
    documents = list(read_documents(example.test))
    assert [record["id"] for record in written] == [document.id for document in documents]
    assert [record["labels"] for record in written] == TaxonomyClassifier.load(example_model).predict(
        documents
    )


def test_settings_seed_and_language_reach_the_recipe(cli, example, tmp_path):
    flags = "--set", "learner.c=2.5", "--seed", 7, "--language", "en"
    assert cli("train", example.train, *FAST, *flags, "-o", tmp_path / "m").status == 0
    recipe = load_model(tmp_path / "m").recipe
    assert (recipe.learner.c, recipe.seed, recipe.language) == (2.5, 7, "en")


@pytest.mark.parametrize("suffix", ["txt", "zip", "csv", "xlsx"])
def test_predictions_score_the_same_in_every_format(cli, example, example_model, tmp_path, suffix):
    results = []
    for path in (tmp_path / "given.jsonl", tmp_path / f"given.{suffix}"):
        assert cli("predict", example_model, example.test, "-o", path).status == 0
        results.append(cli("evaluate", example.test, path, "--hierarchy", example.hierarchy, "--json").json)
    assert results[0]["subtask_b"] == results[1]["subtask_b"]
    assert 0 < results[0]["subtask_b"]["f1"] < 1
    assert "calibration_error" in results[0]
    if suffix in ("txt", "zip"):  # Sheets hold the most specific labels only.
        assert results[0]["subtask_a"] == results[1]["subtask_a"]


def test_decision_flags_change_the_labels(cli, example, example_model):
    def predicted(*flags):
        return records(cli("predict", example_model, example.test, *flags).out)

    taxonomy = read_taxonomy(example.hierarchy)
    assert not any(record["labels"] for record in predicted("--threshold", 1))
    assert all(record["labels"] for record in predicted("--threshold", 1, "--at-least-one"))
    assert all(record["labels"] for record in predicted("--decision", "pt-f1"))
    assert max(len(record["labels"]) for record in predicted("--threshold", 0.01)) > 3
    assert max(len(record["labels"]) for record in predicted("--threshold", 0.01, "--max-labels", 1)) == 3
    assert all(record["scores"].keys() == set(taxonomy.labels) for record in predicted("--all-scores"))


def test_a_named_column_is_read(cli, example, example_model, jsonl):
    books = records(example.test.read_text("utf-8"))
    renamed = jsonl("renamed.jsonl", [{k.replace("body", "Inhalt"): v for k, v in b.items()} for b in books])
    assert "--column" in cli("predict", example_model, renamed).err
    named = cli("predict", example_model, renamed, "--column", "body=Inhalt")
    assert named.out == cli("predict", example_model, example.test).out != ""


def test_unshuffled_folds_are_those_of_position_mod_folds(cli, example, tmp_path):
    flags = "--hierarchy", example.hierarchy, "--json"
    saved = tmp_path / "cv.jsonl"
    result = cli("cv", example.train, *FAST, "--folds", 3, "--no-shuffle", "-o", saved, *flags).json
    documents = list(read_documents(example.train))
    rest = [document for i, document in enumerate(documents) if i % 3 != 1]
    expected = TaxonomyClassifier(example.hierarchy, recipe="fast").fit(rest).predict(documents[1::3])
    assert [record["labels"] for record in records(saved.read_text("utf-8"))[1::3]] == expected
    own = {key: result[key] for key in ("folds", "by_fold", "intervals", "review", "as_written")}
    # The folds' sums are added in another order.
    found, expected = (
        json.loads(json.dumps(measures), parse_float=lambda text: round(float(text), 9))
        for measures in (own | cli("evaluate", example.train, saved, *flags).json, result)
    )
    assert found == expected


def test_cv_writes_a_record_for_each_input_and_scores_the_labelled(cli, example, jsonl, tmp_path):
    books = records(example.train.read_text("utf-8"))[:40]
    books += [books[0], {"id": "new", "body": "Ein Mord im Dorf"}]
    result = cli(
        "cv", jsonl("books.jsonl", books), *FAST, "--folds", 2, "-o", tmp_path / "cv.jsonl", "--json"
    )
    assert result.json["documents"] == 40
    assert [r["id"] for r in records((tmp_path / "cv.jsonl").read_text("utf-8"))] == [b["id"] for b in books]


def test_the_sweep_marks_what_predict_scores(cli, example, example_model, tmp_path):
    curve = cli("sweep", example_model, example.test, "-o", tmp_path / "sweep.png", "--json").json
    assert (tmp_path / "sweep.png").read_bytes().startswith(PNG)
    for mark, rule in (("at_threshold", "threshold"), ("pt_f1", "pt-f1")):
        cli("predict", example_model, example.test, "--decision", rule, "-o", tmp_path / "a.txt")
        result = cli("evaluate", example.test, tmp_path / "a.txt", "--hierarchy", example.hierarchy, "--json")
        assert curve[mark]["f1"] == result.json["subtask_b"]["f1"]
    assert curve["f1"][curve["thresholds"].index(curve["threshold"])] == curve["at_threshold"]["f1"]


def test_the_sweep_needs_no_file_where_the_model_kept_out_of_fold_scores(cli, example_model, tmp_path):
    assert "out of fold" in cli("sweep", example_model, "-o", tmp_path / "sweep.svg").out
    assert "<svg" in (tmp_path / "sweep.svg").read_text("utf-8")


def test_twistbytes_sweeps_its_margins_on_a_labelled_file_only(cli, example, jsonl, tmp_path):
    books = jsonl("books.jsonl", records(example.train.read_text("utf-8"))[:24])
    bare = jsonl("bare.jsonl", [{"id": "1", "body": "Ein Mord im Dorf"}])
    plot, model = tmp_path / "sweep.png", tmp_path / "model.germeval"
    plot.write_bytes(b"of an earlier run")
    flags = "--hierarchy", example.hierarchy, "--recipe", "twistbytes", "--jobs", 1, "-o", tmp_path
    assert "sweep.png was not written" in cli("run", "--train", books, "--test", bare, *flags).err
    assert "labelled test file" in cli("sweep", model, "-o", plot).err
    assert not plot.exists()
    curve = cli("sweep", model, example.test, "-o", plot, "--json").json
    assert (curve["threshold"], curve["pt_f1"]) == (-0.25, None)
    for threshold in (-0.25, 0.2):
        cli("predict", model, example.test, "--threshold", threshold, "-o", tmp_path / "a.jsonl")
        result = cli("evaluate", example.test, tmp_path / "a.jsonl", *flags[:2], "--json").json
        assert curve["f1"][curve["thresholds"].index(threshold)] == result["subtask_b"]["f1"]
        assert "calibration_error" not in result


def test_cv_notes_rare_labels_once(cli, example):
    outcome = cli("cv", example.test, "--hierarchy", example.hierarchy, *FAST, "--folds", 3)
    assert sum(line.startswith("Labels with fewer than") for line in outcome.err.splitlines()) == 1


def test_evaluate_offers_no_cluster(cli):
    assert "--scheduler" in cli("predict", "--help").out
    assert "--scheduler" not in cli("evaluate", "--help").out
