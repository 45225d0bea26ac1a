"""A served model, which Annif calls a project."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache, partial
from hashlib import file_digest
from itertools import chain, islice
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from fastapi import Depends, HTTPException, Request

from germeval.compute.tasks import Runner
from germeval.decision import Decision
from germeval.decision.exclusion import Exclusion
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.explanation.explain import explain
from germeval.features.tfidf import TermView
from germeval.formats import (
    LabelReader,
    Layout,
    ReadOptions,
    Relabeller,
    read_crosswalk,
    read_documents,
    read_label_list,
)
from germeval.model import Model
from germeval.reviewing.editors_labels import EditorsLabels, checked_row
from germeval.reviewing.verdict_store import VerdictStore
from germeval.reviewing.workspace import Workspace
from germeval.schemes import Rules, rules_for
from germeval.schemes.crosswalk import Crosswalk
from germeval.store import load_model
from germeval.taxonomy import Taxonomy
from germeval.verdicts.verdict import Verdict

log = logging.getLogger(__name__)
T = TypeVar("T")

MAX_FIELDS = 200
"""The most fields that one document in a request may have."""
MIN_DOCUMENTS_PER_CORE = 100
"""Fewer documents are not worth a core of their own."""


@dataclass(frozen=True, eq=False)
class Project:
    id: str
    model: Model
    path: Path
    version: str
    """The digest of the model's file."""
    modified: datetime
    decision: Decision
    reading: ReadOptions
    """For files. The keys of a JSON document always have their usual names."""
    runner: Runner
    n_given: int | None
    """The labelled titles of the model that the service was given, even once a retrained one is in use."""
    has_pool: bool
    """Whether that model also learned from titles whose labels were unknown, wholly or in part."""
    crosswalk: Crosswalk | None = None
    crosswalk_file: Path | None = None
    code_lists: Sequence[Path] = ()
    catalogue: Sequence[Path] = ()
    """The files that the model was trained on. Without them, learning would lose its labelled titles."""
    language: str | None = None
    """The language of the label names, if one was chosen for the service."""

    @property
    def can_learn(self) -> bool:
        return bool(self.catalogue) or self.n_given == 0

    def in_language(self, language: str | None) -> Self:
        """The same project, whose page, downloads and answers name the labels in this language."""
        model = replace(self.model, taxonomy=self.model.taxonomy_in(language))
        return replace(self, model=model, language=language)

    def with_model(self, path: Path) -> Self:
        """The same project with a retrained model."""
        loaded = _load(path, self.decision, self.reading)
        crosswalk = self.crosswalk_for(loaded["model"].taxonomy)
        return replace(self, **loaded, crosswalk=crosswalk).in_language(self.language)

    def crosswalk_for(self, taxonomy: Taxonomy) -> Crosswalk | None:
        """For a taxonomy that may have labels which the model lacks."""
        if self.crosswalk_file is None or taxonomy.labels == self.model.taxonomy.labels:
            return self.crosswalk
        return read_crosswalk(self.crosswalk_file, taxonomy, self.code_lists)

    def warm_up(self) -> None:
        """Compile or load the kernels, and fill the model's caches, so that no request waits for that."""
        text = " ".join(self.model.taxonomy.names[:20])
        record = dict.fromkeys(self.fields, text) | {"isbn": "9783161484100", "published": "2020"}
        record |= {view.fields[0]: "" for view in self.model.recipe.views.values() if view.kind == "vectors"}
        document = self.document(record)
        self.model.predict([document], self.decision)
        explain(self.model, document, self.decision)

    @cached_property
    def is_quick(self) -> bool:
        """Whether a short text takes about a millisecond: the model has no pool, and only compiled views."""
        channels = self.model.base_models.classifiers.channels
        views = [view for channel in channels for view in channel.views.values()]
        return bool(views) and all(isinstance(view, TermView) for view in views) and not self.model.has_pool

    @cached_property
    def rules(self) -> Rules:
        return rules_for(self.model.taxonomy, self.decision.scheme)

    @cached_property
    def _offered(self) -> Taxonomy:
        return replace(self.model.taxonomy, excluded=self.exclusion.labels)

    def editors_labels(self, rows: Collection[Document]) -> EditorsLabels:
        return EditorsLabels(rows, self._offered, self.rules)

    def admitted(self, verdict: Verdict, place: str) -> Verdict:
        """Refuses what `review` refuses, which would stop every download of a list with this title."""
        row = checked_row(Document("", {}, place=place), verdict, self.model.taxonomy)
        return self.editors_labels([row]).admitted(verdict, place)

    def in_present_labels(self, verdict: Verdict) -> Verdict:
        """A stored verdict, after any `relabel`, and with its labels where this model has them."""
        relabelled = self._relabeller.verdict(verdict) if self.reading.relabel else verdict
        return relabelled.spelled_out(self.model.taxonomy)

    @cached_property
    def _relabeller(self) -> Relabeller:
        return Relabeller(self.reading)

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
        if not document.id:
            document.id, document.is_numbered = str(position), True
        return document

    @cached_property
    def _layout_of(self) -> Callable[[tuple[str, ...]], Layout]:
        """The documents of a request mostly have the same keys."""
        return lru_cache(8)(partial(Layout, options=ReadOptions(), labels=LabelReader(self.model.taxonomy)))

    def decision_for(self, requested: Decision | None) -> Decision:
        """A request's own decision still obeys the service's scheme, exclusions and `refine`."""
        if requested is None:
            return self.decision
        exclude = (*self.decision.exclude, *requested.exclude)
        scheme, refine = requested.scheme or self.decision.scheme, requested.refine or self.decision.refine
        return replace(requested, scheme=scheme, exclude=exclude, refine=refine)

    def predict(self, documents: Sequence[Document], decision: Decision) -> list[Prediction]:
        """Shares one request among the cores."""
        most = max(ceil(len(documents) / self.runner.workers), MIN_DOCUMENTS_PER_CORE)
        found = self.model.map_batches(_predict, decision, documents, self.runner, most=most)
        return [prediction for _, predictions in found for prediction in predictions]


