import json
import logging
from collections import Counter

import pytest

from germeval import TaxonomyClassifier, read_documents, review
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.evaluation.cross_validation import cross_validate, outer_folds, random_folds
from germeval.recipe import load_recipe


def book(id, work, labels=(("A",),)):
    fields = {"title": f"Titel {work}", "authors": "Ida Berg", "body": f"Ausgabe {id} " + "Text " * 30}
    return make_document(str(id), fields, labels)


EDITIONS = [book(i, i // 2) for i in range(60)]


def test_shuffled_folds_are_even_and_keep_editions_together():
    folds = outer_folds(EDITIONS, build_corpus(EDITIONS), 5, seed=0)
    assert (folds[::2] == folds[1::2]).all()
    assert Counter(folds.tolist()) == dict.fromkeys(range(5), 12)


def test_the_notices_of_training_come_once_and_are_about_the_whole_corpus(caplog):
    documents = [*EDITIONS[:10], book("first", 98, [("B",)]), book("second", 99, [("C",)])]
    corpus = build_corpus(documents)
    recipe = load_recipe("fast", {"views.series": {"kind": "names", "fields": ["reihe"]}})
    with caplog.at_level(logging.INFO):
        cross_validate(corpus, random_folds(documents, corpus, 2, seed=None), recipe)
    (notice,) = (line for line in caplog.messages if line.startswith("Labels with fewer than"))
    assert "2 of 3. They will rarely be suggested." in notice
    assert caplog.text.count("No document has the field reihe") == 1


def test_the_seed_decides_the_folds():
    first, same, other = (outer_folds(EDITIONS, build_corpus(EDITIONS), 5, s).tolist() for s in (0, 0, 1))
    assert first == same != other


def test_unshuffled_folds_count_unlabelled_documents_and_part_editions_but_not_repeats():
    documents = [EDITIONS[0], book("bare", 99, ()), *EDITIONS[1:4], EDITIONS[0]]
    assert outer_folds(documents, build_corpus(documents), 3, seed=None).tolist() == [0, 1, 2, 0, 1, 0]


@pytest.fixture
def seasons(example, jsonl):
    """The example's books over ten years. From 2018 on, one genre goes by a new name."""
    records = [json.loads(line) for line in example.train.read_text("utf-8").splitlines()]
    for number, record in enumerate(records):
        record["published"] = str(2010 + number % 10)
        if number % 10 >= 8:
            record["labels"] = [f"Neu {record['published']}"]
    return jsonl("seasons.jsonl", records)


def test_forward_folds_are_labelled_by_earlier_documents_only(cli, seasons, tmp_path):
    output = tmp_path / "out.jsonl"
    result = cli("cv", seasons, "--forward", "--recipe", "fast", "--json", "-o", output).json
    assert [(fold["from"], fold["to"]) for fold in result["by_fold"]] == [
        (str(y),) * 2 for y in range(2015, 2020)
    ]
    assert [fold["training_documents"] for fold in result["by_fold"]] == [130, 156, 182, 208, 234]
    assert [fold["f1"] > 0 for fold in result["by_fold"]] == [True] * 3 + [False] * 2
    assert result["documents"] == len(output.read_text("utf-8").splitlines()) == 130
    assert [of["asked"] for of in result["review"]] == [0.9, 0.8]


def test_cv_says_what_review_delivers_on_each_fold(cli, example, tmp_path):
    options = "--hierarchy", example.hierarchy, "--recipe", "fast"
    result = cli(
        "cv", example.train, *options, "--folds", 2, "--no-shuffle", "--precision", 0.6, "--json"
    ).json
    documents, hits, n_accepted = list(read_documents(example.train)), [], 0
    for known, unseen in ((documents[1::2], documents[::2]), (documents[::2], documents[1::2])):
        model = TaxonomyClassifier(example.hierarchy, recipe="fast").fit(known).model_
        index = model.taxonomy.index
        for document, found in review(model, unseen, 0.6):
            true = {at for path in document.labels for at in model.taxonomy.find(path)}
            given = {index[label] for label in found.labels if found.status == "accepted"}
            hits += [
                at in true | model.taxonomy.ancestors(*true)
                for at in given - model.taxonomy.ancestors(*given)
            ]
            n_accepted += bool(given)
    assert result["review"][0]["accepted"] == n_accepted > 0
    assert result["review"][0]["precision"] == pytest.approx(sum(hits) / len(hits))


def test_forward_needs_dates(cli, jsonl):
    path = jsonl("a.jsonl", [{"body": f"Text {i}", "labels": ["a"]} for i in range(9)])
    outcome = cli("cv", path, "--forward")
    assert outcome.status == 2
    assert "--column published=NAME" in outcome.err
