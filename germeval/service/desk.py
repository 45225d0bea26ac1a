"""The API for stored lists: adding, opening and downloading them, and hearing what colleagues did."""

import asyncio
import json
import time
from concurrent.futures import Future
from dataclasses import replace
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, Json

from germeval.errors import InputError
from germeval.formats import described_columns
from germeval.reviewing.verdict_store import VerdictStore
from germeval.reviewing.workspace import ListSummary, StoredList, Workspace
from germeval.service.access import PRIVATE
from germeval.service.labelled_list import LabelledList, by_title
from germeval.service.problems import REFUSALS, StrictJsonRoute
from germeval.service.projects import NamedProject, Project, ProjectVerdicts, ProjectWorkspace
from germeval.service.records import recorded_record, verdict_record
from germeval.service.uploads import FILE_AS_BODY, Content, FileName, on_disk
from germeval.service.verdicts import Editor, Key, LabelIds, Serial
from germeval.verdicts.standing import Placed
from germeval.verdicts.verdict import Verdict, utc_time, verdict_id
from germeval.wording import counted

PRESENT_SECONDS = 6
"""An editor counts as having a title open for this long after the page last polled."""

router = APIRouter(
    prefix="/api/projects/{project_id}",
    tags=["workspace"],
    dependencies=PRIVATE,
    responses=REFUSALS,
    route_class=StrictJsonRoute,
)

SheetName = Annotated[
    str | None, Field(max_length=255, description="The worksheet to read from an Excel file.")
]


class Upload(BaseModel):
    name: FileName = "The file"
    precision: float = Field(
        0.9,
        gt=0,
        le=1,
        description="The target precision. A file that is already stored keeps its earlier one.",
    )
    columns: Json[dict[str, str]] = Field(
        "{}", validate_default=True, description='The column of each field, as in {"body": "Inhalt"}.'
    )
    sheet: SheetName = None


class Columns(BaseModel):
    columns: dict[str, str] = Field(description="The column of each field. An empty name means no column.")
    sheet: SheetName = None


class Level(BaseModel):
    precision: float = Field(gt=0, le=1)


class Earlier(BaseModel):
    labels: dict[int, LabelIds] = Field(
        description="Each title's labels, by its position in the list, from 0."
    )
    editor: Editor = ""


class Visit(BaseModel):
    since: Serial = Field(0, description="The id of the last verdict that is known.")
    session: str = Field("", max_length=100)
    browser: str = Field(
        "",
        max_length=100,
        description="Identifies the browser, so that its other tabs do not count as other editors.",
    )
    title: int | None = Field(None, description="The key of the title that is open.")


@router.get("/lists")
def list_lists(workspace: ProjectWorkspace) -> list[ListSummary]:
    return workspace.lists()


@router.post("/lists", openapi_extra=FILE_AS_BODY)
def add_list(
    project: NamedProject, store: ProjectVerdicts, content: Content, upload: Annotated[Upload, Query()]
) -> dict[str, Any]:
    """Store the file that is the request's body, and take in its verdicts.

    `replaced` counts the verdicts that gave way to them, and `conflicts` those that wait for a decision.
    """
    known = store.workspace.settings_of(content)
    settings = {
        "precision": upload.precision,
        "columns": upload.columns or known.get("columns", {}),
        "sheet": upload.sheet or known.get("sheet"),
    }
    return _store(project, store, StoredList(upload.name, settings, content))


@router.put("/lists/{list_id}/columns")
def choose_columns(
    project: NamedProject, store: ProjectVerdicts, list_id: Key, chosen: Columns
) -> dict[str, Any]:
    """Verdicts stay with their rows."""
    stored = find_list(store.workspace, list_id)
    return _store(
        project, store, replace(stored, settings=stored.settings | chosen.model_dump(exclude_unset=True))
    )


@router.put("/lists/{list_id}/precision")
def choose_precision(workspace: ProjectWorkspace, list_id: Key, level: Level) -> Level:
    """The precision at which the list's titles are accepted unseen. At 1, none is."""
    find_list(workspace, list_id)
    workspace.set_precision(list_id, level.precision)
    return level


@router.post("/columns", openapi_extra=FILE_AS_BODY)
def list_columns(
    project: NamedProject, content: Content, name: FileName = "The file", sheet: SheetName = None
) -> list[dict[str, str]]:
    """The columns of the file that is the request's body. It is not stored."""
    options = replace(project.reading, sheet=sheet or project.reading.sheet)
    with on_disk(content, name) as (path, _):
        return [column._asdict() for column in described_columns(path, options)]


