"""The benchmark's table and plot."""

from contestant import PEERS
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

SHOWN = {"napkinxc": "napkinXC", "omikuji": "Omikuji", "fasttext": "fastText"}
SCORES = ("b", "a", "ndcg", "recall")
AXES = {"training_seconds": "Training, seconds", "documents_per_second": "Prediction, documents a second"}


def table(rows):
    lines = [
        "| Corpus | Training set | System | Subtask B | Subtask A | nDCG@5 | Recall@20 | Training "
        "| Documents/s | Peak memory |",
        "|---|--:|---|--:|--:|--:|--:|--:|--:|--:|",
    ]
    lines += [
        f"| {r['corpus']} | {r['training_documents']:,} | {SHOWN.get(r['system'], '`' + r['system'] + '`')} "
        f"| {' | '.join(format(r[key], '.3f') if r[key] else '' for key in SCORES)} "
        f"| {r['training_seconds']:.2f} s | {r['documents_per_second']:,.0f} "
        f"| {r['peak_gigabytes']:.1f} GB |"
        for r in rows
    ]
    return "\n".join(lines)


def draw(rows, path):
    corpora = list(dict.fromkeys(row["corpus"] for row in rows))
    figure = Figure((4.2 * len(corpora), 6.5), layout="constrained")
    for column, corpus in zip(figure.subplots(2, len(corpora), squeeze=False).T, corpora, strict=True):
        column[0].set_title(corpus)
        for axes, (key, caption) in zip(column, AXES.items(), strict=True):
            for row in (row for row in rows if row["corpus"] == corpus):
                point, colour = (row[key], row["b"]), "#777777" if row["system"] in PEERS else "#0b6bcb"
                axes.scatter(*point, color=colour)
                name = SHOWN.get(row["system"], row["system"])
                axes.annotate(name, point, (0, 6), textcoords="offset points", ha="center", color=colour)
            axes.set(xscale="log", xlabel=caption, ylabel="Micro-F1, subtask B")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.margins(0.2)
            axes.grid(alpha=0.25)
    figure.savefig(path, dpi=90)
