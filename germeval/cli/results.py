"""Results as people read them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from germeval.cli.terminal import print_json, print_table, printable
from germeval.wording import counted

if TYPE_CHECKING:
    from germeval.corpus import Corpus
    from germeval.evaluation.curve import Curve
    from germeval.model import Model
    from germeval.provenance import FileChecksum

AllLabels = Annotated[bool, Option("--all-labels", help="List every label, not just the most frequent.")]

SHOWN_LABELS = 15
SUBTASKS = {"subtask_a": "Subtask A (top level)", "subtask_b": "Subtask B (all levels)"}
SCORES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
SET_SCORES = {"subset_accuracy": "Subset acc.", "macro_f1": "Macro-F1", "example_f1": "Example F1"}
MAIN_SCORES = {"accuracy": "Is the gold main subject", "among_gold": "Is a gold label"}
COUNTS = {"gold": "Gold", "predicted": "Predicted"}
BOOTSTRAP = {
    "f1": "F1",
    "other_f1": "Other F1",
    "difference": "Difference",
    "low": "95% from",
    "high": "to",
    "p_value": "p",
}
VERDICTS = {
    "better": "The new model is better",
    "worse": "The new model is worse",
    "unclear": "There is no clear difference",
}


def print_evaluation(
    result: Mapping[str, Any], as_json: bool, all_labels: bool, *, cuts_scores: bool = False
) -> None:
    """The details come first, so that the main scores are what stays on the screen."""
    if as_json:
        print_json(result)
        return
    labels = result["by_label"] if all_labels else result["by_label"][:SHOWN_LABELS]
    rest = len(result["by_label"]) - len(labels)
    note = f"--all-labels lists {rest:,} more." if rest else ""
    # Names come last, as some are as long as a line.
    columns = COUNTS | SCORES | {"level": "Level", "name": "Label"}
    print_table(list(columns.values()), ([row[key] for key in columns] for row in labels), note)
    if len(result["by_level"]) > 1:
        levels = [(str(row["level"] or "unknown"), row) for row in result["by_level"]]
        _print("Level", levels, COUNTS | SCORES | {"macro_f1": "Macro-F1"})
    if catalogued := result.get("as_catalogued"):
        _print_as_catalogued(catalogued)
    if ranking := result.get("ranking"):
        _print_ranking(ranking, cuts_scores)
    if main := result.get("main_subject"):
        _print("Main subject", [(counted(main["documents"], "document"), main)], MAIN_SCORES)
    rows = [(name, result[key]) for key, name in (SUBTASKS | {"hierarchical": "Hierarchical"}).items()]
    error = result.get("calibration_error")
    note = "" if error is None else f"Expected calibration error: {error:.4f}"
    _print(counted(result["documents"], "document"), rows, SCORES | SET_SCORES, note)
    if against := result.get("against"):
        _print("Paired bootstrap", [(name, against[key]) for key, name in SUBTASKS.items()], BOOTSTRAP)
        macro = [(name, against[key]["macro_f1"]) for key, name in SUBTASKS.items()]
        _print("The same for macro-F1", macro, BOOTSTRAP)


def _print_as_catalogued(scores: Mapping[str, float]) -> None:
    rows, columns = [("Most specific labels assigned", {key: scores[key] for key in SCORES})], SCORES
    if "ndcg" in scores:
        ranked = {key.removesuffix("_at_10"): scores[key] for key in scores if key not in SCORES}
        rows.append((f"Suggestions ({scores['suggestions']:.1f} per document)", ranked))
        columns = SCORES | {"f1_at_5": "F1@5", "ndcg": "nDCG"}
    _print("As catalogued, mean per document", rows, columns)


def _print_ranking(ranking: Mapping[str, float], cuts_scores: bool) -> None:
    from germeval.metrics.ranking import RANKS

    columns = {"precision": "Precision", "recall": "Recall", "ndcg": "nDCG"}
    rows = [(f"At {k}", {key: ranking[f"{key}_at_{k}"] for key in columns}) for k in RANKS]
    is_short = cuts_scores and ranking["length"] < max(RANKS) / 2
    note = "The rankings are short. For longer ones, run predict or cv with --top K." if is_short else ""
    _print(f"Ranking ({ranking['length']:.1f} labels per document)", rows, columns, note)


def _print(title: str, rows: list[tuple[str, Any]], columns: Mapping[str, str], note: str = "") -> None:
    print_table([title, *columns.values()], ([name, *map(row.get, columns)] for name, row in rows), note)


def model_summary(model_file: "FileChecksum") -> dict[str, Any]:
    """The key by which each command's JSON names its model."""
    return {"model": model_file._asdict()}


def describe_model(model_file: "FileChecksum") -> str:
    return printable(f"Model: {model_file}")


def training_summary(model: "Model", corpus: "Corpus", saved: "FileChecksum") -> dict[str, Any]:
    return model_summary(saved) | {
        "recipe": model.recipe.name,
        "training_documents": len(corpus),
        "unlabelled_documents": len(corpus.unlabelled),
        "labels": len(model.taxonomy),
        "threshold": model.tuning.threshold,
        "top_threshold": model.tuning.top_threshold,
    }


def describe_training(model: "Model", corpus: "Corpus", saved: "FileChecksum") -> str:
    documents, labels = counted(len(corpus), "document"), counted(len(model.taxonomy), "label")
    if corpus.unlabelled:
        documents = f"{len(corpus):,} labelled and {counted(len(corpus.unlabelled), 'unlabelled document')}"
    return (
        f"Trained the {model.recipe.name} recipe on {documents} and {labels}. "
        f"The threshold is {model.tuning.threshold:.3g} ({model.tuning.top_threshold:.3g} for the top level)."
        f"\n{describe_model(saved)}"
    )


def describe_comparison(result: Mapping[str, Any]) -> str:
    """Two sentences on what `compare_with_old` found."""
    documents = counted(result["documents"], "document")
    if result["verdict"] == "undecided":
        return (
            f"Of the {documents} that are new since the old model, editors confirmed "
            f"{result['confirmed']:,} with its suggested labels.\nThose documents favour the old model, so "
            "the two cannot be compared fairly."
        )
    if result["verdict"] == "too_few":
        from germeval.evaluation.retraining import LEAST_WORKS

        return (
            f"The training files hold {documents} that the old model has not seen in any edition.\nThat is "
            f"too few to tell whether the new model is better: the test needs {LEAST_WORKS} different works."
        )
    return (
        f"On the {documents} that the old model has not seen, its F1 is {result['other_f1']:.3f}. The new "
        f"model's cross-validated F1 is {result['f1']:.3f}.\n{VERDICTS[result['verdict']]}: F1 changes by "
        f"{result['difference']:+.3f}, with a 95% interval from {result['low']:+.3f} to "
        f"{result['high']:+.3f}."
    )


def print_curve(curve: "Curve", model_file: "FileChecksum", as_json: bool) -> None:
    if as_json:
        summary = {key: value for key, value in vars(curve).items() if key != "sweep"}
        print_json(model_summary(model_file) | summary | vars(curve.sweep))
        return
    rows = [(f"Chosen threshold ({curve.threshold:.3g})", curve.at_threshold)]
    rows += [("pt-f1", curve.pt_f1)] if curve.pt_f1 else []
    documents = counted(curve.documents, "document")
    _print(f"{documents}, out of fold" if curve.out_of_fold else documents, rows, SCORES)
    print(describe_model(model_file))
