"""A served model, which Annif calls a project."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache, partial
from math import ceil
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request

from germeval.compute.tasks import Runner
from germeval.decision import Decision
from germeval.decision.exclusion import Exclusion
from germeval.decision.schemes import rules_for
from germeval.decision.schemes.crosswalk import Crosswalk
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import ReadOptions
from germeval.formats.crosswalks import read_crosswalk
from germeval.formats.label_lists import read_label_list
from germeval.formats.labels import LabelReader
from germeval.formats.layout import Layout
from germeval.model import Model
from germeval.store import load_model

log = logging.getLogger(__name__)
T = TypeVar("T")

MAX_FIELDS = 200
"""Of one document in a request."""
LEAST_SHARE = 100
"""Fewer documents are not worth a core of their own."""


@dataclass(frozen=True)
class Project:
    id: str
    model: Model
    modified: datetime
    decision: Decision
    reading: ReadOptions
    """For files. The keys of a JSON document always have their usual names."""
    runner: Runner
    crosswalk: Crosswalk | None = None

    @cached_property
    def fields(self) -> list[str]:
        """The fields that the model's recipe reads."""
        views = [*self.model.recipe.views.values(), *self.model.recipe.top_views.values()]
        return list(dict.fromkeys(field for view in views for field in view.fields))

    @cached_property
    def exclusion(self) -> Exclusion:
        return Exclusion(self.decision.exclude, self.model.taxonomy)

    def document(self, record: Mapping[str, object], position: int = 1) -> Document:
        """Read a record just as a line of a JSON Lines file is read."""
        document = self._layout_of(tuple(record)).document(
            list(record.values()), f"Document {position}", record
        )
        document.id = document.id or str(position)
        return document

    @cached_property
    def _layout_of(self) -> Callable[[tuple[str, ...]], Layout]:
        """The documents of a request mostly have the same keys."""
        return lru_cache(8)(partial(Layout, options=ReadOptions(), labels=LabelReader(self.model.taxonomy)))

    def decision_for(self, requested: Decision | None) -> Decision:
        """A request's own decision still obeys the service's scheme and exclusions."""
        if requested is None:
            return self.decision
        exclude = (*self.decision.exclude, *requested.exclude)
        return replace(requested, scheme=requested.scheme or self.decision.scheme, exclude=exclude)

    def predict(self, documents: Sequence[Document], decision: Decision) -> list[Prediction]:
        """Shares one request among the cores."""
        most = max(ceil(len(documents) / self.runner.workers), LEAST_SHARE)
        found = self.model.map_batches(_predict, decision, documents, self.runner, most=most)
        return [prediction for _, predictions in found for prediction in predictions]


def _predict(job: tuple[Model, Decision], documents: list[Document]) -> list[Prediction]:
    return job[0].predict(documents, job[1])


def load_projects(
    paths: Sequence[Path],
    decision: Decision,
    reading: ReadOptions,
    runner: Runner = Runner(),
    *,
    crosswalk: Path | None = None,
    exclude: Path | None = None,
) -> dict[str, Project]:
    """`crosswalk`, `exclude` and the decision's scheme go to each model that they fit. One at least must."""
    projects: dict[str, Project] = {}
    for path in paths:
        if path.stem in projects:
            raise InputError(f"{path}: another model has the project id {path.stem!r} too. Rename one file.")
        model = load_model(path)
        try:
            decision.check(model.tuning)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        modified = datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
        options = replace(reading, taxonomy=model.taxonomy, remembered=model.remembered)
        projects[path.stem] = Project(path.stem, model, modified, decision, options, runner)
    if decision.scheme:
        fitting = _where_possible(
            projects, lambda project: rules_for(project.model.taxonomy, decision.scheme)
        )
        for id in projects.keys() - fitting:
            projects[id] = replace(projects[id], decision=replace(decision, scheme=None))
    if crosswalk:
        read = _where_possible(projects, lambda project: read_crosswalk(crosswalk, project.model.taxonomy))
        projects |= {id: replace(projects[id], crosswalk=table) for id, table in read.items()}
    if exclude:
        lists = _where_possible(
            projects, lambda p: read_label_list(exclude, p.model.taxonomy, reading.encoding)
        )
        for id, labels in lists.items():
            projects[id] = replace(projects[id], decision=replace(projects[id].decision, exclude=labels))
    return projects


def _where_possible(projects: Mapping[str, Project], make: Callable[[Project], T]) -> dict[str, T]:
    made, refusals = {}, {}
    for id, project in projects.items():
        try:
            made[id] = make(project)
        except InputError as error:
            refusals[id] = error
    if refusals and not made:
        raise next(iter(refusals.values()))
    for id, refusal in refusals.items():
        log.warning("The model %s is served without this: %s", id, refusal)
    return made


async def _all_projects(request: Request) -> Mapping[str, Project]:
    return request.app.state.projects


async def _named_project(request: Request, project_id: str) -> Project:
    projects = request.app.state.projects
    if project_id not in projects:
        raise HTTPException(404, f"Project {project_id!r} not found. The projects are {', '.join(projects)}.")
    return projects[project_id]


AllProjects = Annotated[Mapping[str, Project], Depends(_all_projects)]
NamedProject = Annotated[Project, Depends(_named_project)]
