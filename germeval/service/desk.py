"""The API for stored work: lists, verdicts and downloads."""

import json
import time
from dataclasses import replace
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from pydantic import BaseModel, Field, Json

from germeval.documents import Document
from germeval.errors import InputError
from germeval.formats.uploaded import columns_of
from germeval.reviewing.verdict import Verdict
from germeval.reviewing.workspace import Conflict, ListSummary, Recorded, StoredList, Workspace
from germeval.service.access import PRIVATE
from germeval.service.labelled_list import LabelledList
from germeval.service.problems import REFUSALS, StrictJsonRoute, problem
from germeval.service.projects import NamedProject, Project, ProjectWorkspace
from germeval.service.uploads import FILE_AS_BODY, Content, FileName, on_disk

PRESENT_SECONDS = 6
"""For so long after her page last asked for news, an editor counts as being at her title."""

router = APIRouter(
    prefix="/api/projects/{project_id}",
    tags=["workspace"],
    dependencies=PRIVATE,
    responses=REFUSALS,
    route_class=StrictJsonRoute,
)

Key = Annotated[int, Path(ge=1, lt=2**63)]
Serial = Annotated[int, Field(ge=0, lt=2**63)]
Editor = Annotated[str, Field(max_length=100, description="The name that other editors see.")]
LabelIds = Annotated[list[Annotated[str, Field(min_length=1, max_length=1000)]], Field(max_length=1000)]


class Upload(BaseModel):
    name: FileName = "The file"
    precision: float = Field(0.9, gt=0, le=1)
    columns: Json[dict[str, str]] = Field(
        "{}", validate_default=True, description='As in {"body": "Inhalt"}.'
    )


class Columns(BaseModel):
    columns: dict[str, str] = Field(description="The column of each field. An empty name stands for none.")


class Change(BaseModel):
    labels: LabelIds | None = Field(description="Ids, or 'Parent > Name' for a new label. null unchecks.")
    main: str | None = None
    editor: Editor = ""
    seen: Serial = Field(0, description="The id of the title's last verdict that the editor knows.")


class Earlier(BaseModel):
    labels: dict[int, LabelIds] = Field(description="By the position in the list, from 0.")
    editor: Editor = ""


class Visit(BaseModel):
    since: Serial = Field(0, description="The id of the last verdict that is known.")
    session: str = Field("", max_length=100)
    title: int | None = Field(None, description="The key of the title that is open.")


@router.get("/lists")
def list_lists(workspace: ProjectWorkspace) -> list[ListSummary]:
    return workspace.lists()


@router.post("/lists", openapi_extra=FILE_AS_BODY)
def add_list(
    project: NamedProject, workspace: ProjectWorkspace, content: Content, upload: Annotated[Upload, Query()]
) -> dict[str, int]:
    """Store the file that is the request's body. `replaced` counts verdicts that gave way to the file's."""
    columns = upload.columns or workspace.settings_of(content).get("columns", {})
    settings = {"precision": upload.precision, "columns": columns}
    return _store(project, workspace, StoredList(upload.name, settings, content))


@router.put("/lists/{list_id}/columns")
def choose_columns(
    project: NamedProject, workspace: ProjectWorkspace, list_id: Key, chosen: Columns
) -> dict[str, int]:
    stored = _find(workspace, list_id)
    return _store(project, workspace, replace(stored, settings=stored.settings | chosen.model_dump()))


@router.post("/columns", openapi_extra=FILE_AS_BODY)
def list_columns(
    project: NamedProject, content: Content, name: FileName = "The file"
) -> list[dict[str, str]]:
    """The columns of the file that is the request's body. It is not stored."""
    with on_disk(content, name) as (path, _):
        return [column._asdict() for column in columns_of(path, project.reading)]


