"""Accuracy, calibration and the absence of leaks, on the competition's books."""

from dataclasses import replace

import numpy as np
import pytest

from germeval.corpus import Corpus, build_corpus
from germeval.decision import Decision
from germeval.documents import make_document
from germeval.evaluation.curve import threshold_curve
from germeval.formats import read_documents
from germeval.formats.taxonomies import read_taxonomy
from germeval.matrices import label_sets
from germeval.metrics import example_scores, expected_calibration_error, micro_scores
from germeval.recipe import load_recipe
from germeval.store import load_model, save_model
from germeval.taxonomy import Taxonomy
from germeval.training import train


@pytest.fixture(scope="module")
def books(shared_data):
    folder = shared_data / "germeval2019"
    taxonomy = read_taxonomy(folder / "hierarchy.txt")
    return [build_corpus(read_documents(folder / f"blurbs_{n}.txt"), taxonomy) for n in ("train_part", "dev")]


@pytest.fixture(scope="module")
def model(books):
    return train(books[0], load_recipe())


def labelled(model, corpus, rule="threshold"):
    return model.decide(model.score(corpus.documents), Decision(rule)).labels


def f1(model, corpus):
    return micro_scores(corpus.truth, labelled(model, corpus))["f1"]


def calibration_error(model, corpus):
    return expected_calibration_error(corpus.truth, model.score(corpus.documents)[0])


def text_alone(corpus):
    """The date is no feature. Without it, these books would pass for new titles."""
    kept = ("title", "body", "published")
    return with_fields(corpus, lambda fields: {name: fields[name] for name in kept if name in fields})


@pytest.mark.ci_only("It takes over a minute")
def test_twistbytes_scores_what_an_independent_implementation_does(books):
    recipe = load_recipe("twistbytes").model_copy(update={"top_views": {}})
    assert f1(train(books[0], recipe), books[1]) == pytest.approx(0.589, abs=0.005)


@pytest.mark.ci_only("It takes a minute")
def test_platt_beats_twistbytes(books):
    assert f1(train(books[0], load_recipe("platt")), books[1]) >= 0.6


def test_the_default_is_accurate_and_calibrated(model, books):
    assert f1(model, books[1]) > 0.67
    assert calibration_error(model, books[1]) <= 0.015


def test_pt_f1_is_the_better_rule_for_example_based_f1(model, books):
    pt, cut = (
        example_scores(books[1].truth, labelled(model, books[1], r))["f1"] for r in ("pt-f1", "threshold")
    )
    assert pt > cut


def test_a_blurb_without_author_and_isbn_fares_as_with_a_model_of_text_alone(model, books):
    bare = text_alone(books[1])
    assert f1(model, bare) >= f1(train(text_alone(books[0]), load_recipe()), bare) - 0.015
    assert calibration_error(model, bare) < 0.03


def test_shuffled_labels_teach_no_more_than_the_commonest_labels(books):
    order = np.random.default_rng(0).permutation(len(books[0]))
    shuffled = train(replace(books[0], catalogued=books[0].catalogued[order]), load_recipe())
    counts = books[1].truth.sum(axis=0)[np.argsort(-books[0].truth.sum(axis=0))]
    commonest = (2 * counts.cumsum() / (np.arange(1, 344) * len(books[1]) + counts.sum())).max()
    assert f1(shuffled, books[1]) <= commonest + 0.005
    own = shuffled.tuning
    assert (
        micro_scores(own.held_out.truth, own.held_out.probabilities >= own.threshold)["f1"]
        <= commonest + 0.01
    )


def test_doubling_every_book_leaves_calibration_as_it_was(model, books):
    doubled = train(books[0].subset(np.arange(len(books[0])).repeat(2)), load_recipe())
    assert calibration_error(doubled, books[1]) == pytest.approx(
        calibration_error(model, books[1]), abs=0.007
    )


def with_fields(corpus, change):
    return replace(corpus, documents=[replace(d, fields=change(d.fields)) for d in corpus.documents])


@pytest.mark.parametrize("kept", [["title"], ["title", "authors", "isbn"]])
def test_books_without_a_blurb_stay_calibrated(model, books, kept):
    assert calibration_error(model, with_fields(books[1], lambda f: {k: f[k] for k in kept if k in f})) < 0.03


def test_an_unknown_author_and_publisher_count_as_missing(model, books):
    strange = with_fields(
        books[1], lambda f: f | {"authors": "Nie Gesehen", "isbn": "9783499" + f["isbn"][7:]}
    )
    bare = with_fields(books[1], lambda f: {k: text for k, text in f.items() if k not in ("authors", "isbn")})
    assert abs(model.score(strange.documents).scores - model.score(bare.documents).scores).max() == 0


def test_a_notice_that_opens_every_blurb_does_no_harm(model, books):
    def noticed(corpus):
        return with_fields(corpus, lambda f: f | {"body": "Aus unserer Reihe. " * 6 + f.get("body", "")})

    assert f1(train(noticed(books[0]), load_recipe()), noticed(books[1])) > f1(model, books[1]) - 0.01


def test_a_small_corpus_with_few_labels_is_calibrated(books):
    flat = Taxonomy.from_edges([], ["fiction", "other"])
    fiction = books[0].taxonomy.index["Literatur & Unterhaltung"]
    known, unseen = (
        Corpus(c.documents, flat, label_sets(1 - c.truth[:, [fiction]].toarray(), 2)) for c in books
    )
    assert calibration_error(train(known.subset(np.arange(450)), load_recipe("fast")), unseen) < 0.05


def test_a_document_that_lacks_fields_has_a_lower_threshold_that_suits_it(model, books, tmp_path):
    save_model(model, tmp_path / "model")
    uniform = replace(model, tuning=replace(model.tuning, lack_factors=()))
    titles = with_fields(books[1], lambda fields: {"title": fields["title"]})
    assert f1(load_model(tmp_path / "model"), titles) > f1(uniform, titles) + 0.02
    assert threshold_curve(model, titles).at_threshold["f1"] == pytest.approx(f1(model, titles))
    complete = books[1].subset(
        np.flatnonzero([{"body", "isbn"} <= d.fields.keys() for d in books[1].documents])
    )
    assert (labelled(model, complete) != labelled(uniform, complete)).nnz == 0


def test_the_lower_threshold_also_holds_for_the_top_level_and_under_refine(model, books):
    titles = [make_document(d.id, {"title": d.fields["title"]}) for d in books[1].documents[:300]]
    plain, refined = (model.decide(model.score(titles, refine=refine)) for refine in (False, True))
    assert (plain.labels != refined.labels).nnz == 0
    top_threshold = model.tuning.top_threshold * model.tuning.lack_factors[-1]
    expected = plain.scores[:, : model.taxonomy.n_top].toarray() >= np.float32(top_threshold)
    assert top_threshold < model.tuning.top_threshold
    assert (plain.top_labels[:, : model.taxonomy.n_top].toarray() == expected).all()


@pytest.mark.parametrize(("recipe", "fields"), [("fast", ("title", "authors")), ("default", ("title",))])
def test_a_blurb_helps_a_model_that_was_trained_on_bare_titles(books, tmp_path, recipe, fields):
    def only(corpus, *names):
        return with_fields(corpus, lambda fields: {name: fields[name] for name in names if name in fields})

    save_model(train(only(books[0], *fields), load_recipe(recipe)), tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert f1(model, only(books[1], *fields, "body")) > f1(model, only(books[1], *fields))