@router.get("/lists/{list_id}")
def open_list(project: NamedProject, store: ProjectVerdicts, list_id: Key) -> Response:
    """Its titles with the present model's suggestions, their `keys`, the `verdicts` and any `conflicts`."""
    stored = find_list(store.workspace, list_id)
    labelled = LabelledList.of(project, stored)
    keys = store.workspace.list_keys(list_id, labelled.rows)
    shown = {"id": list_id, "name": stored.name, "settings": stored.settings, "keys": keys}
    shown |= labelled.shown(keys, store.earlier(list_id)) | _decided(project, store, list_id)
    return Response(orjson.dumps(shown, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")


@router.get("/lists/{list_id}/picks")
async def pick_titles(project: NamedProject, workspace: ProjectWorkspace, list_id: Key) -> list[int]:
    """The keys of the titles most worth checking, the best first. They change only with the model."""

    def start() -> tuple[list[int], Future[list[int]]]:
        labelled = LabelledList.of(project, find_list(workspace, list_id))
        return workspace.list_keys(list_id, labelled.rows), labelled.reading.picks

    keys, picks = await run_in_threadpool(start)
    # Waiting takes none of the threads that other requests need, and no request cancels it for the others.
    return list(dict.fromkeys(keys[at] for at in await asyncio.shield(asyncio.wrap_future(picks))))


@router.delete("/lists/{list_id}", status_code=204)
def remove_list(workspace: ProjectWorkspace, list_id: Key) -> None:
    """The verdicts stay."""
    find_list(workspace, list_id)
    workspace.remove_list(list_id)


@router.get("/lists/{list_id}/file")
def download_list(
    project: NamedProject,
    store: ProjectVerdicts,
    list_id: Key,
    suffix: Literal[".xlsx"] | None = None,
    language: Literal["de", "en"] | None = None,
) -> Response:
    """The file as `review` gives it back, or with `suffix` a review sheet. X-Warnings holds a JSON list.

    With `language`, a workbook shows only the columns that an editor uses, in that language.
    """
    labelled = LabelledList.of(project, find_list(store.workspace, list_id))
    keys = store.workspace.list_keys(list_id, labelled.rows)
    verdicts = {each.title: each.verdict for each in store.of_list(list_id)}
    earlier, (_, audited) = store.earlier(list_id), store.workspace.audit_of(list_id)
    content, warnings = labelled.written(keys, verdicts, earlier, audited, suffix, language)
    if n_open := len(store.conflicts(list_id)):
        conflicts = counted(n_open, "conflict is", "conflicts are")
        warnings.insert(0, f"{conflicts} not decided yet. The file has the verdict that came first.")
    headers = {"X-Warnings": json.dumps([warning[:300] for warning in warnings[:5]])}
    return Response(content, media_type="application/octet-stream", headers=headers)


@router.post("/lists/{list_id}/news")
def news(
    project: NamedProject, store: ProjectVerdicts, request: Request, list_id: Key, visit: Visit
) -> dict[str, Any]:
    """The verdicts since the last call, the list's settings, and the titles that other editors have open."""
    present, moment, browser = request.app.state.present, time.monotonic(), visit.browser or visit.session
    present[visit.session] = (browser, list_id, visit.title, moment)
    busy = []
    for session, (other, other_list, title, last_seen) in present.copy().items():
        if moment - last_seen > PRESENT_SECONDS:
            present.pop(session, None)
        elif other != browser and other_list == list_id:
            busy.append(title)
    settings = store.workspace.settings_of(list_id)
    state = {"settings": settings, "precision": settings.get("precision"), "is_removed": not settings}
    return _decided(project, store, list_id, visit.since) | state | {"busy": busy}


@router.post("/lists/{list_id}/verdicts")
def adopt_verdicts(
    project: NamedProject, store: ProjectVerdicts, list_id: Key, earlier: Earlier
) -> dict[str, Any]:
    """Take in verdicts that were given elsewhere, even with labels that the model has since lost."""
    stored = find_list(store.workspace, list_id)
    keys = store.workspace.list_keys(list_id, LabelledList.of(project, stored).rows)
    if not all(0 <= position < len(keys) for position in earlier.labels):
        raise InputError(f"The positions in this list run from 0 to {len(keys) - 1}.")
    verdicts = {}
    for at, ids in earlier.labels.items():
        verdict = Verdict.of_ids(ids, None, project.model.taxonomy)
        verdicts[at] = Placed(
            "", replace(verdict, editor=earlier.editor, time=utc_time(), id=verdict_id(ids))
        )
    return _adopted(store, list_id, by_title(verdicts, keys))


def _store(project: Project, store: VerdictStore, stored: StoredList) -> dict[str, Any]:
    labelled = LabelledList.of(project, stored)
    verdicts = labelled.verdicts_in_file()
    id, keys = store.workspace.add_list(stored, labelled.rows)
    return _adopted(store, id, by_title(verdicts, keys))


def _adopted(store: VerdictStore, list_id: int, verdicts: list[tuple[int, Verdict]]) -> dict[str, Any]:
    n_replaced, n_conflicts = store.adopt(verdicts) if verdicts else (0, 0)
    precision = store.workspace.settings_of(list_id).get("precision")
    return {"id": list_id, "replaced": n_replaced, "conflicts": n_conflicts, "precision": precision}


def _decided(project: Project, store: VerdictStore, list_id: int, since: int = 0) -> dict[str, Any]:
    taxonomy = project.model.taxonomy
    conflicts = [
        {"id": incoming.id, "title": standing.title, "caption": caption}
        | {"standing": recorded_record(standing, taxonomy), "incoming": verdict_record(incoming, taxonomy)}
        for caption, standing, incoming in store.conflicts(list_id)
    ]
    verdicts = [recorded_record(each, taxonomy) for each in store.of_list(list_id, since)]
    return {"verdicts": verdicts, "conflicts": conflicts}


def find_list(workspace: Workspace, list_id: int) -> StoredList:
    if (stored := workspace.find_list(list_id)) is None:
        raise HTTPException(404, "This list is no longer in the workspace.")
    return stored
