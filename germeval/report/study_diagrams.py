"""The study's significance graph and critical-difference diagram, each with a panel per measure."""

from collections.abc import Callable

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from germeval.decision.measures import MEASURES
from germeval.report.plots import BLACK, BLUE, ORANGE
from germeval.report.study_tables import LENIENT, MEASURE_NAMES, STRATEGY_NAMES, STRICT
from germeval.study.experiment import Results
from germeval.study.statistics import Comparison

_FAMILY_COLOURS = {"PT": BLUE, "OT": ORANGE}
COLOURS = [_FAMILY_COLOURS.get(name[:2], BLACK) for name in STRATEGY_NAMES]


def significance_figure(results: Results) -> Figure:
    note = (
        "A path of arrows leads from a strategy to each one that is significantly worse (Bergmann–Hommel).\n"
        "Solid: 95% level. Dashed: 90% level only. The numbers are average ranks."
    )
    return _panels(results, _draw_graph, note, height=3.0)


def critical_difference_figure(results: Results) -> Figure:
    note = (
        f"Average ranks over {len(results.rows)} rows of scores; 1 is best. A bar joins strategies whose "
        "ranks lie within\nthe critical difference (Nemenyi, 95% level)."
    )
    return _panels(results, _draw_ranks, note, height=2.5)


def significance_graph(comparison: Comparison) -> nx.DiGraph:
    """Edges from better to worse, with their p-values, apart from those that a longer path implies."""
    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(comparison.average_ranks)))
    graph.add_edges_from(
        (d.better, d.worse, {"p": d.bergmann}) for d in comparison.pairs if d.bergmann < LENIENT
    )
    graph.remove_edges_from(graph.edges - nx.transitive_reduction(graph).edges)
    return graph


def indistinguishable_runs(comparison: Comparison) -> list[tuple[float, float]]:
    """The first and last average rank of each longest run that lies within the critical difference."""
    ranks = np.sort(comparison.average_ranks)
    lasts = np.searchsorted(ranks, ranks + comparison.critical_difference) - 1
    return [
        (ranks[first], ranks[last])
        for first, last in enumerate(lasts)
        if last > first and (first == 0 or last > lasts[first - 1])
    ]


def _panels(results: Results, draw: Callable[[Axes, Comparison], None], note: str, height: float) -> Figure:
    figure = Figure(figsize=(9, height * len(MEASURES)), dpi=130, layout="constrained")
    for axes, measure in zip(figure.subplots(len(MEASURES)), MEASURES, strict=True):
        axes.set_axis_off()
        axes.set_title(MEASURE_NAMES[measure], loc="left", fontweight="bold")
        draw(axes, results.comparison(measure))
    figure.supxlabel(note, fontsize=9, color=BLACK)
    return figure


def _layers(graph: nx.DiGraph, ranks: np.ndarray) -> list[list[int]]:
    """The columns of the graph. A strategy stands right before the first one it beats, for short arrows."""
    depths = {node: depth for depth, layer in enumerate(nx.topological_generations(graph)) for node in layer}
    for node in reversed(list(depths)):
        depths[node] = min((depths[worse] - 1 for worse in graph.successors(node)), default=depths[node])
    by_rank = sorted(graph, key=lambda node: ranks[node])
    return [[node for node in by_rank if depths[node] == depth] for depth in range(max(depths.values()) + 1)]


def _draw_graph(axes: Axes, comparison: Comparison) -> None:
    graph, ranks = significance_graph(comparison), comparison.average_ranks
    if not graph.edges:
        axes.text(0.5, 0.5, "No two strategies differ significantly.", ha="center", color=BLACK)
        return
    layers = _layers(graph, ranks)
    places = {
        node: (x, (len(layer) - 1) / 2 - y) for x, layer in enumerate(layers) for y, node in enumerate(layer)
    }
    boxes = {
        node: axes.text(
            *place,
            f"{STRATEGY_NAMES[node]}  {ranks[node]:.2f}",
            ha="center",
            va="center",
            fontsize=9,
            color=COLOURS[node],
            bbox={"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": COLOURS[node]},
        )
        for node, place in places.items()
    }
    for better, worse, p in graph.edges(data="p"):
        # An arrow that skips a layer bends away from the middle, where it would pass behind a box.
        skips = places[worse][0] - places[better][0] > 1
        bend = skips * (0.2 if places[better][1] + places[worse][1] < 0 else -0.2)
        style = {"arrowstyle": "-|>", "color": "#777777", "linestyle": "-" if p < STRICT else "--"}
        axes.annotate(
            "",
            xy=(-0.08, 0.5),
            xycoords=boxes[worse],
            xytext=(1.08, 0.5),
            textcoords=boxes[better],
            zorder=1,
            arrowprops=style | {"connectionstyle": f"arc3,rad={bend}"},
        ).set_in_layout(False)
    reach = max(3, *map(len, layers)) / 2
    axes.set(xlim=(-0.4, len(layers) - 0.6), ylim=(-reach, reach))


def _draw_ranks(axes: Axes, comparison: Comparison) -> None:
    ranks = comparison.average_ranks
    k, runs = len(ranks), indistinguishable_runs(comparison)
    axes.plot(range(1, k + 1), [0] * k, color=BLACK, linewidth=1, marker=2)
    for tick in range(1, k + 1):
        axes.text(tick, 0.4, str(tick), ha="center", fontsize=9, color=BLACK)
    axes.plot([1, min(1 + comparison.critical_difference, k)], [1.4, 1.4], color=BLACK, marker="|")
    axes.text(0.9, 1.4, f"CD {comparison.critical_difference:.2f}", ha="right", va="center", fontsize=9)
    for level, run in enumerate(runs, 1):
        axes.plot(run, [-0.35 * level] * 2, color="black", linewidth=3, solid_capstyle="round", zorder=3)
    top = -0.35 * len(runs) - 0.6
    for place, strategy in enumerate(np.argsort(ranks, kind="stable")):
        left = place < k / 2
        y, end = top - 0.8 * min(place, k - 1 - place), 0.7 if left else k + 0.3
        axes.plot([ranks[strategy], ranks[strategy], end], [0, y, y], color=COLOURS[strategy], linewidth=1)
        label = f" {STRATEGY_NAMES[strategy]}  {ranks[strategy]:.2f} "
        axes.text(end, y, label, ha="right" if left else "left", va="center", color=COLOURS[strategy])
    axes.set(xlim=(-0.6, k + 1.6), ylim=(top - 0.4 * k, 1.9))
