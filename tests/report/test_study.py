import csv
import io

import numpy as np

from germeval.report.study_diagrams import indistinguishable_runs, significance_graph
from germeval.report.study_tables import as_latex, as_markdown, scores_csv, tables
from germeval.study.experiment import Results
from germeval.study.statistics import compare


def results(name="toy"):
    scores = np.tile([0.1, 0.8, 0.7, 0.6, 0.5, 0.4, 0.2, 0.2], (30, 1))
    return Results(((name, "br"),) * 30, dict.fromkeys(("f1", "accuracy", "hamming"), scores))


def test_high_f1_and_low_hamming_loss_rank_first():
    f1, _, hamming, significant = map(as_markdown, tables(results()))
    assert "| BR | toy | 10.00 (8) | 80.00 (1) | 70.00 (2) |" in f1
    assert "| 20.00 (6.5) | 20.00 (6.5) |" in f1
    assert "| BR | toy | 10.00 (1) | 80.00 (8) |" in hamming
    assert "| F1 | PT F1 | Base |" in significant
    assert "| Hamming loss | Base | PT F1 |" in significant
    assert "| OT Ham | Meta |" not in significant


def test_a_data_sets_name_stays_text_in_every_format():
    odd = results("=a_b|<i>&%")
    assert r"| =a\_b\|\<i\>\&% |" in as_markdown(tables(odd)[0])
    assert r"& =a\_b\textbar{}\textless{}i\textgreater{}\&\% &" in as_latex(tables(odd)[0])
    assert next(csv.DictReader(io.StringIO(scores_csv(odd))))["dataset"] == "'=a_b|<i>&%"


def test_the_graph_leaves_out_arrows_that_a_path_implies():
    assert set(significance_graph(compare(np.tile([3, 1, 2], (30, 1)))).edges) == {(1, 2), (2, 0)}


def test_bars_join_the_longest_runs_within_the_critical_difference():
    comparison = compare(np.tile([1, 2, 3, 4], (5, 1)))
    assert 2 < comparison.critical_difference < 3
    assert indistinguishable_runs(comparison) == [(1, 3), (2, 4)]
