"""The precision that was delivered, from the audit rows that editors have checked."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from germeval.errors import InputError
from germeval.formats import ReadOptions, our_cell, read_documents, scalar_text
from germeval.reviewing.audit_record import AUDIT, AUDIT_BATCH, AuditRecord
from germeval.reviewing.audit_statistics import AuditedTitles, summarise_audit
from germeval.verdicts.verdict import Verdict
from germeval.wording import counted

log = logging.getLogger(__name__)


class AuditRow(NamedTuple):
    record: AuditRecord
    verdict: Verdict | None


def audit(paths: Path | str | Sequence[Path | str], options: ReadOptions = ReadOptions()) -> dict[str, Any]:
    """Estimate the precision of the accepted documents from a checked sample of them.

    Parameters
    ----------
    paths : path or sequence of paths
        Queues with audit rows, from any number of batches, or a checked file that gathered them.
    options : ReadOptions, default=ReadOptions()
        The sheet and the encoding, where a file leaves them open.

    Returns
    -------
    dict
        What `germeval audit --json` prints.
    """
    rows: list[AuditRow] = []
    for path in [paths] if isinstance(paths, str | Path) else paths:
        if not (of_file := list(_audit_rows(path, options))):
            log.warning("%s has no audit rows.", path)
        rows += of_file
    if not rows:
        raise InputError("There is nothing to audit. Give a queue that review wrote with `audit`.")
    return pool(rows)


def _audit_rows(path: Path | str, options: ReadOptions) -> Iterator[AuditRow]:
    for document in read_documents(path, replace(options, labels_only=True)):
        row, verdict = document.row or {}, document.verdict
        notes = verdict.notes if verdict else {}
        cell = scalar_text(our_cell(row, AUDIT_BATCH)) or notes.get(AUDIT_BATCH, "")
        if cell or scalar_text(our_cell(row, AUDIT)) == "yes":
            yield AuditRow(AuditRecord.parse(cell, document.place), verdict)


def pool(rows: Iterable[AuditRow]) -> dict[str, Any]:
    """Each title counts once, and stands for as many accepted titles as its batch has for each checked one.

    A title that was drawn in several batches had the chance of the most densely sampled one.
    """
    records: dict[str, dict[str, AuditRecord]] = {}
    verdicts: dict[str, Verdict] = {}
    for record, verdict in rows:
        records.setdefault(record.batch, {})[record.title] = record
        if verdict and not (verdict.is_assumed or verdict.is_withdrawn):
            known = verdicts.get(record.title)
            if not (known and verdict.id in known.replaces):
                verdicts[record.title] = verdict
    rates: dict[str, tuple[float, AuditRecord]] = {}
    by_batch: list[dict[str, Any]] = []
    for batch, drawn in records.items():
        first, checked = next(iter(drawn.values())), [drawn[title] for title in drawn if title in verdicts]
        rate = len(checked) / first.accepted
        rates |= {each.title: (rate, each) for each in checked if rate > rates.get(each.title, (0,))[0]}
        counts = {"accepted": first.accepted, "drawn": len(drawn), "checked": len(checked)}
        by_batch.append({"batch": batch, "promised": first.promised, **counts})
    columns = [
        (record.count_right(verdicts[title].labels), len(record.labels), 1 / rate, record.promised)
        for title, (rate, record) in rates.items()
    ]
    promised = max(batch["promised"] for batch in by_batch)
    result = summarise_audit(AuditedTitles(*np.reshape(columns, (-1, 4)).T), promised)
    n_drawn = len({title for drawn in records.values() for title in drawn})
    _warn_of_gaps(n_drawn - len(rates), sum(not batch["checked"] for batch in by_batch) if rates else 0)
    return result | {"unchecked": n_drawn - len(rates), "by_batch": by_batch}


def _warn_of_gaps(n_unchecked: int, n_batches: int) -> None:
    if n_unchecked:
        log.warning(
            "%s unchecked. Set the status to ok where the labels are right, or the precision will come out "
            "too low.",
            counted(n_unchecked, "audit row is", "audit rows are"),
        )
    if n_batches:
        log.warning(
            "%s no checked row. Such batches are left out of the result.",
            counted(n_batches, "batch has", "batches have"),
        )
