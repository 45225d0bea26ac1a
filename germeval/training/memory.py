"""How much memory training will need. The constants are fitted to measured runs; see docs/scale.md."""

import logging
import os
from collections import Counter
from pathlib import Path

import numpy as np

from germeval.base_models.lcn.branching import ROOT, Branching
from germeval.base_models.lcn.fitting import BLOCK
from germeval.base_models.lcn.learned_tree import TreePlan
from germeval.corpus import Corpus
from germeval.recipe import Recipe, ViewSettings

log = logging.getLogger(__name__)

LIBRARIES = 200e6
PER_CHARACTER = 2.5
"""The documents themselves, as Python objects."""
PER_ENTRY = 8
"""A column and a value in a sparse matrix."""
PER_REFERENCE_TERM = 110
"""scikit-learn holds every n-gram as a string in a dictionary before it chooses among them."""
PER_HELD_OUT = 45_000
"""The stacker's inputs for one document."""
PER_LABEL = 3500
"""Its names, its vector and its biases, also if it has no example."""
SAMPLE = 2000
CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def estimate_memory(corpus: Corpus, recipe: Recipe) -> int:
    """The peak, in bytes. In the benchmarks it is from 30% too low to 40% too high."""
    documents = [*corpus.documents, *corpus.unlabelled]
    sample = documents[:: 1 + len(documents) // SAMPLE]
    lengths: Counter[str] = Counter()
    for document in sample:
        lengths.update({name: len(text) for name, text in document.fields.items()})
    views = [view.for_texts(are_short=corpus.has_short_texts) for view in recipe.views.values()]
    views = [view for view in views if view.weight > 0]
    entries = [
        (view, _entries(view, sum(lengths[name] for name in view.fields) / len(sample))) for view in views
    ]
    per_document = sum(n for _, n in entries)
    matrix = PER_ENTRY * per_document * len(documents)
    counting = PER_REFERENCE_TERM * len(corpus) * sum(n for view, n in entries if view.kind == "sklearn")

    settings = recipe.calibration
    held_out = min(len(corpus), settings.held_out) * recipe.is_calibrated
    n_models = 2 + settings.folds * held_out / len(documents) if recipe.is_calibrated else 1
    per_weight = 1 if recipe.learner.kind == "compiled" else 4
    branching = Branching.of(corpus.taxonomy, recipe.learner.policy)
    counts = corpus.label_counts
    used = counts[branching.children] > 0
    under = np.where(branching.upper_labels == ROOT, len(corpus), counts[branching.upper_labels])
    # In a wide parent, a block keeps little more than the features of its own children's documents.
    under = np.minimum(under, 2 * BLOCK * counts[branching.children])[used]
    weights = per_weight * _distinct(under * per_document).sum()
    index = len(np.unique(branching.upper_labels[used])) * _distinct(len(corpus) * per_document)

    if TreePlan.of(corpus, recipe).wide_parents:
        # The folds are fitted one at a time beside the whole.
        fitting = 2 * (matrix + weights) + PER_HELD_OUT * held_out
    else:
        fitting = 1.5 * matrix + (n_models + 1) * weights + PER_HELD_OUT * held_out
    # Joining the batches holds the matrix more than twice; the classifiers come after that.
    peak = max(2.9 * matrix + counting, fitting + index)
    texts = PER_CHARACTER * len(documents) * lengths.total() / len(sample)
    return int(LIBRARIES + texts + PER_LABEL * len(corpus.taxonomy) + peak)


def warn_if_too_large(corpus: Corpus, recipe: Recipe) -> None:
    import psutil

    needed = estimate_memory(corpus, recipe)
    free = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    free = min([free, *_container_limits()])
    if needed > free:
        log.warning(
            "Training needs about %.1f GB of memory, and %.1f GB are free. "
            'Use `recipe="fast"`, fewer documents or a larger machine.',
            needed / 1e9,
            free / 1e9,
        )


def _container_limits() -> list[int]:
    """psutil tells the memory of the host, of which a container may use only a part."""
    limits = [path.read_text().strip() for path in CONTAINER_LIMITS if os.access(path, os.R_OK)]
    return [int(limit) for limit in limits if limit.isdigit()]


def _entries(view: ViewSettings, characters: float) -> float:
    """The stored values of a document whose fields have so many characters."""
    n_lengths = view.lengths[1] - view.lengths[0] + 1
    if view.kind == "sklearn":
        spans = [(block.analyzer, block.ngram_range[1] - block.ngram_range[0] + 1) for block in view.blocks]
        return characters * sum(n * (0.13 if analyzer == "word" else 0.3) for analyzer, n in spans)
    if view.kind in ("encoder", "prefixes"):
        return (768 if view.kind == "encoder" else n_lengths) * (characters > 0)
    n_terms = characters * {"characters": 0.4 * n_lengths, "spans": 0.9 * n_lengths, "pairs": 0.8}.get(
        view.kind, 0.08
    )
    return min(n_terms, max(view.max_terms, n_terms / 4)) if view.max_terms else n_terms


def _distinct(entries: np.ndarray | float) -> np.ndarray:
    """Heaps' law: the features that keep a weight, among so many stored values."""
    return np.minimum(entries, 50 * np.sqrt(entries))
