"""The part of Annif's REST API that suggests subjects and learns, after `openapi/annif.yaml` in Annif 1.5."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import pairwise
from typing import Annotated, Any
from urllib.parse import parse_qsl

import numpy as np
import orjson
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from scipy.special import expit

from germeval.decision.threshold import apply_threshold
from germeval.documents import Document
from germeval.errors import InputError
from germeval.matrices import Scores, keep_entries, values_at, with_values
from germeval.metrics import suggestions
from germeval.service.access import PRIVATE
from germeval.service.learning import require_catalogue
from germeval.service.problems import REFUSALS, StrictJsonRoute
from germeval.service.projects import MAX_FIELDS, AllProjects, NamedProject, Project, ProjectVerdicts
from germeval.verdicts.verdict import Verdict

log = logging.getLogger(__name__)

FORM = "application/x-www-form-urlencoded"
METADATA = "metadata_"
MAX_BATCH = 32
BRIEF = 10_000
"""Bytes of a request."""

router = APIRouter(prefix="/v1", tags=["Annif"], responses=REFUSALS, route_class=StrictJsonRoute)


class Selection(BaseModel):
    limit: int = Field(10, ge=0, lt=2**31, description="The maximum number of results per document.")
    threshold: float = Field(0.0, ge=0, le=1, description="The minimum score of a result.")
    language: str = Field("", description="The language of the label names. The vocabulary must have it.")


class SuggestForm(Selection):
    """Any further field is sent as `metadata_NAME`, as in `metadata_title`."""

    model_config = ConfigDict(extra="allow")
    text: str


class BatchDocument(BaseModel):
    text: str
    document_id: str | None = None
    metadata: dict[str, str] = Field({}, max_length=MAX_FIELDS)


class Batch(BaseModel):
    documents: list[BatchDocument] = Field(max_length=MAX_BATCH)


class Subject(BaseModel):
    uri: str


class IndexedDocument(BatchDocument):
    subjects: list[Subject] = []


class Suggestion(BaseModel):
    uri: str = Field(description="The label's id.")
    label: str
    notation: str | None
    score: float


class Suggestions(BaseModel):
    results: list[Suggestion]


class DocumentSuggestions(Suggestions):
    document_id: str | None


@router.get("/")
async def show_info() -> dict[str, str]:
    return {"title": "Annif REST API, served by germeval", "version": version("germeval")}


@router.get("/vocabs")
async def list_vocabs(projects: AllProjects) -> dict[str, Any]:
    return {"vocabs": [_vocabulary(project) for project in projects.values()]}


@router.get("/projects")
async def list_projects(projects: AllProjects) -> dict[str, Any]:
    return {"projects": [await show_project(project) for project in projects.values()]}


@router.get("/projects/{project_id}")
async def show_project(project: NamedProject) -> dict[str, Any]:
    recipe = project.model.recipe
    return {
        "project_id": project.id,
        "name": project.id,
        "language": recipe.language,
        "backend": {"backend_id": f"germeval-{recipe.name}"},
        "vocab": _vocabulary(project),
        "vocab_language": next(iter(project.model.names_by_language)),
        "is_trained": True,
        "modification_time": project.modified,
        "metadata_fields": [field for field in project.fields if field != "body"],
    }


async def _form(request: Request) -> SuggestForm:
    """FastAPI's own forms take an empty text for a missing one, and guess at bytes that are not UTF-8."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != FORM:
        raise HTTPException(415, f"Send the fields as a form, with the header Content-Type: {FORM}.")
    body = await request.body()
    try:
        fields = parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=MAX_FIELDS)
    except ValueError as error:
        raise InputError(f"The form must be UTF-8, with at most {MAX_FIELDS} fields ({error}).") from None
    try:
        return SuggestForm.model_validate(dict(fields))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