@router.get("/lists/{list_id}")
def open_list(project: NamedProject, workspace: ProjectWorkspace, list_id: Key) -> Response:
    """Its titles with the present model's suggestions, their `keys`, and the `verdicts` that stand."""
    stored = _find(workspace, list_id)
    labelled = LabelledList.of(project, stored)
    shown = {"id": list_id, "name": stored.name, "settings": stored.settings, **labelled.shown()}
    shown["keys"] = workspace.title_keys(labelled.documents, list_id)
    shown["verdicts"] = [_shown(project, each) for each in workspace.verdicts(list_id)]
    return Response(orjson.dumps(shown, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")


@router.delete("/lists/{list_id}", status_code=204)
def remove_list(workspace: ProjectWorkspace, list_id: Key) -> None:
    """The verdicts stay."""
    _find(workspace, list_id)
    workspace.remove_list(list_id)


@router.get("/lists/{list_id}/file")
def download_list(
    project: NamedProject, workspace: ProjectWorkspace, list_id: Key, suffix: Literal[".xlsx"] | None = None
) -> Response:
    """The file as `review` gives it back, or with `suffix` a review sheet. X-Warnings holds a JSON list."""
    labelled = LabelledList.of(project, _find(workspace, list_id))
    keys = workspace.title_keys(labelled.documents, list_id)
    standing = {each.title: each.verdict for each in workspace.verdicts(list_id) if each.verdict}
    content, warnings = labelled.written(
        {at: standing[k] for at, k in enumerate(keys) if k in standing}, suffix
    )
    headers = {"X-Warnings": json.dumps([warning[:300] for warning in warnings[:5]])}
    return Response(content, media_type="application/octet-stream", headers=headers)


@router.post("/lists/{list_id}/news")
def news(
    project: NamedProject, workspace: ProjectWorkspace, request: Request, list_id: Key, visit: Visit
) -> dict[str, Any]:
    """The verdicts since the last call, and the titles that other editors have open."""
    present, moment = request.app.state.present, time.monotonic()
    present[visit.session] = (list_id, visit.title, moment)
    busy = []
    for session, (other_list, title, last_seen) in present.copy().items():
        if moment - last_seen > PRESENT_SECONDS:
            present.pop(session, None)
        elif session != visit.session and other_list == list_id:
            busy.append(title)
    return {
        "verdicts": [_shown(project, each) for each in workspace.verdicts(list_id, visit.since)],
        "busy": busy,
    }


@router.post("/lists/{list_id}/verdicts")
def adopt_verdicts(
    project: NamedProject, workspace: ProjectWorkspace, list_id: Key, earlier: Earlier
) -> dict[str, int]:
    """Take in verdicts that were given elsewhere, even with labels that the model has since lost."""
    keys = workspace.title_keys(LabelledList.of(project, _find(workspace, list_id)).documents, list_id)
    if not all(0 <= position < len(keys) for position in earlier.labels):
        raise InputError(f"The positions in this list run from 0 to {len(keys) - 1}.")
    taxonomy = project.model.taxonomy
    verdicts = ((keys[at], Verdict.of_ids(ids, None, taxonomy)) for at, ids in earlier.labels.items())
    return {"replaced": workspace.adopt(verdicts, earlier.editor)}


@router.put("/titles/{title}/verdict", response_model=None)
def record_verdict(
    project: NamedProject, workspace: ProjectWorkspace, title: Key, change: Change
) -> dict[str, Any] | Response:
    """Answers 409, with the verdict that is `standing`, if that is later than `seen`."""
    verdict, taxonomy = None, project.model.taxonomy
    if change.labels is not None:
        if change.main and change.main not in change.labels:
            raise InputError(f"The main subject {change.main!r} is none of the labels. Add it to them.")
        verdict = Verdict.of_ids(change.labels, change.main, taxonomy)
        project.corrections([verdict.as_row(Document("", {}, place="The verdict"), taxonomy)])
    try:
        recorded = workspace.record(title, verdict, change.editor, change.seen)
    except Conflict as conflict:
        standing = _shown(project, conflict.standing)
        return problem(409, "Another editor has decided on this title meanwhile.", standing=standing)
    if recorded is None:
        raise HTTPException(404, "This title is no longer in the workspace.")
    return _shown(project, recorded)


def _store(project: Project, workspace: Workspace, stored: StoredList) -> dict[str, int]:
    labelled = LabelledList.of(project, stored)
    verdicts = labelled.verdicts_in_file()
    id = workspace.add_list(stored, labelled.documents)
    keys = workspace.title_keys(labelled.documents, id) if verdicts else []
    n_replaced = workspace.adopt(((keys[at], each) for at, each in verdicts.items()), stored.name)
    return {"id": id, "replaced": n_replaced}


def _find(workspace: Workspace, list_id: int) -> StoredList:
    if (stored := workspace.find_list(list_id)) is None:
        raise HTTPException(404, "This list is no longer in the workspace.")
    return stored


def _shown(project: Project, recorded: Recorded) -> dict[str, Any]:
    labels, main = recorded.verdict.ids(project.model.taxonomy) if recorded.verdict else (None, None)
    return {key: value for key, value in vars(recorded).items() if key != "verdict"} | {
        "labels": labels,
        "main": main,
    }
