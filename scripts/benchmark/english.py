"""The recipes `default` and `encoder` on English records of tib-gnd, with no setting given.

    python scripts/benchmark/english.py

5,000 training and 2,000 development records are taken at even steps.
"""

import argparse
from pathlib import Path

from germeval import TaxonomyClassifier, read_documents


def english(path, n):
    documents = [document for document in read_documents(path) if document.fields["language"] == "en"]
    return documents[:: len(documents) // n][:n]


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
folder = parser.parse_args().data / "tib-gnd"
train, test = english(folder / "train.jsonl.gz", 5000), english(folder / "dev.jsonl.gz", 2000)
for recipe in ("default", "encoder"):
    # The vocabulary lacks some subjects of the development records. They count as missed.
    classifier = TaxonomyClassifier(folder / "vocabulary.tsv", recipe=recipe, skip_unknown_labels=True)
    print(f"{recipe}: nDCG@5 {classifier.fit(train).evaluate(test)['ranking']['ndcg_at_5']:.3f}", flush=True)
