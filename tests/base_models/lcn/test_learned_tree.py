"""Wide parents, on topics that each have words of their own and some labels."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from germeval import Runner, explain, load_model
from germeval.base_models.embedding.joint import JointEmbedding
from germeval.base_models.ensemble import BaseModels
from germeval.base_models.lcn.branching import ROOT, Branching
from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.learned_tree import FAN_OUT, MOST_CHILDREN, centroids, learn_tree
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.errors import InputError
from germeval.matrices import label_sets
from germeval.metrics import expected_calibration_error, micro_scores
from germeval.recipe import load_recipe
from germeval.store import save_model
from germeval.taxonomy import Taxonomy
from germeval.training import estimate_memory, train

N_TOPICS, PER_TOPIC = 8, 32
CODES = [f"{number:03}" for number in range(N_TOPICS * PER_TOPIC)]
TAXONOMIES = {
    "flat": Taxonomy.from_edges([], [*CODES, "999"]),
    "in a DAG": Taxonomy.from_edges(
        [*(("wide", code) for code in [*CODES, "999"]), ("top", "wide"), ("other", "007"), ("007", "below")]
    ),
}


def documents(n, seed):
    random = np.random.default_rng(seed)
    for number, label in enumerate(random.integers(len(CODES), size=n).tolist()):
        topic = [f"t{label // PER_TOPIC}x{word}" for word in random.integers(30, size=6)]
        own = [f"l{label}x{word}" for word in random.integers(6, size=random.integers(4))]
        noise = [f"n{word}" for word in random.integers(500, size=8)]
        body = " ".join(random.permutation(topic + own + noise))
        yield make_document(f"{seed}-{number}", {"body": body}, [(CODES[label],)])


@pytest.fixture(scope="module", params=TAXONOMIES)
def trained(request):
    known, unseen = (build_corpus(documents(n, n), TAXONOMIES[request.param]) for n in (1500, 1000))
    return train(known, load_recipe(overrides={"calibration.folds": 3}), Runner(1)), known, unseen


def test_labels_with_like_documents_share_a_hidden_node():
    topics = np.random.default_rng(0).permutation(len(CODES)) // PER_TOPIC
    features = csr_array(np.hstack([np.eye(N_TOPICS)[topics], np.eye(len(CODES))]), dtype=np.float32)
    truth = label_sets([[label] for label in range(len(CODES))], len(CODES))
    tree = learn_tree(
        Branching.of(Taxonomy.from_edges([], CODES)), [0], truth.sum(axis=0), centroids(truth, features), 0
    )
    leaves = [tree.children_of(parent) for parent in range(1, len(tree))]
    assert sorted(np.concatenate(leaves).tolist()) == list(range(len(CODES)))
    assert np.mean([np.bincount(topics[leaf]).max() / len(leaf) for leaf in leaves]) > 0.7


def test_no_parent_stays_wide_and_each_label_keeps_its_parents(trained):
    model = trained[0]
    tree, taxonomy = model.branching, model.taxonomy
    assert np.diff(tree.first_edge).max() <= FAN_OUT
    upper = {child: above for above, child in tree.edges.tolist() if child >= len(taxonomy)}
    found = [set() for _ in taxonomy.labels]
    for above, child in tree.edges[tree.children < len(taxonomy)].tolist():
        while above >= len(taxonomy):
            above = upper[above]
        found[child].add(above)
    assert found == [set(parents) or {ROOT} for parents in taxonomy.parents]


def test_it_is_as_accurate_as_one_classifier_for_each_label_and_calibrated(trained):
    model, known, unseen = trained
    plain = train(known, load_recipe(overrides={"learner.policy": "flat", "calibration.folds": 3}))
    ours, theirs = (of.decide(of.score(unseen.documents)) for of in (model, plain))
    assert not plain.branching.has_hidden
    f1, other_f1 = (micro_scores(unseen.truth, of.labels)["f1"] for of in (ours, theirs))
    assert f1 > other_f1 - 0.02 > 0.5
    assert expected_calibration_error(unseen.truth, ours.scores) < 0.04


def test_the_folds_of_a_barely_wide_corpus_have_a_tree_and_an_embedding_too(monkeypatch):
    one_each = list({document.labels: document for document in documents(1000, 0)}.values())
    corpus = build_corpus(one_each[: MOST_CHILDREN + 1], TAXONOMIES["flat"])
    folds, fit = [], BaseModels.for_fold
    monkeypatch.setattr(BaseModels, "for_fold", lambda *a, **k: folds.append(fit(*a, **k)) or folds[-1])
    assert train(corpus, load_recipe(overrides={"calibration.folds": 2}), Runner(1)).branching.has_hidden
    assert [bool(of.find(JointEmbedding) and of.classifiers.branching.has_hidden) for of in folds] == [
        True,
        True,
    ]


def test_one_text_under_many_labels_is_refused():
    alike = [make_document(code, {"body": "Text folgt in Kürze"}, [(code,)]) for code in CODES]
    with pytest.raises(InputError, match="too few different texts"):
        train(build_corpus(alike, TAXONOMIES["flat"]), load_recipe(), Runner(1))


def test_under_a_tree_more_folds_need_no_more_memory():
    corpus = build_corpus(documents(1000, 0), TAXONOMIES["flat"])

    def estimate(policy, folds):
        return estimate_memory(
            corpus, load_recipe(overrides={"learner.policy": policy, "calibration.folds": folds})
        )

    assert estimate("siblings", 10) == estimate("siblings", 3)
    assert estimate("flat", 10) > estimate("flat", 3)


def test_labels_without_examples_need_memory_too():
    large = Taxonomy.from_edges([], [*CODES, *(f"unused {number}" for number in range(10_000))])
    corpora = (build_corpus(documents(1000, 0), of) for of in (TAXONOMIES["flat"], large))
    few, many = (estimate_memory(corpus, load_recipe()) for corpus in corpora)
    assert 20e6 < many - few < 80e6


def test_labels_depend_on_neither_the_batch_nor_the_cores_nor_a_reload(trained, tmp_path):
    model, known, unseen = trained
    some = unseen.documents[:40]
    save_model(train(known, model.recipe, Runner(2)), tmp_path / "model")
    assert [load_model(tmp_path / "model").predict([d])[0] for d in some[:3]] == model.predict(some)[:3]


def test_an_explanation_shows_no_hidden_node(trained):
    model, _, unseen = trained
    document = next(d for d in unseen.documents if d.text.count("l") == 3 and d.labels != (("007",),))
    code = document.labels[0][0]
    (reason,) = explain(model, document, labels=[code]).reasons
    assert [step.label for step in reason.path] == ["top", "wide"] * (not model.taxonomy.is_flat) + [code]
    assert reason.path[-1].words_for[0].text.startswith(f"l{int(code)}x")


def test_a_way_through_hidden_nodes_is_worth_the_product_of_its_steps():
    # Label 0, under it the hidden nodes 2 and 3, and under those label 1.
    margins = np.array([[0.5, -0.2, 0.3, 0.1]], np.float32)
    found = Candidates(
        indptr=np.array([0, 4]),
        labels=np.arange(4),
        edges=np.arange(4),
        above=np.array([ROOT, 3, 0, 2]),
        reach=np.ones(4),
        margins=margins,
        cosines=margins,
        biases=margins,
    ).without_hidden(2)
    steps, joined = (1 / (1 + np.exp(-4 * of[0])) for of in (margins, found.margins))
    assert (found.labels.tolist(), found.above.tolist(), found.indptr.tolist()) == ([0, 1], [ROOT, 0], [0, 2])
    assert joined == pytest.approx([steps[0], steps[1:].prod()], rel=1e-4)


@pytest.mark.parametrize(("n_unused", "is_wide"), [(400, False), (3000, True)])
def test_thousands_of_children_without_examples_make_a_parent_wide_too(n_unused, is_wide):
    taxonomy = Taxonomy.from_edges([], [*CODES, *(f"unused {number}" for number in range(n_unused))])
    few = [document for document in documents(1000, 0) if int(document.labels[0][0]) < 20]
    model = train(build_corpus(few, taxonomy), load_recipe("fast"), Runner(1))
    assert model.branching.has_hidden == is_wide
    assert np.mean([p.labels == [*d.labels[0]] for d, p in zip(few, model.predict(few), strict=True)]) > 0.5
