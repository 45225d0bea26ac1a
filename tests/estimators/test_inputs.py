import numpy as np
import pandas as pd
import pytest

from germeval import InputError, TaxonomyClassifier, read_documents

TEXTS = [f"rose tulip seed {i}" if i % 2 else f"engine wheel brake {i}" for i in range(80)]
ODD = [i % 2 for i in range(80)]


def classifier(*hierarchy, **parameters):
    return TaxonomyClassifier(*hierarchy, n_jobs=1, **parameters)


def test_rows_of_zeros_are_negative_examples():
    y = np.array(ODD)[:, None]
    assert (classifier().fit(TEXTS, y).predict(TEXTS) == y).all()


def test_lists_of_zeros_and_ones_are_a_matrix():
    y = [[odd, 1 - odd, 0] for odd in ODD]
    assert classifier(recipe="fast").fit(TEXTS, y).predict(TEXTS).tolist() == y


@pytest.mark.parametrize("kind", [list, np.array, lambda y: pd.Series(y, dtype=float)])
def test_numbers_are_labels_whatever_holds_them(kind):
    fitted = classifier({"top": ["1", "2"]}, recipe="fast").fit(TEXTS, kind([1 + odd for odd in ODD]))
    assert fitted.predict(TEXTS[:2]).tolist() == [1, 2]


def test_columns_of_a_frame_may_be_levels():
    frame = pd.DataFrame({"text": TEXTS, "a": "top", "b": [["cars", "roses"][odd] for odd in ODD]})
    fitted = classifier(recipe="fast", levels=["a", "b"]).fit(frame)
    assert fitted.predict(TEXTS[:2]) == [["top", "cars"], ["top", "roses"]]


def test_skipping_most_documents_takes_one_branch():
    y, settings = ["a", "b", "x", "x", "x"] * 16, {"recipe": "fast", "skip_unknown_labels": True}
    with pytest.raises(InputError, match=r"48 of 80 .*`one_branch=True`"):
        classifier({"top": ["a", "b"]}, **settings).fit(TEXTS, y)
    assert len(classifier({"top": ["a", "b"]}, **settings, one_branch=True).fit(TEXTS, y).classes_) == 3


def test_the_columns_that_predicting_leaves_unread_change_nothing(example):
    fitted = classifier(example.hierarchy).fit(read_documents(example.train))
    documents = list(read_documents(example.test))
    frame = pd.DataFrame([document.row for document in documents])
    assert (fitted.predict_proba(frame) == fitted.predict_proba(documents)).all()
