"""Our own JSON API: label sets, explanations, and whole files. The page for editors runs on it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Annotated, Any

from fastapi import APIRouter, Query

from germeval.decision import Decision
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.explanation.explain import Explanation, explain
from germeval.formats import LONG_TEXT
from germeval.reviewing.cutoff import Cutoff, review_cutoff
from germeval.reviewing.editors_labels import label_of
from germeval.reviewing.triage import queued_for
from germeval.schemes import OWN
from germeval.schemes.labels import with_breach
from germeval.service.access import IsAdmitted
from germeval.service.problems import REFUSALS, StrictJsonRoute
from germeval.service.projects import AllProjects, NamedProject, Project
from germeval.service.records import codes_record, limits_of, own_labels, prediction_record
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
from germeval.service.uploads import FILE_AS_BODY, Content, FileName, read_upload, with_body_column

router = APIRouter(prefix="/api/projects", tags=["germeval"], responses=REFUSALS, route_class=StrictJsonRoute)


@router.get("")
async def list_models(projects: AllProjects) -> list[ProjectSummary]:
    return [
        ProjectSummary(
            id=project.id,
            version=project.version,
            can_learn=project.can_learn,
            has_pool=project.has_pool,
            refines=project.decision.refine,
            recipe=project.model.recipe.name,
            language=project.model.recipe.language,
            languages=list(project.model.names_by_language),
            n_labels=len(project.model.taxonomy),
            calibrated=project.model.tuning.calibrated,
            fields=project.fields,
            has_rules=bool(project.crosswalk) or project.rules is not OWN,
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
    for position, given in enumerate(request.label_sets, 1):
        ids = [taxonomy.labels[label_of((id,), taxonomy, f"Title {position}")] for id in given]
        chosen = Prediction("", ids, [], {id: -place for place, id in enumerate(ids)})
        coded = _coded(project, Document("", {}), with_breach(project.rules, chosen, taxonomy))
        found.append(Coded(**codes_record(coded)))
    return found


@router.post("/{project_id}/explain")
def explain_document(project: NamedProject, request: ExplainRequest, is_admitted: IsAdmitted) -> Explanation:
    """Each label's path, the words for and against each step, and with the token similar training titles."""
    document, decision = _document(project, request.document), project.decision_for(request.decision)
    found = explain(project.model, document, decision, labels=request.labels, language=request.language)
    return found if is_admitted else replace(found, similar=[])


@router.post("/{project_id}/file", response_model_exclude_none=True, openapi_extra=FILE_AS_BODY)
def label_file(
    project: NamedProject,
    content: Content,
    name: FileName = "The file",
    precision: Precision = None,
    body_column: Annotated[
        str | None, Query(description="The column that holds the text, as for --column body=NAME.")
    ] = None,
) -> LabelledFile:
    """Label a file in any format that the command reads. The file is the request's body, and is not kept."""
    options, taxonomy = project.reading, project.model.taxonomy
    if body_column is not None:
        options = replace(options, columns={**options.columns, "body": body_column})
    try:
        documents, warnings = read_upload(content, name, options)
    except InputError as error:
        raise InputError(with_body_column(str(error))) from None
    own, unknown = own_labels(documents, taxonomy, name)
    cutoff = review_cutoff(project.model, precision, project.decision) if precision else None
    records = _label(project, documents, project.decision, cutoff)
    labelled = [
        FileDocument(**record, fields=document.fields, own_labels=labels)
        for document, record, labels in zip(documents, records, own, strict=True)
    ]
    warnings += unknown + limits_of(cutoff)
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
        judged = cutoff and replace(
            cutoff.judge(prediction, document), codes=coded.codes, breach=coded.breach
        )
        yield prediction_record(queued_for(coded.breach, judged) if judged else coded)


def _coded(project: Project, document: Document, prediction: Prediction) -> Prediction:
    return project.crosswalk.coded(document, prediction) if project.crosswalk else prediction