def _predict(job: tuple[Model, Decision], documents: list[Document]) -> list[Prediction]:
    return job[0].predict(documents, job[1])


def _load(path: Path, decision: Decision, reading: ReadOptions) -> dict[str, Any]:
    """The attributes of a project that come from its model's file."""
    model = load_model(path)
    try:
        decision.check(model.tuning)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    with path.open("rb") as file:
        version = file_digest(file, "sha256").hexdigest()
    return {
        "model": model,
        "path": path,
        "version": version,
        "modified": datetime.fromtimestamp(int(path.stat().st_mtime), UTC),
        "reading": replace(reading, taxonomy=model.taxonomy, remembered=model.remembered),
    }


def load_projects(
    paths: Sequence[Path],
    decision: Decision,
    reading: ReadOptions,
    runner: Runner = Runner(),
    *,
    crosswalk: Path | None = None,
    code_lists: Sequence[Path] = (),
    exclude: Path | None = None,
    catalogue: Sequence[Path] = (),
    language: str | None = None,
) -> dict[str, Project]:
    """The files, the language and the decision's scheme go to each model that they fit. One at least must."""
    projects: dict[str, Project] = {}
    for path in paths:
        if path.stem in projects:
            raise InputError(f"{path}: another model has the project id {path.stem!r} too. Rename one file.")
        loaded = _load(path, decision, reading)
        model = loaded["model"]
        projects[path.stem] = Project(
            path.stem,
            decision=decision,
            runner=runner,
            n_given=model.provenance.n_documents,
            has_pool=model.has_pool,
            **loaded,
        )
    if decision.scheme:
        fitting = _where_possible(
            projects, lambda project: rules_for(project.model.taxonomy, decision.scheme)
        )
        for id in projects.keys() - fitting:
            projects[id] = replace(projects[id], decision=replace(decision, scheme=None))
    if crosswalk:
        read = _where_possible(projects, lambda p: read_crosswalk(crosswalk, p.model.taxonomy, code_lists))
        projects |= {
            id: replace(projects[id], crosswalk=table, crosswalk_file=crosswalk, code_lists=code_lists)
            for id, table in read.items()
        }
    if exclude:
        lists = _where_possible(
            projects, lambda p: read_label_list(exclude, p.model.taxonomy, reading.encoding)
        )
        for id, labels in lists.items():
            projects[id] = replace(projects[id], decision=replace(projects[id].decision, exclude=labels))
    if catalogue:
        for id in _where_possible(projects, partial(_check_catalogue, catalogue)):
            projects[id] = replace(projects[id], catalogue=catalogue)
    if language:
        projects |= _where_possible(projects, lambda project: project.in_language(language))
    return projects


def _check_catalogue(files: Sequence[Path], project: Project) -> None:
    """By the start of each file, so that a mistake shows now, and not when an editor presses the button."""
    taxonomy = project.model.taxonomy
    options = replace(project.reading, scheme=project.reading.scheme or taxonomy.scheme or None)
    if not all(file.is_file() or file.is_dir() for file in files):
        raise InputError("`catalogue` is read each time that the model learns, so it cannot be a pipe.")
    sample = [document for file in files for document in islice(read_documents(file, options), 1000)]
    paths = [path for document in sample for path in chain(document.labels, *document.one_of)]
    if (paths or project.n_given != 0) and not any(map(taxonomy.find, paths)):
        raise InputError(f"{files[0]}: it has none of the labels of {project.path}. Check `catalogue`.")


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
        log.warning("The model %s is served without an option that does not fit it: %s", id, refusal)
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


async def _workspace(request: Request, project: NamedProject) -> Workspace:
    return Workspace(request.app.state.workspace, project.id)


ProjectWorkspace = Annotated[Workspace, Depends(_workspace)]


async def _verdicts(project: NamedProject, workspace: ProjectWorkspace) -> VerdictStore:
    return VerdictStore(workspace, project.in_present_labels)


ProjectVerdicts = Annotated[VerdictStore, Depends(_verdicts)]
