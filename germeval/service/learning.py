"""Learning from the checked titles, switching to the new model, and going back."""

import logging
import threading
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import BaseModel, Field

from germeval.errors import InputError
from germeval.formats import relabel_table
from germeval.reviewing.editors_labels import checked_row
from germeval.reviewing.learned_models import LearnedModel, LearnedModels
from germeval.reviewing.verdict_store import VerdictStore
from germeval.reviewing.workspace import Workspace
from germeval.service.access import PRIVATE
from germeval.service.problems import REFUSALS, StrictJsonRoute
from germeval.service.projects import NamedProject, Project
from germeval.service.retraining import Retraining

log = logging.getLogger(__name__)

router = APIRouter(
    prefix="/api/projects/{project_id}/learning",
    tags=["workspace"],
    dependencies=PRIVATE,
    responses=REFUSALS,
    route_class=StrictJsonRoute,
)


class Learner:
    """Retrains one project. A request keeps the `Project` that it started with, so a switch drops none."""

    def __init__(self, projects: MutableMapping[str, Project], workspace: Workspace) -> None:
        self._projects, self._workspace = projects, workspace
        self._given = projects[workspace.project]
        self._models = LearnedModels(workspace, self._given.version)
        self._busy, self._error = threading.Lock(), ""
        if (learned := self._models.in_use()) and not learned.path.is_file():
            log.warning(
                "The retrained model %s is missing, so %s is served with its original model.",
                learned.path,
                workspace.project,
            )
            self._models.use(None)
        elif learned:
            projects[workspace.project] = self._given.with_model(learned.path)
            log.info(
                "%s is served with the model that was retrained on the page: %s",
                workspace.project,
                learned.path,
            )

    def status(self) -> dict[str, Any]:
        is_training, models = self._busy.locked(), self._models.all()
        return {
            "is_training": is_training,
            "error": self._error,
            "cut_off": None if is_training else self._models.unfinished_run(),
            "checked": VerdictStore(self._workspace).count_checked(),
            "models": [vars(model) | {"path": model.path.name} for model in models],
        }

    def start(self) -> None:
        require_catalogue(self._given)
        if not VerdictStore(self._workspace).count_checked():
            raise InputError("No title has been checked yet, so there is nothing to learn from.")
        self._take_turn()
        threading.Thread(target=self._learn, daemon=True).start()

    def use(self, id: int | None) -> None:
        self._take_turn()
        try:
            self._switch(id)
        finally:
            self._busy.release()

    def _take_turn(self) -> None:
        if not self._busy.acquire(blocking=False):
            raise HTTPException(409, "A model is being trained or switched. Wait for that to end.")
        self._error = ""

    def _learn(self) -> None:
        try:
            self._models.note_run(True)
            parent = self._models.in_use()
            job = self._job(parent)
            result = job.run_apart()
            id = self._models.add(job.new, parent.id if parent else None, result)
            if result["verdict"] != "worse":
                self._switch(id)
        except Exception as error:  # No request is there to take it.
            self._error = str(error)
            log.warning("Learning failed: %s", error, exc_info=not isinstance(error, InputError))
        finally:
            with suppress(InputError):  # The error above has said that the workspace cannot be written.
                self._models.note_run(False)
            self._busy.release()

    def _job(self, parent: LearnedModel | None) -> Retraining:
        project = self._projects[self._given.id]
        taxonomy, reading = project.model.taxonomy, project.reading
        titles = VerdictStore(self._workspace, project.in_present_labels).checked_titles()
        return Retraining(
            old=project.path,
            new=self._models.new_path(),
            catalogue=project.catalogue,
            n_catalogued=parent.n_catalogued if parent else project.n_given or 0,
            checked=[checked_row(title, verdict, taxonomy) for title, verdict in titles],
            unchecked=self._workspace.unchecked_titles() if project.has_pool else None,
            options=replace(reading, relabel=dict(relabel_table(reading)) if reading.relabel else None),
            jobs=project.runner.workers,
        )

    def _switch(self, id: int | None) -> None:
        paths = {model.id: model.path for model in self._models.all()}
        if id is not None and id not in paths:
            raise HTTPException(404, f"There is no learned model {id}.")
        project = self._given if id is None else self._given.with_model(paths[id])
        project.warm_up()
        if paths:
            self._models.use(id)
        self._projects[project.id] = project


def require_catalogue(project: Project) -> None:
    if not project.can_learn:
        remedy = "Start the service with --catalogue, or run germeval train."
        raise HTTPException(
            403, f"Project {project.id!r} cannot be retrained, as it has no catalogue. {remedy}"
        )


async def _learner(request: Request, project: NamedProject) -> Learner:
    return request.app.state.learners[project.id]


ProjectLearner = Annotated[Learner, Depends(_learner)]


class Choice(BaseModel):
    id: int | None = Field(description="The id of a retrained model, or null for the original model.")


@router.get("")
def show_learning(learner: ProjectLearner) -> dict[str, Any]:
    """Whether a model is being trained, when a run started that was `cut_off`, and the learned `models`."""
    return learner.status()


@router.post("", status_code=202)
def start_learning(learner: ProjectLearner) -> dict[str, Any]:
    """Train in the background, and switch to the new model unless it is worse."""
    learner.start()
    return learner.status()


@router.put("/model")
def choose_model(learner: ProjectLearner, choice: Choice) -> dict[str, Any]:
    learner.use(choice.id)
    return learner.status()
