import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.sparse import csr_array

from germeval.decision import RULES, Decision, HeldOut, Tuning, decide
from germeval.decision.specific import main_subjects
from germeval.errors import InputError
from germeval.matrices import keep_entries
from germeval.taxonomy import Taxonomy

EDGES = [("a", "a1"), ("a", "a2"), ("a1", "a11"), ("b", "b1"), ("a2", "both"), ("b", "both")]
TAXONOMY = Taxonomy.from_edges(EDGES, ["c"])
SHAPE = (12, len(TAXONOMY))


def random_scores(seed, n_documents=SHAPE[0]):
    random = np.random.default_rng(seed)
    shape = (n_documents, len(TAXONOMY))
    scores = random.random(shape).round(1) * (random.random(shape) < 0.7)
    scores[0] = 0
    return csr_array(scores.astype(np.float32))


HELD_OUT = random_scores(0, 500)
TUNING = Tuning(0.4, 0.6, True, HeldOut(HELD_OUT, HELD_OUT > 0, HELD_OUT > 0.55))


def decided(scores, decision, tuning=TUNING):
    return decide(scores, keep_entries(scores, scores.indices < TAXONOMY.n_top), TAXONOMY, tuning, decision)


def labels_for(scores, **settings):
    row = csr_array(np.array([[scores.get(label, 0.0) for label in TAXONOMY.labels]]))
    return tuple({TAXONOMY.labels[i] for i in sets.indices} for sets in decided(row, Decision(**settings)))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("limits", [{}, {"at_least_one": True, "max_labels": 1}])
def test_no_rule_gives_an_excluded_label_or_leaves_out_another_ancestor(rule, limits):
    excluded = {TAXONOMY.index[label] for label in ("a", "a1", "b1")}
    labels, top = decided(random_scores(1, 200), Decision(rule, exclude=["a", "a1", "b1"], **limits))
    assert excluded.isdisjoint([*labels.indices, *top.indices]) and TAXONOMY.index["a11"] in labels.indices
    assert set((TAXONOMY.close(labels) > labels).indices) <= excluded


def test_an_excluded_label_takes_no_place_and_bars_no_way():
    scores = {"a": 0.9, "a1": 0.8, "a11": 0.3, "a2": 0.5, "b": 0.2, "c": 0.1}
    assert labels_for(scores, exclude=["a1"], max_labels=1) == ({"a", "a2"}, {"a"})
    assert labels_for(scores, exclude=["a", "a1", "a2"], at_least_one=True) == ({"a11"}, set())
    assert labels_for(scores, exclude=["a", "a1"], rule="best-path") == ({"a11"}, set())
    assert labels_for(scores, exclude=["a1", "a11"], rule="best-path") == ({"a", "a2"}, {"a"})
    assert labels_for({"c": 0.9, "b": 0.1}, exclude=["c"], rule="pt-f1") == ({"b"}, {"b"})


@pytest.mark.parametrize(("exclude", "message"), [("a1", "Give a list"), (["a3"], "'a3' is not in")])
def test_exclude_takes_a_list_of_known_labels(exclude, message):
    with pytest.raises(InputError, match=message):
        labels_for({"a": 0.9}, exclude=exclude)


def test_each_subtask_has_its_own_threshold_unless_one_is_given():
    scores = {"a": 0.9, "a1": 0.3, "b": 0.5}
    assert labels_for(scores) == ({"a", "b"}, {"a"})
    assert labels_for(scores, threshold=0.2) == ({"a", "a1", "b"}, {"a", "b"})
    assert labels_for(scores, threshold=0.0) == ({"a", "a1", "b"}, {"a", "b"})


def test_best_path_follows_the_best_child_to_a_leaf():
    scores = {"a": 0.6, "b": 0.5, "a1": 0.2, "a2": 0.1, "b1": 0.5, "a11": 0.01}
    assert labels_for(scores, rule="best-path") == ({"a", "a1", "a11"}, {"a"})


def test_best_path_through_a_label_with_two_parents_gives_both():
    assert labels_for({"a": 0.3, "b": 0.9, "both": 0.2}, rule="best-path")[0] == {"a", "a2", "b", "both"}