@router.post(
    "/projects/{project_id}/suggest",
    response_model=Suggestions,
    openapi_extra={
        "requestBody": {"required": True, "content": {FORM: {"schema": SuggestForm.model_json_schema()}}}
    },
)
async def suggest(request: Request, project: NamedProject) -> Response:
    """Rank subjects for a text. Ancestors that are only implied are left out."""
    form = await _form(request)
    extra = form.model_extra or {}
    metadata = {key.removeprefix(METADATA): value for key, value in extra.items() if key.startswith(METADATA)}

    def answer() -> Response:
        (results,) = _suggest(project, [_document(project, form.text, metadata)], form)
        return Response(orjson.dumps({"results": results}), media_type="application/json")

    # Handing a millisecond's work to a thread would double its time.
    is_brief = project.is_quick and len(await request.body()) <= BRIEF
    return answer() if is_brief else await run_in_threadpool(answer)


@router.post("/projects/{project_id}/suggest-batch")
def suggest_batch(
    project: NamedProject, batch: Batch, selection: Annotated[Selection, Query()]
) -> list[DocumentSuggestions]:
    """Rank subjects for up to 32 texts."""
    documents = [_document(project, d.text, d.metadata, n) for n, d in enumerate(batch.documents, 1)]
    return [
        DocumentSuggestions.model_validate({"results": results, "document_id": document.document_id})
        for document, results in zip(batch.documents, _suggest(project, documents, selection), strict=True)
    ]


@router.post("/projects/{project_id}/learn", status_code=204, dependencies=PRIVATE)
def learn(project: NamedProject, store: ProjectVerdicts, indexed: list[IndexedDocument]) -> None:
    """Store the documents as checked titles. The model changes when it next learns from those.

    As in Annif, an unknown URI is logged, and a document with no known subject is skipped.
    """
    require_catalogue(project)
    taxonomy, documents, verdicts = project.model.taxonomy, [], []
    for position, given in enumerate(indexed, 1):
        place, uris = f"Document {position}", [subject.uri for subject in given.subjects]
        if unknown := [uri for uri in uris if taxonomy.find_one((uri,)) is None]:
            log.warning("%s of a request to learn has unknown subjects: %.500r.", place, unknown)
        if not (labels := [at for uri in uris if (at := taxonomy.find_one((uri,))) is not None]):
            continue
        document = _document(project, given.text, {**given.metadata, "id": given.document_id or ""}, position)
        if document.is_empty:
            raise InputError(f"{place}: it has no text to learn from.")
        verdict = Verdict.of_ids([taxonomy.labels[label] for label in labels], None, taxonomy)
        verdicts.append(project.admitted(replace(verdict, editor="Annif"), place))
        documents.append(document)
    if documents:
        store.teach(zip(store.workspace.title_keys(documents), verdicts, strict=True))


def _vocabulary(project: Project) -> dict[str, Any]:
    languages, size = list(project.model.names_by_language), len(project.model.taxonomy)
    return {"vocab_id": project.id, "languages": languages, "size": size, "loaded": True}


def _document(project: Project, text: str, metadata: Mapping[str, str], position: int = 1) -> Document:
    return project.document({**metadata, "text": text}, position)


def _suggest(
    project: Project, documents: Sequence[Document], selection: Selection
) -> list[list[dict[str, Any]]]:
    """For each document, the fields of each `Suggestion`."""
    taxonomy, names = project.model.taxonomy, project.model.names_in(selection.language)
    ranking, found = _ranking(project, documents), []
    for start, end in pairwise(ranking.indptr.tolist()):
        labels, scores = ranking.indices[start:end], ranking.data[start:end]
        best = np.lexsort((labels, -scores))[: selection.limit]
        found.append(
            [
                {
                    "uri": taxonomy.labels[label],
                    "label": names[label],
                    "notation": taxonomy.notations[label] or None if taxonomy.notations else None,
                    "score": score,
                }
                for label, score in zip(labels[best].tolist(), scores[best].tolist(), strict=True)
                if score >= selection.threshold
            ]
        )
    return found


def _ranking(project: Project, documents: Sequence[Document]) -> Scores:
    model = project.model
    scores = project.exclusion.drop(model.score(documents).scores)
    if model.tuning.calibrated:
        return suggestions(scores, model.taxonomy)
    # Margins cannot be subtracted like probabilities, and Annif's scores lie between 0 and 1.
    taxonomy = model.taxonomy
    implied = taxonomy.close(apply_threshold(scores, model.tuning.threshold) @ taxonomy.parent_matrix)
    return keep_entries(with_values(scores, expit(scores.data)), values_at(implied, scores) == 0)
