"""The requests and answers of our own JSON API."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from germeval.decision import Decision
from germeval.service.projects import MAX_FIELDS

MAX_BATCH = 1000

Record = Annotated[
    dict[str, Any],
    Field(
        max_length=MAX_FIELDS,
        description="A document, with the keys of a line in a JSON Lines file.",
        examples=[{"title": "Nebel über Sylt", "body": "Ein Kommissar ermittelt in einem Mordfall."}],
    ),
]
Precision = Annotated[
    float | None,
    Field(gt=0, le=1, description="Accept documents at this precision, and give the rest a priority."),
]
Language = Annotated[
    str | None, Field(max_length=35, description="The language of the label names: one of `languages`.")
]


class _DecidingRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    decision: Decision | None = Field(
        None, description="Replaces the decision flags that the service was started with.", examples=[None]
    )


class PredictRequest(_DecidingRequest):
    documents: list[Record] = Field(max_length=MAX_BATCH)
    precision: Precision = Field(None, examples=[None])


class ExplainRequest(_DecidingRequest):
    document: Record
    labels: list[str] | None = Field(
        None, max_length=100, description="Ids to explain, in place of the labels given.", examples=[None]
    )
    language: Language = Field(None, examples=[None])


class CodesRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    label_sets: list[list[str]] = Field(max_length=MAX_BATCH, description="For each title, its label ids.")


class Coded(BaseModel):
    codes: dict[str, list[str]] | None = Field(
        None, description="The crosswalk's codes for the labels, by scheme. The main subject is first."
    )
    breach: str | None = Field(None, description="The rule of a scheme that the labels do not meet.")


class Labelled(Coded):
    """As in a line that `germeval predict` or `germeval review` writes."""

    id: str
    labels: list[str]
    top_labels: list[str]
    scores: dict[str, float] | None = None
    margins: dict[str, float] | None = None
    main: str | None = None
    status: Literal["accepted", "review"] | None = None
    priority: float | None = None


class Predictions(BaseModel):
    predictions: list[Labelled]


class FileDocument(Labelled):
    fields: dict[str, str]
    own_labels: list[str] = Field(description="The ids of the document's labels in the file.")


class LabelledFile(BaseModel):
    digest: str = Field(description="The file's SHA-256.")
    warnings: list[str]
    documents: list[FileDocument]


class Label(BaseModel):
    id: str
    name: str
    parents: list[str]
    notation: str
    aliases: list[str]
    synonyms: list[str]
    excluded: bool = Field(
        description="Whether the label is excluded. Its descendants can still be assigned."
    )


class ProjectSummary(BaseModel):
    id: str
    version: str = Field(description="Changes whenever another model is served under this id.")
    can_learn: bool
    has_pool: bool = Field(description="Whether it learns from unlabelled documents too.")
    refines: bool = Field(
        description="Whether a file's labels are kept, and the model chooses narrower ones."
    )
    recipe: str
    language: str
    languages: list[str] = Field(description="The languages of the label names, the default first.")
    n_labels: int
    calibrated: bool = Field(description="Whether scores are probabilities, and not margins.")
    fields: list[str] = Field(description="The fields that the model reads.")
    has_rules: bool = Field(description="Whether a scheme's rules or a crosswalk apply to its labels.")
