"""A stored list under the present model. Suggestions are never stored, so they cannot go stale."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import ReadOptions
from germeval.formats.registry import format_of, is_feed
from germeval.formats.uploaded import columns_of, own_suffix
from germeval.formats.verdicts import is_from_review
from germeval.reviewing.corrections import Corrections
from germeval.reviewing.cutoff import Cutoff, review_cutoff
from germeval.reviewing.triage import Destinations, Triage
from germeval.reviewing.verdict import Verdict
from germeval.reviewing.workspace import StoredList
from germeval.service.projects import Project
from germeval.service.records import limits_of, own_labels, prediction_record
from germeval.service.uploads import on_disk, read_upload

_ACCEPTS_NONE = Cutoff(1.0, new=None, backlist=None, new_since=None)


@dataclass(frozen=True)
class _Reading:
    options: ReadOptions
    documents: list[Document]
    predictions: list[Prediction]
    used: dict[str, list[str]]
    """The columns of each field."""
    warnings: list[str]


@lru_cache(2)
def _read(project: Project, file: bytes, name: str, columns: tuple[tuple[str, str], ...]) -> _Reading:
    chosen, used = dict(columns), dict[str, list[str]]()
    levels = () if "labels" in chosen else project.reading.levels
    options = replace(project.reading, columns={**project.reading.columns, **chosen}, levels=levels)
    noting = replace(options, on_columns=lambda _, sources: used.update(sources))
    documents, warnings = read_upload(file, name, noting)
    if "body" not in options.columns and all(document.is_empty for document in documents):
        raise InputError(f"{name}: no text was found.")
    return _Reading(options, documents, project.predict(documents, project.decision), used, warnings)


@dataclass(frozen=True)
class LabelledList:
    project: Project
    stored: StoredList
    reading: _Reading

    @classmethod
    def of(cls, project: Project, stored: StoredList) -> Self:
        columns = tuple(stored.settings["columns"].items())
        return cls(project, stored, _read(project, stored.file, stored.name, columns))

    @property
    def documents(self) -> list[Document]:
        return self.reading.documents

    def verdicts_in_file(self) -> dict[int, Verdict]:
        """Those of a review sheet, by position. What `review` would refuse is refused."""
        rows = {at: document for at, document in enumerate(self.documents) if _has_verdict(document)}
        taxonomy = self.project.model.taxonomy
        wider = self.project.corrections(rows.values()).taxonomy
        whole = {at: Verdict.of(row.labels, row.main, wider) for at, row in rows.items()}
        return {at: Verdict.of(verdict.labels, verdict.main, taxonomy) for at, verdict in whole.items()}

    def shown(self) -> dict[str, Any]:
        """The titles as `review` judges them before any verdict, and how the file was read."""
        name, cutoff = self.stored.name, self._cutoff()
        with on_disk(self.stored.file, name) as (path, _):
            suffix, format, columns = (
                own_suffix(path),
                format_of(path),
                columns_of(path, self.reading.options),
            )
            triage = self._triage(cutoff, self.project.corrections([]), path, suffix)
            judged = [verdict for _, verdict in triage.verdicts(self._labelled())]
        unchecked = [replace(d, labels=()) if _has_verdict(d) else d for d in self.documents]
        own, unknown = own_labels(unchecked, self.project.model.taxonomy, name)
        documents = [
            prediction_record(verdict)
            | {"fields": document.fields, "own_labels": labels, "is_numbered": document.is_numbered}
            | {"own_main": self._own_main(document)}
            | ({} if verdict.calibrated else {"priority": 0})
            for document, verdict, labels in zip(unchecked, judged, own, strict=True)
        ]
        reading = {"format": format, "used": self.reading.used, "columns": [c._asdict() for c in columns]}
        warnings = [*self.reading.warnings, *unknown, *limits_of(cutoff)]
        return {"suffix": suffix, "reading": reading, "warnings": warnings, "documents": documents}

    def written(self, verdicts: Mapping[int, Verdict], suffix: str | None) -> tuple[bytes, list[str]]:
        """What `review` writes, given these verdicts by position, and its warnings."""
        taxonomy = self.project.model.taxonomy
        with on_disk(self.stored.file, self.stored.name) as (path, warnings):
            rows = (verdict.as_row(self.documents[at], taxonomy) for at, verdict in verdicts.items())
            suffix = suffix or own_suffix(path)
            labelled = self._labelled() if is_feed(Path(f"out{suffix}")) else _lasting(self._labelled())
            triage = self._triage(self._cutoff(), self.project.corrections(rows), path, suffix)
            triage.write(labelled)
            content = triage.files[0].read_bytes()
        return content, warnings

    def _labelled(self) -> Iterator[tuple[Document, Prediction]]:
        # The workspace has taken over the file's verdicts, and an editor may have taken one back since.
        documents = (replace(document, is_checked=False) for document in self.documents)
        return zip(documents, self.reading.predictions, strict=True)

    def _own_main(self, document: Document) -> str | None:
        taxonomy = self.project.model.taxonomy
        main = taxonomy.find_one(document.main) if document.main and document.labels else None
        return None if main is None or document.is_suggestion else taxonomy.labels[main]

    def _cutoff(self) -> Cutoff:
        model, decision = self.project.model, self.project.decision
        if not model.tuning.calibrated:
            return _ACCEPTS_NONE
        return review_cutoff(model, self.stored.settings["precision"], decision)

    def _triage(self, cutoff: Cutoff, corrections: Corrections, path: Path, suffix: str) -> Triage:
        output, project = path.with_name(f"out{suffix}"), self.project
        # A feed would else get its queue as a workbook, which is slow to write.
        to = Destinations(output, path.with_name("queue.jsonl") if is_feed(output) else None)
        crosswalk = project.crosswalk_for(corrections.taxonomy)
        return Triage(
            cutoff, corrections, to, [path], self.reading.options, rules=project.rules, crosswalk=crosswalk
        )


def _has_verdict(document: Document) -> bool:
    return document.is_checked and is_from_review(document.row or {})


def _lasting(labelled: Iterator[tuple[Document, Prediction]]) -> Iterator[tuple[Document, Prediction]]:
    """Row numbers would clash as ids when two downloads are trained on."""
    for document, prediction in labelled:
        if document.is_numbered:
            id = document.lasting_id
            document = replace(document, id=id, row=document.row and {**document.row, "id": id})
            prediction = replace(prediction, id=id)
        yield document, prediction
