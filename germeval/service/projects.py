"""A served model, which Annif calls a project."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache, partial
from itertools import chain
from math import ceil
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from germeval.compute.tasks import Runner
from germeval.decision import Decision
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import ReadOptions
from germeval.formats.labels import LabelReader
from germeval.formats.layout import Layout
from germeval.model import Model
from germeval.store import load_model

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

    @cached_property
    def fields(self) -> list[str]:
        """The fields that the model's recipe reads."""
        views = [*self.model.recipe.views.values(), *self.model.recipe.top_views.values()]
        return list(dict.fromkeys(field for view in views for field in view.fields))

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

    def predict(self, documents: Sequence[Document], decision: Decision) -> list[Prediction]:
        """Shares one request among the cores."""
        most = max(ceil(len(documents) / self.runner.workers), LEAST_SHARE)
        shares = (documents[start : start + most] for start in range(0, len(documents), most))
        batches = [batch for share in shares for batch in self.model.batches(share)]
        found = self.runner.map(lambda model, batch: model.predict(batch, decision), self.model, batches)
        return list(chain.from_iterable(found))


def load_projects(
    paths: Sequence[Path], decision: Decision, reading: ReadOptions, runner: Runner = Runner()
) -> dict[str, Project]:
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
        options = replace(reading, taxonomy=model.taxonomy)
        projects[path.stem] = Project(path.stem, model, modified, decision, options, runner)
    return projects


async def _all_projects(request: Request) -> Mapping[str, Project]:
    return request.app.state.projects


async def _named_project(request: Request, project_id: str) -> Project:
    projects = request.app.state.projects
    if project_id not in projects:
        raise HTTPException(404, f"Project {project_id!r} not found. The projects are {', '.join(projects)}.")
    return projects[project_id]


AllProjects = Annotated[Mapping[str, Project], Depends(_all_projects)]
NamedProject = Annotated[Project, Depends(_named_project)]
