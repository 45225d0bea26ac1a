"""What the joint embedding says about each candidate, and how the candidate relates to the other ones."""

from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.embedding.label_index import UNIT
from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.protocol import Inputs
from germeval.compute.kernels import kernel, kernel_arrays

SHARPNESS = 10.0
"""Turns a cosine into a logit."""
TRUST_AS_EVIDENCE = {"matches.title.trust": 1 / 3, "matches.body.trust": 1 / 6}


class EmbeddingInput(IntEnum):
    """A stored model knows them by name, so none may change."""

    COSINE = 0
    BELOW_BEST = 1
    LOG_SOFTMAX = 2
    """Among the document's candidates."""
    EVIDENCE = 3
    """The softmax, plus the rough probabilities from the other base models."""
    TOTAL_EVIDENCE = 4
    LIKE_OTHERS = 5
    """The cosines with the other candidates, each weighed by its evidence."""
    NAMED_LIKE_OTHERS = 6
    """The same for the letters of their names. Cataloguers seldom give both a term and a narrower one."""


def write_embedding_inputs(
    vectors: np.ndarray,
    label_vectors: np.ndarray,
    name_terms: csr_array,
    first_channel: str,
    candidates: Candidates,
    inputs: Inputs,
) -> None:
    """`vectors` are the documents'. The first channel and the name matcher have written their inputs."""
    values, column = inputs
    shares = {f"channel.{first_channel}.path_probability": 1 / 2, **TRUST_AS_EVIDENCE}
    evidence = sum(
        values[:, column[name]] * np.float32(share) for name, share in shares.items() if name in column
    )
    _relate(
        vectors=vectors,
        label_vectors=label_vectors,
        name_terms=kernel_arrays(name_terms),
        indptr=candidates.indptr,
        labels=candidates.labels,
        other_evidence=evidence,
        mean_vector=np.empty(vectors.shape[1], np.float32),
        mean_name=np.zeros(name_terms.shape[1], np.float32),
        inputs=values,
        first=column["embedding.cosine"],
    )


@kernel
def _cosine(vector: np.ndarray, label_vectors: np.ndarray, label: int) -> np.float32:
    total = np.float32(0)
    for part in range(len(vector)):
        total += vector[part] * np.float32(label_vectors[label, part])
    return total / np.float32(UNIT)


@kernel
def _relate(
    vectors: np.ndarray,
    label_vectors: np.ndarray,
    name_terms: tuple[np.ndarray, np.ndarray, np.ndarray],
    indptr: np.ndarray,
    labels: np.ndarray,
    other_evidence: np.ndarray,
    mean_vector: np.ndarray,
    mean_name: np.ndarray,
    inputs: np.ndarray,
    first: int,
) -> None:
    first_term, terms, weights = name_terms
    for row in range(len(vectors)):
        best, softmax_sum, total = np.float32(-1), 0.0, np.float32(0)
        for entry in range(indptr[row], indptr[row + 1]):
            closeness = _cosine(vectors[row], label_vectors, labels[entry])
            inputs[entry, first + EmbeddingInput.COSINE.value] = closeness
            best, softmax_sum = max(best, closeness), softmax_sum + np.exp(SHARPNESS * closeness)
        for part in range(len(mean_vector)):
            mean_vector[part] = 0
        for entry in range(indptr[row], indptr[row + 1]):
            own, label = inputs[entry, first:], labels[entry]
            log_softmax = SHARPNESS * own[EmbeddingInput.COSINE.value] - np.log(softmax_sum)
            evidence = np.float32(np.exp(log_softmax) + other_evidence[entry])
            own[EmbeddingInput.BELOW_BEST.value] = best - own[EmbeddingInput.COSINE.value]
            own[EmbeddingInput.LOG_SOFTMAX.value], own[EmbeddingInput.EVIDENCE.value] = log_softmax, evidence
            total += evidence
            for part in range(len(mean_vector)):
                mean_vector[part] += evidence / np.float32(UNIT) * np.float32(label_vectors[label, part])
            for at in range(first_term[label], first_term[label + 1]):
                mean_name[terms[at]] += evidence * weights[at]
        for entry in range(indptr[row], indptr[row + 1]):
            own, label, alike = inputs[entry, first:], labels[entry], 0.0
            evidence = own[EmbeddingInput.EVIDENCE.value]
            for at in range(first_term[label], first_term[label + 1]):
                alike += weights[at] * (mean_name[terms[at]] - evidence * weights[at])
            own[EmbeddingInput.TOTAL_EVIDENCE.value] = total
            own[EmbeddingInput.LIKE_OTHERS.value] = _cosine(mean_vector, label_vectors, label) - evidence
            own[EmbeddingInput.NAMED_LIKE_OTHERS.value] = np.sqrt(max(alike, 0))
        for label in labels[indptr[row] : indptr[row + 1]]:
            for at in range(first_term[label], first_term[label + 1]):
                mean_name[terms[at]] = 0
