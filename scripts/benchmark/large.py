"""Time and memory of `germeval train` on a generated catalogue under Thema, at two sizes.

python scripts/benchmark/large.py [--documents 42000 420000]

The records are recombined from tib-bk-de, so they say nothing about accuracy.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from pathlib import Path

from catalogues import write_jsonl
from processes import apart, command

from germeval.formats import read_documents
from germeval.formats.taxonomies import read_taxonomy

THEMA = "formats/thema/20250204_Thema_v1.6_de.json"
NEW_WORDS = 0.02
"""The share of words that are fresh compounds, so that the vocabulary keeps growing as a real one does."""


def generate(data, n_documents):
    """Halves of two real texts of one class. Each class stands for a few neighbouring Thema codes."""
    rng, taxonomy = random.Random(0), read_taxonomy(data / THEMA)
    real = [d for d in read_documents(data / "tib-bk-de" / "train.jsonl.gz") if d.labels]
    of_class = defaultdict(list)
    for document in real:
        for label in document.labels:
            of_class[label].append(document)
    codes, step = sorted(taxonomy.labels), len(taxonomy) / len(of_class)
    codes_of = {label: codes[int(i * step) : int((i + 1) * step)] for i, label in enumerate(sorted(of_class))}
    for number in range(n_documents):
        first = rng.choice(real)
        second = rng.choice(of_class[first.labels[0]])
        start, end = (document.fields.get("body", "").split() for document in (first, second))
        words = start[: len(start) // 2] + end[len(end) // 2 :] or ["leer"]
        # A real opening, repeated, would make editions of a tenth of the corpus.
        for at in [0, *rng.sample(range(len(words)), round(NEW_WORDS * len(words)))]:
            words[at] += rng.choice(rng.choice(real).text.split()).lower()
        yield {
            "id": f"record-{number}",
            "title": f"{first.fields.get('title', '')} {rng.choice(words)}",
            "body": " ".join(words),
            "authors": f"{rng.choice(words)} {first.fields.get('authors', '')}",
            "published": str(rng.randrange(1990, 2025)),
            "labels": [rng.choice(codes_of[label]) for label in first.labels],
        }


def write(path, data, n_documents):
    write_jsonl(path, generate(data, n_documents))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--documents", type=int, nargs="+", default=[42_000, 420_000])
    parser.add_argument("--recipe", default="default")
    options = parser.parse_args()
    print("| Documents | Training | Peak memory | Model file |\n|--:|--:|--:|--:|")
    for size in options.documents:
        with tempfile.TemporaryDirectory() as folder:
            corpus, model = Path(folder, "corpus.jsonl"), Path(folder, "model.germeval")
            apart(write, corpus, options.data, size)
            flags = "--hierarchy", options.data / THEMA, "--recipe", options.recipe, "-o", model
            seconds, megabytes = command("train", corpus, *flags)
            stored = model.stat().st_size / 1e6
            print(f"| {size:,} | {seconds:.0f} s | {megabytes / 1000:.1f} GB | {stored:.0f} MB |")
