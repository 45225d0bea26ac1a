from dataclasses import replace
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given, strategies as st

from germeval import Decision, InputError, Runner, load_model, read_documents, read_taxonomy
from germeval.corpus import build_corpus
from germeval.documents import Prediction, make_document, publication_day
from germeval.recipe import load_recipe
from germeval.reviewing.acceptance import Acceptance
from germeval.reviewing.cutoff import Cutoff, review, review_cutoff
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
def backtest(books):
    """Each year with a model of the earlier ones. One year alone may be off by 0.08, so they are pooled."""
    years = np.array([publication_day(book) // 10_000 for book in books.documents])
    known = (books.subset(np.flatnonzero(years <= year)) for year in range(2014, 2019))
    return [split(of, years[years <= year] == year) for year, of in enumerate(known, 2014)]


def accepted(model, documents, precision):
    return [found for _, found in review(model, documents, precision) if found.status == "accepted"]


def hits_of(model, test, precision, kept=None):
    """For each accepted document, whether each of its most specific labels is right."""
    documents = [
        replace(d, fields={name: text for name, text in d.fields.items() if not kept or name in kept})
        for d in test.documents
    ]
    truths = dict(zip((d.id for d in documents), test.truth.tolil().rows, strict=True))
    passed = accepted(model, documents, precision)
    return [[label in truths[found.id] for label in written(found, model.taxonomy)] for found in passed]


def delivered(model, test, precision, kept=None):
    """The precision of the accepted documents, and their share."""
    hits = hits_of(model, test, precision, kept)
    return np.concatenate(hits).mean(), len(hits) / len(test)


def written(prediction, taxonomy):
    given = {taxonomy.index[label] for label in prediction.labels}
    return given - {parent for label in given for parent in taxonomy.parents[label]}


# The bounds leave two standard errors for about a hundred accepted books.
@pytest.mark.parametrize("kept", [None, ("title", "body"), ("title", "body", "published")])
@pytest.mark.parametrize("precision", [0.9, 0.8])
def test_unseen_books_get_the_precision_asked_for(unseen, precision, kept):
    assert delivered(*unseen, precision, kept)[0] >= precision - 0.04


@pytest.mark.parametrize(("precision", "share"), [(0.9, 0.2), (0.8, 0.35)])
def test_a_good_share_of_unseen_books_is_accepted(unseen, precision, share):
    assert delivered(*unseen, precision)[1] >= share


@pytest.mark.parametrize(("precision", "share"), [(0.9, 0.06), (0.8, 0.18)])
def test_the_precision_holds_on_books_newer_than_all_training_books(backtest, precision, share):
    hits = [of for model, test in backtest for of in hits_of(model, test, precision)]
    assert np.concatenate(hits).mean() >= precision - 0.03
    assert len(hits) >= share * sum(len(test) for _, test in backtest)


def test_the_written_labels_of_new_books_are_as_often_right_as_their_probabilities_say(backtest):
    pairs = [
        (found.scores[model.taxonomy.labels[label]], label in truth)
        for model, test in backtest
        for found, truth in zip(model.predict(test.documents), test.truth.tolil().rows, strict=True)
        for label in written(found, model.taxonomy)
    ]
    expected, got = np.mean(pairs, axis=0)
    assert expected == pytest.approx(got, abs=0.03)


def test_confidence_and_acceptability_follow_from_the_scores(unseen):
    model, taxonomy = unseen[0], unseen[0].taxonomy
    predictions = model.predict(unseen[1].documents[:300], all_scores=True)
    n_going_on = 0
    for found in predictions:
        labels, scores = written(found, taxonomy), list(found.scores.values())
        assert found.confidence == pytest.approx(np.mean([scores[at] for at in labels] or [0]), abs=1e-5)
        below = [sum(p for p, of in zip(scores, taxonomy.parents, strict=True) if at in of) for at in labels]
        if max(below, default=1) > 0.501:
            n_going_on += 1
            assert not found.is_acceptable
    assert n_going_on > 10


RECIPE = (
    "Preheat the oven and butter a round tin. Beat the eggs with the sugar until pale, then fold in flour, "
    "the melted chocolate and a pinch of salt. Pour the batter into the tin, smooth the top and bake for 40 "
    "minutes, or until a skewer comes out clean. Leave the cake to cool on a rack. Meanwhile whip the cream, "
    "slice the strawberries and toast a handful of almonds. Cut the cake in half, fill it with the cream and "
    "the fruit, and scatter the nuts over it. It keeps for two days in a cool place, and serves eight."
)


@pytest.fixture(scope="module")
def sure(unseen):
    ids = {found.id for found in accepted(unseen[0], unseen[1].documents, 0.9)}
    return [document for document in unseen[1].documents if document.id in ids]


@pytest.mark.parametrize("keeps_title", [False, True])
@pytest.mark.parametrize("body", ["Text folgt", "Roman", "tbd", RECIPE], ids=lambda text: text[:10])
def test_a_known_author_and_isbn_do_not_carry_a_placeholder_or_a_foreign_text(
    unseen, sure, body, keeps_title
):
    texts = {"body": body} | ({} if keeps_title else {"title": body[:20]})
    assert not accepted(unseen[0], [replace(d, fields=d.fields | texts) for d in sure], 0.8)


def test_an_author_of_thrillers_does_not_make_a_thriller_of_a_cookbook(unseen, sure):
    model, test = unseen
    cookbook = next(d for d in test.documents if any("Themenkochbuch" in path for path in d.labels))
    texts = {name: cookbook.fields[name] for name in ("title", "body")}
    documents = [replace(d, fields=d.fields | texts) for d in sure]
    assert not [found for found in accepted(model, documents, 0.6) if "Krimi & Thriller" in found.labels]


@pytest.mark.parametrize("field", ["title", "body"])
@pytest.mark.parametrize("text", ["...", "tbd", "这是一本关于历史和文化的书。"])
def test_a_text_of_which_the_model_knows_nothing_gets_no_suggestion(unseen, caplog, field, text):
    ((_, found),) = unseen[0].label([make_document("1", {field: text})])
    assert (found.labels, found.scores) == ([], {})
    assert "1 document has no text" in caplog.text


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


def sample(n, seed, overconfidence=0.0):
    random = np.random.default_rng(seed)
    confidence = np.sort(random.uniform(0.5, 1, n))[::-1]
    return Acceptance(confidence, np.ones(n), (random.random(n) < confidence - overconfidence) * 1.0)


@pytest.mark.parametrize(("overconfidence", "cut"), [(0, 0.6), (0.05, 0.7)])
def test_the_cut_is_where_the_true_precision_is_the_wanted_one(overconfidence, cut):
    assert sample(20_000, 0, overconfidence).lowest_cut(0.8) == pytest.approx(cut, abs=0.025)


@given(st.integers(0, 1000), st.integers(0, 40))
def test_one_unlucky_document_hardly_moves_the_cut(seed, place):
    lucky = sample(600, seed)
    unlucky = replace(lucky, right=lucky.right * (np.arange(600) != place))
    assert unlucky.lowest_cut(0.85) == pytest.approx(lucky.lowest_cut(0.85), abs=0.03)


def test_sure_documents_never_make_up_for_one_that_is_probably_wrong():
    confidence = np.repeat([0.999, 0.07], [2000, 50])
    right = np.append(np.ones(2000), np.arange(50) < 3)
    assert Acceptance(confidence, np.ones(2050), right).lowest_cut(0.9) == 0.999


def test_a_few_lucky_documents_prove_nothing():
    def all_right(n):
        return Acceptance(np.linspace(0.95, 0.5, n), np.ones(n), np.ones(n))

    assert all_right(10).lowest_cut(0.9) is None
    assert all_right(1000).lowest_cut(0.9) == 0.5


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
    prediction = Prediction("1", ["a", "b"], ["a"], {"a": 0.9, "b": 0.8}, confidence=0.8, is_acceptable=True)
    judged = cutoff.judge(prediction, make_document("1", {"title": "x", "published": published}))
    assert (judged.status, judged.priority) == (status, 0.2)


def test_the_model_never_gives_the_priority_that_marks_a_checked_row():
    certain = Prediction("1", ["a"], ["a"], {"a": 1.0}, confidence=1.0)
    assert Cutoff(0.9, 0.5, None, None).judge(certain, make_document("1", {})).priority == 0.0001


def test_a_document_without_labels_is_never_accepted_and_comes_first():
    judged = Cutoff(0.1, 0.0, None, None).judge(Prediction("1", [], [], {}), make_document("1", {}))
    assert (judged.status, judged.priority) == ("review", 1)


@pytest.mark.parametrize("precision", [0, 90, float("nan")])
def test_a_precision_that_is_no_share_is_refused(example_model, precision):
    with pytest.raises(InputError, match=r"such as 0\.9"):
        review_cutoff(load_model(example_model), precision)
