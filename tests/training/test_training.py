import logging
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from germeval.compute.tasks import SERIAL, Runner
from germeval.corpus import build_corpus
from germeval.decision import Decision
from germeval.documents import make_document
from germeval.errors import InputError
from germeval.formats import read_documents
from germeval.formats.taxonomies import read_taxonomy
from germeval.recipe import load_recipe
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.platt import PlattFeatures
from germeval.taxonomy import Taxonomy
from germeval.training import train

CONTEXT = {"calibration.min_documents": 0}
SIGMOID = {"calibration.kind": "platt"}


@pytest.fixture(scope="module")
def corpus(example):
    return build_corpus(read_documents(example.train), read_taxonomy(example.hierarchy))


@pytest.fixture(scope="module")
def unseen(example):
    return list(read_documents(example.test))


@pytest.mark.parametrize(
    ("name", "overrides", "size"), [("default", {}, 260), ("default", SIGMOID, 260), ("platt", {}, 60)]
)
def test_scores_depend_on_neither_the_cores_nor_the_batch(corpus, unseen, name, overrides, size):
    one, two = (
        train(corpus.subset(np.arange(size)), load_recipe(name, overrides), Runner(jobs)) for jobs in (1, 2)
    )
    together = one.predict(unseen, all_scores=True)
    assert together == two.predict(unseen, all_scores=True)
    assert together[:10] == [one.predict([document], all_scores=True)[0] for document in unseen[:10]]


def test_a_small_corpus_falls_back_to_the_sigmoid(corpus):
    assert isinstance(train(corpus.subset(np.arange(40)), load_recipe()).stacker.meta_features, PlattFeatures)
    assert isinstance(train(corpus, load_recipe()).stacker.meta_features, MetaFeatures)


@pytest.mark.parametrize("policy", ["siblings", "inclusive", "flat"])
def test_every_policy_learns(corpus, unseen, policy):
    model = train(corpus, load_recipe("default", {"learner.policy": policy}))
    predictions = model.predict(unseen)
    hits = [any(path[-1] in p.labels for path in d.labels) for d, p in zip(unseen, predictions, strict=True)]
    assert np.mean(hits) > 0.6


AWKWARD = Taxonomy.from_edges(
    [("a", "b"), ("b", "c"), ("a", "d"), ("e", "d"), ("e", "f"), ("unused", "never")]
)
RECORDS = st.lists(
    st.tuples(
        st.dictionaries(st.sampled_from(["title", "authors", "isbn"]), st.text("ab1 ", max_size=9)),
        st.sets(st.sampled_from("abcdef"), min_size=1, max_size=2),
    ),
    min_size=1,
    max_size=9,
)


@pytest.mark.parametrize(("name", "overrides"), [("default", CONTEXT), ("default", {}), ("twistbytes", {})])
@settings(max_examples=25)
@given(records=RECORDS)
def test_any_tiny_corpus_on_a_dag_gives_closed_label_sets(name, overrides, records):
    documents = [
        make_document(str(i), fields | {"body": f"ein Text {i}"}, [(label,) for label in labels])
        for i, (fields, labels) in enumerate(records)
    ]
    model = train(build_corpus(documents, AWKWARD), load_recipe(name, overrides), SERIAL)
    *predictions, of_empty = model.predict([*documents, make_document("", {})])
    assert of_empty.labels == of_empty.top_labels == []
    for prediction in predictions:
        given = {AWKWARD.index[label] for label in prediction.labels}
        assert all(set(AWKWARD.parents[label]) <= given for label in given)
        assert np.isfinite(list(prediction.scores.values())).all()


def test_a_path_may_stop_at_a_parent_with_one_child():
    texts = {"b": "roter Apfel", "c": "grüner Apfel", "f": "blaues Auto"}
    documents = [
        make_document(f"{i}{k}", {"body": f"{i} {t}"}, [(k,)]) for i in range(20) for k, t in texts.items()
    ]
    model = train(build_corpus(documents, AWKWARD), load_recipe())
    predictions = model.predict([make_document("", {"body": text}) for text in texts.values()])
    assert [p.labels for p in predictions] == [["a", "b"], ["a", "b", "c"], ["e", "f"]]


def test_training_counts_the_labels_that_are_hard_to_learn(caplog):
    labels = ["b", "b", "c", "a", "a"]
    documents = [make_document(str(i), {"body": f"Text {i}"}, [(label,)]) for i, label in enumerate(labels)]
    with caplog.at_level(logging.INFO):
        train(build_corpus(documents, AWKWARD), load_recipe())
    assert "fewer than 5 examples: 7 of" in caplog.text and "of which 5 have none" in caplog.text
    assert "1 label is on every document" in caplog.text


def test_a_corpus_without_the_recipes_fields_is_refused():
    documents = [make_document("1", {"notes": "ein Text"}, [("a",)])]
    with pytest.raises(InputError, match="the documents have notes"):
        train(build_corpus(documents, AWKWARD), load_recipe())


def test_three_lines_of_toml_add_a_column(corpus, unseen, tmp_path):
    def with_series(documents):
        series = ({"series": f"Reihe {d.labels[0][-1]}", "body": "ein Buch"} for d in documents)
        return [replace(d, fields=of | {"title": d.id}) for d, of in zip(documents, series, strict=True)]

    (tmp_path / "own.toml").write_text('[views.series]\nkind = "names"\nfields = ["Series"]\n')
    model = train(
        replace(corpus, documents=with_series(corpus.documents)), load_recipe(tmp_path / "own.toml")
    )
    predictions = model.predict(with_series(unseen))
    assert np.mean([d.labels[0][-1] in p.labels for d, p in zip(unseen, predictions, strict=True)]) > 0.85


def test_twistbytes_descends_above_zero_and_keeps_margins_above_its_threshold(corpus, unseen):
    model = train(corpus.subset(np.arange(80)), load_recipe("twistbytes"), SERIAL)
    names = corpus.taxonomy.labels
    for prediction in model.predict(unseen, all_scores=True):
        margins = prediction.scores
        assert prediction.labels == [label for label in names if margins[label] >= -0.25]
        for label, parents in zip(names, corpus.taxonomy.parents, strict=True):
            assert (margins[label] > -10) == all(margins[names[parent]] > 0 for parent in parents)
    with pytest.raises(InputError, match="probabilities"):
        model.predict(unseen, Decision("pt-f1"))


def test_a_job_that_will_not_fit_gets_a_warning_first(corpus, caplog, monkeypatch):
    train(corpus, load_recipe("fast"))
    assert "GB of memory" not in caplog.text
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=0))
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=0))
    train(corpus, load_recipe("fast"))
    assert "GB of memory" in caplog.text


@pytest.mark.parametrize(("limit", "is_warned"), [("max", False), ("1000000", True)])
def test_the_limit_of_a_container_counts(corpus, caplog, monkeypatch, tmp_path, limit, is_warned):
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    monkeypatch.setattr(
        "germeval.training.memory.CONTAINER_LIMITS", [tmp_path / "none", tmp_path / "memory.max"]
    )
    train(corpus, load_recipe("fast"))
    assert ("GB of memory" in caplog.text) == is_warned


def test_a_view_over_a_misspelt_column_gets_a_warning(corpus, caplog):
    train(corpus, load_recipe("fast", {"views.series": {"kind": "names", "fields": ["reihe"]}}))
    assert "No document has the field reihe" in caplog.text
