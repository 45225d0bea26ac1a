"""Our estimator beside HiClass, on the records of tib-bk-de that have one label.

    python scripts/benchmark/against_hiclass.py

All get the same texts and rows of levels, and one core. HiClass's own measure scores them.
"""

import argparse
import logging
import time
from pathlib import Path

import numpy as np
from corpora import tib
from hiclass import LocalClassifierPerParentNode
from hiclass.metrics import f1
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from germeval import TaxonomyClassifier

WARM_UP = 300
SYSTEMS = {
    "HiClass, LinearSVC": make_pipeline(
        TfidfVectorizer(sublinear_tf=True), LocalClassifierPerParentNode(LinearSVC())
    ),
    "`default`": TaxonomyClassifier(n_jobs=1),
    "`fast`": TaxonomyClassifier(recipe="fast", n_jobs=1),
    "`default`, on HiClass's features": make_pipeline(
        TfidfVectorizer(sublinear_tf=True), TaxonomyClassifier(n_jobs=1)
    ),
}


def texts_and_levels(corpus):
    taxonomy = corpus.taxonomy
    single = corpus.subset(np.flatnonzero(np.diff(corpus.catalogued.indptr) == 1))
    paths = [[taxonomy.labels[step] for step in taxonomy.path(label)] for label in single.catalogued.indices]
    depth = taxonomy.depths.max() + 1
    return [d.text for d in single.documents], np.array([path + [""] * (depth - len(path)) for path in paths])


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    (X, y), (X_test, y_test) = map(texts_and_levels, tib(parser.parse_args().data).splits[0])
    logging.disable(logging.WARNING)
    print(f"{len(X):,} records for training and {len(X_test):,} for testing. Times are CPU time.\n")
    print("| System | Hierarchical F1 | Whole path right | Training | Documents/s |\n|---|--:|--:|--:|--:|")
    for name, system in SYSTEMS.items():
        clone(system).fit(X[:WARM_UP], y[:WARM_UP]).predict(X[:WARM_UP])  # Imports, and loads the kernels.
        fitted, training = timed(system.fit, X, y)
        predicted, predicting = timed(fitted.predict, X_test)
        right = (predicted == y_test[:, : predicted.shape[1]]).all(axis=1).mean()
        print(
            f"| {name} | {f1(y_test, predicted):.3f} | {right:.3f} | {training:.1f} s "
            f"| {len(X_test) / predicting:,.0f} |",
            flush=True,
        )


with threadpool_limits(1):
    main()
