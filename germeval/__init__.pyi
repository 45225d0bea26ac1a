from .compute.tasks import Runner
from .decision import Decision
from .documents import Document, Prediction
from .errors import InputError
from .estimators.classifier import TaxonomyClassifier
from .estimators.thresholding import ThresholdedClassifier
from .evaluation.comparison import evaluate
from .explanation.explain import explain, explain_all
from .formats import ReadOptions, read_crosswalk, read_documents, read_taxonomy, write_predictions
from .model import Model
from .report.page import write_report
from .report.plots import plot_sweep
from .reviewing.audit import audit
from .reviewing.audit_sample import draw_audit
from .reviewing.cutoff import review
from .reviewing.drift import check_drift
from .reviewing.picking import pick
from .reviewing.sheet import write_review_sheet
from .schemes.crosswalk import Crosswalk
from .store import load_model
from .taxonomy import Taxonomy
from .verdicts.verdict import Verdict

__all__ = [
    "Crosswalk",
    "Decision",
    "Document",
    "InputError",
    "Model",
    "Prediction",
    "ReadOptions",
    "Runner",
    "Taxonomy",
    "TaxonomyClassifier",
    "ThresholdedClassifier",
    "Verdict",
    "audit",
    "check_drift",
    "draw_audit",
    "evaluate",
    "explain",
    "explain_all",
    "load_model",
    "pick",
    "plot_sweep",
    "read_crosswalk",
    "read_documents",
    "read_taxonomy",
    "review",
    "write_predictions",
    "write_report",
    "write_review_sheet",
]
