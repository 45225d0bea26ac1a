import re

import numpy as np
import pytest
from scipy.stats import friedmanchisquare

from germeval.study.statistics import compare, rank_rows

NAMES = ["Base", "PT_{F_1}", "PT_{AC}", "PT_{Hl}", "OT_{F_1}", "OT_{AC}", "OT_{Hl}", "Meta"]
# Table 5 of Quevedo, Luaces and Bahamonde (2012), for F1.
BERGMANN = [
    *(4.93e-19, 8.88e-16, 2.39e-14, 1.38e-11, 4.15e-08, 8.56e-07, 2.90e-06, 1.49e-05, 2.99e-05, 1.24e-04),
    *(1.51e-04, 3.16e-04, 4.45e-04, 9.64e-04, 2.03e-03, 2.62e-03, 6.29e-03, 1.33e-02, 2.61e-02, 7.13e-02),
]


@pytest.fixture(scope="module")
def papers_f1(shared_data):
    """The comparison of the ranks in the paper's Table 2."""
    text = (shared_data.parent / "sources" / "probabilistic-thresholding.txt").read_text(encoding="utf-8")
    table = text[text.index("\nBR\t") : text.index("Avg. rank")]
    return compare(np.array(re.findall(r"\(([\d.]+)\)", table), float).reshape(30, 8))


def test_the_papers_ranks_give_its_average_ranks(papers_f1):
    assert papers_f1.average_ranks == pytest.approx(
        [6.80, 1.73, 2.28, 4.18, 3.83, 4.53, 7.60, 5.03], abs=0.005
    )


def test_the_papers_ranks_give_its_bergmann_p_values(papers_f1):
    significant = [pair for pair in papers_f1.pairs if pair.bergmann < 0.1]
    assert [pair.bergmann for pair in significant] == pytest.approx(BERGMANN, rel=0.005, abs=0)
    assert (NAMES[significant[0].better], NAMES[significant[0].worse]) == ("PT_{F_1}", "OT_{Hl}")


def test_the_papers_nemenyi_column_is_28_times_ours(papers_f1):
    ours = [papers_f1.pairs[i].nemenyi for i in (0, 1, 19)]
    assert 28 * np.array(ours) == pytest.approx([1.38e-17, 3.31e-14, 11.2], rel=0.005, abs=0)


def test_friedman_agrees_with_scipy():
    losses = np.random.default_rng(0).random((12, 5)) + np.arange(5) / 10
    comparison = compare(rank_rows(losses))
    assert (comparison.friedman, comparison.friedman_p) == pytest.approx(friedmanchisquare(*losses.T))


def test_the_critical_difference_is_demsars():
    assert compare(np.tile([1, 2, 3, 4], (14, 1))).critical_difference == pytest.approx(1.25, abs=0.005)


def test_scores_that_differ_by_rounding_error_tie_and_nothing_is_significant():
    comparison = compare(rank_rows(np.array([[0.1 + 0.2, 0.3, 0.3]] * 40)))
    assert comparison.average_ranks.tolist() == [2, 2, 2]
    assert comparison.friedman_p == min(pair.bergmann for pair in comparison.pairs) == 1
