"""The score that the editors' page shows after each round of picked books, beside the true one."""

import argparse
from pathlib import Path
from random import Random

from corpora import read_books

from germeval.corpus import build_corpus
from germeval.evaluation import expected
from germeval.recipe import load_recipe
from germeval.reviewing.picking import pick
from germeval.training import train

expected.LEAST_LABELLED = 0  # To show what the page holds back.
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
books = read_books(parser.parse_args().data)
print("seed  labelled  true  estimate")
for seed in (1, 2, 3):
    pool, labelled, recipe = (
        Random(seed).sample(books.documents, 2500),
        [],
        load_recipe("default", {"seed": seed}),
    )
    model = train(build_corpus([], books.taxonomy, unlabelled=pool), recipe)
    for n in (50, 50, 50, 100, 150, 200):
        labelled += [document for document, _ in pick(model, pool, n)]
        model, ids = (
            train(build_corpus(labelled, books.taxonomy, unlabelled=pool), recipe),
            {d.id for d in labelled},
        )
        unchecked = build_corpus([d for d in pool if d.id not in ids][:1000], books.taxonomy)
        labels, truth = model.decide(model.score(unchecked.documents)).labels, unchecked.truth
        f1 = 2 * labels.multiply(truth).sum() / (labels.nnz + truth.nnz)
        estimate = expected.expected_f1(model, unchecked.documents)
        print(f"{seed:4}  {len(labelled):8}  {f1:.3f}  {estimate:.3f}", flush=True)
