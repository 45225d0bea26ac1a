"""The verdicts in the files that editors worked on, and the documents that they belong to."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from germeval.documents import Document, Prediction, is_isbn13
from germeval.errors import InputError
from germeval.formats import (
    Labelled,
    Spool,
    is_from_review,
    our_cell,
    status_of,
    withdrawal_in,
    written_position,
)
from germeval.identity import CopiedIsbns, Evidence, Match, Titles
from germeval.places import file_of
from germeval.reviewing.audit_record import AUDIT
from germeval.reviewing.checked import CheckedFile
from germeval.reviewing.editors_labels import EditorsLabels
from germeval.schemes import OWN, Rules
from germeval.taxonomy import Taxonomy
from germeval.verdicts.standing import Placed, conflict_error, standing
from germeval.verdicts.verdict import Verdict, utc_time, verdict_id
from germeval.wording import counted

log = logging.getLogger(__name__)


@dataclass
class _Row:
    """A row with a verdict, or with the withdrawal of one."""

    place: str
    caption: str
    evidence: Evidence
    verdict: Verdict
    is_in_checked_file: bool
    """Whether it is a row of the checked file."""
    is_plain: bool
    """Whether it is from a table of one's own, which cannot say what it replaces."""
    is_fresh: bool
    """Whether the verdict was made in this file, and not copied to it."""
    is_deliverable: bool = True
    """False if the model no longer has one of its labels."""

    @property
    def settles(self) -> bool:
        return self.is_deliverable and not self.verdict.is_withdrawn


