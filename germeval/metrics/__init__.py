"""Measures of label sets, rankings and probabilities, on documents × labels matrices."""

from germeval.metrics.bootstrap import PairedBootstrap, PairedMacroBootstrap
from germeval.metrics.evaluation import Evaluation, Labelling
from germeval.metrics.overlap import Overlap, example_scores, micro_scores
from germeval.metrics.ranking import keep_best, ndcg, suggestions
from germeval.metrics.reliability import Reliability, expected_calibration_error

__all__ = [
    "Evaluation",
    "Labelling",
    "Overlap",
    "PairedBootstrap",
    "PairedMacroBootstrap",
    "Reliability",
    "example_scores",
    "expected_calibration_error",
    "keep_best",
    "micro_scores",
    "ndcg",
    "suggestions",
]
