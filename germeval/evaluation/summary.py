"""What a model was trained on, and how well it does on the documents that training held out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from germeval.corpus import Corpus
from germeval.decision import HeldOut
from germeval.documents import Document
from germeval.evaluation.scoring import evaluate_decided
from germeval.model import Model
from germeval.reviewing.acceptance import Acceptance
from germeval.reviewing.cutoff import PRECISIONS, Cutoff, check_precision, day_text
from germeval.reviewing.delivery import Delivery
from germeval.schemes import scheme_of


def summarise(model: Model, precisions: Sequence[float] = PRECISIONS) -> dict[str, Any]:
    """What `germeval info --json` prints. None stands for what the model does not know."""
    for precision in precisions:
        check_precision(precision)
    taxonomy, tuning, known, remembered = model.taxonomy, model.tuning, model.provenance, model.remembered
    counts = known.label_counts
    return {
        "trained_on": known.trained_on,
        "release": known.release,
        "training_files": [file._asdict() for file in known.files],
        "training_documents": known.n_documents,
        "unlabelled_documents": known.n_unlabelled,
        "checked_documents": known.n_checked,
        "documents_with_main_subject": known.n_with_main,
        "dated_documents": known.n_dated,
        "published_from": day_text(known.days[0]) if known.days else None,
        "published_to": day_text(known.days[1]) if known.days else None,
        "labels": len(taxonomy),
        "labels_by_level": np.bincount(taxonomy.depths).tolist(),
        "labels_without_example": None if counts is None else int((counts == 0).sum()),
        "recipe": model.recipe.name,
        "language": model.recipe.language,
        "scheme": scheme_of(taxonomy) or None,
        "columns": dict(remembered.columns),
        "levels": list(remembered.levels),
        "sheet": remembered.sheet,
        "separator": remembered.separator,
        "threshold": tuning.threshold,
        "top_threshold": tuning.top_threshold,
        "held_out": {
            "random": tuning.held_out and _scores(model, tuning.held_out, precisions),
            "newest": tuning.forward and _scores(model, tuning.forward, precisions),
        },
        "settings": model.recipe.model_dump(mode="json"),
        "by_label": None if counts is None else _by_label(model, counts),
    }


def _by_label(model: Model, counts: np.ndarray) -> list[dict[str, Any]]:
    labels, names, depths = model.taxonomy.labels, model.taxonomy.names, model.taxonomy.depths
    return [
        {"label": labels[at], "name": names[at], "level": int(depths[at]) + 1, "documents": int(counts[at])}
        for at in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ]


def _scores(model: Model, held_out: HeldOut, precisions: Sequence[float]) -> dict[str, Any]:
    taxonomy, truth = model.taxonomy, held_out.truth
    # The model keeps nothing of these documents but their labels.
    gold = Corpus([Document("", {})] * truth.shape[0], taxonomy, taxonomy.most_specific(truth))
    decided = model.decide_held_out(held_out)
    scores, predictions = evaluate_decided(model, gold, decided), model.predictions(gold.documents, decided)
    acceptance, review = Acceptance.of(decided, truth, taxonomy), []
    for asked in precisions:
        cutoff = Cutoff(asked, new=acceptance.lowest_cut(asked), backlist=None, new_since=None)
        share = Delivery.of(cutoff, gold, predictions, decided.labels).share
        review.append({"asked": asked, "cutoff": cutoff.new, "share_accepted": share})
    return {key: scores[key] for key in ("documents", "subtask_a", "subtask_b")} | {"review": review}
