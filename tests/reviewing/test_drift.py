import pickle
from dataclasses import replace
from itertools import cycle, islice

import pytest
from hypothesis import given, strategies as st
from scipy.stats import chi2_contingency

from germeval import Document, check_drift, load_model, read_documents
from germeval.reviewing.cutoff import review_cutoff
from germeval.reviewing.drift import DriftMonitor, g_statistic
from germeval.text_profile import TextProfile

ENGLISH = (
    "When the detective returns to her home town, she finds that nothing is as she left it. Her brother has "
    "gone missing, and the people who knew him would rather not talk about what happened that summer."
)
JARGON = (
    "Die Arbeit untersucht die Rissausbreitung und die Dauerfestigkeit der Schweißnähte mit der Methode der "
    "finiten Elemente, und die Messwerte der Zugversuche bestätigen das numerische Materialmodell weitgehend."
)


@pytest.fixture(scope="module")
def model(example_model):
    return load_model(example_model)


@pytest.fixture(scope="module")
def books(example):
    return list(read_documents(example.test))


def with_bodies(books, body, every=1):
    changed = (replace(book, fields=book.fields | {"body": body}) for book in books)
    return [
        book if at % every else other for at, (book, other) in enumerate(zip(books, changed, strict=True))
    ]


def test_books_like_the_training_ones_raise_no_alarm(model, books):
    assert check_drift(model, books) == {"alarm": False, "reasons": [], "findings": [], "note": None}
    assert check_drift(model, [])["alarm"] is False


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("", "missing_text", "33% of the documents (20 of 60) have no blurb"),
        ("Text folgt in Kürze.", "missing_text", "very short"),
        (ENGLISH, "other_language", "probably English"),
        (JARGON, "unknown_vocabulary", "unfamiliar vocabulary"),
    ],
)
def test_a_third_of_odd_texts_is_named(model, books, body, kind, words):
    found = check_drift(model, with_bodies(books, body, every=3))
    assert found["alarm"] is True
    assert found["findings"][0]["kind"] == kind
    assert words in found["reasons"][0]


def test_usual_texts_of_which_none_is_sure_raise_it(model, books):
    monitor = DriftMonitor(model, review_cutoff(model, 0.8))
    for book, prediction in model.label(books):
        monitor.add(book, replace(prediction, confidence=0.1))
    assert [(reason.kind, reason.count) for reason in monitor.drift().reasons] == [("few_sure", 0)]


def test_the_end_of_a_long_stream_counts_and_memory_does_not_grow(model, books):
    usual, empty = (list(model.label(each)) for each in (books, with_bodies(books, "")))
    monitor, sizes = DriftMonitor(model, review_cutoff(model, 0.8)), []
    for labelled, n in ((usual, 14_000), (empty, 6_000)):
        for pair in islice(cycle(labelled), n):
            monitor.add(*pair)
        sizes.append(len(pickle.dumps(monitor)))
    reason = monitor.drift().reasons[0]
    assert reason.count / reason.documents == pytest.approx(0.3, abs=0.05)
    assert sizes[1] <= sizes[0]


def test_a_model_without_a_profile_says_so(model, books):
    found = check_drift(replace(model, text_profile=None), with_bodies(books, ""))
    assert found["alarm"] is None and "too old" in found["note"]


def test_titles_alone_are_usual_where_training_had_no_blurbs(books):
    titles = [Document(book.id, {"title": book.fields["title"]}) for book in books]
    assert TextProfile.fit(titles).n_odd[0] == 0


@given(st.lists(st.integers(1, 500), min_size=4, max_size=4))
def test_the_statistic_is_scipys(cells):
    a, b, c, d = cells
    expected = chi2_contingency([[a, b], [c, d]], correction=False, lambda_="log-likelihood").statistic
    assert g_statistic(a, a + b, c, c + d) == pytest.approx(expected, abs=1e-8)
