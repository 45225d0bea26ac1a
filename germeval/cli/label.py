"""The command that labels documents."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from germeval.cli.options import AllScores, Deciding, DocumentFiles, ModelFile, Reading, Running
from germeval.cli.paths import check_paths


def predict(
    model_file: ModelFile,
    files: DocumentFiles,
    *,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="OUT",
            help="A .jsonl, .csv, .xlsx, .xml (ONIX), .txt or .zip (GermEval) file.  "
            "[default: JSON Lines on standard output]",
        ),
    ] = None,
    all_scores: AllScores = False,
    deciding: Deciding,
    reading: Reading,
    running: Running,
) -> None:
    """Label documents with a trained model."""
    output = None if str(output) == "-" else output
    check_paths([model_file, *files], output)
    from germeval.formats import check_output, write_predictions
    from germeval.store import load_model

    check_output(output, files)
    decision, runner = deciding.decision(), running.runner()
    model = load_model(model_file)
    labelled = model.label(reading.documents(files, model.taxonomy), decision, runner, all_scores=all_scores)
    # A bar would be drawn over results that go to the terminal.
    if runner.progress and (output or not sys.stdout.isatty()):
        labelled = iter(runner.progress(labelled, "Labelling", None))
    write_predictions(
        output, labelled, model.taxonomy, sources=files, options=reading.options(model.taxonomy)
    )
