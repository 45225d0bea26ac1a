"""The file of labels that a model is never to write, one a line."""

from functools import cache
from pathlib import Path

from germeval.corpus import describe_mismatch
from germeval.errors import InputError
from germeval.formats.io.files import input_name, open_input, refuse_foreign
from germeval.formats.io.text import read_lines
from germeval.formats.tables.cells import LabelReader
from germeval.schemes.identifiers import Identifier, identify
from germeval.taxonomy import LabelPath, Taxonomy
from germeval.wording import counted

_SHOWN = 20


def read_label_list(path: Path | str, taxonomy: Taxonomy, encoding: str | None = None) -> tuple[str, ...]:
    """The labels' ids. What follows a tab is ignored, so that lines of an Annif vocabulary will do."""

    @cache
    def by_identifier() -> dict[Identifier, list[int]]:
        return {identify(id): [label] for label, id in enumerate(taxonomy.labels)}

    def find(label: LabelPath) -> list[int]:
        """An id may also be spelled as a catalogue has it in $0."""
        if (found := taxonomy.find(label)) or len(label) > 1:
            return found
        return by_identifier().get(identify(label[0]), [])

    name, reader, ids = input_name(path), LabelReader(taxonomy, with_ids=True), []
    unmatched: dict[int, LabelPath] = {}
    with open_input(path) as stream:
        refuse_foreign(stream, name)
        for number, line in enumerate(read_lines(stream, name, encoding), 1):
            if not (text := line.strip().partition("\t")[0]) or text.startswith("# "):
                continue
            if len(found := find(label := reader.label(text))) == 1:
                ids.append(taxonomy.labels[found[0]])
            else:
                unmatched[number] = label
    if unmatched:
        raise _refusal(name, unmatched, taxonomy)
    return tuple(ids)


def _refusal(name: str, unmatched: dict[int, LabelPath], taxonomy: Taxonomy) -> InputError:
    """Names the other lines too, as a list that was drawn from a vocabulary may have many such."""
    first, *others = unmatched
    remedy = "Name one of the model's labels, or delete the line. A deprecated concept is not a label."
    message = f"{name}, line {first}: {describe_mismatch(unmatched[first], taxonomy, remedy)}"
    if others:
        numbers = ", ".join(map(str, others[:_SHOWN])) + (", …" if len(others) > _SHOWN else "")
        message += f" {counted(len(others), 'more line needs', 'more lines need')} correcting: {numbers}."
    return InputError(message)
