import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.stats import binomtest

from germeval.metrics.intervals import Share
from germeval.reviewing.audit_statistics import AuditedTitles, summarise_audit


def audited(n_right, n, promised=0.9):
    return summarise_audit(
        AuditedTitles(np.arange(n) < n_right, *np.ones((2, n)), np.full(n, promised)), promised
    )


@given(st.integers(0, 300), st.integers(0, 300))
def test_titles_with_one_label_get_the_exact_binomial_interval(n_right, n_wrong):
    found = audited(n_right, n := n_right + n_wrong)
    expected = binomtest(n_right, n).proportion_ci() if n else (0, 1)
    assert (found["low"], found["high"]) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("n_right", "n", "verdict"),
    [(75, 100, "falls short"), (50, 50, "holds"), (45, 50, "too few"), (0, 0, "too few")],
)
def test_the_verdict(n_right, n, verdict):
    found = audited(n_right, n)
    assert (found["verdict"], found["more_needed"] > 0) == (verdict, verdict == "too few")


@pytest.mark.parametrize("n_right", [41, 45, 47])
def test_so_many_more_titles_settle_it_and_far_fewer_do_not(n_right):
    total = 50 + audited(n_right, 50)["more_needed"]
    enough, fewer = (50 * round(factor * total / 50) for factor in (1.4, 0.6))
    assert audited(n_right * enough // 50, enough)["verdict"] != "too few"
    assert audited(n_right * fewer // 50, fewer)["verdict"] == "too few"


def test_the_interval_covers_where_a_titles_labels_fail_together_and_rates_differ():
    rng, weights = np.random.default_rng(0), np.repeat([1.0, 9.0], [60, 40])
    chances = np.repeat([0.98, 0.85], [60, 40])
    true, covered = np.average(chances, weights=weights), 0
    for _ in range(1000):
        sizes = rng.integers(1, 7, size=100)
        low, high = Share.of_documents(sizes * (rng.random(100) < chances), sizes, weights).interval
        covered += low <= true <= high
    assert 945 <= covered <= 995
