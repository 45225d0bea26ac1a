"""The whole job in one command: train, predict, write a submission, and score it."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from germeval.cli.options import AsJson, Deciding, Labels, Reading, Running, Training, UnlabelledFiles
from germeval.cli.paths import check_paths
from germeval.cli.results import AllLabels, describe_training, print_evaluation, training_summary
from germeval.cli.staging import all_or_nothing
from germeval.cli.terminal import print_json
from germeval.errors import InputError
from germeval.wording import counted

log = logging.getLogger(__name__)

OUTPUTS = MODEL, ANSWER, SUBMISSION, PLOT = "model.germeval", "answer.txt", "submission.zip", "sweep.png"
EXAMPLE_FOLDER = Path("submissions/example")


def run(
    *,
    train_files: Annotated[
        list[Path] | None,
        Option("--train", metavar="FILE", help="Labelled documents to train on. Can be repeated."),
    ] = None,
    test_file: Annotated[
        Path | None,
        Option(
            "--test",
            metavar="FILE",
            help="The documents to label. If they have labels, the predictions are scored.",
        ),
    ] = None,
    folder: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help=f"The folder for {', '.join(OUTPUTS)}.")
    ] = None,
    example: Annotated[
        bool, Option("--example", help=f"Use the included example data. -o defaults to {EXAMPLE_FOLDER}.")
    ] = False,
    unlabelled: UnlabelledFiles = None,
    labels: Labels,
    training: Training,
    deciding: Deciding,
    reading: Reading,
    running: Running,
    all_labels: AllLabels = False,
    as_json: AsJson = False,
) -> None:
    """Train, label a test file, and write a GermEval submission."""
    if example:
        if train_files or test_file or labels.hierarchy:
            raise InputError("--example brings its own files. Leave out --train, --test and --hierarchy.")
        from importlib.resources import files

        shipped = Path(str(files("germeval_example") / "data"))
        train_files, test_file = [shipped / "train.jsonl"], shipped / "test.jsonl"
        labels = replace(labels, hierarchy=shipped.parent / "hierarchy" / "example.txt")
        folder = folder or EXAMPLE_FOLDER
    train_files, unlabelled = train_files or [], unlabelled or []
    if not ((train_files or unlabelled) and test_file and folder):
        raise InputError("Give --train FILE, --test FILE and -o DIR, or try germeval run --example.")
    check_paths(
        [*train_files, *unlabelled, test_file, *labels.files, *training.files],
        *(folder / name for name in OUTPUTS),
    )

    from germeval.evaluation.curve import gold_curve, threshold_curve
    from germeval.evaluation.matching import gold_corpus
    from germeval.evaluation.scoring import decide_documents, evaluate_decided
    from germeval.formats import check_answer_ids, write_predictions
    from germeval.provenance import FileChecksum, checksums_of
    from germeval.report.plots import plot_sweep
    from germeval.schemes import rules_for
    from germeval.store import save_model
    from germeval.training import train

    recipe, runner = training.load(reading), running.runner()
    decision = deciding.decision_for(recipe, reading)
    corpus = labels.corpus(train_files, reading, unlabelled)
    rules_for(corpus.taxonomy, decision.scheme)  # It refuses other labels now, and not after training.
    test = list(reading.documents([test_file], corpus.taxonomy))
    if not test:
        raise InputError(f"{test_file}: there are no documents in it. Give --test the file to label.")
    check_answer_ids(folder / ANSWER, test)
    gold = None
    if any(document.labels and not document.is_unchecked for document in test):
        gold = gold_corpus(
            test,
            corpus.taxonomy,
            widens=False,
            skip_unknown=labels.skip_unknown,
        )

    checksums = checksums_of([*train_files, *unlabelled, *labels.files, *training.files, reading.relabel])
    model = reading.remembered_by(train(corpus, recipe, runner)).trained_from(checksums)
    decided = decide_documents(model, test, decision, runner)
    predictions = model.predictions(test, decided)
    if gold and len(gold) < len(test):  # No id repeats, so it lacks only unchecked and split documents.
        decided = decide_documents(model, gold.documents, decision, runner)
    scores = evaluate_decided(model, gold, decided) if gold else {}
    with all_or_nothing(folder, MODEL, [ANSWER, SUBMISSION, PLOT]) as staging:
        save_model(model, staging / MODEL)
        saved = FileChecksum.of(staging / MODEL)
        for name in (ANSWER, SUBMISSION):
            write_predictions(staging / name, zip(test, predictions, strict=True), model.taxonomy)
        if gold:
            plot_sweep(gold_curve(model, gold, decided.scores, decision.threshold), staging / PLOT)
        elif model.tuning.held_out is not None:
            plot_sweep(threshold_curve(model, threshold=decision.threshold), staging / PLOT)
        else:
            log.warning("%s was not written: with this recipe, the plot needs a labelled test file.", PLOT)

    if as_json:
        print_json(training_summary(model, corpus, saved) | scores)
        return
    if scores:
        print_evaluation(scores, as_json, all_labels)
    written = [name for name in OUTPUTS if (folder / name).exists()]
    print(describe_training(model, corpus, saved))
    print(f"Labelled {counted(len(test), 'document')}, and wrote {', '.join(written)} in {folder}")
