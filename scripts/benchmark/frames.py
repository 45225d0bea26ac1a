"""The rate of `predict` on a pandas frame beside that on Documents, with the records of tib-bk-de.

    python scripts/benchmark/frames.py

Each rate is the best of some turns, on one core and in CPU time.
"""

import argparse
import logging
import time
from itertools import islice
from pathlib import Path

import pandas as pd

from germeval import TaxonomyClassifier, read_documents

TRAINING, TURNS = 12_000, 7

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
folder = parser.parse_args().data / "tib-bk-de"
logging.disable(logging.WARNING)
test = folder / "dev.jsonl.gz"
inputs = list(read_documents(test)), pd.read_json(test, lines=True, dtype=False)
print("| Recipe | `Document`s/s | Rows of a frame/s | Share |\n|---|--:|--:|--:|")
for recipe in ("default", "fast"):
    classifier = TaxonomyClassifier(folder / "hierarchy.txt", recipe=recipe, n_jobs=1)
    classifier.fit(islice(read_documents(folder / "train.jsonl.gz"), TRAINING))
    rates = [0.0, 0.0]
    for _ in range(TURNS):
        for i, X in enumerate(inputs):
            start = time.process_time()
            classifier.predict(X)
            rates[i] = max(rates[i], len(X) / (time.process_time() - start))
    print(f"| `{recipe}` | {rates[0]:,.0f} | {rates[1]:,.0f} | {rates[1] / rates[0]:.0%} |", flush=True)
