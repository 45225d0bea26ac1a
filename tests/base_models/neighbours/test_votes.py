import numpy as np

from germeval import Runner
from germeval.base_models.lcn.learned_tree import TreePlan
from germeval.base_models.neighbours.indexes import MOST_POSTINGS
from germeval.base_models.neighbours.votes import Voters
from germeval.base_models.protocol import TrainingData
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.features.channels import Batch
from germeval.recipe import load_recipe
from germeval.taxonomy import Taxonomy


def test_an_embedding_takes_over_the_commoner_terms_of_its_own_views_only():
    names = ["Simenon" if row <= MOST_POSTINGS else f"n{row // 2}" for row in range(110 * MOST_POSTINGS)]
    documents = [make_document(str(i), {"authors": of, "body": of}, [("a",)]) for i, of in enumerate(names)]
    corpus = build_corpus(documents, Taxonomy.from_edges([], ["a"]))
    recipe = load_recipe(
        "default", {"views.characters.weight": 0, "views.authors.also_in.words": 0, "names.votes": 0}
    )

    def voting(is_embedded):
        data = TrainingData.of(
            corpus, recipe, Runner(1), TreePlan([0], is_embedded), np.ones((len(corpus), 1), bool)
        )
        votes = Voters.fit(data).predict(Batch.of(documents[:1], data.channels))
        return [voter.view for voter, found in votes.neighbours if found.similarities.any()]

    assert (voting(False), voting(True)) == (["words", "authors"], ["authors"])
