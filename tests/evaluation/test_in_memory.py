import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from germeval import InputError, TaxonomyClassifier, evaluate, read_documents


def noisy(leaves, share, seed):
    random = np.random.default_rng(seed)
    return np.where(random.random(len(leaves)) < share, random.integers(12, size=len(leaves)), leaves)


GOLD = np.random.default_rng(0).geometric(0.2, 400) % 12
FIRST, SECOND = noisy(GOLD, 0.3, 1), noisy(GOLD, 0.4, 2)


def levels(leaves):
    return pd.DataFrame(
        {"top": [f"t{leaf // 4}" for leaf in leaves], "leaf": [f"l{leaf}" for leaf in leaves]}
    )


def test_each_level_has_scikit_learns_macro_f1():
    top, lower = evaluate(levels(GOLD), levels(FIRST).to_numpy())["by_level"]
    assert top["macro_f1"] == pytest.approx(f1_score(GOLD // 4, FIRST // 4, average="macro"))
    assert lower["macro_f1"] == pytest.approx(f1_score(GOLD, FIRST, average="macro"))


def test_lists_matrices_and_files_score_alike(jsonl):
    gold, given = [["a", "b"], ["c"], ["a"], ["b"]], [["a"], [], ["a", "c"], ["b"]]
    binarizer = MultiLabelBinarizer().fit(gold)
    truth, matrix = binarizer.transform(gold), binarizer.transform(given)
    file = jsonl("gold.jsonl", [{"id": f"x{i}", "labels": labels} for i, labels in enumerate(gold)])
    for pair in (
        (gold, given),
        (file, given),
        (truth, matrix),
        (pd.DataFrame(truth, columns=[*"abc"]), matrix),
    ):
        assert evaluate(*pair)["subtask_b"]["f1"] == pytest.approx(f1_score(truth, matrix, average="micro"))
    with pytest.raises(InputError, match="4 documents, and predictions has 3"):
        evaluate(gold, given[:3])


def test_the_paired_test_of_macro_f1_agrees_with_resampling_by_scikit_learn():
    result = evaluate(GOLD, FIRST, against=SECOND)["against"]["subtask_b"]["macro_f1"]

    def gap(rows):
        first, second = (
            f1_score(GOLD[rows], given[rows], average="macro", labels=np.unique(GOLD[rows]))
            for given in (FIRST, SECOND)
        )
        return first - second

    gaps = [gap(rows) for rows in np.random.default_rng(3).integers(400, size=(400, 400))]
    assert result["difference"] == pytest.approx(gap(np.arange(400)))
    assert [result["low"], result["high"]] == pytest.approx(np.quantile(gaps, [0.025, 0.975]), abs=0.012)


def test_cross_validation_gives_each_fold_and_a_corrected_interval(example):
    classifier = TaxonomyClassifier(example.hierarchy, recipe="fast")
    result = classifier.cross_validate(read_documents(example.train), folds=3)
    scores = [fold["by_level"][1]["macro_f1"] for fold in result["by_fold"]]
    interval = result["intervals"]["by_level"][1]["macro_f1"]
    expected = stats.t.interval(0.95, 2, np.mean(scores), np.std(scores, ddof=1) * (1 / 3 + 1 / 2) ** 0.5)
    assert (interval["low"], interval["high"]) == pytest.approx(np.clip(expected, 0, 1), abs=1e-3)
    assert result["intervals"]["subtask_b"]["f1"]["mean"] == pytest.approx(
        result["subtask_b"]["f1"], abs=0.01
    )
