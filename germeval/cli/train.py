"""The command that trains a model."""

from pathlib import Path
from typing import Annotated

from typer import Option

from germeval.cli.options import (
    AsJson,
    DocumentFiles,
    Labels,
    Reading,
    Running,
    Training,
)
from germeval.cli.paths import check_model_output, check_paths
from germeval.cli.results import describe_training, training_summary
from germeval.cli.terminal import print_json


def train(
    files: DocumentFiles,
    *,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    labels: Labels,
    training: Training,
    reading: Reading,
    running: Running,
    as_json: AsJson = False,
) -> None:
    """Fit a model, its calibration and its thresholds."""
    check_paths([*files, *labels.files, *training.files], output)
    check_model_output(output)
    from germeval.store import save_model
    from germeval.training import train

    recipe, runner = training.load(reading), running.runner()
    corpus = labels.corpus(files, reading)
    model = train(corpus, recipe, runner)
    save_model(model, output)
    if as_json:
        print_json(training_summary(model, corpus))
    else:
        print(f"{describe_training(model, corpus)}\nWrote {output}")
