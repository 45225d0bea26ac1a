"""Compare the encoder with plain sentence-transformers on the books, for speed and for F1.

Both run on one CPU thread, and the cache starts empty. Install sentence-transformers first.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import precision_recall_curve
from sklearn.preprocessing import normalize
from transformers import BertConfig

from germeval.corpus import build_corpus
from germeval.encoding import load_encoder
from germeval.encoding.source import CONFIG, find_source
from germeval.formats import read_documents
from germeval.formats.taxonomies import read_taxonomy

BOOK_FILES = ("blurbs_train_part.txt", "blurbs_dev.txt")
DEFAULT_MODEL = "deepset/gbert-base"
RIDGE = 0.5


def timed(encode: Callable[[Sequence[str]], np.ndarray], texts: Sequence[str]) -> tuple[np.ndarray, float]:
    """The vectors, and texts per second of CPU time once the network is loaded."""
    encode(["Ein Satz zum Aufwärmen."])
    start = time.process_time()
    vectors = encode(texts)
    return vectors, len(texts) / (time.process_time() - start)


def load_plain(model: str) -> SentenceTransformer:
    """The whole network with the library's defaults."""
    if model != DEFAULT_MODEL:
        return SentenceTransformer(model, device="cpu")
    # Its config.json is older than the key model_type, on which the library insists.
    with tempfile.TemporaryDirectory() as folder:
        for file in find_source(model, None).folder.iterdir():
            if file.name != CONFIG:
                Path(folder, file.name).symlink_to(file)
        BertConfig.from_pretrained(model).save_pretrained(folder)
        return SentenceTransformer(folder, device="cpu")


def term_similarities(texts: Sequence[str]) -> np.ndarray:
    views = ({}, {"analyzer": "char_wb", "ngram_range": (4, 5)})
    blocks = [TfidfVectorizer(sublinear_tf=True, min_df=2, **view).fit_transform(texts) for view in views]
    return sum((block @ block.T).toarray() for block in blocks) / len(blocks)


def vector_similarities(vectors: np.ndarray) -> np.ndarray:
    units = normalize(vectors)
    centred = normalize(units - units.mean(axis=0))
    return centred @ centred.T


def probe_f1(similarities: np.ndarray, truth: np.ndarray) -> float:
    """Micro-F1 of leave-one-out kernel ridge regression at its best threshold. For comparison only."""
    inverse = np.linalg.inv(1 + similarities + RIDGE * np.eye(len(truth)))
    scores = truth - inverse @ truth / np.diag(inverse)[:, None]
    precision, recall, _ = precision_recall_curve(truth.ravel(), scores.ravel())
    return float((2 * precision * recall / np.maximum(precision + recall, 1e-12)).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"holds {', '.join(BOOK_FILES)} and hierarchy.txt")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--layers", type=int, default=4)
    parser.add_argument("--max-tokens", type=int, default=256)
    parser.add_argument("--every", type=int, default=4, help="take every n-th book")
    options = parser.parse_args()

    books = list(read_documents([options.folder / name for name in BOOK_FILES]))
    corpus = build_corpus(books[:: options.every], read_taxonomy(options.folder / "hierarchy.txt"))
    texts = [book.text for book in corpus.documents]
    truth = corpus.truth.toarray().astype(float)
    terms = term_similarities(texts)
    print(f"{len(texts)} books. TF-IDF alone: F1 {probe_f1(terms, truth):.4f}")

    torch.set_num_threads(1)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    plain = load_plain(options.model)
    ours = load_encoder(options.model, max_tokens=options.max_tokens, layers=options.layers, device="cpu")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["GERMEVAL_CACHE"] = cache
        runs = {
            "sentence-transformers": plain.encode,
            "germeval": ours.encode,
            "germeval, cached": ours.encode,
        }
        for name, encode in runs.items():
            vectors, speed = timed(encode, texts)
            f1 = probe_f1(terms + vector_similarities(vectors) / 2, truth)
            print(f"{name}: {speed:.1f} books/s, F1 with TF-IDF {f1:.4f}", flush=True)


if __name__ == "__main__":
    main()
