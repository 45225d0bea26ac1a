"""The command that cross-validates a recipe."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from germeval.cli.options import (
    AllScores,
    AsJson,
    Deciding,
    DocumentFiles,
    Labels,
    Reading,
    Running,
    Top,
    Training,
    UnlabelledFiles,
)
from germeval.cli.paths import check_paths
from germeval.cli.results import AllLabels, print_evaluation
from germeval.cli.terminal import print_table
from germeval.errors import InputError


def cv(
    files: DocumentFiles,
    *,
    folds: Annotated[int, Option(metavar="N", help="The number of folds.")] = 5,
    shuffle: Annotated[
        bool,
        Option(
            help="Assign documents to folds at random, keeping editions of one work together. --no-shuffle "
            "puts document i in fold i mod N."
        ),
    ] = True,
    forward: Annotated[
        bool,
        Option(
            "--forward",
            help="Split by publication date, and label each period with a model trained on the earlier ones.",
        ),
    ] = False,
    precision: Annotated[
        list[float] | None,
        Option(
            metavar="P",
            help="Show what review --precision P would achieve. Can be repeated.  [default: 0.9 and 0.8]",
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="OUT", help="Save the predictions, as predict does.")
    ] = None,
    suspects: Annotated[
        Path | None,
        Option(
            metavar="OUT",
            help="Write the documents to a review sheet, those with the most doubtful labels first.",
        ),
    ] = None,
    all_scores: AllScores = False,
    top: Top = None,
    unlabelled: UnlabelledFiles = None,
    labels: Labels,
    training: Training,
    deciding: Deciding,
    reading: Reading,
    running: Running,
    all_labels: AllLabels = False,
    as_json: AsJson = False,
) -> None:
    """Estimate a recipe's accuracy by cross-validation."""
    check_paths([*files, *(unlabelled or ()), *labels.files, *training.files], output, suspects)
    if suspects and output and suspects.resolve() == output.resolve():
        raise InputError("-o and --suspects name the same file. Give each its own.")
    if suspects and forward:
        raise InputError(
            "--suspects ranks all documents, and --forward labels only the newer ones. Choose one."
        )
    if forward and not shuffle:
        raise InputError("--forward and --no-shuffle are different ways to make the folds. Choose one.")
    if forward and output and output.suffix.lower() in (".xml", ".mrc"):
        raise InputError(
            "--forward labels only the newer documents, but ONIX and MARC output needs all of them. Write "
            ".jsonl, .csv or .xlsx."
        )
    from germeval.evaluation.cross_validation import cross_validate, forward_folds, random_folds
    from germeval.evaluation.suspect_sheet import check_suspect_sheet, suspect_rows
    from germeval.formats import check_answer_ids, check_output, write_predictions
    from germeval.reviewing.cutoff import PRECISIONS
    from germeval.reviewing.sheet import write_review_sheet
    from germeval.schemes import rules_for

    check_output(output, files)
    recipe, runner = training.load(reading), running.runner()
    decision = deciding.decision_for(recipe, reading)
    if suspects:
        check_suspect_sheet(suspects, recipe)
    taxonomy = labels.taxonomy(reading, files)
    documents = list(reading.documents(files, taxonomy))
    corpus = labels.corpus_of(documents, taxonomy, reading, unlabelled or ())
    rules_for(corpus.taxonomy, decision.scheme)  # It refuses other labels now, and not after training.
    if output:
        check_answer_ids(output, documents)
    seed = recipe.seed if shuffle else None
    cut = forward_folds(corpus, folds) if forward else random_folds(documents, corpus, folds, seed)
    validation = cross_validate(
        corpus,
        cut,
        recipe,
        decision,
        runner,
        precisions=precision or PRECISIONS,
        all_scores=all_scores,
        top=top,
        keeps_scores=suspects is not None,
    )
    result, predictions, options = validation.result, validation.predictions, reading.options(corpus.taxonomy)
    if output:
        labelled = ((d, predictions[d.id]) for d in documents if d.id in predictions)
        write_predictions(output, labelled, corpus.taxonomy, sources=files, options=options)
    if suspects:
        rows = suspect_rows(corpus, validation)
        write_review_sheet(suspects, rows, corpus.taxonomy, sources=files, options=options)
    print_evaluation(result, as_json, all_labels, cuts_scores=True)
    if not as_json:
        _print_folds(result["by_fold"])
    if not as_json and "intervals" in result:
        _print_intervals(result["intervals"]["subtask_b"])
    if not as_json and "review" in result:
        _print_review(result)
    if not as_json and suspects:
        print(
            f"Wrote {suspects}, with the most doubtful labels first. Correct each row's labels, or set its "
            "status to ok to keep them."
        )


def _print_folds(by_fold: list[Mapping[str, Any]]) -> None:
    asked = [f"At {review['asked']:g}" for review in by_fold[0].get("review", ())]
    rows = [
        [
            " to ".join(dict.fromkeys([fold["from"], fold["to"]])) if "from" in fold else str(number),
            *(fold["training_documents"], fold["documents"], fold["f1"], fold["subtask_b"]["macro_f1"]),
            *map(_delivered, fold.get("review", ())),
        ]
        for number, fold in enumerate(by_fold, 1)
    ]
    print_table(["Fold", "Trained on", "Scored", "F1 (all levels)", "Macro-F1", *asked], rows)


def _print_intervals(intervals: Mapping[str, Any]) -> None:
    names = {"f1": "F1 (all levels)", "macro_f1": "Macro-F1"}
    rows = ([name, *intervals[key].values()] for key, name in names.items())
    print_table(["Over the folds", "Mean", "Std. dev.", "95% from", "to"], rows)


def _print_review(result: Mapping[str, Any]) -> None:
    rows = [("All documents", result["as_written"] | {"share_accepted": 1.0})]
    rows += [(f"review --precision {review['asked']:g}", review) for review in result["review"]]
    keys = ("share_accepted", "expected_precision", "precision", "exactly_right")
    print_table(
        ["Most specific labels", "Share of documents", "Expected", "Delivered", "Exactly right"],
        ([name, *map(review.get, keys)] for name, review in rows),
    )


def _delivered(review: Mapping[str, Any]) -> str:
    return (
        f"{review['precision']:.3f} on {review['share_accepted']:.0%}"
        if review["accepted"]
        else "none accepted"
    )
