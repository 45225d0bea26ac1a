"""The API for an editor's verdicts on single titles."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Response
from pydantic import BaseModel, Field

from germeval.errors import InputError
from germeval.reviewing.history import Conflict, Recorded
from germeval.reviewing.verdict_store import Change
from germeval.service.access import PRIVATE
from germeval.service.problems import REFUSALS, StrictJsonRoute, problem
from germeval.service.projects import NamedProject, Project, ProjectVerdicts
from germeval.service.records import recorded_record
from germeval.verdicts.verdict import Labels, Verdict, path_of

router = APIRouter(
    prefix="/api/projects/{project_id}/titles/{title}",
    tags=["workspace"],
    dependencies=PRIVATE,
    responses=REFUSALS,
    route_class=StrictJsonRoute,
)

Key = Annotated[int, Path(ge=1, lt=2**63)]
Serial = Annotated[int, Field(ge=0, lt=2**63)]
Editor = Annotated[str, Field(max_length=100, description="The name that other editors see.")]
LabelIds = Annotated[list[Annotated[str, Field(min_length=1, max_length=1000)]], Field(max_length=1000)]
Name = Annotated[str | None, Field(max_length=200)]


class NewVerdict(BaseModel):
    labels: LabelIds | None = Field(
        description="Label ids, or 'Parent > Name' for a new label. null marks the title as unchecked."
    )
    main: str | None = None
    editor: Editor = ""
    seen: Serial = Field(0, description="The id of the title's last verdict that the editor knows.")
    shown: LabelIds | None = Field(
        None,
        description="The labels that the editor was shown, the main subject first. Those that the editor "
        "removed are removed from a feed. The default is the labels of the title's verdict, or "
        "else those in its lists.",
    )
    change: Name = Field(
        None, description="A unique id for this change, so that it is applied only once if it is resent."
    )
    after: Name = Field(
        None, description="The id of the editor's previous change to the title, if that got no response yet."
    )
    undoes: Name = Field(
        None, description="The id of one of the editor's changes to undo, instead of `labels`."
    )
    browser: Name = Field(None, description="Distinguishes the editor from a colleague with the same name.")


class Choice(BaseModel):
    takes_incoming: bool = Field(description="Whether the file's verdict replaces the current one.")
    seen: Serial = Field(description="The id of the current verdict.")
    editor: Editor = ""


@router.put("/verdict", response_model=None)
def record_verdict(
    project: NamedProject, store: ProjectVerdicts, title: Key, new: NewVerdict
) -> dict[str, Any] | Response:
    """Answers with the verdict that stands; or 409, if that disagrees and the editor has not seen it."""
    verdict = Verdict(is_withdrawn=True, editor=new.editor)
    if new.labels is not None and not new.undoes:
        given = store.shown_labels(title) if new.shown is None else map(path_of, new.shown)
        # The page leaves out a file's labels that the model lacks.
        shown = (path for path in given if new.shown or project.model.taxonomy.find_one(path) is not None)
        verdict = _verdict(project, new, new.labels, tuple(shown))
    change = Change(new.change or "", new.browser or new.editor, new.seen, new.after or "", new.undoes or "")
    try:
        return _answer(project, store.record(title, verdict, change), "This title")
    except Conflict as conflict:
        return _refusal(project, conflict)


@router.post("/conflicts/{conflict_id}", response_model=None)
def settle_conflict(
    project: NamedProject, store: ProjectVerdicts, title: Key, conflict_id: str, choice: Choice
) -> dict[str, Any] | Response:
    """Choose between the verdict that stands and one from a file. Answers as `verdict` does."""
    try:
        recorded = store.settle(title, conflict_id, choice.takes_incoming, choice.editor, choice.seen)
    except Conflict as conflict:
        return _refusal(project, conflict)
    return _answer(project, recorded, "This conflict")


def _verdict(project: Project, new: NewVerdict, labels: list[str], shown: Labels) -> Verdict:
    if new.main and new.main not in labels:
        raise InputError(f"The main subject {new.main!r} is not among the labels. Add it to them.")
    verdict = replace(
        Verdict.of_ids(labels, new.main, project.model.taxonomy), shown=shown, editor=new.editor
    )
    verdict = project.admitted(verdict, "The verdict")
    return replace(verdict, is_main_chosen=bool(shown and verdict.main) and verdict.main != verdict.shown[0])


def _answer(project: Project, recorded: Recorded | None, subject: str) -> dict[str, Any]:
    if recorded is None:
        raise HTTPException(404, f"{subject} is no longer in the workspace.")
    return recorded_record(recorded, project.model.taxonomy)


def _refusal(project: Project, conflict: Conflict) -> Response:
    standing = recorded_record(conflict.standing, project.model.taxonomy)
    return problem(409, "Another editor has decided on this title meanwhile.", standing=standing)
