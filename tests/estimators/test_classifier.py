import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from threadpoolctl import threadpool_info, threadpool_limits

from germeval import InputError, TaxonomyClassifier, read_documents, read_taxonomy
from germeval.corpus import build_corpus

TEXTS = [
    f"{word} Nummer {i}" for i in range(12) for word in ("Mord Kommissar", "Kuchen Backen", "Drache Magie")
]
PATHS = [["Roman > Krimi"], ["Kochen"], ["Roman > Fantasy"]] * 12
LEAVES = [["Krimi"], ["Kochen"], ["Fantasy"]] * 12
CLOSED = [["Roman", "Krimi"], ["Kochen"], ["Roman", "Fantasy"]]


def fast(hierarchy=None, **parameters):
    return TaxonomyClassifier(hierarchy, recipe="fast", **parameters)


@pytest.fixture(scope="module")
def books(example):
    return [json.loads(line) for line in example.train.read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def unseen(example):
    return list(read_documents(example.test))


@pytest.fixture
def fitted(example_model):
    return TaxonomyClassifier.load(example_model)


@pytest.mark.parametrize(
    ("hierarchy", "y"),
    [
        (None, PATHS),
        (None, [[("Roman", "Krimi")], [("Kochen",)], [["Roman", "Fantasy"]]] * 12),
        (None, pd.Series(PATHS, index=range(100, 136))),
        (None, pd.DataFrame({"labels": PATHS})),
        (None, pd.DataFrame({"labels": ["Roman | Roman > Krimi", "Kochen", "Roman > Fantasy"] * 12})),
        ({"Roman": ["Krimi", "Fantasy"], "Kochen": []}, LEAVES),
        (nx.DiGraph({"Roman": ["Krimi", "Fantasy"], "Kochen": []}), [set(labels) for labels in LEAVES]),
    ],
)
def test_texts_are_learned_from_label_lists_or_paths(hierarchy, y):
    assert fast(hierarchy).fit(TEXTS, y).predict(np.array(TEXTS[:3])) == CLOSED


@pytest.mark.parametrize("dtype", [float, "Int64"])
def test_a_gap_in_a_matrix_of_labels_is_refused(dtype):
    y = pd.DataFrame({"Krimi": [1, 0, None] * 12, "Kochen": [0, 1, 0] * 12}, dtype=dtype)
    with pytest.raises(InputError, match="missing values"):
        fast().fit(TEXTS, y)


@pytest.mark.parametrize("container", [list, pd.DataFrame])
def test_dictionaries_and_frames_give_the_model_of_the_file(example, books, unseen, fitted, container):
    classifier = fast(example.hierarchy).fit(container(books))
    assert (classifier.predict_proba(unseen) == fitted.predict_proba(unseen)).all()


def test_missing_values_are_empty_fields(fitted):
    frame = pd.DataFrame({"Titel": ["Mord im Dorf", None], "authors": [np.nan, pd.NA], "published": pd.NaT})
    documents = [document for document, _ in fitted.label(frame)]
    assert [document.fields for document in documents] == [{"title": "Mord im Dorf"}, {}]
    assert fitted.predict(frame)[1] == []


def test_a_column_of_text_is_not_missed(books, fitted):
    frame = pd.DataFrame(books[:5])
    renamed = frame.rename(columns={"body": "Inhalt"})
    with pytest.raises(InputError, match="Inhalt"):
        fitted.predict(renamed)
    expected = fitted.predict_proba(frame)
    assert (fitted.set_params(columns={"body": "Inhalt"}).predict_proba(renamed) == expected).all()


def test_labels_that_are_numbers_stay_labels():
    assert fast().fit(TEXTS, [[1], [0], ["01.10"]] * 12).predict(TEXTS[:3]) == [["1"], ["0"], ["01.10"]]


def test_a_matrix_of_labels_gives_a_matrix_in_the_same_columns():
    y = np.tile(np.eye(12, dtype=int)[[11, 2, 0]], (12, 1))
    assert (fast().fit(TEXTS, y).predict(TEXTS) == y).all()
    assert cross_val_score(fast(), TEXTS, y, cv=2, scoring="f1_micro").tolist() == [1, 1]
    frame, tree = pd.DataFrame(np.tile(np.eye(3), (12, 1)), columns=["z", "y", "x"]), {"A": ["x", "y", "z"]}
    assert (fast(tree).fit(TEXTS, frame).predict(TEXTS) == frame.to_numpy()).all()
    with pytest.raises(InputError, match="no names"):
        fast(tree).fit(TEXTS, frame.to_numpy())


def test_probabilities_follow_classes_and_the_taxonomy(fitted, unseen):
    p = fitted.set_params(threshold=0.4).predict_proba(unseen)
    assert [set(fitted.classes_[row >= 0.4]) for row in p] == list(map(set, fitted.predict(unseen)))
    for label, parents in enumerate(fitted.taxonomy_.parents):
        assert all((p[:, label] <= p[:, parent]).all() for parent in parents)
    assert fitted.predict_proba([]).shape == (0, len(fitted.classes_))


def test_the_score_is_micro_f1_with_ancestors(fitted, unseen):
    taxonomy, binarizer = fitted.taxonomy_, MultiLabelBinarizer(classes=fitted.classes_)
    truth = [
        {taxonomy.labels[i] for (label,) in d.labels for i in taxonomy.path(taxonomy.index[label])}
        for d in unseen
    ]
    expected = f1_score(*map(binarizer.fit_transform, (truth, fitted.predict(unseen))), average="micro")
    assert fitted.score(unseen) == pytest.approx(expected)


def test_it_can_be_tuned_in_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(lambda texts: [text.upper() for text in texts]), fast())
    search = GridSearchCV(pipeline, {"taxonomyclassifier__threshold": [0.0, 0.5]}, cv=2).fit(TEXTS, PATHS)
    assert search.best_params_ == {"taxonomyclassifier__threshold": 0.5}
    assert search.predict(TEXTS[:3]) == CLOSED


