import numpy as np
import pytest

from germeval import Runner
from germeval.base_models.embedding.inputs import EmbeddingInput, write_embedding_inputs
from germeval.base_models.embedding.joint import SHARPNESS, JointEmbedding
from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.protocol import Inputs
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.features.channels import Batch, fit_channels
from germeval.recipe import load_recipe
from germeval.taxonomy import Taxonomy

FIRST = {"water": "Wasser", "animal": "Tier", "nature": "Natur", "climate": "Klima", "labour": "Arbeits"}
SECOND = {"law": "recht", "protection": "schutz", "policy": "politik", "research": "forschung"}
NAMES = {f"{a} {b}": FIRST[a] + SECOND[b] for a in FIRST for b in SECOND}
UNSEEN = ("water law", "climate research")


@pytest.fixture(scope="module")
def fitted():
    texts = [text for text in NAMES if text not in UNSEEN] * 10
    documents = [make_document(str(i), {"body": text}, [(NAMES[text],)]) for i, text in enumerate(texts)]
    corpus = build_corpus(documents, Taxonomy.from_edges([], NAMES.values()))
    words = {"words": load_recipe().views["words"]}
    channels, matrices = fit_channels(documents, words, "en", Runner(1))
    embedding = JointEmbedding.learn(corpus, channels, Batch.of(documents, channels, matrices), seed=0)
    unseen = [make_document(text, {"body": text}) for text in UNSEEN]
    return corpus.taxonomy, embedding, embedding.predict(Batch.of(unseen, channels)).vectors


def test_a_label_without_examples_lies_near_the_translation_of_its_name(fitted):
    taxonomy, embedding, vectors = fitted
    nearest = (vectors @ embedding.label_vectors.T).argmax(axis=1)
    assert [taxonomy.names[label] for label in nearest] == ["Wasserrecht", "Klimaforschung"]


def test_the_compiled_inputs_are_those_of_plain_numpy(fitted):
    _, embedding, vectors = fitted
    labels, indptr = np.array([0, 3, 4, 17, 1, 3, 19], np.int32), np.array([0, 4, 7], np.int32)
    other, inputs = np.linspace(0, 1, 7, dtype=np.float32), np.zeros((7, 1 + len(EmbeddingInput)), np.float32)
    inputs[:, 0], columns = 2 * other, {"channel.text.path_probability": 0, "embedding.cosine": 1}
    candidates, tables = (
        Candidates(indptr, labels, *[None] * 4),
        (embedding.label_vectors, embedding.name_terms),
    )
    write_embedding_inputs(vectors, *tables, "text", candidates, Inputs(inputs, columns))
    for vector, own in zip(vectors, (slice(0, 4), slice(4, 7)), strict=True):
        of_labels, names = (
            embedding.label_vectors[labels[own]] / 127,
            embedding.name_terms[labels[own]].toarray(),
        )
        cosines = of_labels @ vector
        softmax = np.exp(SHARPNESS * cosines) / np.exp(SHARPNESS * cosines).sum()
        evidence, others = softmax + other[own], 1 - np.eye(len(cosines))
        expected = [
            *(cosines, cosines.max() - cosines, np.log(softmax), evidence, 0 * evidence + evidence.sum()),
            (of_labels @ of_labels.T * others) @ evidence,
            np.sqrt((names @ names.T * others) @ evidence),
        ]
        assert inputs[own, 1:] == pytest.approx(np.transpose(expected), abs=0.02)
