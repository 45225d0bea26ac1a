"""A recipe: every setting that training depends on, read from TOML."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from germeval.documents import TEXT_FIELDS
from germeval.errors import InputError

SHIPPED = files("germeval") / "recipes"
TEXT_CHANNEL = "text"
LEAST_WEIGHT = 0.001
AUTOMATIC = "auto"
"""In place of an encoder's name: the one that suits the language."""

MOVED = {"floor": ("learner", "floor"), "names": ("names", "votes"), "matches": ("names", "matches")}
"""Older recipes and model files have these settings under [calibration]. Each with its table and key."""

Pooling = Literal["mean", "cls"]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


class Block(Settings):
    """One of scikit-learn's TfidfVectorizers, under its own names for the settings."""

    analyzer: Literal["word", "char", "char_wb"] = "word"
    ngram_range: tuple[PositiveInt, PositiveInt] = (1, 1)
    lowercase: bool = True
    stop_words: bool = False
    max_features: PositiveInt | None = None


class ViewSettings(Settings):
    """One way of turning some fields of a document into a unit vector."""

    kind: Literal[
        "words", "characters", "spans", "pairs", "names", "prefixes", "sklearn", "encoder", "vectors"
    ]
    fields: tuple[str, ...] = Field(default=TEXT_FIELDS, min_length=1)
    weight: float = Field(default=1.0, ge=0, le=1000)
    """The view's share of the squared length of a document's vector. 0 turns the view off."""
    if_short: float = Field(default=1.0, ge=0, le=1000)
    if_long: float = Field(default=1.0, ge=0, le=1000)
    """Factors on `weight` and `embedded`, where the training texts are short and where they are not."""
    channel: str | None = None
    also_in: dict[str, Annotated[float, Field(ge=0, le=1000)]] = {}
    """Further channels that read this view beside their own, and its weight in each."""
    votes: int = Field(default=0, ge=0, le=200)
    """How many of the nearest training documents vote for their labels."""
    embedded: float = Field(default=0.0, ge=0, le=1000)
    """The view's weight in the joint embedding, which is learned for a wide parent or short texts."""
    pooled: float = Field(default=0.0, ge=0, le=1000)
    """The view's weight where documents are compared with unlabelled ones, and for picking."""
    lengths: tuple[PositiveInt, PositiveInt] = (4, 5)
    min_df: PositiveInt = 1
    max_features: int = Field(default=500_000, ge=1, le=4_000_000)
    max_terms: int = Field(default=0, ge=0)
    """A text keeps about so many terms, those of most weight; or a quarter, if that is more. 0 keeps all."""
    stem: bool = False
    stop_words: bool = False
    blocks: tuple[Block, ...] = (Block(),)
    model: str = ""
    prefix: str = ""
    max_tokens: PositiveInt = 128
    layers: PositiveInt | None = None
    pooling: Pooling | None = None
    """Training fills it in from the encoder's files, so that a model does not depend on their being there."""

    @field_validator("fields")
    @classmethod
    def _lower_case(cls, fields: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(field.lower() for field in fields)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        for shortest, longest in (self.lengths, *(block.ngram_range for block in self.blocks)):
            if not shortest <= longest <= 32:
                raise ValueError("give lengths as [shortest, longest], up to 32")
        if 0 < self.weight < LEAST_WEIGHT:
            raise ValueError(f"give a weight of at least {LEAST_WEIGHT}, or 0 to turn the view off")
        if self.kind == "encoder" and not self.model:
            raise ValueError("an encoder view needs a model")
        if self.kind == "vectors" and (len(self.fields) > 1 or self.reads_text):
            raise ValueError('a view of vectors reads one field of its own, as in fields = ["embedding"]')
        if self.also_in and self.kind in ("encoder", "sklearn", "vectors"):
            raise ValueError(f"a view of the kind {self.kind} can be in only one channel")
        return self

    def for_texts(self, *, are_short: bool) -> Self:
        factor = self.if_short if are_short else self.if_long
        # A model file stores the products as settings, so they must stay within the same limits.
        weight = min(max(self.weight * factor, LEAST_WEIGHT), 1000.0) if self.weight * factor else 0.0
        scaled = {"weight": weight, "embedded": min(self.embedded * factor, 1000.0)}
        return self.model_copy(update=scaled | {"if_short": 1.0, "if_long": 1.0})

    @property
    def reads_text(self) -> bool:
        return not set(self.fields).isdisjoint(TEXT_FIELDS)


class LearnerSettings(Settings):
    kind: Literal["compiled", "linear-svc", "logistic"] = "compiled"
    policy: Literal["siblings", "inclusive", "flat"] = "siblings"
    c: float = Field(default=1.0, gt=0)
    bias: float = Field(default=0.3, ge=0)
    epochs: PositiveInt = 6
    prune: float = Field(default=0.0, ge=0)
    """A feature is dropped at a parent if none of its weights there reaches this size."""
    wide_prune: float = Field(default=0.0, ge=0)
    """The same at the hidden nodes of a learned tree, if it is higher."""
    floor: float = Field(default=0.005, ge=0, lt=1)
    """The walk leaves a path when a rough estimate of its probability falls below this."""


class NameSettings(Settings):
    votes: int = Field(default=10, ge=0, le=200)
    """How many of the labels whose names are most like the text count as evidence."""
    matches: bool = True
    """Whether the labels' names and synonyms are searched for in the text."""


class CalibrationSettings(Settings):
    kind: Literal["context", "platt", "none"] = "context"
    """With "none" it is TwistBytes' scheme: margins only, from views that are fitted anew at each parent."""
    folds: int = Field(default=5, ge=2, le=20)
    held_out: int = Field(default=8000, ge=100)
    """Folds are left out in turn until about this many documents have been."""
    newest: float = Field(default=0.2, ge=0, le=0.5)
    """The share of the newest documents that are also scored by base models of earlier ones only."""
    periods: int = Field(default=1, ge=1, le=20)
    """Into how many periods they are cut. Each takes a further fit."""
    min_documents: int = Field(default=60, ge=0)
    """A smaller corpus gets the Platt sigmoid in place of the stacking network."""
    label_offsets: bool = True
    """Whether each label may shift the shared Platt sigmoid."""
    unseen: float = Field(default=0.0, ge=0, le=1)
    """The share of labels whose examples are hidden in one more pass, to learn what a name alone is worth."""
    branches: int = Field(default=10, ge=0, le=200)
    """How many broad labels are inputs of the stacking network, with their probabilities."""
    members: int = Field(default=3, ge=2, le=10)
    """Networks that are averaged. Each leaves a part of the documents out, on which it is measured."""
    hidden: int = Field(default=32, ge=16, le=512, multiple_of=16)
    epochs: PositiveInt = 10


class Recipe(Settings):
    name: str = "custom"
    seed: int = Field(default=0, ge=0, lt=2**31)
    language: str = "de"
    views: dict[str, ViewSettings]
    top_views: dict[str, ViewSettings] = {}
    """Views for a flat model of its own on the top level."""
    learner: LearnerSettings = LearnerSettings()
    names: NameSettings = NameSettings()
    calibration: CalibrationSettings = CalibrationSettings()
    threshold: float | None = None
    """A fixed threshold in place of the tuned ones."""
    keep_titles: bool = True
    """Keep the training titles in a file beside the model, for explanations to name similar ones."""

    @property
    def is_calibrated(self) -> bool:
        return self.calibration.kind != "none"

    @model_validator(mode="before")
    @classmethod
    def _move_settings(cls, settings: Any) -> Any:
        return _with_settings_moved(settings)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.top_views and self.is_calibrated:
            raise ValueError('top_views need calibration.kind = "none"')
        if self.is_calibrated and not 0 <= (self.threshold or 0) <= 1:
            raise ValueError("threshold is a probability in this recipe, so give 0 to 1")
        return self


def shipped_recipes() -> list[str]:
    return sorted(entry.name.removesuffix(".toml") for entry in SHIPPED.iterdir())


def load_recipe(source: str | Path = "default", overrides: Mapping[str, object] | None = None) -> Recipe:
    """Read a shipped recipe or a TOML file. `overrides` has dotted keys, such as "learner.c"."""
    settings = _read(source)
    for key, value in (overrides or {}).items():
        change = _as_toml(value)
        for part in reversed(key.split(".")):
            change = {part: change}
        settings = _merged(settings, _with_settings_moved(change))
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        problem = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        raise InputError(f"Recipe {source}: {key}: {problem}. The settings are in docs/recipes.md.") from None


def _read(source: str | Path) -> dict[str, Any]:
    """A user's recipe builds on the one that it `extends`, which is `default` unless it says otherwise."""
    is_shipped = str(source) in shipped_recipes()
    if not is_shipped and not Path(source).is_file():
        raise InputError(
            f"There is no recipe {source}. Give a TOML file or one of: {', '.join(shipped_recipes())}."
        )
    path = SHIPPED / f"{source}.toml" if is_shipped else Path(source)
    try:
        settings = {"name": Path(source).stem} | tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{source}: {error}. A recipe is TOML, saved as UTF-8.") from None
    base = settings.pop("extends", "" if is_shipped else "default")
    if base and base not in shipped_recipes():
        raise InputError(f'{source}: extends takes one of {", ".join(shipped_recipes())}, or "" for none.')
    settings = _with_settings_moved(settings)
    return _merged(_read(base), settings) if base else settings


def _with_settings_moved(settings: Any) -> Any:
    if not (isinstance(settings, dict) and isinstance(calibration := settings.get("calibration"), dict)):
        return settings
    settings = settings | {"calibration": {key: calibration[key] for key in calibration.keys() - MOVED}}
    for old_key in calibration.keys() & MOVED:
        table, key = MOVED[old_key]
        settings = _merged(settings, {table: {key: calibration[old_key]}})
    return settings


def _as_toml(value: object) -> Any:
    """Text from the command line is read as TOML, where a bare word stands for itself."""
    try:
        return tomllib.loads(f"value = {value}")["value"] if isinstance(value, str) else value
    except tomllib.TOMLDecodeError:
        return value


def _merged(base: Any, change: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    return base | {key: _merged(base.get(key), value) for key, value in change.items()}
