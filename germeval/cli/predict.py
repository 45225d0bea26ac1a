"""The command that labels documents."""

from pathlib import Path
from typing import Annotated

from typer import Option

from germeval.cli.loading import load_for_labelling
from germeval.cli.options import (
    AllScores,
    Deciding,
    DocumentFiles,
    ExcludeFile,
    ModelFile,
    Reading,
    Refine,
    Running,
    Top,
)
from germeval.cli.paths import check_paths
from germeval.cli.results import describe_model
from germeval.cli.schemes import (
    CodeLists,
    CrosswalkFile,
    load_crosswalk,
    warn_of_breaches,
    warn_of_other_genres,
)
from germeval.cli.terminal import print_notice, shown_labelling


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
            help="A .jsonl, .csv, .xlsx, .xml (ONIX, MARCXML), .mrc, .txt or .zip (GermEval) file.  "
            "[default: JSON Lines on standard output]",
        ),
    ] = None,
    crosswalk_file: CrosswalkFile = None,
    code_lists: CodeLists = None,
    exclude_file: ExcludeFile = None,
    all_scores: AllScores = False,
    top: Top = None,
    refine: Refine = False,
    deciding: Deciding,
    reading: Reading,
    running: Running,
) -> None:
    """Label documents with a trained model."""
    output = None if str(output) == "-" else output
    check_paths([model_file, *files, crosswalk_file, *(code_lists or ()), exclude_file], output)
    from germeval.decision.predictions import check_top
    from germeval.formats import check_output, is_feed, write_predictions

    check_output(output, files)
    check_top(top, all_scores)
    runner = running.runner()
    loaded = load_for_labelling(model_file, deciding, reading, exclude_file, refine=refine)
    model, reading = loaded.model, loaded.reading
    crosswalk = load_crosswalk(crosswalk_file, model.taxonomy, code_lists)
    documents = reading.documents(files, model.taxonomy)
    labelled = model.label(documents, loaded.decision, runner, all_scores=all_scores, top=top)
    if crosswalk:
        labelled = warn_of_other_genres(crosswalk.apply(labelled), model.taxonomy)
    if not is_feed(output):  # A feed's writer judges each record as a whole.
        labelled = warn_of_breaches(labelled)
    shown = shown_labelling(labelled, runner.progress, output)
    write_predictions(output, shown, loaded.taxonomy, sources=files, options=reading.options(model.taxonomy))
    if output:
        print_notice(f"Wrote {output}")
    print_notice(describe_model(loaded.checksum))
