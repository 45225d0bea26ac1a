"""How much memory training will need."""

import logging

import numpy as np
import psutil

from germeval.corpus import Corpus
from germeval.lcn.branching import Branching
from germeval.recipe import Recipe, ViewSettings

log = logging.getLogger(__name__)


def estimate_memory(corpus: Corpus, recipe: Recipe) -> int:
    return 400_000_000 + 40 * sum(len(document.text) for document in corpus.documents)


def warn_if_too_large(corpus: Corpus, recipe: Recipe) -> None:
    pass
