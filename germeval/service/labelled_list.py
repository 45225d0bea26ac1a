"""A stored list under the present model. Suggestions are never stored, so they cannot go stale."""

from collections.abc import Container, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import (
    ReadOptions,
    described_columns,
    format_of,
    is_feed,
    is_from_review,
    our_cell,
    own_suffix,
    scalar_text,
    sheets_of,
)
from germeval.identity import CopiedIsbns
from germeval.reviewing.audit_record import AUDIT, AUDIT_BATCH
from germeval.reviewing.audit_sample import AuditSample
from germeval.reviewing.cutoff import Cutoff, review_cutoff
from germeval.reviewing.drift import DriftMonitor
from germeval.reviewing.editors_labels import EditorsLabels, checked_row
from germeval.reviewing.picking import pick
from germeval.reviewing.title_store import Rows
from germeval.reviewing.triage import Destinations, Triage
from germeval.reviewing.workspace import StoredList
from germeval.service.projects import Project
from germeval.service.records import limits_of, own_labels, prediction_record, verdict_record
from germeval.service.uploads import on_disk, read_upload
from germeval.taxonomy import Taxonomy
from germeval.verdicts.standing import Placed, standing
from germeval.verdicts.verdict import Verdict, utc_time, verdict_id

N_PICKED = 250
"""Enough for an editor who continues for several rounds without learning."""

_ACCEPTS_NONE = Cutoff(1.0, new=None, backlist=None, new_since=None)
_picker = ThreadPoolExecutor(1)


@dataclass(frozen=True)
class _Reading:
    project: Project
    options: ReadOptions
    rows: Rows
    used: dict[str, list[str]]
    """The columns of each field."""
    warnings: list[str]

    @cached_property
    def predictions(self) -> list[Prediction]:
        return self.project.predict(self.rows.documents, self.project.decision)

    @cached_property
    def picks(self) -> Future[list[int]]:
        """Positions. They take no verdict into account, so every editor gets the same ones."""
        return _picker.submit(self._pick)

    def _pick(self) -> list[int]:
        project, documents = self.project, self.rows.documents
        positions = {id(document): at for at, document in enumerate(documents)}
        picked = pick(project.model, documents, N_PICKED, project.decision, project.runner)
        return [positions[id(document)] for document, _ in picked]


@lru_cache(2)
def _read(
    project: Project, file: bytes, name: str, columns: tuple[tuple[str, str], ...], sheet: str | None
) -> _Reading:
    chosen, used = dict(columns), dict[str, list[str]]()
    levels = () if "labels" in chosen else project.reading.levels
    options = replace(project.reading, columns={**project.reading.columns, **chosen}, levels=levels)
    options = replace(options, sheet=sheet or options.sheet)
    noting = replace(options, on_columns=lambda _, sources: used.update(sources))
    documents, warnings = read_upload(file, name, noting)
    if "body" not in options.columns and all(document.is_empty for document in documents):
        raise InputError(f"{name}: no text was found.")
    return _Reading(project, options, Rows(documents, is_from_review(documents[0].row or {})), used, warnings)


