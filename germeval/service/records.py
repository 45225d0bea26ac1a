"""Documents and their labels, as the answers of our JSON API hold them."""

from collections.abc import Sequence
from typing import Any

from germeval.documents import Document, Prediction
from germeval.reviewing.cutoff import Cutoff
from germeval.reviewing.history import Recorded
from germeval.taxonomy import PATH_SEPARATOR, Taxonomy
from germeval.verdicts.stamp import Stamp
from germeval.verdicts.verdict import Verdict

_KEYS = ("id", "labels", "top_labels", "main", "status", "priority")


def prediction_record(prediction: Prediction) -> dict[str, Any]:
    record = {key: getattr(prediction, key) for key in _KEYS} | codes_record(prediction)
    return record | {"scores" if prediction.calibrated else "margins": prediction.scores}


def verdict_record(verdict: Verdict, taxonomy: Taxonomy) -> dict[str, Any]:
    labels, main = (None, None) if verdict.is_withdrawn else verdict.ids(taxonomy)
    record = {"labels": labels, "main": main, "editor": verdict.editor, "time": verdict.time}
    return record | {"codes": verdict.codes} | ({"caption": verdict.caption} if verdict.caption else {})


def recorded_record(recorded: Recorded, taxonomy: Taxonomy) -> dict[str, Any]:
    """`stamp` is for the key review_stamp of a record that holds this verdict."""
    record = {"id": recorded.id, "title": recorded.title, **verdict_record(recorded.verdict, taxonomy)}
    return record | {"stamp": Stamp(recorded.verdict, codes=None).text()}


def codes_record(prediction: Prediction) -> dict[str, Any]:
    return {"codes": prediction.codes or None, "breach": prediction.breach or None}


def own_labels(
    documents: Sequence[Document], taxonomy: Taxonomy, name: str
) -> tuple[list[list[str]], list[str]]:
    """The ids of the labels that a file gives each document, and a warning if the model lacks some."""
    # The unchecked suggestions in a review sheet are not the file's own labels.
    given = [() if d.is_unchecked else d.labels for d in documents]
    meanings = {path: taxonomy.find_one(path) for path in {path for paths in given for path in paths}}
    ids = {path: taxonomy.labels[label] for path, label in meanings.items() if label is not None}
    unknown = sorted(PATH_SEPARATOR.join(path) for path in meanings.keys() - ids)
    warning = (
        f"{name}: labels that match no single label of the model are left out "
        f"({len(unknown):,} in all, such as {', '.join(map(repr, unknown[:3]))})."
    )
    return [[ids[path] for path in paths if path in ids] for paths in given], [warning] if unknown else []


def limits_of(cutoff: Cutoff | None) -> list[str]:
    if cutoff and (cutoff.refined if cutoff.refines else cutoff.new) is None and cutoff.precision < 1:
        remedy = f" It needs about {cutoff.more_labels:,} more labelled titles." if cutoff.more_labels else ""
        return [f"A precision of {cutoff.precision:.0%} is out of this model's reach for new titles.{remedy}"]
    return []
