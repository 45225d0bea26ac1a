from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, hamming_loss, jaccard_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier

from germeval.compute.tasks import SERIAL, Runner
from germeval.errors import InputError
from germeval.formats.corpora.arff import DataSet, read_data_sets
from germeval.study.experiment import Protocol, run_study

X, Y = make_multilabel_classification(101, 10, n_classes=3, random_state=0)
TOY = DataSet("toy", csr_array(X), Y.astype(bool), ("a", "b", "c"))


def test_base_scores_what_scikit_learns_cross_validation_scores():
    other = replace(TOY, name="other", truth=~TOY.truth)
    results = run_study([other, TOY], Protocol(("iblr", "br"), folds=3, seed=5), SERIAL)
    learner = OneVsRestClassifier(LogisticRegression(solver="liblinear"))
    given = cross_val_predict(learner, X, Y, cv=KFold(3, shuffle=True, random_state=5))
    found = {
        measure: scores[results.rows.index(("toy", "br")), 0] for measure, scores in results.scores.items()
    }
    assert found == pytest.approx(
        {
            "f1": f1_score(Y, given, average="samples", zero_division=1),
            "accuracy": jaccard_score(Y, given, average="samples", zero_division=1),
            "hamming": hamming_loss(Y, given),
        }
    )


def test_the_scores_do_not_depend_on_the_number_of_jobs():
    one, two = (run_study([TOY], Protocol(folds=2), Runner(jobs)) for jobs in (1, 2))
    np.testing.assert_equal(one.scores, two.scores)


def test_no_strategy_beats_chance_on_labels_that_are_noise():
    random = np.random.default_rng(0)
    noise = DataSet(
        "noise", csr_array(random.random((200, 150))), random.random((200, 4)) < 0.5, tuple("abcd")
    )
    assert run_study([noise], Protocol(folds=2), SERIAL).scores["hamming"].min() > 0.44


@pytest.mark.parametrize("n_empty_columns", [0, 100])
def test_a_few_missing_values_change_little(n_empty_columns):
    whole = np.pad(X, ((0, 0), (0, n_empty_columns)))
    holed = whole.copy()
    holed[::25, 0] = np.nan
    sets = [replace(TOY, features=csr_array(features)) for features in (whole, holed)]
    hamming = run_study(sets, Protocol(folds=2), SERIAL).scores["hamming"][:, 0]
    assert hamming[::2] == pytest.approx(hamming[1::2], abs=0.03)


def test_a_huge_feature_does_not_drown_the_others():
    noise = np.random.default_rng(0).random((len(X), 1))
    sets = [replace(TOY, features=csr_array(np.hstack([X, size * noise]))) for size in (10, 1e12, 1e40)]
    hamming = run_study(sets, Protocol(("br", "ecc"), folds=2), SERIAL).scores["hamming"][:, 0]
    assert np.ptp(hamming.reshape(2, 3), axis=1).max() < 0.02


def test_pt_f1_beats_base_on_emotions_and_nears_the_paper(shared_data):
    results = run_study(read_data_sets(shared_data / "multilabel" / "emotions"), Protocol(), SERIAL)
    base, pt_f1 = results.scores["f1"][:, :2].T
    assert (pt_f1 > base + 0.02).all()
    assert pt_f1 == pytest.approx([0.6792, 0.6936, 0.6803], abs=0.02)


def test_a_tiny_set_is_refused_before_any_training():
    tiny = replace(TOY, name="tiny", features=TOY.features[:8], truth=TOY.truth[:8])
    with pytest.raises(InputError, match="tiny: the set has 8 rows"):
        run_study([TOY, tiny], Protocol(), runner=None)


@pytest.mark.parametrize("settings", [{"learners": ("svm",)}, {"folds": 1}, {"seed": -1}])
def test_a_senseless_protocol_is_refused(settings):
    with pytest.raises(InputError):
        Protocol(**settings)
