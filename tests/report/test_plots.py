import numpy as np
import pytest

from germeval.decision.threshold import Sweep
from germeval.evaluation.curve import Curve
from germeval.report.plots import sweep_figure

SWEEP = Sweep(
    np.array([0, 0.5, 1]), np.array([0.2, 0.8, 0]), np.array([1, 0.6, 0]), np.array([0.33, 0.69, 0])
)


@pytest.mark.parametrize("pt_f1", [{"f1": 0.61}, None])
def test_the_sweep_marks_the_threshold_and_probabilistic_thresholding(pt_f1):
    (axes,) = sweep_figure(Curve(SWEEP, 0.5, {"f1": 0.69}, pt_f1, 100, out_of_fold=False)).axes
    lines = {line.get_label().split()[0]: line for line in axes.lines}
    assert lines["Chosen"].get_xydata().tolist() == [[0.5, 0.69]]
    assert lines["Precision"].get_ydata().tolist() == [0.2, 0.8]
    if pt_f1:
        assert set(lines["pt-f1,"].get_ydata()) == {0.61}
    else:
        assert "pt-f1," not in lines
        assert "margin" in axes.get_xlabel()
