"""Few documents under many flat labels: what ten times the labels cost, and labels without an example.

The Finnish vocabulary is a stand-in: YKL's classes as a flat list, filled up to 36,000 with GND subjects.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import numpy as np
from corpora import gnd, makupalat
from threadpoolctl import threadpool_limits

from germeval import Runner
from germeval.corpus import Corpus
from germeval.evaluation.scoring import score_documents
from germeval.matrices import entry_rows, label_sets, values_at
from germeval.metrics.ranking import at_ranks, keep_best
from germeval.recipe import load_recipe
from germeval.store import save_model
from germeval.taxonomy import Taxonomy
from germeval.training import train

N_RECORDS, N_FINNISH, N_SUBJECTS = 4500, 2000, 36_000


def flat(corpus, labels, columns, names):
    """The documents under the names, where each of `labels` becomes that of its entry in `columns`."""
    taxonomy = Taxonomy(tuple(map(str, range(len(names)))), tuple(names), ((),) * len(names))
    rows = [[at for at in columns[row] if at >= 0] for row in labels.tolil().rows]
    return Corpus(corpus.documents, taxonomy, label_sets(rows, len(names)))


def sample(corpus, n):
    return corpus.subset(np.random.default_rng(0).permutation(len(corpus))[:n])


def cases(data):
    known, unseen = (sample(of, N_RECORDS) for of in gnd(data).splits[0])
    names, used = np.array(known.taxonomy.names), np.flatnonzero(known.label_counts)
    for caption, merged in (("tib-gnd, every ten labels merged", 10), ("tib-gnd, the labels in use", 1)):
        columns = np.full(len(unseen.taxonomy), -1)
        columns[used] = np.arange(len(used)) // merged
        yield (
            caption,
            *(flat(of, of.truth, columns, names[used[::merged]].tolist()) for of in (known, unseen)),
        )
    yield "tib-gnd, the whole vocabulary", known, unseen
    known, unseen = makupalat(data).splits[0]
    finnish = [*known.taxonomy.names, *names.tolist()][:N_SUBJECTS]
    for part in (sample(known, N_FINNISH), known):
        yield (
            "makupalat-ykl",
            *(flat(of, of.catalogued, np.arange(N_SUBJECTS), finnish) for of in (part, unseen)),
        )


def measure(known, unseen, recipe):
    start = time.process_time()
    model = train(known, recipe, Runner(1))
    trained = time.process_time()
    scores = score_documents(model, unseen.documents, runner=Runner(1))
    rate = len(unseen) / (time.process_time() - trained)
    scores.resize(unseen.truth.shape)
    ndcg = at_ranks(unseen.truth, scores, np.diff(unseen.truth.indptr))["ndcg_at_5"]
    is_new = np.isin(unseen.truth.indices, np.flatnonzero(known.label_counts == 0))
    found = values_at(keep_best(scores, 5), unseen.truth)[is_new] > 0
    with tempfile.TemporaryDirectory() as folder:
        save_model(model, Path(folder, "model"))
        size = Path(folder, "model").stat().st_size / 1e6
    ndcg, share = (
        ndcg[np.unique(entry_rows(unseen.truth))].mean(),
        f"{found.mean():.0%}" if len(found) else "",
    )
    return f"{ndcg:.3f} | {share} | {trained - start:.1f} s | {rate:,.0f} | {size:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--recipe", default="default")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    recipe, found = load_recipe(options.recipe), list(cases(options.data))
    measure(sample(found[0][1], 300), sample(found[0][2], 300), recipe)  # Loads the kernels.
    print("| | Documents | Labels | In use | nDCG@5 | Unseen labels found | Training | Documents/s | Model |")
    print("|---" + "|--:" * 8 + "|")
    for caption, known, unseen in found:
        sizes = len(known), len(known.taxonomy), np.count_nonzero(known.label_counts)
        cells = caption, *(f"{size:,}" for size in sizes), measure(known, unseen, recipe)
        print(f"| {' | '.join(cells)} |", flush=True)


with threadpool_limits(1):
    main()