class Corrections:
    """The rows that editors have checked, those of plain tables of labels, and those of the `checked` file.

    Of several verdicts on one title, the one that replaced the others stands.
    """

    def __init__(
        self,
        rows: Iterable[Document],
        taxonomy: Taxonomy,
        rules: Rules = OWN,
        checked_file: CheckedFile | None = None,
    ) -> None:
        self._checked_file = checked_file
        self._rows, unchecked = _read_rows(rows, is_in_checked_file=False)
        if checked_file:
            kept, also_unchecked = _read_rows(checked_file.rows(), is_in_checked_file=True)
            self._rows += kept
            unchecked += also_unchecked
        labelled = [
            Document("", {}, row.verdict.labels, row.place, verdict=row.verdict) for row in self._rows
        ]
        self.labels = EditorsLabels(labelled, taxonomy, rules)
        self._by_file: dict[str, Titles[int]] = {}
        for at, row in enumerate(self._rows):
            try:
                row.verdict = self.labels.admitted(row.verdict, row.place)
            except InputError:
                if not row.is_in_checked_file:
                    raise
                row.is_deliverable = False  # A checked file outlasts models, and their labels.
            self._by_file.setdefault(file_of(row.place), Titles()).add(at, row.evidence)
        _warn_of_unchecked(self._unsettled(unchecked))

    def _unsettled(self, unchecked: list[tuple[str, Evidence]]) -> Counter[str]:
        """The statuses of the unchecked rows, except those whose titles were checked in another file."""
        records = {at: evidence for at, (_, evidence) in enumerate(unchecked)}
        settled = {
            at
            for titles in self._by_file.values()
            for at, match in titles.match(records).items()
            if match.is_certain and any(self._rows[key].settles for key in match.keys)
        }
        return Counter(status for at, (status, _) in enumerate(unchecked) if at not in settled)

    def attach(self, labelled: Labelled) -> Iterator[tuple[Document, Prediction]]:
        """The model's predictions, each with the `verdict` that stands, or an `earlier` one that may.

        The last document may fit a verdict better than the first, so all of them wait on disk.
        """
        labelled = _warning_of_copied_isbns(labelled)
        if not self._rows:
            yield from labelled
            return
        with closing(Spool[tuple[Document, Prediction]]("The review")) as waiting:
            records, named = {}, {}
            for at, (document, prediction) in enumerate(labelled):
                waiting.add((document, prediction))
                evidence = Evidence.of(document)
                if any(titles.candidates(evidence) for titles in self._by_file.values()):
                    records[at], named[at] = evidence, (document.place, document.caption)
            outcomes = self._outcomes(records, named)
            for at, (document, prediction) in enumerate(waiting):
                prediction.verdict, prediction.earlier = outcomes.get(at, (None, None))
                yield document, prediction

    def _outcomes(
        self, records: dict[int, Evidence], named: dict[int, tuple[str, str]]
    ) -> dict[int, tuple[Verdict | None, Verdict | None]]:
        """By position, the verdict that stands and the earlier one. `named` holds places and captions."""
        matches: dict[int, list[Match[int]]] = {}
        for titles in self._by_file.values():
            for at, match in titles.match(records).items():
                matches.setdefault(at, []).append(match)
        outcomes: dict[int, tuple[Verdict | None, Verdict | None]] = {}
        conflicts, doubted, overruled = [], [], []
        for at, found in sorted(matches.items()):
            place, caption = named[at]
            rows = _relevant([self._rows[key] for match in found if match.is_certain for key in match.keys])
            withdrawals = [row.verdict for row in rows if row.verdict.is_withdrawn]
            undone = {id for verdict in withdrawals for id in verdict.replaces}
            active = [row for row in rows if not row.verdict.is_withdrawn and row.verdict.id not in undone]
            replaced = [row for row in rows if row.is_in_checked_file and row.verdict.id in undone]
            if verdicts := _standing([row for row in active if row.is_deliverable]):
                stale = (row.verdict for row in active if not row.is_deliverable)
                outcomes[at] = verdicts[0].verdict.replacing(*stale), None
                if len(verdicts) > 1:
                    conflicts.append((caption, verdicts))
                if not all(row.is_in_checked_file for row in active):
                    replaced = [row for row in rows if row.is_in_checked_file]
            elif withdrawals and not active:
                outcomes[at] = None, withdrawals[-1]
            elif active or not found[-1].is_certain:
                earlier = active[-1] if active else self._rows[found[-1].keys[-1]]
                outcomes[at] = None, replace(earlier.verdict, caption=earlier.caption)
                doubted.append(place)
            if self._checked_file and (replaced or not all(row.is_in_checked_file for row in active)):
                self._checked_file.expect(place, [row.place for row in replaced])
            labels = set(verdicts[0].verdict.labels if verdicts else ())
            if any(not (row.is_in_checked_file or labels.issuperset(row.verdict.labels)) for row in rows):
                overruled.append(place)
        if conflicts:
            raise conflict_error(conflicts)
        used = {key for found in matches.values() for match in found for key in match.keys}
        unused = (row for at, row in enumerate(self._rows) if at not in used)
        _warn(
            [row.place for row in unused if not (row.is_in_checked_file or row.verdict.is_withdrawn)],
            ("correction matches", "corrections match"),
            "no document's id and text. Give the input file that the queue was made from",
        )
        _warn(
            doubted,
            ("title is", "titles are"),
            "queued again, because an earlier verdict may belong to another book or has a label that no "
            "longer exists",
        )
        _warn(
            overruled,
            ("title has", "titles have"),
            "a row that was ignored, because it is unchanged or a later verdict replaced it",
        )
        return outcomes


def _read_rows(
    documents: Iterable[Document], *, is_in_checked_file: bool
) -> tuple[list[_Row], list[tuple[str, Evidence]]]:
    """The rows with a verdict, and the status and evidence of each row without one."""
    checked, unchecked = [], []
    signature = cache(_signature)
    for document in documents:
        row, place = document.row or {}, document.place
        evidence = Evidence.of(document, written_position(document))
        if verdict := document.verdict or _plain_verdict(document) or withdrawal_in(document):
            if is_fresh := not verdict.time:
                verdict = replace(verdict, **signature(file_of(place)))
            is_plain = not is_from_review(row)
            checked.append(
                _Row(place, document.caption, evidence, verdict, is_in_checked_file, is_plain, is_fresh)
            )
        elif not our_cell(row, AUDIT):  # An audited title is delivered.
            unchecked.append((status_of(row) or "review", evidence))
    return checked, unchecked


def _warning_of_copied_isbns(labelled: Labelled) -> Iterator[tuple[Document, Prediction]]:
    by_file: defaultdict[str, CopiedIsbns] = defaultdict(CopiedIsbns)
    for document, prediction in labelled:
        if is_isbn13(document.fields.get("isbn", document.id)):
            by_file[file_of(document.place)].add(Evidence.of(document), document.place)
        yield document, prediction
    for warning in (warning for copied in by_file.values() for warning in copied.warnings()):
        log.warning("%s", warning)


