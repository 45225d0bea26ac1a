import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import f1_score, hamming_loss, jaccard_score, precision_recall_fscore_support

from germeval.decision.threshold import apply_threshold, sweep, tune_one_threshold, tune_threshold


def calibrated(n_documents, seed=0):
    random = np.random.default_rng(seed)
    probabilities = (random.random((n_documents, 8)) ** 3).round(2).astype(np.float32)
    return csr_array(probabilities), csr_array(random.random(probabilities.shape) < probabilities + 0.01)


def test_a_stored_margin_of_zero_counts_and_an_unreached_label_does_not():
    margins = csr_array(([0.0, -0.25, -0.3], [2, 0, 1], [0, 3]), shape=(1, 4))
    assert apply_threshold(margins, -0.25).indices.tolist() == [0, 2]
    assert margins.indices.tolist() == [2, 0, 1]


@pytest.mark.parametrize("as_margins", [False, True])
def test_the_sweep_agrees_with_scikit_learn(as_margins):
    scores, truth = calibrated(100)
    if as_margins:
        scores.data = 4 * scores.data - 2
    curve = sweep(scores, truth)
    assert curve.thresholds[0] <= scores.data.min() < scores.data.max() <= curve.thresholds[-1]
    for i in range(0, len(curve.thresholds), 14):
        given = apply_threshold(scores, curve.thresholds[i])
        expected = precision_recall_fscore_support(truth, given, average="micro", zero_division=0)[:3]
        assert (curve.precision[i], curve.recall[i], curve.f1[i]) == pytest.approx(expected)


def test_the_tuned_threshold_of_calibrated_scores_gives_the_best_f1_on_other_documents():
    scores, truth = calibrated(20_000)
    threshold = tune_threshold(scores[:2000], truth[:2000])
    curve = sweep(scores[2000:], truth[2000:])
    assert np.interp(threshold, curve.thresholds, curve.f1) > curve.f1.max() - 0.001


def test_separable_scores_are_cut_at_a_half():
    scores = np.array([[0.9, 0.1], [0.05, 0.7]])
    assert tune_threshold(csr_array(scores), csr_array(scores > 0.5)) == 0.5


def test_with_no_evidence_the_threshold_is_a_half():
    assert tune_threshold(csr_array((3, 2)), csr_array((3, 2), dtype=bool)) == 0.5


@pytest.mark.parametrize(
    ("measure", "quality"),
    [
        ("f1", lambda truth, given: f1_score(truth, given, average="samples", zero_division=1)),
        ("accuracy", lambda truth, given: jaccard_score(truth, given, average="samples", zero_division=1)),
        ("hamming", lambda truth, given: -hamming_loss(truth, given)),
    ],
)
def test_one_threshold_is_the_best_for_its_measure(measure, quality):
    scores, truth = calibrated(60)
    best = max(quality(truth, apply_threshold(scores, t)) for t in np.unique(scores.data))
    tuned = tune_one_threshold(scores, truth, measure)
    assert quality(truth, apply_threshold(scores, tuned)) == pytest.approx(best)
