"""What the checked titles of one or more audits say about the precision that was delivered."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from germeval.metrics.intervals import Share

TOLERANCE = 0.05
"""The promise holds if the interval reaches no further than this below it."""
SAMPLE_SIZE_STEP = 1.02
"""The step by which the search for a decisive sample size grows."""


@dataclass(frozen=True)
class AuditedTitles:
    """Each array has a value for each checked title."""

    right: np.ndarray
    delivered: np.ndarray
    """The number of its most specific labels, as the model gave them."""
    weights: np.ndarray
    """The number of accepted titles that it stands for."""
    promised: np.ndarray


def judge_promise(share: Share, promised: float) -> Literal["falls short", "holds", "too few"]:
    low, high = share.interval
    if high < promised:
        return "falls short"
    return "holds" if share.value is not None and low >= promised - TOLERANCE else "too few"


def summarise_audit(titles: AuditedTitles, promised: float) -> dict[str, Any]:
    """`promised` serves while no title is checked. After that, it is the mean of the titles' promises."""
    share = Share.of_documents(titles.right, titles.delivered, titles.weights)
    if share.whole:
        promised = round(float(np.average(titles.promised, weights=titles.weights * titles.delivered)), 6)
    low, high = share.interval
    return {
        "documents": len(titles.right),
        "labels": share.whole,
        "right": share.part,
        "precision": share.value,
        "low": low,
        "high": high,
        "promised": promised,
        "verdict": judge_promise(share, promised),
        "more_needed": _more_needed(share, len(titles.right), promised),
    }


def _more_needed(share: Share, n_titles: int, promised: float) -> int:
    """About how many more titles would give a verdict, if they are as often right as those so far."""
    if judge_promise(share, promised) != "too few":
        return 0
    if share.value is None:
        share, evidence_per_title = replace(share, value=promised), 1.0
    else:
        evidence_per_title = share.effective_size / n_titles
    total = n_titles + 1
    while judge_promise(replace(share, effective_size=total * evidence_per_title), promised) == "too few":
        total = int(total * SAMPLE_SIZE_STEP) + 1
    return total - n_titles
