"""The command that writes the evaluation report."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from germeval.cli.flags import with_flags
from germeval.cli.loading import load_for_labelling
from germeval.cli.options import AsJson, Deciding, ModelFile, Reading, Running, SkipUnknown
from germeval.cli.paths import check_paths
from germeval.cli.results import describe_model, model_summary
from germeval.cli.terminal import print_json


def report(
    model_file: ModelFile,
    file: Annotated[
        Path, Argument(metavar="FILE", help="Labelled documents that the model was not trained on.")
    ],
    *,
    output: Annotated[Path, Option("-o", "--output", metavar="OUT.html", help="The page to write.")],
    skip_unknown: SkipUnknown = False,
    deciding: Deciding,
    reading: Reading,
    running: Running,
    as_json: AsJson = False,
) -> None:
    """Write an evaluation report as one HTML file."""
    check_paths([model_file, file], output)
    from germeval.formats import input_name
    from germeval.report.page import write_report

    runner = running.runner()
    loaded = load_for_labelling(model_file, deciding, reading)
    model, checksum = replace(loaded.model, taxonomy=loaded.taxonomy), loaded.checksum
    scores = write_report(
        model,
        loaded.reading.documents([file], model.taxonomy),
        output,
        loaded.decision,
        runner,
        title=f"{model_file.stem} on {Path(input_name(file)).name}",
        model_name=str(checksum),
        decision_name=_as_flags(deciding),
        skip_unknown=skip_unknown,
    )
    if as_json:
        print_json(model_summary(checksum) | scores | {"files": [str(output)]})
    else:
        print(f"F1 on all levels is {scores['subtask_b']['f1']:.4f}.")
        print(f"{describe_model(checksum)}\nWrote {output}")


def _as_flags(deciding: Deciding) -> str:
    given = ((flag.name, getattr(deciding, flag.name), flag.default) for flag in fields(deciding))
    return with_flags(" ".join(f"`{name}={value}`" for name, value, default in given if value != default))
