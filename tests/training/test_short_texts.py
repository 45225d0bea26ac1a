"""Short texts get views of their own, with no setting from the user."""

import csv

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from germeval import TaxonomyClassifier, explain
from germeval.documents import make_document
from germeval.store import load_model


def views_of(model):
    return {name for channel in model.base_models.classifiers.channels for name in channel.views}


def test_questions_are_labelled_better_than_by_a_linear_svc(shared_data, tmp_path):
    with (shared_data / "banking77" / "train.csv").open(encoding="utf-8", newline="") as file:
        rows = np.array(list(csv.reader(file))[1:], object)
    (texts, intents), (unseen, truth) = rows[::4].T, rows[1::4].T
    ours = TaxonomyClassifier().fit(texts, intents)
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    peer = make_pipeline(vectorizer, LinearSVC()).fit(texts, intents)
    assert (ours.predict(unseen) == truth).mean() > peer.score(unseen, truth)

    ours.save(tmp_path / "model")
    model, question = load_model(tmp_path / "model"), make_document("", {"body": "My card has not arrived"})
    assert {"short_spans", "short_pairs"} <= views_of(model)
    assert model.predict([question])[0].labels == ours.predict([question.text]).tolist()
    assert "arrived" in [word.text for word in explain(model, question).reasons[0].path[-1].words_for]


def test_blurbs_do_without_those_views(example_model):
    assert not {"short_spans", "short_pairs"} & views_of(load_model(example_model))


def test_a_weight_that_short_texts_scale_past_its_limits_can_be_saved(tmp_path):
    settings = {"views.characters.weight": 0.005, "views.words": {"weight": 600, "if_short": 2}}
    texts, labels = ["murder at the manor", "bread from the oven"] * 5, ["Crime", "Cooking"] * 5
    TaxonomyClassifier(settings=settings).fit(texts, labels).save(tmp_path / "model")
    assert TaxonomyClassifier.load(tmp_path / "model").predict(["a murder"]) == [["Crime"]]


def test_a_view_of_the_user_is_not_mistaken_for_one_of_those():
    settings = {"views.pairs": {"kind": "sklearn", "blocks": [{"analyzer": "word", "ngram_range": [2, 2]}]}}
    texts, labels = ["murder at the manor " * 9, "bread from the oven " * 9] * 5, ["Crime", "Cooking"] * 5
    assert "pairs" in views_of(TaxonomyClassifier(settings=settings).fit(texts, labels).model_)
