"""Loading a model, together with the options that depend on it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from germeval.cli.options import Deciding, Reading

if TYPE_CHECKING:
    from germeval.decision import Decision
    from germeval.model import Model
    from germeval.provenance import FileChecksum
    from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class LoadedModel:
    model: "Model"
    checksum: "FileChecksum"
    decision: "Decision"
    reading: Reading
    """The command's options, completed by those that the model was trained with."""
    taxonomy: "Taxonomy"
    """For outputs: it has the names in the chosen language, and knows the excluded labels."""


def load_for_labelling(
    model_file: Path,
    deciding: Deciding,
    reading: Reading,
    exclude_file: Path | None = None,
    *,
    refine: bool = False,
) -> LoadedModel:
    from germeval.formats import read_label_list
    from germeval.provenance import FileChecksum
    from germeval.store import load_model

    decision = deciding.decision(reading, refine=refine)  # Its mistakes show before the model is loaded.
    model = load_model(model_file)
    if exclude_file:
        decision = replace(decision, exclude=read_label_list(exclude_file, model.taxonomy, reading.encoding))
    taxonomy = model.taxonomy_in(reading.language).excluding(decision.exclude)
    return LoadedModel(model, FileChecksum.of(model_file), decision, reading.like(model), taxonomy)
