"""The command that scores predictions."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from germeval.cli.options import AsJson, Cores, Labels, Reading
from germeval.cli.paths import check_paths
from germeval.cli.results import AllLabels, print_evaluation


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
    """Score predictions against gold labels.

    --hierarchy may name the model that made the predictions, to use its taxonomy.
    """
    check_paths([gold, predictions, against, *labels.files])
    from germeval.evaluation.comparison import as_model, evaluate

    result = evaluate(
        gold,
        predictions,
        hierarchy=as_model(labels.hierarchy) or labels.taxonomy(reading, [gold]),
        against=against,
        skip_unknown=labels.skip_unknown,
        options=reading.options(),
        runner=cores.runner(),
    )
    print_evaluation(result, as_json, all_labels, cuts_scores=True)
