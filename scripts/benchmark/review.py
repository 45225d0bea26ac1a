"""Measure the precision that `review` delivers on unseen documents, and the share that it accepts."""

import argparse
from dataclasses import replace

import numpy as np

from germeval import read_documents, read_taxonomy
from germeval.corpus import build_corpus
from germeval.documents import publication_day
from germeval.recipe import load_recipe
from germeval.reviewing.cutoff import review
from germeval.training import train

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", help="labelled documents")
parser.add_argument("--hierarchy", required=True)
split = parser.add_mutually_exclusive_group(required=True)
split.add_argument("--folds", type=int, help="test on each fold in turn: document i is in fold i mod N")
split.add_argument("--from-year", type=int, help="train on the documents before this year")
split.add_argument("--last-file", action="store_true", help="test on the last file")
arguments = parser.parse_args()

corpus = build_corpus(read_documents(arguments.files), read_taxonomy(arguments.hierarchy))
if arguments.folds:
    tested = [np.arange(len(corpus)) % arguments.folds == fold for fold in range(arguments.folds)]
elif arguments.from_year:
    tested = [
        np.array([(publication_day(d) or 0) // 10_000 >= arguments.from_year for d in corpus.documents])
    ]
else:
    tested = [np.array([d.place.startswith(arguments.files[-1]) for d in corpus.documents])]

totals = {(fields, precision): np.zeros(4) for fields in ("all", "text") for precision in (0.9, 0.8)}
for is_tested in tested:
    model = train(corpus.subset(np.flatnonzero(~is_tested)), load_recipe())
    test = corpus.subset(np.flatnonzero(is_tested))
    truths = [{corpus.taxonomy.labels[label] for label in row} for row in test.truth.tolil().rows]
    documents = {
        "all": test.documents,
        "text": [
            replace(d, fields={name: text for name, text in d.fields.items() if name in ("title", "body")})
            for d in test.documents
        ],
    }
    for (fields, precision), total in totals.items():
        for truth, (_, found) in zip(truths, review(model, documents[fields], precision), strict=True):
            total[0] += 1
            if found.status == "accepted":
                total[1:] += 1, len(found.labels), len(truth.intersection(found.labels))

for (fields, precision), (seen, accepted, given, right) in totals.items():
    delivered = f"{right / given:.3f}" if given else "nothing"
    print(
        f"{fields:4} fields, asked {precision}: delivered {delivered} on {accepted / seen:.1%} of {seen:.0f}"
    )
