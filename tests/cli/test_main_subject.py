"""The main subject is learned, and has a score of its own."""

import json

import pytest

from germeval import TaxonomyClassifier, load_model, read_documents
from tests.formats.onix.feeds import described, feed, product, save, subject

FAST = ("--recipe", "fast")
TOPICS = {"Mord Kommissar Leiche": ("FF", "FR"), "Drache Magie Schwert": ("FM", "FL")}


def books(main):
    """Both labels of a topic are always given together, so only `main` tells them apart."""
    return [
        {"id": f"{codes[0]}{i}", "body": f"{words} Nummer{i}", "labels": list(codes), "main": codes[main]}
        for i in range(30)
        for words, codes in TOPICS.items()
    ]


@pytest.mark.parametrize("main", [0, 1])
@pytest.mark.parametrize("recipe", ["fast", "twistbytes"])
def test_it_is_learned_from_a_main_column(cli, jsonl, tmp_path, main, recipe):
    others = [{"id": str(i), "body": f"Rezept Suppe Topf{i}", "labels": ["WB"]} for i in range(20)]
    assert (
        cli("train", jsonl("a.jsonl", books(main) + others), "--recipe", recipe, "-o", tmp_path / "m").status
        == 0
    )
    found = cli("predict", tmp_path / "m", jsonl("new.jsonl", [{"body": words} for words in TOPICS])).out
    assert [json.loads(line)["main"] for line in found.splitlines()] == [c[main] for c in TOPICS.values()]


@pytest.mark.parametrize("main", [0, 1])
def test_it_is_learned_from_a_feed_and_written_to_one(cli, tmp_path, main):
    def record(book):
        subjects = (subject(93, code, "<MainSubject/>" * (code == book["main"])) for code in book["labels"])
        return product("".join(subjects), described(book["body"]), book["id"])

    assert (
        cli("train", save(tmp_path, feed(*map(record, books(main)))), *FAST, "-o", tmp_path / "m").status == 0
    )
    new = save(tmp_path, feed(*(product("", described(words), words[:4]) for words in TOPICS)))
    assert cli("predict", tmp_path / "m", new, "-o", tmp_path / "out.xml").status == 0
    assert [d.main for d in read_documents(tmp_path / "out.xml")] == [(c[main],) for c in TOPICS.values()]


def test_a_model_that_saw_no_main_subject_takes_the_most_probable_label(example, example_model):
    model = load_model(example_model)
    for found in model.predict(list(read_documents(example.test))):
        above = model.taxonomy.ancestors(*map(model.taxonomy.index.get, found.labels))
        specific = [label for label in found.labels if model.taxonomy.index[label] not in above]
        assert found.main == max(specific, key=found.scores.get, default=None)


def test_evaluate_scores_the_documents_that_have_a_gold_main_subject(cli, jsonl):
    gold = [{"labels": ["A > X", "A > Y"], "main": "A > X"}] * 5 + [{"labels": ["A > X", "B > X"]}]
    given = [
        {"labels": ["A", "X"], "main": "X"},
        {"labels": ["A > X", "A > Y"], "main": "A > Y"},
        {"labels": ["A"], "main": "A"},
        {"labels": ["B", "X"], "main": "X"},
        {"labels": []},
        {"labels": ["A > X"], "main": "A > X"},
    ]
    files = jsonl("gold.jsonl", gold), jsonl("given.jsonl", given)
    expected = {"documents": 5, "accuracy": 1 / 5, "among_gold": 3 / 5}
    assert cli("evaluate", *files, "--json").json["main_subject"] == pytest.approx(expected)
    assert "Main subject" in cli("evaluate", *files).out
    plain = jsonl("plain.jsonl", [{"labels": ["A > X"]}] * 6)
    assert "main_subject" not in cli("evaluate", files[0], plain, "--json").json
    assert "main_subject" not in cli("evaluate", plain, files[1], "--json").json


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx"])
def test_cv_gives_the_score_of_its_written_predictions(cli, example, jsonl, tmp_path, suffix):
    records = [json.loads(line) for line in example.train.read_text("utf-8").splitlines()]
    gold = jsonl("gold.jsonl", [record | {"main": record["labels"][-1]} for record in records])
    output, tree = tmp_path / f"out.{suffix}", ("--hierarchy", example.hierarchy, "--json")
    found = cli("cv", gold, *FAST, "--folds", 2, "-o", output, *tree).json["main_subject"]
    assert found == cli("evaluate", gold, output, *tree).json["main_subject"]
    assert 0.3 < found["accuracy"] < found["among_gold"] < 1


def test_the_estimator_learns_and_scores_it():
    classifier = TaxonomyClassifier(recipe="fast").fit(books(1))
    assert [classifier.evaluate(books(main))["main_subject"]["accuracy"] for main in (0, 1)] == [0, 1]
