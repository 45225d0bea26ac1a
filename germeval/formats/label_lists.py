"""A text file that names labels of a model, one a line."""

from pathlib import Path

from germeval.corpus import describe_mismatch
from germeval.errors import InputError
from germeval.formats.files import input_name, open_input, refuse_foreign
from germeval.formats.labels import LabelReader
from germeval.formats.text import read_lines
from germeval.taxonomy import Taxonomy


def read_label_list(path: Path | str, taxonomy: Taxonomy, encoding: str | None = None) -> tuple[str, ...]:
    """The labels' ids. What follows a tab is ignored, so that lines of an Annif vocabulary will do."""
    name, reader, ids = input_name(path), LabelReader(taxonomy, with_ids=True), []
    with open_input(path) as stream:
        refuse_foreign(stream, name)
        for number, line in enumerate(read_lines(stream, name, encoding), 1):
            if not (text := line.strip().partition("\t")[0]) or text.startswith("# "):
                continue
            if len(found := taxonomy.find(label := reader.label(text))) != 1:
                remedy = "Name one of the model's labels, or delete the line."
                raise InputError(f"{name}, line {number}: {describe_mismatch(label, taxonomy, remedy)}")
            ids.append(taxonomy.labels[found[0]])
    return tuple(ids)
