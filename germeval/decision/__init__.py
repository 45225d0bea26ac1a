"""From scores to label sets."""

from germeval.decision.deciding import Decision, decide
from germeval.decision.publisher import main_subjects
from germeval.decision.rules import RULES
from germeval.decision.tuning import HeldOut, Tuning

__all__ = ["RULES", "Decision", "HeldOut", "Tuning", "decide", "main_subjects"]
