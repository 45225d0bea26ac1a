"""Training from the taxonomy and unlabelled documents, with few labels or none."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest

from germeval import (
    InputError,
    Runner,
    Taxonomy,
    TaxonomyClassifier,
    explain,
    pick,
    read_documents,
    read_taxonomy,
    review,
)
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.metrics import micro_scores
from germeval.recipe import load_recipe
from germeval.reviewing.cutoff import review_cutoff
from germeval.store import load_model, save_model
from germeval.training import train


@pytest.fixture(scope="module")
def books(example):
    taxonomy = read_taxonomy(example.hierarchy)
    documents = list(read_documents(example.train))
    shuffled = [documents[at] for at in np.random.default_rng(0).permutation(len(documents))]
    return shuffled, build_corpus(read_documents(example.test), taxonomy)


@pytest.fixture(scope="module")
def trained(books):
    documents, test = books
    corpora = {
        n: build_corpus(documents[:n], test.taxonomy, unlabelled=documents)
        for n in (0, 1, 3, 20, 55, 70, 200)
    }
    return {n: train(corpus, load_recipe(), Runner(1)) for n, corpus in corpora.items()}


def f1(model, test):
    return micro_scores(test.truth, model.decide(model.score(test.documents)).labels)["f1"]


def test_the_score_grows_from_no_label_on_without_a_cliff(trained, books):
    scores = np.array([f1(model, books[1]) for model in trained.values()])
    assert scores[0] > 0.3 and scores[-1] > scores[0] + 0.2
    assert np.diff(scores).min() > -0.05


def test_the_pool_helps_a_few_labels(trained, books):
    documents, test = books
    alone = train(build_corpus(documents[:20], test.taxonomy), load_recipe(), Runner(1))
    assert f1(trained[20], test) > f1(alone, test) + 0.05


def test_the_labels_of_unlabelled_documents_are_not_seen(trained, books):
    documents, test = books
    bare = [replace(document, labels=()) for document in documents[::-1]]
    model = train(build_corpus(documents[:20], test.taxonomy, unlabelled=bare), load_recipe(), Runner(2))
    assert model.predict(test.documents) == trained[20].predict(test.documents)


@pytest.mark.parametrize("n", [0, 70])
def test_probabilities_survive_saving_and_ignore_the_batch(trained, books, tmp_path, n):
    save_model(trained[n], tmp_path / "model")
    documents, loaded = [*books[1].documents[:20], make_document("empty", {})], load_model(tmp_path / "model")
    together = trained[n].predict(documents, all_scores=True)
    assert [loaded.predict([document], all_scores=True)[0] for document in documents] == together
    assert together[-1].labels == []
    assert explain(loaded, documents[0]).labels == together[0].labels


def test_held_out_documents_do_not_see_their_own_labels(books):
    documents, _test = books
    random = np.random.default_rng(0)
    noise = [replace(document, labels=((str(random.integers(5)),),)) for document in documents[:150]]
    corpus = build_corpus(noise, Taxonomy.from_edges([], "01234"), unlabelled=documents)
    held_out = train(corpus, load_recipe(), Runner(1)).tuning.held_out
    assert (held_out.probabilities.toarray().argmax(axis=1) == held_out.truth.indices).mean() < 0.32


def test_the_model_file_holds_no_text_and_the_titles_only_labelled_ones(books, tmp_path):
    documents, test = books
    secret = [
        make_document(f"geheim-{i}", {"title": "Zyxwelda", "body": d.text}) for i, d in enumerate(documents)
    ]
    corpus = build_corpus(documents[:5], test.taxonomy, unlabelled=secret)
    save_model(train(corpus, load_recipe(), Runner(1)), tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        content = b"".join(
            [*map(archive.read, archive.namelist()), (tmp_path / "m.titles").read_bytes()]
        ).lower()
    for word in ("geheim-", "zyxwelda"):
        assert not any(word.encode(encoding) in content for encoding in ("utf-8", "utf-16-le", "utf-32-le"))


@pytest.mark.parametrize("n", [0, 1, 3, 20])
def test_nothing_is_accepted_before_the_precision_is_known(trained, books, caplog, n):
    assert {found.status for _, found in review(trained[n], books[1].documents, 0.9)} == {"review"}
    cutoff = review_cutoff(trained[n], 0.9)
    cutoff.report_limits()
    assert f"about {cutoff.more_labels:,} more labelled documents" in caplog.text


@pytest.mark.parametrize("evidence", ["names", "synonyms", "notes", "paths"])
@pytest.mark.parametrize("n_fillers", [0, 2500])
def test_each_kind_of_name_is_evidence(evidence, n_fillers):
    """With the fillers, the top level is so wide that it gets a learned tree."""
    topics = {"a": "Astronomie", "b": "Backwaren", "c": "Campingurlaub"}
    ids = [*topics, *(f"x{i}" for i in range(n_fillers))]
    names = topics if evidence == "names" else {f"above {id}": name for id, name in topics.items()}
    taxonomy = Taxonomy.from_edges(
        [(f"above {id}", id) for id in topics] if evidence == "paths" else [],
        ids,
        names,
        synonyms=[(name, id) for id, name in topics.items() if evidence == "synonyms"],
    )
    if evidence == "notes":
        taxonomy = replace(taxonomy, notes=tuple(f"Hier: {topics.get(id, '')}" for id in taxonomy.labels))
    texts = [f"Band {i} zum Thema {name}" for i in range(20) for name in topics.values()]
    classifier = TaxonomyClassifier(taxonomy, n_jobs=1).fit(None, unlabelled=texts)
    probabilities = classifier.predict_proba([f"Alles über {name}" for name in topics.values()])
    of_topics = probabilities[:, [taxonomy.index[id] for id in topics]]
    assert (of_topics.diagonal() > 2 * np.sort(of_topics, axis=1)[:, 1]).all()


def test_picked_documents_are_new_and_spread_over_the_topics(trained, books):
    documents, _ = books
    picked = pick(trained[20], documents * 2, 12, runner=Runner(1))
    assert len({document.id for document, _ in picked} - {document.id for document in documents[:20]}) == 12
    assert len({document.labels for document, _ in picked}) >= 9
    assert picked == pick(trained[20], documents * 2, 12, runner=Runner(2))
    assert len(pick(trained[200], documents, 100)) == len(documents) - 200
    assert pick(trained[200], documents[:200]) == []


def test_mistakes_name_the_remedy(books):
    documents, test = books
    bare = [replace(document, labels=()) for document in documents]
    with pytest.raises(InputError, match="give them as `unlabelled`"):
        TaxonomyClassifier(test.taxonomy).fit(bare)
    with pytest.raises(InputError, match="Pass `hierarchy`"):
        TaxonomyClassifier().fit([], unlabelled=bare)
    with pytest.raises(InputError, match="platt cannot learn from unlabelled"):
        TaxonomyClassifier(test.taxonomy, recipe="platt").fit(documents[:50], unlabelled=bare)