def _relevant(rows: list[_Row]) -> list[_Row]:
    """A record that holds only placeholders may be last season's, unless its verdict shows otherwise."""

    def are_related(kept: Verdict, given: Verdict) -> bool:
        is_same_file = bool(kept.source) and kept.source == given.source
        return is_same_file or not set(kept.lineage).isdisjoint(given.lineage)

    given = [row.verdict for row in rows if not row.is_in_checked_file]
    return [
        row
        for row in rows
        if not (row.is_in_checked_file and row.evidence.is_blank)
        or any(are_related(row.verdict, v) for v in given)
    ]


def _standing(rows: Sequence[_Row]) -> list[Placed]:
    """The verdict that stands on one title, or several that conflict."""
    by_place, by_file = {row.place: row for row in rows}, dict[str, list[Placed]]()
    for row in rows:
        by_file.setdefault(file_of(row.place), []).append(Placed(row.place, row.verdict))
    found = [placed for own in by_file.values() for placed in standing(own)]
    kept = next((verdict for place, verdict in found if by_place[place].is_in_checked_file), None)
    for at, (place, verdict) in enumerate(found):
        if kept and _replaces_kept(by_place[place], verdict, kept):
            renewed = replace(verdict, id=verdict_id(verdict.id, kept.id))
            found[at] = Placed(place, renewed.replacing(verdict, kept))
    return standing(found) if found else []


def _replaces_kept(row: _Row, verdict: Verdict, kept: Verdict) -> bool:
    """A queue that was edited again replaces what it said before. A plain table replaces anything once."""
    if row.is_in_checked_file or not row.is_fresh or verdict.time < kept.time:
        return False
    if verdict.is_assumed:
        return kept.is_assumed and not verdict.agrees_with(kept)
    if verdict.source and verdict.source == kept.source:
        return not verdict.agrees_with(kept) or verdict.codes != kept.codes
    return row.is_plain and not verdict.agrees_with(kept) and verdict.id not in kept.replaces


def _plain_verdict(document: Document) -> Verdict | None:
    """A table of one's own needs no status."""
    row = document.row or {}
    is_given = status_of(row) not in ("review", "") if "status" in row else bool(document.labels)
    if is_from_review(row) or not is_given:
        return None
    if document.is_numbered and not (document.text or "isbn" in document.fields):
        raise InputError(
            f"{document.place}: this correction has neither an id nor a text. Name its column of ids 'id'."
        )
    return Verdict(document.labels, document.main, id=verdict_id(document.labels, document.main))


def _signature(file: str) -> dict[str, Any]:
    """A spreadsheet does not say who typed in it or when, so the file's name and time stand for that."""
    path = Path(file)
    if not path.is_file():
        return {"editor": file, "time": utc_time()}
    source = verdict_id(str(path.resolve()))
    return {"editor": path.name, "time": utc_time(path.stat().st_mtime), "source": source}


def _warn(places: Sequence[str], subject: tuple[str, str], rest: str) -> None:
    if places:
        log.warning("%s %s. The first is at %s.", counted(len(places), *subject), rest, places[0])


def _warn_of_unchecked(statuses: Counter[str]) -> None:
    if n_queued := statuses.pop("review", 0):
        log.warning(
            "%s under review. Where the suggestions are right, change the status to ok, or pass "
            "`all_checked=True`.",
            counted(n_queued, "row is untouched, so it stays", "rows are untouched, so they stay"),
        )
    if n_accepted := statuses.pop("accepted", 0):
        log.warning(
            "%s accepted, a status that the model wrote. Such a row does not count as checked, so the model "
            "decides again. Where an editor has checked one, change the status to ok.",
            counted(n_accepted, "row says", "rows say"),
        )
    if statuses:
        log.warning(
            "%s a status that does not mean approval, such as %r. Such a row does not count as checked. "
            "Correct its labels, or change the status to ok.",
            *(counted(statuses.total(), "row has", "rows have"), next(iter(statuses))),
        )
