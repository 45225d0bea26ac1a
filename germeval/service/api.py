"""Our own JSON API: label sets, explanations, and whole files. The page for editors runs on it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request

from germeval.decision import Decision
from germeval.decision.schemes import OWN, rules_for
from germeval.decision.schemes.labels import checked
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.explanation.explain import Explanation, explain
from germeval.formats.columns import LONG_TEXT
from germeval.reviewing.corrections import label_of
from germeval.reviewing.cutoff import Cutoff, review_cutoff
from germeval.reviewing.triage import queued_for
from germeval.service.problems import REFUSALS, StrictJsonRoute
from germeval.service.projects import AllProjects, NamedProject, Project
from germeval.service.schemas import (
    Coded,
    CodesRequest,
    ExplainRequest,
    FileDocument,
    Label,
    Labelled,
    LabelledFile,
    Language,
    Precision,
    Predictions,
    PredictRequest,
    ProjectSummary,
    Record,
)
from germeval.service.uploads import read_upload
from germeval.taxonomy import PATH_SEPARATOR

router = APIRouter(prefix="/api/projects", tags=["germeval"], responses=REFUSALS, route_class=StrictJsonRoute)


@router.get("")
async def list_models(projects: AllProjects) -> list[ProjectSummary]:
    return [
        ProjectSummary(
            id=project.id,
            recipe=project.model.recipe.name,
            language=project.model.recipe.language,
            languages=list(project.model.names_by_language),
            n_labels=len(project.model.taxonomy),
            calibrated=project.model.tuning.calibrated,
            fields=project.fields,
            has_rules=bool(project.crosswalk)
            or rules_for(project.model.taxonomy, project.decision.scheme) is not OWN,
        )
        for project in projects.values()
    ]


@router.get("/{project_id}/taxonomy")
def list_labels(project: NamedProject, language: Language = None) -> list[Label]:
    """Every label. A parent precedes its children."""
    taxonomy = project.model.taxonomy_in(language)
    aliases, synonyms = defaultdict(list), defaultdict(list)
    for spelling, label in taxonomy.aliases:
        aliases[label].append(spelling)
    for name, label in taxonomy.synonyms:
        synonyms[label].append(name)
    return [
        Label(
            id=id,
            name=taxonomy.names[label],
            parents=[taxonomy.labels[parent] for parent in taxonomy.parents[label]],
            notation=taxonomy.notations[label] if taxonomy.notations else "",
            aliases=aliases[label],
            synonyms=synonyms[label],
            excluded=label in project.exclusion.labels,
        )
        for label, id in enumerate(taxonomy.labels)
    ]


@router.post("/{project_id}/predict", response_model_exclude_none=True)
def label_documents(project: NamedProject, request: PredictRequest) -> Predictions:
    """The labels that `germeval predict` gives, or with `precision`, what `germeval review` gives."""
    documents = [_document(project, record, n) for n, record in enumerate(request.documents, 1)]
    decision = project.decision_for(request.decision)
    cutoff = review_cutoff(project.model, request.precision, decision) if request.precision else None
    found = _label(project, documents, decision, cutoff)
    return Predictions(predictions=[Labelled(**record) for record in found])


@router.post("/{project_id}/codes", response_model_exclude_none=True)
def code_labels(project: NamedProject, request: CodesRequest) -> list[Coded]:
    """For labels that an editor chose: the crosswalk's codes, and the rule that they break, if any."""
    taxonomy, found = project.model.taxonomy, []
    rules = rules_for(taxonomy, project.decision.scheme)
    for position, given in enumerate(request.label_sets, 1):
        ids = [taxonomy.labels[label_of((id,), taxonomy, f"Title {position}")] for id in given]
        chosen = Prediction("", ids, [], {id: -place for place, id in enumerate(ids)})
        found.append(Coded(**_coded(project, Document("", {}), checked(rules, chosen, taxonomy))))
    return found


@router.post("/{project_id}/explain")
def explain_document(project: NamedProject, request: ExplainRequest) -> Explanation:
    """Each label's path, the words for and against each step, and the most similar training titles."""
    document, decision = _document(project, request.document), project.decision_for(request.decision)
    return explain(project.model, document, decision, labels=request.labels, language=request.language)


async def _content(request: Request) -> bytes:
    return await request.body()


_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


@router.post(
    "/{project_id}/file",
    response_model_exclude_none=True,
    openapi_extra={"requestBody": {"required": True, "content": _FILE}},
)
def label_file(
    project: NamedProject,
    content: Annotated[bytes, Depends(_content)],
    name: Annotated[str, Query(max_length=255, description="What messages call the file.")] = "The file",
    precision: Precision = None,
    body_column: Annotated[str | None, Query(description="As in --column body=NAME.")] = None,
) -> LabelledFile:
    """Label a file in any format that the command reads. The file is the request's body."""
    options, taxonomy = project.reading, project.model.taxonomy
    if body_column is not None:
        options = replace(options, columns={**options.columns, "body": body_column})
    documents, warnings = read_upload(content, name, options)
    # The unchecked suggestions in a review sheet are not the file's own labels.
    documents = [replace(d, labels=()) if d.is_suggestion and not d.is_checked else d for d in documents]
    meanings = {path: taxonomy.find(path) for path in {p for d in documents for p in d.labels}}
    ids = {path: taxonomy.labels[labels[0]] for path, labels in meanings.items() if len(labels) == 1}
    if unknown := sorted(PATH_SEPARATOR.join(path) for path in meanings.keys() - ids):
        warnings.append(
            f"{name}: labels that match no single label of the model are left out "
            f"({len(unknown):,} in all, such as {', '.join(map(repr, unknown[:3]))})."
        )
    cutoff = review_cutoff(project.model, precision, project.decision) if precision else None
    if cutoff and cutoff.new is None and cutoff.precision < 1:
        warnings.append(f"A precision of {precision:.0%} is out of this model's reach for new titles.")
    records = _label(project, documents, project.decision, cutoff)
    labelled = [
        FileDocument(**record, fields=d.fields, own_labels=[ids[path] for path in d.labels if path in ids])
        for d, record in zip(documents, records, strict=True)
    ]
    return LabelledFile(digest=sha256(content).hexdigest(), warnings=warnings, documents=labelled)


def _document(project: Project, record: Record, position: int = 1) -> Document:
    """Refuses a text under an unknown key, which the model would pass over in silence."""
    document = project.document(record, position)
    read = document.fields.keys() & project.fields
    if "body" in read or document.is_empty:
        return document
    for field, text in document.fields.items():
        if field not in read and (len(text) >= LONG_TEXT or not read):
            raise InputError(
                f"Document {position}: it has no body, and the model does not read {field[:50]!r}. "
                f"It reads {', '.join(project.fields)}."
            )
    return document


def _label(
    project: Project, documents: Sequence[Document], decision: Decision, cutoff: Cutoff | None
) -> Iterator[dict[str, Any]]:
    for document, prediction in zip(documents, project.predict(documents, decision), strict=True):
        coded = _coded(project, document, prediction)
        judged = queued_for(coded["breach"], cutoff.judge(prediction, document)) if cutoff else prediction
        names = ("id", "labels", "top_labels", "main", "status", "priority")
        record = {name: getattr(judged, name) for name in names}
        yield record | coded | {"scores" if judged.calibrated else "margins": judged.scores}


def _coded(project: Project, document: Document, prediction: Prediction) -> dict[str, Any]:
    coded = project.crosswalk.coded(document, prediction) if project.crosswalk else prediction
    return {"codes": coded.codes or None, "breach": coded.breach or None}
