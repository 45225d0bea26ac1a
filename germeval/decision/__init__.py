"""From scores to label sets."""

from germeval.decision.publisher import main_subjects
from germeval.decision.rules import RULES, Decision, Tuning, decide

__all__ = ["RULES", "Decision", "Tuning", "decide", "main_subjects"]
