"""The evaluation report: one HTML file that needs no other file and no network."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from germeval.formats.files import atomic_write
from germeval.report.findings import Findings
from germeval.report.plots import sweep_figure
from germeval.report.trust_plots import acceptance_figure, reliability_figure


def write_report(findings: Findings, path: Path | str, *, title: str, subtitle: str = "") -> None:
    environment = Environment(
        loader=PackageLoader("germeval.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "score": "{:.3f}".format, "percent": "{:.0%}".format}
    figures = {"sweep": sweep_figure(findings.curve)}
    if trust := findings.trust:
        figures["reliability"] = reliability_figure(trust.reliability)
        figures["acceptance"] = acceptance_figure(
            trust.acceptance, findings.curve.documents, trust.deliveries
        )
    images = {name: _data_url(figure) for name, figure in figures.items()}
    page = environment.get_template("report.html").render(
        vars(findings), title=title, subtitle=subtitle, images=images
    )
    with atomic_write(path) as output:
        output.write(page.encode(errors="replace"))


def _data_url(figure: Figure) -> str:
    image = BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
