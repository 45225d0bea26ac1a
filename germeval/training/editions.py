"""Finding the editions of one work: documents with much the same text, or the same title and authors."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, csr_array, triu
from scipy.sparse.csgraph import connected_components

from germeval.compute.tasks import batches
from germeval.documents import Document
from germeval.features.terms import TAG_BITS, WORDS, hash_terms

SKETCH_SIZE = 32
"""A text is known by this many of its runs of three words: those with the lowest hashes."""
MOST_EDITIONS = 20
"""What more documents share is a series notice or a placeholder. As a link it would make most of the
corpus one group, and leave a fold's model nothing to learn from. The bound also keeps the time linear."""
SHARE_OF_SHORTER, SHARE_OF_LONGER = 0.5, 0.3
"""How much of both sketches two editions have in common."""
OPENING = 20_000
"""Characters that are compared."""

_HASH_BITS = np.uint64(64 - TAG_BITS)


def edition_groups(documents: Sequence[Document]) -> np.ndarray:
    """A number for each document, which its editions share. The numbers run from 0 without gaps."""
    most = int(np.clip(len(documents) // 10, 2, MOST_EDITIONS))
    texts = [document.text[:OPENING] for document in documents]
    works = [
        f"{d.fields['title']}\0{d.fields.get('authors', '')}".lower() if "title" in d.fields else ""
        for d in documents
    ]
    uses = Counter(works)
    copies = [
        text and (text.lower(), d.fields.get("authors")) for text, d in zip(texts, documents, strict=True)
    ]
    links = np.hstack(
        [
            _similar_pairs(texts, most),
            _equal_pairs([work if uses[work] <= most else "" for work in works]),
            _equal_pairs(copies),
        ]
    )
    graph = coo_array((np.ones(links.shape[1], bool), links), shape=(len(documents),) * 2)
    return connected_components(graph, directed=False)[1].astype(np.int64)


def first_editions(groups: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Whether each document is the earliest of its group. One without a date counts as earlier."""
    order = np.lexsort((days, groups))
    is_first = np.zeros(len(groups), bool)
    is_first[order[np.diff(groups[order], prepend=-1) > 0]] = True
    return is_first


def _equal_pairs(keys: Sequence[object]) -> np.ndarray:
    """(2, documents): each row beside the first with its key. An empty key links nothing."""
    first_with: dict[object, int] = {}
    firsts = [first_with.setdefault(key, row) if key else row for row, key in enumerate(keys)]
    return np.array([range(len(keys)), firsts], np.int64)


def _similar_pairs(texts: Sequence[str], most: int) -> np.ndarray:
    """(2, pairs): the rows whose bottom-k sketches (Broder 1997) overlap enough."""
    sketches = [_sketch(batch) for batch in batches(texts, len)]
    if not sketches:
        return np.zeros((2, 0), np.int64)
    hashes, lengths = map(np.concatenate, zip(*sketches, strict=True))
    rows = np.repeat(np.arange(len(texts)), lengths)
    _, columns, uses = np.unique(hashes, return_inverse=True, return_counts=True)
    sizes = np.bincount(rows[uses[columns] <= most], minlength=len(texts))
    shared = (uses[columns] <= most) & (uses[columns] > 1)
    matrix = csr_array(
        (np.ones(shared.sum(), np.int32), (rows[shared], columns[shared])), (len(texts), len(uses))
    )
    overlap = triu(matrix @ matrix.T, k=1, format="coo")
    pairs = np.array([overlap.row, overlap.col], np.int64)
    shorter, longer = np.sort(sizes[pairs], axis=0)
    return pairs[:, overlap.data >= np.maximum(SHARE_OF_SHORTER * shorter, SHARE_OF_LONGER * longer)]


def _sketch(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The lowest hashes of each text, one text after another, and how many each has."""
    words, starts = hash_terms(texts, WORDS, (1, 1), splits_scripts=True)
    rows = np.repeat(np.arange(len(texts), dtype=np.uint64), np.diff(starts))
    shingles = (words[:-2] * np.uint64(961) + words[1:-1] * np.uint64(31) + words[2:]) >> np.uint64(TAG_BITS)
    keys = np.sort((rows[2:] << _HASH_BITS | shingles)[rows[:-2] == rows[2:]])
    keys = keys[np.diff(keys, prepend=~keys[:1]) != 0]
    owners = (keys >> _HASH_BITS).astype(np.int64)
    kept = np.arange(len(keys)) - np.searchsorted(owners, np.arange(len(texts)))[owners] < SKETCH_SIZE
    return keys[kept] << np.uint64(TAG_BITS), np.bincount(owners[kept], minlength=len(texts))