@dataclass(frozen=True)
class LabelledList:
    """Its methods take the title of each row as `keys`, and verdicts by those."""

    project: Project
    stored: StoredList
    reading: _Reading

    @classmethod
    def of(cls, project: Project, stored: StoredList) -> Self:
        columns, sheet = tuple(stored.settings["columns"].items()), stored.settings.get("sheet")
        return cls(project, stored, _read(project, stored.file, stored.name, columns, sheet))

    @property
    def rows(self) -> Rows:
        return self.reading.rows

    def verdicts_in_file(self) -> dict[int, Placed]:
        """Those of a review sheet, by position. What `review` would refuse is refused."""
        rows = {at: row for at, row in enumerate(self.rows.documents) if _has_verdict(row)}
        labels, file = self.project.editors_labels(rows.values()), sha256(self.stored.file).digest()
        found = {}
        for at, row in rows.items():
            assert row.verdict
            verdict = labels.admitted(row.verdict, row.place)
            if not verdict.time:
                # An edit counts anew in each file, as a colleague may have typed the same into her copy.
                signed = replace(
                    verdict, editor=self.stored.name, time=utc_time(), id=verdict_id(verdict.id, file)
                )
                verdict = signed.replacing(verdict)
            found[at] = Placed(row.place, verdict)
        return found

    def shown(self, keys: Sequence[int], earlier: Mapping[int, Verdict]) -> dict[str, Any]:
        """The titles as `review` judges them before any verdict, and how the file was read."""
        name, cutoff, taxonomy = self.stored.name, self._cutoff(), self.project.model.taxonomy
        with on_disk(self.stored.file, name) as (path, _):
            suffix, columns = own_suffix(path), described_columns(path, self.reading.options)
            reading: dict[str, Any] = {
                "format": format_of(path),
                "sheets": sheets_of(path),
                "used": self.reading.used,
            }
            judged = self._judged(keys, earlier, cutoff, path)
        unchecked = [replace(d, labels=()) if _has_verdict(d) else d for d in self.rows.documents]
        own, unknown = own_labels(unchecked, taxonomy, name)
        of_title: dict[int, dict[str, None]] = {}
        for key, labels in zip(keys, own, strict=True):
            of_title.setdefault(key, {}).update(dict.fromkeys(labels))
        keeps_own, documents = is_feed(Path(f"out{suffix}")), []
        for document, prediction, key, labels in zip(unchecked, judged, keys, own, strict=True):
            record, main = prediction_record(prediction), self._own_main(document)
            record |= {"fields": document.fields, "is_numbered": document.is_numbered}
            record |= {"own_labels": labels, "own_main": main}
            # Refined labels imply the file's own.
            standing_own = [] if self.project.decision.refine else list(of_title[key])
            record |= _start(prediction, standing_own, main, keeps_own, taxonomy)
            record["earlier"] = prediction.earlier and verdict_record(prediction.earlier, taxonomy)
            documents.append(record if prediction.calibrated else record | {"priority": 0})
        if self.project.decision.refine:
            for record, candidates in zip(documents, self._candidates(), strict=True):
                record["candidates"] = candidates
        reading["columns"] = [column._asdict() for column in columns]
        copied = CopiedIsbns()
        for document, evidence in zip(self.rows.documents, self.rows.evidence, strict=True):
            copied.add(evidence, document.place)
        warnings = [*self.reading.warnings, *unknown, *copied.warnings(), *limits_of(cutoff)]
        shown = {"suffix": suffix, "reading": reading, "warnings": warnings, "documents": documents}
        return shown | {"drift": self._drift(cutoff)}

    def audit_sample(
        self, keys: Sequence[int], earlier: Mapping[int, Verdict], checked_keys: Container[int], size: int
    ) -> dict[int, str]:
        """Each drawn title's `AuditRecord`. One that the model learned from an editor is never drawn."""
        model, cutoff, documents = self.project.model, self._cutoff(), self.rows.documents
        with on_disk(self.stored.file, self.stored.name) as (path, _):
            judged = self._judged(keys, earlier, cutoff, path)
        sample, is_learned = (
            AuditSample(size, cutoff.precision, model.taxonomy),
            model.was_trained_on(documents),
        )
        rows = {key: at for at, key in enumerate(keys) if not (is_learned[at] and key in checked_keys)}
        for at in rows.values():
            sample.add(documents[at], judged[at])
        titles = {id(documents[at]): key for key, at in rows.items()}
        return {titles[id(document)]: drawn.notes[AUDIT_BATCH] for document, drawn in sample.rows()}

    def written(
        self,
        keys: Sequence[int],
        verdicts: Mapping[int, Verdict],
        earlier: Mapping[int, Verdict],
        audited: Mapping[int, str],
        suffix: str | None,
        language: str | None,
    ) -> tuple[bytes, list[str]]:
        """What `review` writes with these verdicts, and its warnings."""
        taxonomy, documents = self.project.model.taxonomy, dict(zip(keys, self.rows.documents, strict=True))
        with on_disk(self.stored.file, self.stored.name) as (path, warnings):
            rows = {
                key: checked_row(documents[key], verdict, taxonomy)
                for key, verdict in verdicts.items()
                if not verdict.is_withdrawn and key in documents
            }
            labels = self.project.editors_labels(rows.values())
            admitted = {key: labels.admitted(verdicts[key], row.place) for key, row in rows.items()}
            withdrawn = {key: verdict for key, verdict in verdicts.items() if verdict.is_withdrawn}
            labelled = self._labelled(keys, admitted, {**withdrawn, **earlier})
            # A sheet that was dropped in keeps its audit rows, until the list has an audit of its own.
            brought = (scalar_text(our_cell(d.row or {}, AUDIT_BATCH)) for d in self.rows.documents)
            if any(records := [audited.get(key, "") for key in keys] if audited else list(brought)):
                labelled = _with_audit(labelled, records)
            suffix = suffix or own_suffix(path)
            triage = self._triage(self._cutoff(), labels, path, suffix, language)
            triage.write(labelled if is_feed(Path(f"out{suffix}")) else _lasting(labelled))
            content = triage.files[0].read_bytes()
        return content, warnings

    def _judged(
        self, keys: Sequence[int], earlier: Mapping[int, Verdict], cutoff: Cutoff, path: Path
    ) -> list[Prediction]:
        """As `review` judges them before any verdict. `path` is the file on the disk."""
        triage = self._triage(cutoff, self.project.editors_labels([]), path, own_suffix(path))
        return [found for _, found in triage.judged(self._labelled(keys, {}, earlier))]

    def _candidates(self) -> list[list[str]]:
        """For each row, the children of its own labels, or the successors of one that was split."""
        taxonomy, choices = self.project.model.taxonomy, self.project.model.choices(self.rows.documents)
        highest = choices.open > (choices.open @ taxonomy.parent_matrix.T)
        return [[taxonomy.labels[label] for label in row] for row in highest.tolil().rows]

    def _drift(self, cutoff: Cutoff) -> dict[str, Any]:
        monitor = DriftMonitor(self.project.model, cutoff)
        for document, prediction in zip(self.rows.documents, self.reading.predictions, strict=True):
            monitor.add(document, prediction)
        return monitor.drift().result()

    def _labelled(
        self, keys: Sequence[int], verdicts: Mapping[int, Verdict], earlier: Mapping[int, Verdict]
    ) -> Iterator[tuple[Document, Prediction]]:
        for document, prediction, key in zip(
            self.rows.documents, self.reading.predictions, keys, strict=True
        ):
            if key in verdicts or key in earlier:
                prediction = replace(prediction, verdict=verdicts.get(key), earlier=earlier.get(key))
            # The workspace has taken over the file's verdicts, and an editor may have taken one back since.
            yield replace(document, verdict=None) if document.verdict else document, prediction

    def _own_main(self, document: Document) -> str | None:
        taxonomy = self.project.model.taxonomy
        main = taxonomy.find_one(document.main) if document.main and document.labels else None
        return None if main is None or document.is_suggestion else taxonomy.labels[main]

    def _cutoff(self) -> Cutoff:
        model, decision = self.project.model, self.project.decision
        if not model.tuning.calibrated:
            return _ACCEPTS_NONE
        return review_cutoff(model, self.stored.settings["precision"], decision)

    def _triage(
        self, cutoff: Cutoff, labels: EditorsLabels, path: Path, suffix: str, language: str | None = None
    ) -> Triage:
        output = path.with_name(f"out{suffix}")
        # A feed would else get its queue as a workbook, which is slow to write.
        to = Destinations(
            output, path.with_name("queue.jsonl") if is_feed(output) else None, language=language
        )
        crosswalk = self.project.crosswalk_for(labels.taxonomy)
        return Triage(cutoff, labels, to, [path], self.reading.options, crosswalk)