def test_at_least_one_gives_the_ancestor_in_a_tie():
    assert labels_for({"a": 0.2, "a1": 0.2}) == (set(), set())
    assert labels_for({"a": 0.2, "a1": 0.2}, at_least_one=True) == ({"a"}, {"a"})


def test_the_limit_counts_most_specific_labels_and_keeps_the_best():
    scores = {"a": 0.95, "a1": 0.9, "a11": 0.8, "b": 0.99, "b1": 0.5, "c": 0.7}
    assert labels_for(scores, max_labels=2) == ({"a", "a1", "a11", "c"}, {"a", "b"})


def test_pt_gives_a_label_unless_none_is_allowed():
    assert labels_for({"c": 0.1}, rule="pt-f1") == ({"c"}, {"c"})
    assert labels_for({"c": 0.1}, rule="pt-f1", allow_empty=True) == (set(), set())


def test_a_higher_beta_gives_more_labels():
    scores = {"a": 0.9, "b": 0.25}
    assert labels_for(scores, rule="pt-f1")[0] == {"a"}
    assert labels_for(scores, rule="pt-f1", beta=3)[0] == {"a", "b"}


def test_meta_learns_the_number_of_labels_from_held_out_scores():
    def certain(seed):
        random = np.random.default_rng(seed)
        return np.where(random.random((400, len(TAXONOMY))) < 0.4, 0.3, 0.02)

    held_out, unseen = csr_array(certain(0)), csr_array(certain(1))
    labels, top = decided(
        unseen, Decision("meta"), Tuning(0.5, 0.5, True, HeldOut(held_out, held_out > 0, held_out > 0.1))
    )
    assert (labels != TAXONOMY.close(unseen > 0.1)).sum(axis=1).astype(bool).mean() < 0.05
    assert (top[:, :3] != (unseen > 0.1)[:, :3]).nnz == 0


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("limits", [{}, {"at_least_one": True, "max_labels": 1}])
def test_labels_are_closed_and_do_not_depend_on_the_batch(rule, limits):
    scores, decision = random_scores(1), Decision(rule, **limits)
    labels, top = decided(scores, decision)
    assert labels.data.all() and top.data.all() and labels.has_sorted_indices and top.has_sorted_indices
    assert (labels != TAXONOMY.close(labels)).nnz == 0
    assert top.indices.max() < TAXONOMY.n_top
    assert labels[[0]].nnz == top[[0]].nnz == 0
    for row in range(SHAPE[0]):
        alone, top_alone = decided(scores[[row]], decision)
        assert (alone != labels[[row]]).nnz == (top_alone != top[[row]]).nnz == 0
    assert decided(scores[:0], decision)[0].shape == (0, len(TAXONOMY))


@given(st.integers(0, 1000))
def test_the_main_subject_is_the_best_label_with_no_child_given(seed):
    scores = random_scores(seed)
    labels, _ = decided(scores, Decision())
    for given_, values, main in zip(
        labels.toarray(), scores.toarray(), main_subjects(labels, scores, TAXONOMY), strict=True
    ):
        chosen = set(np.flatnonzero(given_))
        specific = sorted(chosen - {parent for label in chosen for parent in TAXONOMY.parents[label]})
        assert main == max(specific, key=values.__getitem__, default=-1)


@pytest.mark.parametrize("rule", ["pt-f1", "pt-accuracy", "pt-hamming", "meta"])
def test_margins_are_refused_where_probabilities_are_needed(rule):
    with pytest.raises(InputError, match="needs probabilities"):
        decided(random_scores(0), Decision(rule), Tuning(-0.25, -0.25, False))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rule": "pt"}, "Choose one of threshold, pt-f1"),
        ({"rule": "meta", "threshold": 0.3}, "takes no threshold"),
        ({"threshold": float("nan")}, "finite"),
        ({"threshold": 35}, "Give 0 to 1"),
        ({"max_labels": 0}, "1 or more"),
        ({"at_least_one": True, "allow_empty": True}, "contradict"),
        ({"beta": 2}, "takes no beta"),
        ({"rule": "pt-f1", "beta": -1}, "0 or more"),
    ],
)
def test_a_senseless_decision_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        decided(random_scores(0), Decision(**settings))


def test_the_package_loads_no_heavy_library():
    code = "import sys, germeval.decision; print({'sklearn', 'networkx', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
