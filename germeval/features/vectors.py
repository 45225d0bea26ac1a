"""The view of a user's own features: a field that holds a vector of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.documents import MatrixRow
from germeval.errors import InputError
from germeval.features.dense import centre_and_whitening
from germeval.matrices import entry_rows
from germeval.recipe import ViewSettings

MOST_DENSE = 4096
"""Features. Whitening takes their number squared."""
LONGEST = 3.0
"""Times the usual length. An outlier is shortened to this, or its margins would mean nothing."""
_SEPARATORS = str.maketrans("[](),;", "      ")


@dataclass(frozen=True)
class VectorView:
    """Brings the vectors to a usual length of 1. Dense ones are also centred and partly whitened."""

    kind: ClassVar[str] = "vectors"

    settings: ViewSettings
    n_features: int
    scale: float
    centre: np.ndarray | None = None
    whitening: np.ndarray | None = None

    @classmethod
    def fit(cls, texts: Sequence[str], settings: ViewSettings) -> Self:
        given = [text for text in texts if text]
        width = _as_row(given[0], settings).width
        matrix, centre, whitening = _stacked(given, width, settings), None, None
        if width <= MOST_DENSE and 2 * matrix.nnz > len(given) * width:
            vectors = matrix.toarray().astype(float)
            centre, spreads = vectors.mean(axis=0), vectors.std(axis=0)
            spreads[spreads < 1e-12] = 1
            whitening = (centre_and_whitening((vectors - centre) / spreads)[1] / spreads).astype(np.float32)
            centre = centre.astype(np.float32)
        lengths = _lengths(cls(settings, width, 1.0, centre, whitening)._unscaled(given))
        usual = np.median(lengths[lengths > 0]) if lengths.any() else 1
        return cls(settings, width, float(1 / usual), centre, whitening)

    def transform(self, texts: Sequence[str]) -> csr_array:
        matrix = self._unscaled(texts)
        factors = np.minimum(self.scale, LONGEST / _lengths(matrix).clip(1e-30)) * self.settings.weight**0.5
        matrix.data *= factors[entry_rows(matrix)]
        return matrix

    def pieces(self, text: str) -> list[str]:
        """No word has a share of its own in the vector."""
        return []

    def _unscaled(self, texts: Sequence[str]) -> csr_array:
        matrix = _stacked(texts, self.n_features, self.settings)
        if self.whitening is None:
            return matrix
        centred = (matrix.toarray() - self.centre) * np.array(list(map(bool, texts)), bool)[:, None]
        # einsum avoids BLAS, whose rounding depends on the batch.
        return csr_array(np.einsum("ij,kj->ik", centred, self.whitening))


def _lengths(matrix: csr_array) -> np.ndarray:
    return np.sqrt(np.bincount(entry_rows(matrix), np.square(matrix.data, dtype=float), matrix.shape[0]))


def _stacked(texts: Sequence[str], width: int, settings: ViewSettings) -> csr_array:
    nothing = MatrixRow(np.zeros(0, np.int32), np.zeros(0, np.float32), width)
    rows = [nothing, *(_as_row(text, settings) if text else nothing for text in texts)]
    if other := next((row for row in rows if row.width != width), None):
        raise InputError(
            f"The field {settings.fields[0]} holds vectors of {width:,} numbers, and one has "
            f"{other.width:,}. Make them all in the same way."
        )
    values, columns = np.concatenate([r.values for r in rows]), np.concatenate([r.columns for r in rows])
    indptr = np.cumsum([len(row.values) for row in rows], dtype=np.int32)
    return csr_array((values, columns.astype(np.int32), indptr), (len(texts), width))


def _as_row(text: str, settings: ViewSettings) -> MatrixRow:
    if isinstance(text, MatrixRow):
        return text
    try:
        values = np.array(text.translate(_SEPARATORS).split(), np.float32)
    except ValueError:
        values = np.zeros(0, np.float32)
    if not (len(values) and np.isfinite(values).all()):
        raise InputError(
            f"The field {settings.fields[0]} is read as a vector, and holds {text[:40]!r}. "
            "Give a list of finite numbers, or leave it empty."
        )
    columns = np.flatnonzero(values)
    return MatrixRow(columns, values[columns], len(values))
