"""The files that a study leaves."""

from contextlib import ExitStack
from pathlib import Path

from germeval.formats import atomic_write
from germeval.report.study_diagrams import critical_difference_figure, significance_figure
from germeval.report.study_tables import as_latex, as_markdown, scores_csv, tables
from germeval.study.experiment import Results

STUDY_FILES = ("scores.csv", "tables.md", "tables.tex", "significance.png", "critical-difference.png")


def write_study(results: Results, folder: Path) -> None:
    """Write `STUDY_FILES`. None takes its place before all are complete."""
    with ExitStack() as stack:
        scores, markdown, latex, graph, diagram = (
            stack.enter_context(atomic_write(folder / name)) for name in STUDY_FILES
        )
        scores.write(scores_csv(results).encode())
        for file, render in ((markdown, as_markdown), (latex, as_latex)):
            file.write("\n".join(map(render, tables(results))).encode())
        significance_figure(results).savefig(graph, format="png")
        critical_difference_figure(results).savefig(diagram, format="png")
