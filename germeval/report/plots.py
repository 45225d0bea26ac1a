"""Figures. They are drawn without pyplot, so they need no display and share no state."""

from pathlib import Path

from matplotlib.figure import Figure

from germeval.errors import InputError
from germeval.evaluation.curve import Curve
from germeval.formats import atomic_write

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, BLACK = "#0072B2", "#D55E00", "#009E73", "#222222"
PHONE_WIDTH = 4.0
"""The width in inches at which a phone shows the text in its true size."""


def sweep_figure(curve: Curve, *, is_narrow: bool = False, result: tuple[str, float] | None = None) -> Figure:
    """Precision, recall and F1 against the threshold, with the chosen threshold and pt-f1's score.

    A `result`, the name and the F1 of another decision, is marked in the place of those two.
    """
    figure = Figure(figsize=(PHONE_WIDTH, 4.8) if is_narrow else (8, 5.2), layout="constrained")
    axes, sweep = figure.subplots(), curve.sweep
    gives_right_labels = sweep.recall > 0
    axes.plot(
        sweep.thresholds[gives_right_labels], sweep.precision[gives_right_labels], BLUE, label="Precision"
    )
    axes.plot(sweep.thresholds, sweep.recall, ORANGE, label="Recall")
    axes.plot(sweep.thresholds, sweep.f1, BLACK, linewidth=2.5, label="F1")
    if result:
        axes.axhline(result[1], color=GREEN, linestyle="--", label=f"{result[0]}: F1 {result[1]:.3f}")
    else:
        f1 = curve.at_threshold["f1"]
        label = f"Chosen threshold {curve.threshold:.3g}: F1 {f1:.3f}"
        axes.axvline(curve.threshold, color=BLACK, linestyle=":", linewidth=1)
        axes.plot(curve.threshold, f1, "o", color=BLACK, label=label)
    if curve.pt_f1 and not result:
        label = f"pt-f1, with no threshold: F1 {curve.pt_f1['f1']:.3f}"
        axes.axhline(curve.pt_f1["f1"], color=GREEN, linestyle="--", label=label)
    source = "training documents, out of fold" if curve.out_of_fold else "labelled documents"
    axes.set(
        title="" if is_narrow else f"All levels (subtask B), on {curve.documents:,} {source}",
        xlabel=f"Threshold on the {'probability' if curve.pt_f1 else 'margin'}",
        ylabel="Micro-averaged score",
        xlim=(0, 1)
        if curve.pt_f1
        else (min(-1.25, curve.threshold - 0.25), max(1.25, curve.threshold + 0.25)),
        ylim=(0, 1.02),
    )
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=1 if is_narrow else 2, frameon=False)
    return figure


def check_plot_path(path: Path | str) -> None:
    if Path(path).suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"{path}: name a file that ends in one of {', '.join(PLOT_SUFFIXES)}.")


def plot_sweep(curve: Curve, path: Path | str) -> None:
    """Plot precision, recall and F1 against the threshold.

    Parameters
    ----------
    curve : Curve
        What `TaxonomyClassifier.sweep` gives.
    path : str or Path
        A .png, .svg or .pdf file.
    """
    check_plot_path(path)
    with atomic_write(path) as output:
        sweep_figure(curve).savefig(output, format=Path(path).suffix[1:].lower(), dpi=130)
