"""Figures of how far the probabilities can be trusted."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from germeval.metrics import Reliability
from germeval.metrics.intervals import Share
from germeval.report.findings import Delivered
from germeval.report.plots import BLACK, BLUE, ORANGE, PHONE_WIDTH
from germeval.reviewing.acceptance import Acceptance

MOST_POINTS = 500


def reliability_figure(reliability: Reliability) -> Figure:
    """The share of right labels against their probability, with 95% intervals."""
    figure, axes = _figure("Predicted probability", "Share of correct labels")
    filled = reliability.counts > 0
    counts = reliability.counts[filled]
    stated, right = reliability.expected[filled] / counts, reliability.right[filled] / counts
    intervals = [Share.of(*of_bin).interval for of_bin in zip(reliability.right[filled], counts, strict=True)]
    axes.plot([0, 1], [0, 1], color=BLACK, linestyle=":", linewidth=1, label="Perfect")
    low, high = np.reshape(intervals, (-1, 2)).T
    axes.vlines(stated, low, high, BLUE, alpha=0.4, linewidth=3)
    axes.plot(stated, right, "o-", color=BLUE, markersize=4, label="Measured, with 95% intervals")
    axes.set(ylim=(0, 1.01))
    figure.legend(loc="outside lower center", frameon=False)
    return figure


def acceptance_figure(
    acceptance: Acceptance, n_documents: int, deliveries: Mapping[float, Delivered]
) -> Figure:
    """Precision against the share accepted, surest documents first, and where `review` ends up."""
    figure, axes = _figure("Documents accepted", "Precision of their most specific labels")
    precision = np.cumsum(acceptance.right) / np.cumsum(acceptance.written)
    # The first few documents give nothing but noise.
    shown = np.unique(np.linspace(len(precision) // 50, len(precision) - 1, MOST_POINTS).astype(int))
    if len(precision):
        axes.plot(
            (shown + 1) / n_documents, precision[shown], color=BLUE, label="Most confident documents first"
        )
    reached = {asked: each for asked, each in deliveries.items() if each.precision.whole}
    points = (
        [each.accepted.value or 0 for each in reached.values()],
        [each.precision.value or 0 for each in reached.values()],
    )
    axes.plot(*points, "o", color=ORANGE, clip_on=False, label="Review, by target precision")
    # Where several precisions end at one point, it is named by the highest.
    for (x, y), asked in {
        (x, y): asked for asked, x, y in sorted(zip(reached, *points, strict=True))
    }.items():
        axes.annotate(f"{asked:.0%}", (x, y), (-5, -12), textcoords="offset points", color=ORANGE, ha="right")
    axes.set(ylim=(max(min(axes.get_ylim()[0], 0.7) - 0.05, 0), 1.01))
    figure.legend(loc="outside lower center", frameon=False)
    return figure


def _figure(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(PHONE_WIDTH, 4), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=xlabel, ylabel=ylabel, xlim=(0, 1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes
