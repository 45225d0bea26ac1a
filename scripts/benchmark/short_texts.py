"""Banking77 in five folds: `default` beside a LinearSVC on words, word pairs and character n-grams.

    python scripts/benchmark/short_texts.py --seeds 3

Both start from raw text, on one thread. The times are the means of the folds.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from few_labels import read_banking
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from germeval import TaxonomyClassifier


def linear_svc():
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, characters), LinearSVC())


def trial(estimator, texts, labels, is_test):
    start = time.perf_counter()
    estimator.fit(texts[~is_test].tolist(), labels[~is_test])
    trained = time.perf_counter()
    predicted = estimator.predict(texts[is_test].tolist())
    return (predicted == labels[is_test]).mean(), trained - start, time.perf_counter() - trained


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    corpus = read_banking(options.data)
    texts = np.array([document.text for document in corpus.documents], object)
    labels, folds = np.array(corpus.taxonomy.names)[corpus.truth.indices], np.arange(len(corpus)) % 5
    systems = {"LinearSVC": linear_svc()} | {
        f"`default`, seed {seed}": TaxonomyClassifier(random_state=seed, n_jobs=1)
        for seed in range(options.seeds)
    }
    with threadpool_limits(1):
        trial(TaxonomyClassifier(n_jobs=1), texts[::10], labels[::10], np.arange(1001) % 5 == 0)  # Start-up.
        results = [
            [trial(each, texts, labels, folds == fold) for each in systems.values()] for fold in range(5)
        ]
    print("| | Accuracy | Training | Documents/s |\n|---|--:|--:|--:|")
    for name, (accuracy, training, labelling) in zip(systems, np.mean(results, axis=0), strict=True):
        print(f"| {name} | {accuracy:.4f} | {training:.2f} s | {len(texts) / 5 / labelling:,.0f} |")


if __name__ == "__main__":
    main()
