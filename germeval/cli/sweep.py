"""The command that plots the scores against the threshold."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from germeval.cli.options import AsJson, ModelFile, Reading, Running, SkipUnknown
from germeval.cli.paths import check_paths
from germeval.cli.results import print_curve


def sweep(
    model_file: ModelFile,
    file: Annotated[
        Path | None,
        Argument(metavar="FILE", help="Labelled test documents.  [default: the model's out-of-fold scores]"),
    ] = None,
    *,
    output: Annotated[Path, Option("-o", "--output", metavar="PLOT", help="A .png, .svg or .pdf file.")],
    skip_unknown: SkipUnknown = False,
    reading: Reading,
    running: Running,
    as_json: AsJson = False,
) -> None:
    """Plot precision, recall and F1 against the threshold."""
    check_paths([model_file, file], output)
    from germeval.evaluation.curve import threshold_curve
    from germeval.evaluation.matching import gold_corpus
    from germeval.provenance import FileChecksum
    from germeval.report.plots import check_plot_path, plot_sweep
    from germeval.store import load_model

    check_plot_path(output)
    runner, model = running.runner(), load_model(model_file)
    used, gold = FileChecksum.of(model_file), None
    if file:
        documents = reading.like(model).documents([file], model.taxonomy)
        gold = gold_corpus(documents, model.taxonomy, skip_unknown=skip_unknown)
    curve = threshold_curve(model, gold, runner)
    plot_sweep(curve, output)
    print_curve(curve, used, as_json)
    if not as_json:
        print(f"Wrote {output}")
