"""From a corpus and a recipe to a model."""

from germeval.training.editions import edition_groups
from germeval.training.folds import assign_folds
from germeval.training.memory import estimate_memory
from germeval.training.pipeline import train

__all__ = ["assign_folds", "edition_groups", "estimate_memory", "train"]