def test_a_frame_with_its_labels_can_be_cross_validated(example, books):
    assert (
        cross_val_score(fast(example.hierarchy), pd.DataFrame(books), cv=2, error_score="raise").min() > 0.3
    )


def test_a_pickle_and_a_refitted_clone_predict_the_same(example, fitted, unseen):
    expected = fitted.predict(unseen)
    assert pickle.loads(pickle.dumps(fitted)).predict(unseen) == expected
    with pytest.raises(NotFittedError):
        clone(fitted).predict(unseen)
    assert clone(fitted).fit(read_documents(example.train)).predict(unseen) == expected


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ("books.csv", None, "many documents"),
        ([object()] * 36, PATHS, "matrix of numbers"),
        (TEXTS, PATHS[:3], "36 documents and y has 3"),
        (TEXTS, None, "both a text and a label"),
    ],
)
def test_wrong_input_is_named(X, y, message):
    with pytest.raises(InputError, match=message):
        fast().fit(X, y)


def test_writing_never_overwrites_the_file_that_is_read(fitted, jsonl):
    path = jsonl("books.jsonl", [{"body": "Ein Mord im Dorf"}])
    with pytest.raises(InputError, match="overwrite"):
        fitted.predict_file(path, path)


def test_one_job_is_one_thread_in_every_library(fitted, monkeypatch):
    threads = set()

    def train(*_):
        threads.update(pool["num_threads"] for pool in threadpool_info())
        return fitted.model_

    monkeypatch.setattr("germeval.estimators.classifier.train", train)
    with threadpool_limits(2):
        fast(n_jobs=1).fit(TEXTS, PATHS)
    assert threads == {1}


@pytest.mark.parametrize("with_ancestors", [False, True])
def test_a_predicted_matrix_marks_ancestors_only_if_y_does(example, with_ancestors):
    books = list(read_documents(example.train))
    taxonomy = read_taxonomy(example.hierarchy)
    corpus = build_corpus(books, taxonomy)
    marked = corpus.truth if with_ancestors else taxonomy.most_specific(corpus.truth)
    y = pd.DataFrame(marked.toarray().astype(int), columns=taxonomy.labels)
    texts = [book.text for book in books]
    predicted = TaxonomyClassifier(example.hierarchy, recipe="fast").fit(texts, y).predict(texts)
    assert f1_score(y, predicted, average="micro") > 0.95


def test_a_label_that_training_never_saw_counts_as_missed_after_loading_too(tmp_path):
    texts, labels = ["roter Apfel", "blaues Auto"] * 10, ["Obst", "Verkehr"] * 10
    classifier = TaxonomyClassifier(recipe="fast").fit(texts, labels)
    classifier.save(tmp_path / "model")
    test = ["roter Apfel", "blaues Auto"], ["Obst", "Wetter"]
    assert TaxonomyClassifier.load(tmp_path / "model").score(*test) == classifier.score(*test) == 0.5
