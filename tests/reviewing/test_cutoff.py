from dataclasses import replace
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from germeval import Decision, InputError, Runner, load_model, read_documents, read_taxonomy
from germeval.corpus import build_corpus
from germeval.documents import Prediction, make_document, publication_day
from germeval.recipe import load_recipe
from germeval.reviewing.cutoff import Acceptance, Cutoff, lowest_cut, review, review_cutoff
from germeval.reviewing.queue import Queue
from germeval.training import train


@pytest.fixture(scope="module")
def books(shared_data):
    folder = shared_data / "germeval2019"
    documents = read_documents([folder / "blurbs_train_part.txt", folder / "blurbs_dev.txt"])
    return build_corpus(documents, read_taxonomy(folder / "hierarchy.txt"))


def split(corpus, is_tested):
    model = train(corpus.subset(np.flatnonzero(~is_tested)), load_recipe())
    return model, corpus.subset(np.flatnonzero(is_tested))


@pytest.fixture(scope="module")
def unseen(books):
    return split(books, np.arange(len(books)) % 5 == 0)


@pytest.fixture(scope="module")
def later(books):
    return split(books, np.array([publication_day(book) >= 2017_00_00 for book in books.documents]))


def delivered(model, test, precision, kept=None):
    """The precision of the accepted documents' labels, and their share."""
    documents = [
        replace(d, fields={name: text for name, text in d.fields.items() if not kept or name in kept})
        for d in test.documents
    ]
    hits, n_accepted = [], 0
    for truth, (_, found) in zip(test.truth.tolil().rows, review(model, documents, precision), strict=True):
        if found.status == "accepted":
            n_accepted += 1
            hits += [test.taxonomy.index[label] in truth for label in found.labels]
    return np.mean(hits), n_accepted / len(test)


@pytest.mark.parametrize("kept", [None, ("title", "body"), ("title", "body", "published")])
@pytest.mark.parametrize("precision", [0.9, 0.8])
def test_unseen_books_get_the_precision_asked_for(unseen, precision, kept):
    assert delivered(*unseen, precision, kept)[0] >= precision - 0.015


def test_a_third_of_unseen_books_are_accepted_at_90_percent(unseen):
    assert delivered(*unseen, 0.9)[1] >= 1 / 3


def test_half_of_unseen_books_are_accepted_at_80_percent(unseen):
    assert delivered(*unseen, 0.8)[1] >= 1 / 2


@pytest.mark.parametrize("kept", [None, ("title", "body")])
@pytest.mark.parametrize("precision", [0.9, 0.8])
def test_the_precision_holds_on_books_newer_than_all_training_books(later, precision, kept):
    assert delivered(*later, precision, kept)[0] >= precision - 0.02


@pytest.mark.parametrize("decision", [Decision(), Decision("pt-f1"), Decision(max_labels=1)])
def test_review_keeps_the_labels_of_predict_and_ignores_the_batch(unseen, decision):
    model, documents = unseen[0], unseen[1].documents[:60]
    together = [found for _, found in review(model, documents, 0.8, decision)]
    assert {found.status for found in together} == {"accepted", "review"}
    assert [replace(p, status=None, priority=None) for p in together] == model.predict(documents, decision)
    alone = [next(review(model, [document], 0.8, decision))[1] for document in documents[:8]]
    assert [(p.status, p.labels) for p in alone] == [(p.status, p.labels) for p in together[:8]]


def test_review_streams_an_endless_input(example_model):
    endless = (make_document(str(number), {"title": "Mord im Dorf"}) for number in count())
    found = islice(review(load_model(example_model), endless, 0.8, runner=Runner(2)), 1500)
    assert [prediction.id for _, prediction in found] == list(map(str, range(1500)))


@given(
    st.lists(st.tuples(st.integers(1, 9), st.integers(1, 4), st.integers(0, 9)), min_size=1, max_size=60),
    st.sampled_from([0.33, 0.61, 0.77]),
)
def test_the_cut_is_the_lowest_that_brute_force_allows(documents, precision):
    rows = sorted(((tenths / 10, n, min(right, n)) for tenths, n, right in documents), reverse=True)

    def holds(cut):
        gains = [right - precision * n for confidence, n, right in rows if confidence >= cut]
        gains.append(-precision * np.mean([n for _, n, _ in rows]))
        return sum(gains) >= np.linalg.norm(gains)

    expected = min((cut for cut, *_ in rows if holds(cut)), default=None)
    assert lowest_cut([Acceptance(*np.array(rows).T)], precision, 1) == expected


def test_a_few_lucky_documents_prove_nothing_and_every_sample_must_agree():
    def sample(n, n_right):
        return Acceptance(np.linspace(1, 0.5, n), np.ones(n), np.arange(n) < n_right)

    assert lowest_cut([sample(10, 10)], 0.9, 1) is None
    assert lowest_cut([sample(200, 200)], 0.9, 1) == 0.5
    assert 0.7 < lowest_cut([sample(200, 200), sample(200, 100)], 0.9, 1) < 0.75


@pytest.mark.parametrize(
    ("published", "status"),
    [
        ("2017-06-14", "accepted"),
        ("2017-05", "accepted"),
        ("2016", "accepted"),
        ("2017-06-15", "review"),
        ("2017-06", "review"),
        ("2017", "review"),
        ("", "review"),
    ],
)
def test_only_a_title_known_to_be_older_gets_the_backlist_cutoff(published, status):
    cutoff = Cutoff(0.9, new=0.95, backlist=0.7, new_since=2017_06_15)
    prediction = Prediction("1", ["a", "b"], ["a"], {"a": 0.9, "b": 0.7})
    judged = cutoff.judge(prediction, make_document("1", {"title": "x", "published": published}))
    assert (judged.status, judged.priority) == (status, 0.2)


def test_the_model_never_gives_the_priority_that_marks_a_checked_row():
    certain = Prediction("1", ["a"], ["a"], {"a": 1.0})
    assert Cutoff(0.9, 0.5, None, None).judge(certain, make_document("1", {})).priority == 0.0001


def test_a_document_without_labels_is_never_accepted_and_comes_first():
    judged = Cutoff(0.1, 0.0, None, None).judge(Prediction("1", [], [], {}), make_document("1", {}))
    assert (judged.status, judged.priority) == ("review", 1)


@pytest.mark.parametrize("precision", [0, 90, float("nan")])
def test_a_precision_that_is_no_share_is_refused(example_model, precision):
    with pytest.raises(InputError, match=r"such as 0\.9"):
        review_cutoff(load_model(example_model), precision)


def test_the_queue_gives_the_most_doubtful_first_and_keeps_ties_in_order():
    queue = Queue()
    for id, priority in zip("abcd", [0.2, 0.9, 0.2, 0.5], strict=True):
        queue.add(make_document(id, {}), Prediction(id, [], [], {}, priority=priority))
    assert [document.id for document, _ in queue] == list("bdac")
    queue.close()
