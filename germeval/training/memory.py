"""How much memory training will need."""

from germeval.corpus import Corpus
from germeval.recipe import Recipe


def estimate_memory(corpus: Corpus, recipe: Recipe) -> int:
    return 400_000_000 + 40 * sum(len(document.text) for document in corpus.documents)
