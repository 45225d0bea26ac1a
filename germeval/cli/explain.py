"""The command that shows why each label was given."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from germeval.cli.loading import load_for_labelling
from germeval.cli.options import AsJson, Cores, Deciding, ModelFile, Reading
from germeval.cli.paths import check_paths
from germeval.cli.terminal import printable
from germeval.errors import InputError

if TYPE_CHECKING:
    from germeval.documents import Document
    from germeval.explanation.explain import Explanation, Step
    from germeval.taxonomy import Taxonomy


def explain(
    model_file: ModelFile,
    file: Annotated[Path, Argument(metavar="FILE", help="A file of documents. Use - for standard input.")],
    *,
    id: Annotated[
        str | None, Option("--id", metavar="ID", help="The document to explain.  [default: all]")
    ] = None,
    label: Annotated[
        list[str] | None,
        Option(
            "--label",
            metavar="LABEL",
            help="Explain this label, even if it was not assigned. Can be repeated.",
        ),
    ] = None,
    words: Annotated[
        int, Option(metavar="N", min=0, help="The number of words to show for and against each label.")
    ] = 5,
    deciding: Deciding,
    reading: Reading,
    cores: Cores,
    as_json: AsJson = False,
) -> None:
    """Show why each label was assigned."""
    check_paths([model_file, file])
    from germeval.explanation.explain import explain_all

    loaded = load_for_labelling(model_file, deciding, reading)
    model, decision = loaded.model, loaded.decision
    decision.check(model.tuning)
    labels = [_label_id(text, model.taxonomy) for text in label] if label else None
    documents = loaded.reading.documents([file], model.taxonomy)
    if id is not None:
        documents = (document for document in documents if document.id == id)
        if (first := next(documents, None)) is None:
            raise InputError(f"{file}: no document has the id {id}. The output of predict shows the ids.")
        documents = chain([first], documents)
    explained = explain_all(
        model, documents, decision, cores.runner(), labels=labels, n_words=words, language=reading.language
    )
    if as_json:
        _print_array(explanation for _, explanation in explained)
        return
    for document, explanation in explained:
        print(
            "\n".join(map(printable, _lines(document, explanation, loaded.taxonomy, has_pool=model.has_pool)))
        )


def _label_id(text: str, taxonomy: "Taxonomy") -> str:
    from germeval.formats import LabelReader
    from germeval.reviewing.editors_labels import label_of

    return taxonomy.labels[label_of(LabelReader(taxonomy, with_ids=True).label(text), taxonomy, "--label")]


def _print_array(explanations: Iterable["Explanation"]) -> None:
    import orjson

    output = sys.stdout.buffer
    output.write(b"[")
    for number, explanation in enumerate(explanations):
        if number:
            output.write(b",\n")
        output.write(orjson.dumps(explanation))
    output.write(b"]\n")


def _lines(
    document: "Document", explanation: "Explanation", taxonomy: "Taxonomy", *, has_pool: bool
) -> Iterator[str]:
    yield f"{document.id}  {document.caption}"
    if not explanation.labels:
        yield "  It got no label" + (", as it has no text." if document.is_empty else ".")
    shown = set()
    for reason in explanation.reasons:
        path = " > ".join(f"{step.name} {_score(step, explanation.calibrated)}" for step in reason.path)
        yield from ("", f"  {path}{'' if reason.given else '  (not assigned)'}")
        for step in reason.path:
            if step.label not in shown:
                shown.add(step.label)
                yield from [_without_examples(step, has_pool)] if step.examples == 0 else _step_lines(step)
    if explanation.similar:
        yield from ("", "  Similar training documents")
    for similar in explanation.similar:
        names = " | ".join(taxonomy.names[taxonomy.index[label]] for label in similar.labels)
        yield f"    {similar.view:<8} {similar.similarity:.2f}  {similar.title} ({similar.id}): {names}"
    yield ""


def _score(step: "Step", calibrated: bool) -> str:
    if step.score is None:
        return "(not reached)"
    return f"({step.score:.0%})" if calibrated else f"({step.score:+.2f})"


def _without_examples(step: "Step", has_pool: bool) -> str:
    source = "its name and from similar documents" if has_pool else "its name"
    return f"    {step.name}: this label has no training examples. Its score comes from {source}."


def _step_lines(step: "Step") -> Iterator[str]:
    parts = list(step.fields.items())
    if step.whole_text:
        parts.append(("whole text", step.whole_text))
    terms = ", ".join(f"{name} {weight:+.2f}" for name, weight in [*parts, ("bias", step.bias)])
    yield f"    {step.name}: margin {step.margin:+.2f} from {terms}"
    for side, words in (("for", step.words_for), ("against", step.words_against)):
        if words:
            yield f"      {side:<8}" + ", ".join(f"{word.text} {word.weight:+.2f}" for word in words)
