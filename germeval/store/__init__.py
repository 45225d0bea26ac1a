"""The model file: a zip of `model.json` and NumPy arrays. Loading it runs no code.

The JSON mirrors the model's dataclasses, so their names and fields are the format. Changing one
needs a new VERSION, and a step that rewrites the JSON of the one before.
"""

import json
import zipfile
import zlib
from dataclasses import fields
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from pydantic import BaseModel
from scipy.sparse import csr_array

from germeval.decision import Tuning
from germeval.errors import InputError
from germeval.features.channels import Channel
from germeval.features.dense import EncoderView
from germeval.features.reference import ReferenceView, Vocabulary
from germeval.features.tfidf import TermView
from germeval.formats.files import STANDARD_INPUT, atomic_write
from germeval.lcn.refitted import MarginScorer, OwnViewsNode
from germeval.lcn.weights import NodeWeights
from germeval.model import HeldOut, Model, Newest, ProbabilityScorer
from germeval.neighbours.indexes import DenseIndex, InvertedIndex, NumberIndex
from germeval.neighbours.votes import Voter
from germeval.recipe import Block, Recipe, ViewSettings
from germeval.stacking.calibrator import Calibrator
from germeval.stacking.context import Context
from germeval.stacking.evidence import Witnesses
from germeval.stacking.network import Network
from germeval.stacking.platt import Platt, Sigmoid
from germeval.taxonomy import Taxonomy

FORMAT = "germeval-model"
VERSION = 1
_MANIFEST = "model.json"

_STORED_TYPES: dict[str, Any] = {
    stored.__name__: stored
    for stored in (
        *(Model, ProbabilityScorer, MarginScorer, HeldOut, Newest, Tuning, Recipe, ViewSettings, Block),
        *(Channel, TermView, EncoderView, ReferenceView, Vocabulary, NodeWeights, OwnViewsNode),
        *(
            Witnesses,
            Voter,
            DenseIndex,
            InvertedIndex,
            NumberIndex,
            Calibrator,
            Context,
            Network,
            Platt,
            Sigmoid,
        ),
    )
}


def save_model(model: Model, path: Path | str) -> None:
    arrays: list[np.ndarray] = []
    manifest = {"format": FORMAT, "version": VERSION, "model": _encode(model, arrays)}
    # A ZipInfo has a fixed date, so that the same model gives the same bytes.
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest), zipfile.ZIP_DEFLATED, 1)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"arrays/{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def is_model_file(path: Path) -> bool:
    """By its start alone, so a damaged one counts too."""
    with path.open("rb") as file:
        return _MANIFEST.encode() in file.read(100)


def load_model(path: Path | str) -> Model:
    if str(path) == STANDARD_INPUT or Path(path).is_fifo():
        raise InputError(f"{path}: a model cannot be read from a pipe. Name its file.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] == FORMAT and manifest["version"] > VERSION:
                raise InputError(f"{path}: the model is from a newer release. Upgrade germeval to open it.")
            return _decode(manifest["model"], archive)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except InputError:
        raise
    # What zipfile, json and numpy raise for bytes that are cut short, changed, or something else.
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        LookupError,
        ValueError,
        TypeError,
        RuntimeError,
        SyntaxError,
        TokenError,
    ):
        raise InputError(
            f"{path}: the file is damaged, or is no germeval model. Copy it again, or train a new one."
        ) from None


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON in which every object has one key, which names its type."""
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, csr_array):
        return {"sparse": _encode([value.data, value.indices, value.indptr, list(value.shape)], arrays)}
    if isinstance(value, Taxonomy):
        return {"Taxonomy": value.to_json()}
    if isinstance(value, BaseModel):
        return {type(value).__name__: value.model_dump(mode="json")}
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, list):
        return [_encode(item, arrays) for item in value]
    if type(value) in _STORED_TYPES.values():
        return {
            type(value).__name__: {f.name: _encode(getattr(value, f.name), arrays) for f in fields(value)}
        }
    return value.item() if isinstance(value, np.generic) else value


def _decode(stored: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(stored, list):
        return [_decode(item, archive) for item in stored]
    if not isinstance(stored, dict):
        return stored
    ((kind, content),) = stored.items()
    if kind == "array":
        with archive.open(f"arrays/{content}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            # zipfile checks the sum at the end of a member, which a damaged shape would stop short of.
            if member.read(1):
                raise zipfile.BadZipFile
            return array
    if kind == "sparse":
        *arrays, shape = _decode(content, archive)
        return csr_array(tuple(arrays), shape=tuple(shape))
    if kind == "Taxonomy":
        return Taxonomy.from_json(content)
    if kind != "dict" and issubclass(_STORED_TYPES[kind], BaseModel):
        return _STORED_TYPES[kind].model_validate(content)
    parts = {key: _decode(item, archive) for key, item in content.items()}
    return parts if kind == "dict" else _STORED_TYPES[kind](**parts)
