"""The dense view: a frozen text encoder's vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.compute.tasks import Runner, batches
from germeval.recipe import ViewSettings

if TYPE_CHECKING:
    from germeval.encoding import Encoder

TEXTS_PER_TASK = 32


@dataclass(frozen=True)
class EncoderView:
    kind: ClassVar[str] = "encoder"

    settings: ViewSettings
    revision: str
    """The encoder's commit or content hash. The weights mean nothing under another, so it is refused."""
    centre: np.ndarray
    """The mean training vector. An encoder's vectors all point much the same way until it is taken off."""
    whitening: np.ndarray
    """Damps the few strong directions, which otherwise drown the fine ones that tell rare labels apart."""

    @classmethod
    def fit_transform(
        cls, texts: Sequence[str], settings: ViewSettings, runner: Runner
    ) -> tuple[Self, csr_array]:
        if Path(settings.model).is_dir():
            settings = settings.model_copy(update={"model": str(Path(settings.model).resolve())})
        encoder = _load(settings, None)
        settings, revision = settings.model_copy(update={"pooling": encoder.pooling}), encoder.revision
        pieces = list(batches(texts, len, TEXTS_PER_TASK))
        vectors = np.concatenate(list(runner.map(_encode, (settings, revision), pieces, "Encoding")))
        view = cls(settings, revision, *centre_and_whitening(vectors[vectors.any(axis=1)]))
        return view, view._features(vectors)

    @property
    def n_features(self) -> int:
        return len(self.centre)

    def transform(self, texts: Sequence[str]) -> csr_array:
        return self._features(_encode((self.settings, self.revision), texts))

    def pieces(self, text: str) -> list[str]:
        """No word has a share of its own in the vector."""
        return []

    def _features(self, vectors: np.ndarray) -> csr_array:
        centred = (vectors - self.centre) * vectors.any(axis=1, keepdims=True)
        # einsum avoids BLAS, whose rounding depends on the batch.
        whitened = np.einsum("ij,kj->ik", centred, self.whitening)
        lengths = np.linalg.norm(whitened, axis=1, keepdims=True).clip(1e-6)
        return csr_array(whitened * (np.float32(self.settings.weight**0.5) / lengths))


def centre_and_whitening(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Half-way to white, with shrinkage: full whitening blows up noise, and scored worse."""
    from threadpoolctl import threadpool_limits

    centre = vectors.mean(axis=0)
    with threadpool_limits(1):
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(vectors.T, bias=True)))
        whitening = (directions * (variances + variances.mean() / 2 + 1e-9) ** -0.25) @ directions.T
    return centre, whitening.astype(np.float32)


def _load(settings: ViewSettings, revision: str | None) -> "Encoder":
    from germeval.encoding import load_encoder

    options = settings.model_dump(include={"max_tokens", "prefix", "layers", "pooling"})
    return load_encoder(settings.model, revision=revision, **options)


def _encode(shared: tuple[ViewSettings, str], texts: Sequence[str]) -> np.ndarray:
    return _load(*shared).encode(texts)
