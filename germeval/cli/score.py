"""The commands that score predictions and thresholds."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from germeval.cli.options import AsJson, Cores, Labels, ModelFile, Reading, Running, SkipUnknown
from germeval.cli.paths import check_paths
from germeval.cli.results import AllLabels, print_curve, print_evaluation


def evaluate(
    gold: Annotated[
        Path, Argument(metavar="GOLD", help="The right labels, in any format that holds labels.")
    ],
    predictions: Annotated[Path, Argument(metavar="PREDICTIONS", help="The labels to score, likewise.")],
    *,
    against: Annotated[
        Path | None, Option(metavar="OTHER", help="Other predictions, to test the difference in F1.")
    ] = None,
    labels: Labels,
    reading: Reading,
    cores: Cores,
    all_labels: AllLabels = False,
    as_json: AsJson = False,
) -> None:
    """Score predictions against gold labels."""
    check_paths([gold, predictions, against, *labels.files])
    from germeval.validation.comparison import evaluate

    result = evaluate(
        gold,
        predictions,
        hierarchy=labels.taxonomy(reading),
        against=against,
        skip_unknown=labels.skip_unknown,
        options=reading.options(),
        runner=cores.runner(),
    )
    print_evaluation(result, as_json, all_labels)


def sweep(
    model_file: ModelFile,
    file: Annotated[
        Path | None,
        Argument(metavar="FILE", help="Labelled documents.  [default: the model's out-of-fold scores]"),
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
    from germeval.report.plots import check_plot_path, plot_sweep
    from germeval.store import load_model
    from germeval.validation.curve import threshold_curve
    from germeval.validation.matching import gold_corpus

    check_plot_path(output)
    runner, model = running.runner(), load_model(model_file)
    gold = None
    if file:
        gold = gold_corpus(
            reading.documents([file], model.taxonomy), model.taxonomy, skip_unknown=skip_unknown
        )
    curve = threshold_curve(model, gold, runner)
    plot_sweep(curve, output)
    print_curve(curve, as_json)
    if not as_json:
        print(f"Wrote {output}")
