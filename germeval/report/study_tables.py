"""The study's scores as CSV, and its four tables in Markdown and LaTeX."""

import csv
import io
import re
from dataclasses import dataclass

from germeval.decision.measures import MEASURES
from germeval.decision.strategies import STRATEGIES
from germeval.formats import needs_guard
from germeval.study.experiment import Results

MEASURE_NAMES = {"f1": "F1", "accuracy": "Accuracy", "hamming": "Hamming loss"}
LEARNER_NAMES = {"br": "BR", "iblr": "IBLR", "ecc": "ECC*"}
STRATEGY_NAMES = ("Base", "PT F1", "PT Acc", "PT Ham", "OT F1", "OT Acc", "OT Ham", "Meta")
STRICT, LENIENT = 0.05, 0.1
"""The paper's levels of significance."""

_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: list[str]
    groups: list[list[list[str]]]
    """Rows, in groups that a rule separates."""
    n_text_columns: int


def score_records(results: Results) -> list[dict[str, str | float]]:
    return [
        {
            "dataset": data_set,
            "learner": learner,
            "strategy": strategy,
            "measure": measure,
            "value": float(results.scores[measure][row, column]),
        }
        for row, (data_set, learner) in enumerate(results.rows)
        for column, strategy in enumerate(STRATEGIES)
        for measure in MEASURES
    ]


def scores_csv(results: Results) -> str:
    records, text = score_records(results), io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), lineterminator="\n")
    writer.writeheader()
    for record in records:
        name = str(record["dataset"])
        writer.writerow(record | {"dataset": f"'{name}" if needs_guard(name) else name})
    return text.getvalue()


def tables(results: Results) -> list[Table]:
    return [*(_score_table(results, measure) for measure in MEASURES), _significance_table(results)]


def _score_table(results: Results, measure: str) -> Table:
    groups: dict[str, list[list[str]]] = {}
    rows = zip(results.rows, results.scores[measure], results.ranks(measure), strict=True)
    for (data_set, learner), scores, ranks in rows:
        cells = (f"{100 * score:.2f} ({rank:g})" for score, rank in zip(scores, ranks, strict=True))
        groups.setdefault(learner, []).append([LEARNER_NAMES[learner], data_set, *cells])
    comparison = results.comparison(measure)
    return Table(
        MEASURE_NAMES[measure],
        "In percent, averaged over instances, with each row's ranks in brackets. "
        f"Friedman's statistic is {comparison.friedman:.1f} (p = {comparison.friedman_p:.2g}).",
        ["Learner", "Data set", *STRATEGY_NAMES],
        [*groups.values(), [["All", "Average rank", *(f"{rank:.2f}" for rank in comparison.average_ranks)]]],
        n_text_columns=2,
    )


def _significance_table(results: Results) -> Table:
    def with_level(p: float) -> list[str]:
        return [f"{p:.2e}", "95" if p < STRICT else "90" if p < LENIENT else "-"]

    groups = [
        [
            [
                MEASURE_NAMES[measure],
                STRATEGY_NAMES[pair.better],
                STRATEGY_NAMES[pair.worse],
                *with_level(pair.nemenyi),
                *with_level(pair.bergmann),
            ]
            for pair in results.comparison(measure).pairs
            if pair.bergmann < LENIENT
        ]
        or [[MEASURE_NAMES[measure], "none", *[""] * 5]]
        for measure in MEASURES
    ]
    return Table(
        "Significant differences",
        "The pairs that differ at the 90% level by the Bergmann-Hommel procedure, with adjusted p-values.",
        ["Measure", "Better", "Worse", "Nemenyi p", "Level", "Bergmann p", "Level"],
        groups,
        n_text_columns=3,
    )


def as_markdown(table: Table) -> str:
    def line(cells: list[str]) -> str:
        escaped = (re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(cell.split())) for cell in cells)
        return f"| {' | '.join(escaped)} |"

    rule = ["---" if i < table.n_text_columns else "--:" for i in range(len(table.header))]
    rows = [table.header, rule, *(row for group in table.groups for row in group)]
    return "\n".join([f"## {table.title}", "", table.caption, "", *map(line, rows), ""])


def as_latex(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(" ".join(cell.split()).translate(_LATEX_ESCAPES) for cell in cells) + r" \\"

    columns = "l" * table.n_text_columns + "r" * (len(table.header) - table.n_text_columns)
    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(text for group in [[table.header], *table.groups] for text in (r"\hline", *map(line, group))),
            r"\hline",
            r"\end{tabular}",
            rf"\caption{{{table.title}. {table.caption.translate(_LATEX_ESCAPES)}}}",
            r"\end{table*}",
            "",
        ]
    )
