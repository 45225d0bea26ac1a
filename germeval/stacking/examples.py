"""What the stacker learns from: the out-of-fold candidates of the held-out documents."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Examples:
    inputs: np.ndarray
    """(candidates, inputs)"""
    targets: np.ndarray
    """Whether the document has the label."""
    parent_targets: np.ndarray
    """Whether it has the parent through which the label was reached."""
    labels: np.ndarray
    reach: np.ndarray
    kept_share: np.ndarray | float = 1.0
    """Of the candidates like this one, the share that is among the examples."""
