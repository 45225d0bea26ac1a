"""Files texts under a taxonomy, with probabilities that can be trusted.

Each name is imported when it is first used, so that the command starts quickly.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Crosswalk": "decision.schemes.crosswalk",
    "Decision": "decision",
    "Document": "documents",
    "InputError": "errors",
    "Model": "model",
    "Prediction": "documents",
    "ReadOptions": "formats",
    "Runner": "compute.tasks",
    "Taxonomy": "taxonomy",
    "TaxonomyClassifier": "estimators.classifier",
    "ThresholdedClassifier": "estimators.thresholding",
    "evaluate": "evaluation.comparison",
    "explain": "explanation.explain",
    "explain_all": "explanation.explain",
    "load_model": "store",
    "plot_sweep": "report.plots",
    "read_crosswalk": "formats.crosswalks",
    "read_documents": "formats",
    "read_taxonomy": "formats.taxonomies",
    "review": "reviewing.cutoff",
    "write_predictions": "formats",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
