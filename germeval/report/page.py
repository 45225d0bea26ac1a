"""The evaluation report: one HTML file that needs no other file and no network."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from io import BytesIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from germeval.compute.tasks import Runner
from germeval.decision import Decision
from germeval.documents import Document
from germeval.errors import InputError
from germeval.evaluation.matching import gold_corpus
from germeval.formats import atomic_write
from germeval.model import Model
from germeval.report.findings import Findings
from germeval.report.plots import sweep_figure
from germeval.report.trust_plots import acceptance_figure, reliability_figure
from germeval.wording import counted


def write_report(
    model: Model,
    documents: Iterable[Document],
    path: Path | str,
    decision: Decision = Decision(),
    runner: Runner = Runner(),
    *,
    title: str = "Evaluation report",
    model_name: str = "",
    decision_name: str = "",
    skip_unknown: bool = False,
) -> dict[str, Any]:
    """Label documents that have labels of their own, and write one web page about the result.

    Parameters
    ----------
    model : Model
    documents : iterable of Document
        Labelled documents that the model was not trained on.
    path : str or Path
        An .html file.
    decision : Decision, default=Decision()
        How probabilities become labels.
    runner : Runner, default=Runner()
        Where the work is done: on all cores by default.
    title, model_name, decision_name : str, optional
        The page's heading, and what it calls the model and the decision.
    skip_unknown : bool, default=False
        Drop the labels that the taxonomy lacks, instead of stopping.

    Returns
    -------
    dict
        The scores, as `evaluate` gives them.
    """
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the report is a web page. Name a file that ends in .html.")
    gold = gold_corpus(documents, model.taxonomy, skip_unknown=skip_unknown)
    findings = Findings.of(model, gold, decision, runner)
    names = {"title": title, "model_name": model_name, "decision": decision_name or _in_words(decision)}
    page = _render(findings, decision, names | {"model": model})
    with atomic_write(path) as output:
        output.write(page.encode(errors="replace"))
    return findings.scores


def _render(findings: Findings, decision: Decision, about: Mapping[str, object]) -> str:
    environment = Environment(
        loader=PackageLoader("germeval.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": "{:,}".format,
        "score": "{:.3f}".format,
        "percent": _percent,
        "counted": counted,
    }
    is_plain = replace(decision, threshold=None, scheme=Decision().scheme) == Decision()
    result = None if is_plain else ("This report", findings.scores["subtask_b"]["f1"])
    figures = {
        "sweep": sweep_figure(findings.curve, result=result),
        "narrow_sweep": sweep_figure(findings.curve, result=result, is_narrow=True),
    }
    if trust := findings.trust:
        figures["reliability"] = reliability_figure(trust.reliability)
        figures["acceptance"] = acceptance_figure(
            trust.acceptance, findings.curve.documents, trust.deliveries
        )
    images = {name: _data_url(figure) for name, figure in figures.items()}
    return environment.get_template("report.html").render(
        vars(findings), is_plain=is_plain, images=images, **about
    )


def _in_words(decision: Decision) -> str:
    """The settings that differ from the default ones."""
    settings = {field.name: getattr(decision, field.name) for field in fields(decision)}
    changed = {name: value for name, value in settings.items() if value != getattr(Decision(), name)}
    return ", ".join(
        f"{name.replace('_', ' ')} {value}".removesuffix(" True") for name, value in changed.items()
    )


def _percent(share: float) -> str:
    """Never 0% or 100% for what is only near them."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _data_url(figure: Figure) -> str:
    image = BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None}, transparent=True)
    return f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
