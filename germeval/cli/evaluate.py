"""The command that scores predictions."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from germeval.cli.options import AsJson, Cores, Labels, Reading
from germeval.cli.paths import check_paths
from germeval.cli.results import AllLabels, print_evaluation


def evaluate(
    gold: Annotated[
        Path, Argument(metavar="GOLD", help="A file with the correct labels, in any supported format.")
    ],
    predictions: Annotated[Path, Argument(metavar="PREDICTIONS", help="A file with the predicted labels.")],
    *,
    against: Annotated[
        Path | None,
        Option(
            metavar="OTHER",
            help="A second file of predictions. The difference in F1 is tested for significance.",
        ),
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
