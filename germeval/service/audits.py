"""The API for the audit of a list: drawing a sample of its accepted titles, and what the sample shows."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from germeval.errors import InputError
from germeval.reviewing.audit import AuditRow, pool
from germeval.reviewing.audit_record import AuditRecord
from germeval.reviewing.verdict_store import VerdictStore
from germeval.service.access import PRIVATE
from germeval.service.desk import find_list
from germeval.service.labelled_list import LabelledList
from germeval.service.problems import REFUSALS, StrictJsonRoute
from germeval.service.projects import NamedProject, Project, ProjectVerdicts
from germeval.service.verdicts import Key

router = APIRouter(
    prefix="/api/projects/{project_id}/lists/{list_id}/audit",
    tags=["workspace"],
    dependencies=PRIVATE,
    responses=REFUSALS,
    route_class=StrictJsonRoute,
)


class Sample(BaseModel):
    size: int = Field(
        50, ge=1, le=2000, description="The sample size. A larger sample includes the earlier, smaller one."
    )


@router.get("")
def show_audit(
    project: NamedProject, store: ProjectVerdicts, list_id: Key, with_records: bool = False
) -> dict[str, Any]:
    """The `keys` of the drawn titles, and as `result` what `germeval audit --json` prints.

    An audit is about the labels that were accepted when it was drawn. It `is_outdated` once the list has
    another model or other settings. `records` are for the key audit_batch of a downloaded title.
    """
    origin, records = store.workspace.audit_of(list_id)
    verdicts = {each.title: each.verdict for each in store.of_audit(list_id)}
    rows = [
        AuditRow(AuditRecord.parse(cell, "The audit"), verdicts.get(key)) for key, cell in records.items()
    ]
    return {
        "keys": list(records),
        "result": pool(rows) if rows else None,
        "is_outdated": bool(rows) and origin != _origin(project, store, list_id),
    } | ({"records": list(records.values())} if with_records else {})


@router.put("")
def draw_audit(project: NamedProject, store: ProjectVerdicts, list_id: Key, sample: Sample) -> dict[str, Any]:
    """Draw accepted titles at random, in place of any earlier sample. They are still delivered."""
    origin = _origin(project, store, list_id)
    labelled = LabelledList.of(project, find_list(store.workspace, list_id))
    keys = store.workspace.list_keys(list_id, labelled.rows)
    earlier_origin, drawn = store.workspace.audit_of(list_id)
    checked_keys = {each.title for each in store.of_list(list_id) if not each.verdict.is_withdrawn}
    checked_keys.difference_update(drawn if earlier_origin == origin else ())
    if not (records := labelled.audit_sample(keys, store.earlier(list_id), checked_keys, sample.size)):
        raise InputError("No title of this list is accepted unchecked, so there is none to audit.")
    store.workspace.set_audit(list_id, origin, records)
    return show_audit(project, store, list_id)


def _origin(project: Project, store: VerdictStore, list_id: int) -> str:
    """What decides which titles are accepted, and with which labels."""
    settings = store.workspace.settings_of(list_id)
    return repr([project.version, project.decision, *map(settings.get, ("precision", "columns", "sheet"))])
