"""The measures, against scikit-learn, the hierarchical library that TwistBytes extended, and plain loops."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.sparse import csr_array
from sklearn import metrics as sk
from sklearn_hierarchical_classification import metrics as hierarchical
from sklearn_hierarchical_classification.constants import ROOT

from germeval.metrics import (
    Evaluation,
    Labelling,
    PairedBootstrap,
    example_scores,
    expected_calibration_error,
    keep_best,
    micro_scores,
    ndcg,
    suggestions,
)
from germeval.taxonomy import Taxonomy

TREE = Taxonomy.from_edges([("A", "a1"), ("A", "a2"), ("a1", "x"), ("a1", "y"), ("B", "b1")], ["C"])
DAG = Taxonomy.from_edges([("A", "m"), ("B", "m"), ("A", "n"), ("m", "z"), ("n", "z")])
seeds = st.integers(0, 10_000)


def random_sets(seed, n=2, taxonomy=TREE, documents=30):
    random = np.random.default_rng(seed)
    return [csr_array(random.random((documents, len(taxonomy))) < 0.25) for _ in range(n)]


def as_they_stand(sets, probabilities=None):
    return Labelling(sets, sets, sets, probabilities)


def row(taxonomy, **probabilities):
    return csr_array(np.array([[probabilities.get(label, 0) for label in taxonomy.labels]]))


def by_name(taxonomy, scores):
    return {taxonomy.labels[i]: value for i, value in zip(scores.indices, scores.data, strict=True)}


@given(seeds)
def test_set_measures_agree_with_scikit_learn(seed):
    truth, chosen = random_sets(seed, documents=6)
    t, c = truth.toarray(), chosen.toarray()

    def expected(average, **more):
        scores = sk.precision_recall_fscore_support(t, c, average=average, zero_division=0, **more)
        return dict(zip(("precision", "recall", "f1"), scores, strict=False))

    assert micro_scores(truth, chosen) == pytest.approx(expected("micro"))
    assert example_scores(truth, chosen) == pytest.approx(expected("samples"))
    result = Evaluation(TREE).add(as_they_stand(truth), as_they_stand(chosen)).result()
    assert result["subtask_b"] == pytest.approx(
        expected("micro")
        | {
            "subset_accuracy": sk.accuracy_score(t, c),
            "example_f1": expected("samples")["f1"],
            "macro_f1": expected("macro", labels=np.flatnonzero(t.any(axis=0)))["f1"],
        }
    )
    for line in result["by_label"]:
        label = TREE.index[line["label"]]
        assert line["gold"] == t[:, label].sum()
        assert line["f1"] == pytest.approx(expected(None)["f1"][label])
    for line in result["by_level"]:
        labels = np.flatnonzero(TREE.depths == line["level"] - 1)
        assert line["f1"] == pytest.approx(expected("micro", labels=labels)["f1"])


@given(seeds)
def test_hierarchical_measures_agree_with_sklearn_hierarchical_classification(seed):
    truth, chosen = random_sets(seed)
    graph = nx.DiGraph((p, child) for child, parents in enumerate(TREE.parents) for p in parents or [ROOT])
    arguments = truth.toarray().astype(int), chosen.toarray().astype(int), graph
    result = Evaluation(TREE).add(as_they_stand(truth), as_they_stand(chosen)).result()
    assert result["hierarchical"] == pytest.approx(
        {
            "precision": hierarchical.h_precision_score(*arguments),
            "recall": hierarchical.h_recall_score(*arguments),
            "f1": hierarchical.h_fbeta_score(*arguments),
        }
    )


@given(seeds)
def test_batches_do_not_change_the_result(seed):
    truth, chosen = random_sets(seed)
    scores = csr_array(chosen.toarray() * np.random.default_rng(seed).random(chosen.shape))
    whole = Evaluation(TREE).add(as_they_stand(truth), as_they_stand(chosen, scores)).result()
    parts = Evaluation(TREE)
    for rows in (slice(0, 7), slice(7, None)):
        parts.add(as_they_stand(truth[rows]), as_they_stand(chosen[rows], scores[rows]))
    for key, value in parts.result().items():
        assert value == (whole[key] if isinstance(value, list) else pytest.approx(whole[key]))


@given(seeds)
def test_ndcg_agrees_with_scikit_learn_on_whole_rankings(seed):
    (truth,) = random_sets(seed, 1)
    scores = np.random.default_rng(seed).random(truth.shape)
    labelled = truth.toarray().any(axis=1)
    ours = ndcg(truth, csr_array(scores))
    assert ours[labelled].mean() == pytest.approx(sk.ndcg_score(truth.toarray()[labelled], scores[labelled]))
    assert (ours[~labelled] == 1).all()


def test_a_short_ranking_is_measured_against_all_true_labels():
    truth = row(TREE, x=1, y=1, C=1) > 0
    expected = (1 / np.log2(3)) / (1 + 1 / np.log2(3) + 1 / 2)
    assert ndcg(truth, row(TREE, b1=0.9, x=0.4)) == pytest.approx([expected])
    assert ndcg(truth, row(TREE)) == [0]


def test_the_best_are_kept_and_ties_go_to_the_ancestor():
    assert by_name(TREE, keep_best(row(TREE, A=0.5, a1=0.5, B=0.1, C=0.7), 2)) == {"C": 0.7, "A": 0.5}


def test_an_ancestor_keeps_only_the_probability_that_its_children_leave():
    ranked = suggestions(row(TREE, A=0.9, a1=0.6, a2=0.3, x=0.2, B=0.5, C=0.1), TREE)
    assert by_name(TREE, ranked) == pytest.approx({"a1": 0.4, "a2": 0.3, "x": 0.2, "B": 0.5, "C": 0.1})


def test_a_label_with_two_parents_implies_both():
    assert by_name(DAG, suggestions(row(DAG, A=0.8, B=0.8, m=0.8, n=0.8, z=0.8), DAG)) == {"z": 0.8}


def test_the_measures_of_annif_use_the_ten_and_the_five_best_suggestions():
    flat = Taxonomy.from_edges([], [f"l{i:02}" for i in range(12)])
    scores = csr_array(np.linspace(0.9, 0.1, 12)[None])
    truth = csr_array(np.isin(np.arange(12), [0, 6, 11])[None])
    result = Evaluation(flat).add(as_they_stand(truth), as_they_stand(scores > 0.8, scores)).result()
    assert result["as_catalogued"] == pytest.approx(
        {
            "precision": 1 / 2,
            "recall": 1 / 3,
            "f1": 2 / 5,
            "precision_at_10": 2 / 10,
            "recall_at_10": 2 / 3,
            "f1_at_5": 2 / 8,
            "ndcg": (1 + 1 / 3) / (1 + 1 / np.log2(3) + 1 / 2),
            "suggestions": 10,
        }
    )


@given(seeds)
def test_calibration_error_agrees_with_a_loop_over_the_bins(seed):
    (truth,) = random_sets(seed, 1)
    p = np.random.default_rng(seed).random(truth.shape) ** 3
    p[0, 0] = 1
    gaps = []
    for low in range(10):
        inside = (p > 0.05) & (p >= low / 10) & ((p < (low + 1) / 10) | (low == 9))
        if inside.any():
            gaps.append(abs(p[inside].mean() - truth.toarray()[inside].mean()) * inside.sum())
    assert expected_calibration_error(truth, csr_array(p)) == pytest.approx(sum(gaps) / (p > 0.05).sum())


def test_the_pooled_bootstrap_agrees_with_resampling_the_documents():
    truth, noise, more_noise = random_sets(1, 3, documents=200)
    first, second = truth != noise, truth != more_noise
    test = PairedBootstrap()
    test.add(truth, first, second)
    t, a, b = truth.toarray(), first.toarray(), second.toarray()
    draws = np.random.default_rng(0).integers(0, 200, (4000, 200))

    def f1(chosen):
        return 2 * (t & chosen).sum(1)[draws].sum(1) / (t.sum(1) + chosen.sum(1))[draws].sum(1)

    gaps, result = f1(a) - f1(b), test.result()
    assert result["f1"] == pytest.approx(sk.f1_score(t, a, average="micro"))
    assert [result["low"], result["high"]] == pytest.approx(np.quantile(gaps, [0.025, 0.975]), abs=0.003)
    assert result["p_value"] == pytest.approx(2 * min((gaps <= 0).mean(), (gaps >= 0).mean()), abs=0.04)


@pytest.mark.parametrize(("is_same", "p_value"), [(True, 1), (False, 0.0002)])
def test_the_bootstrap_tells_a_clear_gap_from_none(is_same, p_value):
    truth, guess = random_sets(2)
    test = PairedBootstrap()
    test.add(truth, guess if is_same else truth, guess)
    assert test.result()["p_value"] == pytest.approx(p_value, abs=1e-6)
