"""The command that cross-validates a recipe."""

from pathlib import Path
from typing import Annotated

from typer import Option

from germeval.cli.options import (
    AllScores,
    AsJson,
    Deciding,
    DocumentFiles,
    Labels,
    Reading,
    Running,
    Training,
)
from germeval.cli.paths import check_paths
from germeval.cli.results import AllLabels, print_evaluation


def cv(
    files: DocumentFiles,
    *,
    folds: Annotated[int, Option(metavar="N", help="The number of folds.")] = 5,
    shuffle: Annotated[
        bool, Option(help="Random folds that keep editions together, or document i in fold i mod N.")
    ] = True,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="OUT", help="Save the predictions, as predict does.")
    ] = None,
    all_scores: AllScores = False,
    labels: Labels,
    training: Training,
    deciding: Deciding,
    reading: Reading,
    running: Running,
    all_labels: AllLabels = False,
    as_json: AsJson = False,
) -> None:
    """Cross-validate a recipe."""
    check_paths([*files, *labels.files, *training.files], output)
    from germeval.corpus import build_corpus
    from germeval.evaluation.comparison import score_predictions
    from germeval.evaluation.cross_validation import cross_predict, outer_folds
    from germeval.formats import check_answer_ids, check_output, write_predictions

    check_output(output, files)
    recipe, runner = training.load(reading), running.runner()
    decision = deciding.decision_for(recipe)
    taxonomy = labels.taxonomy(reading)
    documents = list(reading.documents(files, taxonomy))
    corpus = build_corpus(documents, taxonomy, skip_unknown=labels.skip_unknown, one_branch=labels.one_branch)
    if output:
        check_answer_ids(output, documents)
    assigned = outer_folds(documents, corpus, folds, recipe.seed if shuffle else None)
    predictions = cross_predict(documents, corpus, assigned, recipe, decision, runner, all_scores=all_scores)
    result = {"folds": folds, **score_predictions(corpus, predictions)}
    if output:
        labelled = zip(documents, predictions, strict=True)
        options = reading.options(corpus.taxonomy)
        write_predictions(output, labelled, corpus.taxonomy, sources=files, options=options)
    print_evaluation(result, as_json, all_labels)
