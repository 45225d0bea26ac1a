"""A joint embedding: a document's vector is the sum of its terms' vectors, and lies near those of its labels.

A label's vector is the sum of one of its own and those of the letter groups in its name. So labels with
similar names share their examples, and a name comes to lie near its translation in the documents.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack, vstack

from germeval.base_models.embedding.inputs import SHARPNESS, EmbeddingInput, write_embedding_inputs
from germeval.base_models.embedding.label_index import DIMENSIONS, UNIT, LabelIndex
from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.walk import Suggestions
from germeval.base_models.protocol import BaseModel, Evidence, Inputs, TrainingData
from germeval.compute.kernels import kernel, kernel_arrays, side_by_side
from germeval.compute.simd import prefetch
from germeval.compute.tasks import SERIAL
from germeval.corpus import Corpus
from germeval.documents import Document, normal_spelling
from germeval.features.channels import Batch, Channel, transform_channels
from germeval.features.tfidf import TermView
from germeval.matrices import LabelSets, columns_of, entry_rows, row_lengths
from germeval.recipe import ViewSettings
from germeval.taxonomy import Taxonomy

NEAREST_PER_BEAM, LEAST_NEAREST = 6, 3
"""Labels that the embedding suggests."""
LARGEST_BATCH, LEAST_BATCHES = 1024, 48
RATE = 0.007
EPOCHS, EPOCHS_IF_NARROW = 4, 1
"""Under a wide parent the embedding must find the labels. Elsewhere it only gives a second opinion."""


@dataclass(frozen=True)
class JointEmbedding(BaseModel):
    key = "embedding"

    channels: Sequence[Channel]
    term_vectors: np.ndarray
    """(features of the embedded views, dimensions), in int8."""
    label_vectors: np.ndarray
    """(labels, dimensions), in int8, each of length 127."""
    name_terms: csr_array
    """labels × letter groups"""
    index: LabelIndex | None = None

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        if not (data.plan.is_embedded and len(data.corpus)):
            return None
        epochs = EPOCHS if data.plan.wide_parents else EPOCHS_IF_NARROW
        return cls.learn(data.corpus, data.channels, data.batch, data.recipe.seed, epochs)

    @classmethod
    def learn(
        cls, corpus: Corpus, channels: Sequence[Channel], batch: Batch, seed: int, epochs: int = EPOCHS
    ) -> Self | None:
        """None if no view is embedded."""
        from threadpoolctl import threadpool_limits

        if (features := embedded_features(channels, batch.matrices)) is None:
            return None
        names, settings = corpus.taxonomy.names, ViewSettings(kind="characters", lengths=(4, 4), min_df=2)
        name_terms = TermView.fit(names, settings, "", SERIAL).transform(names)
        # The more examples a label has, the further it may stray from its name.
        own = diags_array(np.sqrt(np.log1p(corpus.label_counts) / 8 + 1e-4).astype(np.float32))
        labels = hstack([name_terms, own], format="csr")
        random = np.random.default_rng(seed)
        with threadpool_limits(1):  # With more threads, BLAS may round differently.
            terms, name_parts = _fit(*_with_names(features, corpus, channels, random), labels, epochs, random)
        terms *= 127 / (5 * terms[:: 1 + len(terms) // 10_000].std())
        rounded = np.rint(terms.clip(-127, 127, out=terms), out=terms).astype(np.int8)
        label_vectors = np.rint(UNIT * _embed(labels, name_parts)[0]).astype(np.int8)
        return cls(channels, rounded, label_vectors, name_terms, LabelIndex.build(label_vectors, random))

    @property
    def input_names(self) -> list[str]:
        return [f"embedding.{part.name.lower()}" for part in EmbeddingInput]

    def predict(self, batch: Batch) -> "Embedded":
        features = embedded_features(self.channels, batch.matrices)
        assert features is not None
        return Embedded(self, _embed(features, self.term_vectors)[0], batch.is_known)

    @classmethod
    def restore(cls, stored: Any, taxonomy: Taxonomy, channels: Sequence[Channel]) -> Self:
        index = stored.index and LabelIndex(stored.label_vectors, stored.index.centres, stored.index.cells)
        return cls(channels, stored.term_vectors, stored.label_vectors, stored.name_terms.matrix, index)


@dataclass(frozen=True)
class Embedded(Evidence):
    embedding: JointEmbedding
    vectors: np.ndarray
    """(documents, dimensions), each of length 1 or 0."""
    is_known: np.ndarray

    def suggest(self, beam: int) -> list[Suggestions]:
        """The labels that lie nearest to each document."""
        index = self.embedding.index
        return (
            [
                index.nearest(
                    self.vectors * self.is_known[:, None], max(beam * NEAREST_PER_BEAM, LEAST_NEAREST)
                )
            ]
            if index
            else []
        )

    def write_inputs(self, candidates: Candidates, inputs: Inputs) -> None:
        embedding = self.embedding
        write_embedding_inputs(
            self.vectors,
            embedding.label_vectors,
            embedding.name_terms,
            embedding.channels[0].name,
            candidates,
            inputs,
        )


def embedded_features(channels: Sequence[Channel], matrices: Sequence[csr_array]) -> csr_array | None:
    parts, factors = [], []
    for channel, matrix in zip(channels, matrices, strict=True):
        for name, view in channel.views.items():
            if view.settings.embedded:
                parts.append(columns_of(matrix, channel.columns(name)))
                factors.append((view.settings.embedded / view.settings.weight) ** 0.5)
    return side_by_side(parts, factors) if parts else None


def _with_names(
    features: csr_array, corpus: Corpus, channels: Sequence[Channel], random: np.random.Generator
) -> tuple[csr_array, LabelSets, LabelSets]:
    """The documents' features, labels and unknown labels, with each label's name as a further document.

    A rare label then lies near the texts that use its words. In a large vocabulary only some names are
    taken, first those of labels in use, so that the time depends on the documents alone.
    """
    taxonomy = corpus.taxonomy
    labels = np.lexsort((random.random(len(taxonomy)), corpus.label_counts == 0))[: len(corpus)]
    names = [Document("", {"title": normal_spelling(taxonomy.names[label])}) for label in labels.tolist()]
    embedded = [channel for channel in channels if any(v.settings.embedded for v in channel.views.values())]
    found = embedded_features(embedded, transform_channels(embedded, names))
    assert found is not None
    (rows,) = row_lengths(found).nonzero()
    truth = taxonomy.lineage[labels[rows]]
    return (
        vstack([features, found[rows]], format="csr"),
        vstack([corpus.truth, truth], format="csr"),
        vstack([corpus.unknown, csr_array(truth.shape, dtype=bool)], format="csr"),
    )


def _fit(
    documents: csr_array,
    truth: LabelSets,
    unknown: LabelSets,
    labels: csr_array,
    epochs: int,
    random: np.random.Generator,
) -> list[np.ndarray]:
    """The vectors of the columns of both matrices, by Adagrad on a softmax.

    A batch's documents are set against all of their labels, and as many random ones as they are.
    """
    # Drawing a start for each of many terms would take as long as an epoch.
    starts = random.standard_normal((4096, DIMENSIONS), np.float32) / 100
    tables = [starts[random.integers(len(starts), size=of.shape[1])] for of in (documents, labels)]
    squares = [np.full(len(table), 1e-3, np.float32) for table in tables]
    n_batches = min(max(documents.shape[0] // LARGEST_BATCH, LEAST_BATCHES), documents.shape[0])
    for _ in range(epochs):
        for rows in np.array_split(random.permutation(documents.shape[0]), n_batches):
            true = truth[rows]
            rivals = np.union1d(true.indices, random.integers(labels.shape[0], size=len(rows)))
            sides = documents[rows], labels[rivals]
            (left, left_lengths), (right, right_lengths) = map(_embed, sides, tables)
            errors = np.float32(SHARPNESS) * left @ right.T
            np.exp(errors, out=errors)
            if unknown.nnz:
                errors *= ~unknown[rows][:, rivals].toarray()
            # A document of many labels counts for more than one of few, but not in proportion.
            weights, owners = np.sqrt(np.diff(true.indptr), dtype=np.float32), entry_rows(true)
            errors *= (weights / errors.sum(axis=1).clip(1e-30))[:, None]
            errors[owners, np.searchsorted(rivals, true.indices)] -= 1 / weights[owners]
            slopes = (
                _tangent(errors @ right, left) / left_lengths,
                _tangent(errors.T @ left, right) / right_lengths,
            )
            for side, slope, table, square in zip(sides, slopes, tables, squares, strict=True):
                _descend(*kernel_arrays(side.T.tocsr()), slope, table, square)
    return tables


def _tangent(slopes: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The part of each slope that does not merely change its vector's length."""
    return slopes - vectors * (slopes * vectors).sum(axis=1, keepdims=True)


