"""From scores to label sets."""

from germeval.decision.deciding import Decision, decide
from germeval.decision.rules import RULES
from germeval.decision.tuning import HeldOut, Tuning

__all__ = ["RULES", "Decision", "HeldOut", "Tuning", "decide"]
