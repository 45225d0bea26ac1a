"""How many of 200 planted wrong labels are among the first 200 suspects, beside cleanlab's.

python scripts/benchmark/suspects.py --corpus books        needs `pip install cleanlab`
python scripts/benchmark/suspects.py --corpus tib-bk-de    every eighth training record

Each planted document gets the labels of another: half from its own top label, and half from another one, or
with --anywhere from any. Both rankings use the same cross-validated probabilities.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from cleanlab.multilabel_classification.rank import get_label_quality_scores
from corpora import read_books, tib

from germeval.evaluation.cross_validation import cross_validate, random_folds
from germeval.evaluation.suspects import label_doubts
from germeval.recipe import load_recipe

N_PLANTED = 200


def plant(corpus, rng, anywhere):
    sets = [tuple(row) for row in corpus.truth.tolil().rows]
    tops = np.array([labels[0] for labels in sets])
    donors, planted = np.arange(len(corpus)), rng.choice(len(corpus), N_PLANTED, replace=False)
    for number, row in enumerate(planted):
        differs = np.array([labels != sets[row] for labels in sets])
        near, far = differs & (tops == tops[row]), differs if anywhere else tops != tops[row]
        donors[row] = rng.choice(np.flatnonzero(near if number % 2 and near.any() else far))
    pairs = zip(corpus.documents, donors, strict=True)
    documents = [replace(document, labels=corpus.documents[donor].labels) for document, donor in pairs]
    return replace(corpus, documents=documents, catalogued=corpus.catalogued[donors]), planted


def found(corpus, seed, anywhere):
    noisy, planted = plant(corpus, np.random.default_rng(seed), anywhere)
    folds = random_folds(noisy.documents, noisy, 5, seed)
    probabilities = cross_validate(noisy, folds, load_recipe("default"), keeps_scores=True).scores
    ours = label_doubts(noisy.truth, probabilities, noisy.taxonomy)
    theirs = -get_label_quality_scores(list(noisy.truth.tolil().rows), probabilities.toarray())
    return [
        np.isin(np.argsort(-doubts, kind="stable")[:N_PLANTED], planted).sum() for doubts in (ours, theirs)
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--corpus", choices=("books", "tib-bk-de"), default="books")
    parser.add_argument("--seeds", type=int, nargs="+", default=[10, 11, 12])
    parser.add_argument("--anywhere", action="store_true")
    options = parser.parse_args()
    if options.corpus == "books":
        clean = read_books(options.data)
    else:
        records = tib(options.data).splits[0][0]
        clean = records.subset(np.arange(4, len(records), 8))
    print("| Seed | `cv --suspects` | cleanlab |\n|---|--:|--:|")
    rows = []
    for seed in options.seeds:
        rows.append(found(clean, seed, options.anywhere))
        print("", seed, *rows[-1], "", sep=" | ", flush=True)
    ours, theirs = np.mean(rows, axis=0)
    print(f"| Mean | {ours:.1f} | {theirs:.1f} |\n\nOurs finds {ours / theirs:.2f} times as many.")
