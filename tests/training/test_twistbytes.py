"""The winner's system against a plain one in scikit-learn. test_books.py has its score on real books."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

from germeval import Decision, read_documents, read_taxonomy
from germeval.compute.tasks import SERIAL
from germeval.corpus import build_corpus
from germeval.features.language import stop_list
from germeval.metrics import micro_scores
from germeval.recipe import load_recipe
from germeval.training import train

FIELDS = "title", "subtitle", "authors", "body", "copyright", "isbn"


def texts(corpus):
    joined = (" ".join(document.fields.get(name, "") for name in FIELDS) for document in corpus.documents)
    return np.array([" ".join(text.split()) for text in joined], object)


def plain_margins(known, unseen):
    """Each parent has its own vocabulary and an SVM for each child. What the walk does not reach is NaN."""
    truth, parents = known.truth.toarray() > 0, known.taxonomy.parents
    margins = np.full((len(unseen), len(parents)), np.nan)
    waiting = [((), np.ones(len(unseen), bool))]
    for parent, is_reached in waiting:
        children = [label for label, above in enumerate(parents) if tuple(above) == parent]
        if not children or not is_reached.any():
            continue
        is_below = truth[:, children].any(axis=1)
        stop_words = [word for word in stop_list("de") if word.isalnum()]
        views = make_union(
            TfidfVectorizer(ngram_range=(1, 7), max_features=70_000, sublinear_tf=True),
            TfidfVectorizer(
                ngram_range=(1, 3), max_features=70_000, sublinear_tf=True, stop_words=stop_words
            ),
            TfidfVectorizer(analyzer="char", ngram_range=(2, 3), lowercase=False, sublinear_tf=True),
        )
        examples, asked = (
            views.fit_transform(texts(known)[is_below]),
            views.transform(texts(unseen)[is_reached]),
        )
        for child in children:
            svm = LinearSVC(random_state=0).fit(examples, truth[is_below, child])
            margins[is_reached, child] = svm.decision_function(asked)
            waiting.append(((child,), margins[:, child] > 0))
    return margins


@pytest.fixture(scope="module")
def corpora(example):
    taxonomy = read_taxonomy(example.hierarchy)
    known, unseen = (build_corpus(read_documents(path), taxonomy) for path in (example.train, example.test))
    return known.subset(np.arange(150)), unseen


@pytest.fixture(scope="module")
def twistbytes(corpora):
    return train(corpora[0], load_recipe("twistbytes").model_copy(update={"top_views": {}}), SERIAL)


def test_twistbytes_gives_the_margins_of_a_plain_implementation(twistbytes, corpora):
    expected, labels = plain_margins(*corpora), corpora[0].taxonomy.labels
    predictions = twistbytes.predict(corpora[1].documents, all_scores=True)
    margins = np.array([[prediction.scores[label] for label in labels] for prediction in predictions])
    is_reached = ~np.isnan(expected)
    assert ((margins > -10) == is_reached).all()
    assert margins[is_reached] == pytest.approx(expected[is_reached], abs=0.005)


def test_platt_beats_twistbytes_on_the_example(twistbytes, corpora):
    known, unseen = corpora
    platt_f1, twistbytes_f1 = (
        micro_scores(unseen.truth, model.decide(model.score(unseen.documents), Decision()).labels)["f1"]
        for model in (train(known, load_recipe("platt"), SERIAL), twistbytes)
    )
    assert platt_f1 > twistbytes_f1