def _embed(matrix: csr_array, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' vectors scaled to length 1, and their lengths before that."""
    sums = np.zeros((matrix.shape[0], table.shape[1]), np.float32)
    _multiply(*kernel_arrays(matrix), table, sums)
    lengths = np.linalg.norm(sums, axis=1, keepdims=True) + np.float32(1e-6)
    return sums / lengths, lengths


@kernel
def _multiply(
    indptr: np.ndarray, columns: np.ndarray, values: np.ndarray, table: np.ndarray, sums: np.ndarray
) -> None:
    width, last = table.shape[1], indptr[-1] - np.uint64(1)
    for row in range(len(sums)):
        for at in range(indptr[row], indptr[row + 1]):
            ahead = np.int64(columns[min(at + np.uint64(4), last)]) * width
            for line in range(0, width, 64 // table.itemsize):
                prefetch(table, ahead + line)
            column, value = columns[at], values[at]
            for part in range(table.shape[1]):
                sums[row, part] += value * np.float32(table[column, part])


@kernel
def _descend(
    indptr: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    slopes: np.ndarray,
    table: np.ndarray,
    squares: np.ndarray,
) -> None:
    """One step for each term that the batch has. The sparse matrix is terms × rows."""
    gradient = np.empty(table.shape[1], np.float32)
    for term in range(len(table)):
        if indptr[term] == indptr[term + 1]:
            continue
        for part in range(len(gradient)):
            gradient[part] = 0
        for at in range(indptr[term], indptr[term + 1]):
            row, value = rows[at], values[at]
            for part in range(len(gradient)):
                gradient[part] += value * slopes[row, part]
        square = np.float32(0)
        for part in range(len(gradient)):
            square += gradient[part] * gradient[part]
        squares[term] += square / len(gradient)
        rate = np.float32(RATE / np.sqrt(squares[term]))
        for part in range(len(gradient)):
            table[term, part] -= rate * gradient[part]
