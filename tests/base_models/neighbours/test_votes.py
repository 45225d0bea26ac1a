from germeval import Runner
from germeval.base_models.neighbours.indexes import MOST_POSTINGS
from germeval.base_models.neighbours.votes import fit_voters
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.features.channels import Batch, fit_channels
from germeval.recipe import load_recipe
from germeval.taxonomy import Taxonomy


def test_an_embedding_takes_over_the_commoner_terms_of_its_own_views_only():
    names = ["Simenon" if row <= MOST_POSTINGS else f"n{row // 2}" for row in range(110 * MOST_POSTINGS)]
    documents = [make_document(str(i), {"authors": of, "body": of}, [("a",)]) for i, of in enumerate(names)]
    corpus, views = build_corpus(documents, Taxonomy.from_edges([], ["a"])), load_recipe().views
    channels, matrices = fit_channels(
        documents, {of: views[of] for of in ("words", "authors")}, "de", Runner(1)
    )

    def voting(is_embedded):
        batch = Batch.of(documents, channels, matrices)
        voters = fit_voters(channels, batch, corpus.truth, corpus.taxonomy, 0, is_embedded=is_embedded)
        return [of.view for of in voters if of.search(Batch.of(documents[:1], channels)).similarities.any()]

    assert (voting(False), voting(True)) == (["words", "authors"], ["authors"])
