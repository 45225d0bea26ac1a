"""Editions, and the periods on which the stacker learns about later documents."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st

from germeval import read_documents, read_taxonomy
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.features.channels import Batch
from germeval.matrices import label_sets
from germeval.recipe import CalibrationSettings, load_recipe
from germeval.stacking.horizon import Horizon, end_of_training
from germeval.training import edition_groups, train
from germeval.training.folds import Folds, forward_splits


@pytest.fixture(scope="module")
def books(shared_data):
    folder = shared_data / "germeval2019"
    return build_corpus(
        read_documents(folder / "blurbs_train_part.txt"), read_taxonomy(folder / "hierarchy.txt")
    )


def second_edition(book):
    fields = book.fields
    changes = {
        "title": f"{fields['title']} (Hörbuch)",
        "body": f"Ungekürzte Lesung. {fields.get('body', '')} Gelesen von Lea Sturm, 6 CDs.",
        "authors": f"{fields.get('authors', '')}; Lea Sturm",
    }
    return replace(book, id=f"audio {book.id}", fields=fields | changes)


def test_second_editions_with_added_words_are_found_and_other_books_stay_apart(books):
    groups = edition_groups([*books.documents, *map(second_edition, books.documents)])
    assert np.mean(groups[: len(books)] == groups[len(books) :]) > 0.995
    assert len(set(groups)) > 0.95 * len(books)
    assert np.bincount(groups).max() < 50


def test_editions_are_linked_by_title_and_authors_or_by_text():
    blurb = " ".join(f"wort{number}" for number in range(40))
    fields = [
        {"title": "Luna", "authors": "A B", "body": "eins"},
        {"title": "LUNA", "authors": "A B", "body": blurb + " zwei"},
        {"title": "Sol", "body": "drei " + blurb},
        {"title": "Luna", "authors": "C D", "body": "vier"},
    ]
    others = [{"body": f"etwas ganz {number}"} for number in range(30)]
    assert edition_groups([make_document("", of) for of in fields + others])[:4].tolist() == [0, 0, 0, 1]


def test_a_notice_that_many_documents_share_links_none():
    notice = " ".join(f"reihe{number}" for number in range(60))
    documents = [make_document("", {"body": f"{notice} Band {i} von {i * 7} Seiten"}) for i in range(3000)]
    assert len(set(edition_groups(documents))) > 2900


@given(
    st.lists(st.tuples(st.sampled_from([0, *range(2010_00_00, 2020_00_00, 1_00_00)]), st.integers(0, 40))),
    st.integers(1, 5),
)
def test_a_period_follows_all_its_training_documents_and_holds_none_of_their_editions(records, n_periods):
    days, groups = np.array(records, int).reshape(-1, 2).T
    splits = forward_splits(days, groups, len(days) // 2, n_periods)
    assert len(splits) <= n_periods
    for earlier, tested in splits:
        assert 0 < days[earlier].min() <= days[earlier].max() < days[tested].min()
        assert set(groups[earlier]).isdisjoint(groups[tested])
    tested = [row for split in splits for row in split.test]
    assert len(tested) == len(set(tested))


def test_a_fold_is_scored_once_for_each_work_by_a_model_that_saw_no_edition():
    documents = [make_document("", {"title": str(i % 990), "published": str(1000 + i)}) for i in range(1000)]
    folds = Folds.of(documents, CalibrationSettings(newest=0.4, periods=2), 0)
    assert sorted(np.concatenate(folds.held_out)) == list(range(990))
    for model, rows in enumerate(folds.held_out, 1):
        assert set(folds.groups[rows]).isdisjoint(folds.groups[folds.train_mask[:, model]])
    assert [(len(train), test[0], test[-1]) for train, test in folds.periods] == [
        (600, 600, 799),
        (800, 800, 989),
    ]


def test_no_later_label_reaches_the_base_models_of_a_period(books):
    """If all documents from a period on have one label, only the base models of the next period learn it."""
    corpus, recipe = (
        books.subset(np.arange(1500)),
        load_recipe("fast", {"calibration.newest": 0.45, "calibration.periods": 3}),
    )
    _, (earlier, measured), _ = Folds.of(corpus.documents, recipe.calibration, 0).periods
    is_later = ~np.isin(np.arange(len(corpus)), earlier)
    rows = [
        [0] if later else row for row, later in zip(corpus.catalogued.tolil().rows, is_later, strict=True)
    ]
    changed = replace(corpus, catalogued=label_sets(rows, len(corpus.taxonomy)))
    is_supported = train(changed, recipe).tuning.forward.text_support[:, [0]].toarray()
    assert is_supported[: len(measured)].mean() < 0.05 < 0.1 < is_supported[len(measured) :].mean()


@pytest.mark.parametrize(
    ("published", "years"), [("2015-03-01", 0), ("2020-07-01", 0.5), ("2021", 1.5), ("2099", 2), ("", 0.7)]
)
def test_the_horizon_is_the_time_since_training_ended(published, years):
    horizon = Horizon(2020_01_01, usual=0.7, longest=2)
    assert horizon.of(Batch.of([make_document("", {"published": published})], [])) == pytest.approx(
        [years], abs=0.01
    )


def test_a_few_announced_titles_do_not_move_the_end_of_training():
    assert end_of_training(np.array([2019_05_01] * 200 + [2099_12_31, 2021_01_01, 0])) == 2019_05_01
