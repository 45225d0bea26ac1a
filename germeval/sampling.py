"""A random sample of a stream of documents, in bounded memory."""

from collections.abc import Container, Iterable
from hashlib import blake2b
from heapq import heappush, heappushpop

from germeval.documents import Document
from germeval.fingerprints import fingerprint_of


def sample_texts(
    documents: Iterable[Document], size: int, seed: int = 0, without: Container[bytes] = ()
) -> list[Document]:
    """At most `size` documents with different texts, in a random order that does not depend on the stream's.

    Empty documents are left out, and so are those whose fingerprint is in `without`.
    """
    kept: list[tuple[bytes, Document]] = []
    ranks: set[bytes] = set()
    for document in documents:
        if document.is_empty or (fingerprint := fingerprint_of(document)) in without:
            continue
        if (rank := blake2b(fingerprint + str(seed).encode(), digest_size=8).digest()) in ranks:
            continue
        ranks.add(rank)
        if len(kept) < size:
            heappush(kept, (rank, document))
        else:
            ranks.remove(heappushpop(kept, (rank, document))[0])
    return [document for _, document in sorted(kept)]
