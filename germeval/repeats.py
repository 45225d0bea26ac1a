"""Training documents that appear more than once: in several rows, or in a catalogue and a checked file."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from germeval.documents import Document
from germeval.errors import InputError
from germeval.identity import Evidence, Titles, is_placeholder_id, match_rows
from germeval.places import file_of
from germeval.taxonomy import LabelPath, Taxonomy
from germeval.verdicts.standing import Placed, conflict_error, standing
from germeval.verdicts.verdict import Verdict
from germeval.wording import counted

log = logging.getLogger(__name__)


def merge_repeats(documents: Iterable[Document], taxonomy: Taxonomy | None = None) -> list[Document]:
    """Unite the labels of records with the same id and text, as in a sheet with one row per code."""
    by_id: dict[str, Document] = {}
    for document in with_verdicts(list(documents), taxonomy):
        first = by_id.setdefault(document.id, document)
        if first is document:
            continue
        if first.text != document.text:
            raise InputError(
                f"{document.place}: the id {document.id} also appears at {first.place}, with a different "
                'text. Give each document its own id, or pass `columns={"id": ""}` to number the documents '
                "instead."
            )
        labels = first.labels + document.labels or first.labels
        by_id[document.id] = replace(
            first, labels=labels, main=first.main or document.main, one_of=first.one_of + document.one_of
        )
    return list(by_id.values())


def with_verdicts(documents: list[Document], taxonomy: Taxonomy | None) -> list[Document]:
    """The verdict that stands on a title takes the place of its other records.

    A checked title whose id another has, and any with a shared placeholder, gets an id from its text.
    """
    if any(document.verdict for document in documents):
        documents = _replaced_by_verdicts(documents, taxonomy)
    shared = {id for id, n in Counter(document.id for document in documents).items() if n > 1}
    return [
        replace(document, id=document.text_id)
        if document.id in shared and (document.verdict or is_placeholder_id(document.id))
        else document
        for document in documents
    ]


def _replaced_by_verdicts(documents: list[Document], taxonomy: Taxonomy | None) -> list[Document]:
    by_file: dict[str, list[int]] = {}
    for at, document in enumerate(documents):
        if document.verdict:
            by_file.setdefault(file_of(document.place), []).append(at)
    titles, title_of = Titles[int](), dict[int, int]()
    for rows in by_file.values():
        records = [Evidence.of(documents[at]) for at in rows]
        for at, record, (first, match) in zip(rows, records, match_rows(titles, records), strict=True):
            title_of[at] = match.keys[-1] if match and match.is_certain else rows[first]
            if not record.is_blank:
                titles.add(title_of[at], record)
    rows_of: dict[int, list[Document]] = {}
    for at, title in sorted(title_of.items()):
        rows_of.setdefault(title, []).append(documents[at])
    row_of_title = _standing_rows(rows_of, taxonomy, documents)
    others = {at: Evidence.of(document) for at, document in enumerate(documents) if at not in title_of}
    replaced = {
        at: match.keys[-1]
        for at, match in titles.match(others).items()
        if match.is_certain and row_of_title[match.keys[-1]].named_labels
    }
    if replaced:
        log.info(
            "For %s, the labels that an editor checked replace those of another file.",
            counted(len(replaced), "record"),
        )
    title_of |= replaced
    merged = (row_of_title.pop(title_of[at], None) if at in title_of else d for at, d in enumerate(documents))
    return list(filter(None, merged))


def _standing_rows(
    rows_of: dict[int, list[Document]], taxonomy: Taxonomy | None, documents: Sequence[Document]
) -> dict[int, Document]:
    row_of_title = {title: rows[0] for title, rows in rows_of.items()}
    conflicts = []
    for title, rows in rows_of.items():
        if len(rows) == 1:
            continue
        taxonomy = taxonomy or _rough_taxonomy(documents)
        verdicts = (
            replace(row.verdict or Verdict(), labels=row.labels, main=row.main).spelled_out(taxonomy)
            for row in rows
        )
        found = standing(list(map(Placed, (row.place for row in rows), verdicts)))
        if len(found) > 1:
            conflicts.append((rows[0].caption, found))
        place, verdict = found[0]
        row = next(row for row in rows if row.place == place)
        row_of_title[title] = replace(row, labels=verdict.labels, main=verdict.main, verdict=verdict)
    if conflicts:
        raise conflict_error(conflicts)
    return row_of_title


def _rough_taxonomy(documents: Sequence[Document]) -> Taxonomy:
    """Enough to see that a name in one file and a path in another are one label."""
    paths: set[LabelPath] = {path for document in documents for path in document.labels}
    placed = {step for path in paths for step in path[1:]}
    return Taxonomy.from_paths(path for path in paths if path[0] not in placed)