def rows_of(project: Project, stored: StoredList) -> Rows:
    return LabelledList.of(project, stored).rows


def by_title(verdicts: Mapping[int, Placed], keys: Sequence[int]) -> list[tuple[int, Verdict]]:
    """The verdict that the rows of a file give each title, or several if they conflict."""
    rows: dict[int, list[Placed]] = {}
    for at, placed in verdicts.items():
        rows.setdefault(keys[at], []).append(placed)
    return [(key, row.verdict) for key, own in rows.items() for row in standing(own)]


def _start(
    prediction: Prediction, own: list[str], own_main: str | None, keeps_own: bool, taxonomy: Taxonomy
) -> dict[str, Any]:
    """What the page shows before any verdict. For an accepted title, that is what the download has."""
    if prediction.status != "accepted":
        ids = own or prediction.labels
    elif keeps_own:
        ids = list(dict.fromkeys(own + prediction.labels))
    else:
        ids, own_main = prediction.labels, None
    labels = _most_specific(taxonomy, ids)
    main = next((id for id in (own_main, prediction.main, *labels) if id in labels), None)
    return {"start_labels": labels, "start_main": main}


def _most_specific(taxonomy: Taxonomy, ids: list[str]) -> list[str]:
    implied = taxonomy.ancestors(*map(taxonomy.index.__getitem__, ids))
    return [id for id in ids if taxonomy.index[id] not in implied]


def _has_verdict(document: Document) -> bool:
    return document.is_checked and is_from_review(document.row or {})


def _with_audit(
    labelled: Iterator[tuple[Document, Prediction]], records: Sequence[str]
) -> Iterator[tuple[Document, Prediction]]:
    for (document, prediction), record in zip(labelled, records, strict=True):
        yield document, replace(prediction, notes={AUDIT: "yes" if record else "", AUDIT_BATCH: record})


def _lasting(labelled: Iterator[tuple[Document, Prediction]]) -> Iterator[tuple[Document, Prediction]]:
    """Row numbers would clash as ids when two downloads are trained on."""
    for document, prediction in labelled:
        if document.is_numbered:
            id = document.lasting_id
            document = replace(document, id=id, row=document.row and {**document.row, "id": id})
            prediction = replace(prediction, id=id)
        yield document, prediction
