"""The evaluation report: one HTML file that needs no other file and no network."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from germeval.formats.io.files import atomic_write
from germeval.report.findings import Findings
from germeval.report.plots import sweep_figure
from germeval.report.trust_plots import acceptance_figure, reliability_figure
from germeval.wording import counted


def write_report(
    findings: Findings, path: Path | str, *, title: str, subtitle: str = "", decision: str = ""
) -> None:
    """`decision` names the way that labels were chosen, if that is more than a threshold."""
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
        "percent": "{:.0%}".format,
        "counted": counted,
    }
    result = ("This report", findings.scores["subtask_b"]["f1"]) if decision else None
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
    page = environment.get_template("report.html").render(
        vars(findings), title=title, subtitle=subtitle, decision=decision, images=images
    )
    with atomic_write(path) as output:
        output.write(page.encode(errors="replace"))


def _data_url(figure: Figure) -> str:
    image = BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None}, transparent=True)
    return f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
