"""The command that writes the evaluation report."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from germeval.cli.flags import with_flags
from germeval.cli.options import AsJson, Deciding, ModelFile, Reading, Running, SkipUnknown
from germeval.cli.paths import check_paths
from germeval.cli.terminal import print_json
from germeval.errors import InputError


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
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: the report is a web page. Name a file that ends in .html.")
    from germeval.evaluation.matching import gold_corpus
    from germeval.formats.io.files import input_name
    from germeval.report.findings import Findings
    from germeval.report.page import write_report
    from germeval.store import load_model

    decision, runner, model = deciding.decision(reading), running.runner(), load_model(model_file)
    model = replace(model, taxonomy=model.taxonomy_in(reading.language))
    documents = reading.like(model).documents([file], model.taxonomy)
    gold = gold_corpus(documents, model.taxonomy, skip_unknown=skip_unknown)
    findings = Findings.of(model, gold, decision, runner)
    title = f"{model_file.stem} on {Path(input_name(file)).name}"
    subtitle = f"Recipe: {model.recipe.name}. Decision: {_as_flags(deciding) or decision.rule}."
    beyond_threshold = _as_flags(replace(deciding, threshold=None))
    write_report(findings, output, title=title, subtitle=subtitle, decision=beyond_threshold)
    if as_json:
        print_json(findings.scores | {"files": [str(output)]})
    else:
        print(f"F1 on all levels is {findings.scores['subtask_b']['f1']:.4f}.\nWrote {output}")


def _as_flags(deciding: Deciding) -> str:
    given = ((flag.name, getattr(deciding, flag.name), flag.default) for flag in fields(deciding))
    return with_flags(" ".join(f"`{name}={value}`" for name, value, default in given if value != default))
