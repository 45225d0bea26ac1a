"""A random sample of the accepted titles, for an editor to check."""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import blake2b
from heapq import heappush, heappushpop

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.reviewing.audit_record import AUDIT, AUDIT_BATCH, AuditRecord, Spellings
from germeval.taxonomy import Taxonomy


class AuditSample:
    """Draws from a stream, and holds no more than the sample.

    Each title's lot is a hash of the seed and the title, and the highest lots are drawn. So the same input
    gives the same sample in any order, and a larger sample begins with the smaller one.
    """

    def __init__(self, size: int, precision: float, taxonomy: Taxonomy, seed: int = 0) -> None:
        if size < 1:
            raise InputError(
                f"`audit` is {size}. Give the number of accepted documents to check, such as 100."
            )
        self._size, self._precision, self._taxonomy, self._seed = size, precision, taxonomy, seed
        self._drawn: list[tuple[int, int, int, Document, Prediction]] = []
        self._n_accepted = self._sum_of_titles = 0

    def __len__(self) -> int:
        return len(self._drawn)

    def add(self, document: Document, prediction: Prediction) -> None:
        """Takes any judged document. One that the model accepted stays in the draw once it is checked."""
        own = prediction.suggested or prediction
        if own.status != "accepted":
            return
        title = _hash(document.lasting_id, document.text, *own.labels)
        self._n_accepted += 1
        self._sum_of_titles += title
        entry = _hash(str(self._seed), str(title)), self._n_accepted, title, document, prediction
        (heappush if len(self._drawn) < self._size else heappushpop)(self._drawn, entry)

    def rows(self) -> list[tuple[Document, Prediction]]:
        """In random order, so that an editor who stops early has still checked a random sample."""
        batch = f"{_hash(str(self._sum_of_titles), str(self._precision)):016x}"
        rows, spellings = [], Spellings(self._taxonomy)
        for _, _, title, document, prediction in sorted(self._drawn, reverse=True):
            labels = [self._taxonomy.index[label] for label in (prediction.suggested or prediction).labels]
            implied = self._taxonomy.ancestors(*labels)
            confirming, lookalikes = spellings.of([label for label in labels if label not in implied])
            record = AuditRecord(
                batch=batch,
                accepted=self._n_accepted,
                promised=self._precision,
                title=f"{title:016x}",
                labels=confirming,
                lookalikes=lookalikes,
            )
            rows.append(
                (
                    document,
                    replace(
                        prediction,
                        notes={AUDIT: "yes", AUDIT_BATCH: record.model_dump_json(exclude_defaults=True)},
                    ),
                )
            )
        return rows


def draw_audit(
    reviewed: Iterable[tuple[Document, Prediction]],
    size: int,
    taxonomy: Taxonomy,
    precision: float = 0.9,
    seed: int = 0,
) -> list[tuple[Document, Prediction]]:
    """Draw accepted documents at random, for `write_review_sheet`. `audit` reads that sheet back.

    Parameters
    ----------
    reviewed : iterable of (Document, Prediction)
        A whole batch, as `review` gives it.
    size : int
        How many to draw.
    taxonomy : Taxonomy
        The model's.
    precision : float, default=0.9
        The one that `review` was given.
    seed : int, default=0
        The same documents and seed give the same sample.

    Returns
    -------
    list of (Document, Prediction)
    """
    sample = AuditSample(size, precision, taxonomy, seed)
    for document, prediction in reviewed:
        sample.add(document, prediction)
    return sample.rows()


def _hash(*texts: str) -> int:
    return int.from_bytes(blake2b("\0".join(texts).encode(errors="replace"), digest_size=8).digest())
