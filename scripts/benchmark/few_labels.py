"""The learning curve from no labels on: train on a pool, pick, reveal those labels, and train again.

    python scripts/benchmark/few_labels.py curve --corpus books --recipe encoder
    python scripts/benchmark/few_labels.py all-labels --recipe encoder
    python scripts/benchmark/few_labels.py times
    python scripts/benchmark/few_labels.py setfit --python PYTHON_WITH_SETFIT

Each run scores documents from outside its pool, on one thread.
"""

import argparse
import csv
import json
import resource
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from corpora import book_folds, read_books, tib

from germeval import Runner, Taxonomy, pick, read_documents, read_taxonomy
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.metrics import micro_scores
from germeval.recipe import load_recipe
from germeval.reviewing.cutoff import review_cutoff
from germeval.reviewing.delivery import Delivery
from germeval.training import train

ONE_THREAD = Runner(1)
SIZES = {
    "books": (0, 100, 250, 500),
    "tib-bk-de": (0, 100, 250, 500),
    "banking77": (0, 60, 120, 175, 231),
}
SETFIT = """
import json, sys, time
import torch
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments
torch.set_num_threads(1)
texts, labels, unseen, n_pairs = json.load(sys.stdin)
model, start = SetFitModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2"), time.process_time()
settings = TrainingArguments(num_iterations=n_pairs, report_to="none", save_strategy="no")
Trainer(model, settings, train_dataset=Dataset.from_dict({"text": texts, "label": labels})).train()
print(json.dumps([model.predict(unseen).tolist(), time.process_time() - start]))
"""


def read_banking(data):
    with (data / "banking77" / "train.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    names = {label: label.replace("_", " ") for _, label in rows}
    documents = [make_document(str(i), {"body": text}, [(label,)]) for i, (text, label) in enumerate(rows)]
    return build_corpus(documents, Taxonomy.from_edges([], names, names))


def splits(name, data):
    """A pool and the documents that are scored, for each run."""
    if name != "tib-bk-de":
        return book_folds(read_books(data) if name == "books" else read_banking(data))
    known, unseen = tib(data).splits[0]
    return [
        (known.subset(np.random.default_rng(seed).permutation(len(known))[:5000]), unseen)
        for seed in range(5)
    ]


def rounds(pool, recipe, sizes):
    """The model of each size."""
    row_of, rows, model = {id(document): row for row, document in enumerate(pool.documents)}, [], None
    for size in sizes:
        if size:
            rows += [
                row_of[id(d)] for d, _ in pick(model, pool.documents, size - len(rows), runner=ONE_THREAD)
            ]
        corpus = build_corpus([pool.documents[row] for row in rows], pool.taxonomy, unlabelled=pool.documents)
        yield size, (model := train(corpus, recipe, ONE_THREAD))


def curve(arguments):
    scores, deliveries, runs = {}, {}, splits(arguments.corpus, arguments.data)
    for run in arguments.runs:
        pool, unseen = runs[run]
        for size, model in rounds(
            pool, load_recipe(arguments.recipe, {"seed": run}), SIZES[arguments.corpus]
        ):
            decided, cutoff = model.decide(model.score(unseen.documents)), review_cutoff(model, 0.8)
            scores.setdefault(size, []).append(micro_scores(unseen.truth, decided.labels)["f1"])
            delivery = Delivery.of(
                cutoff, unseen, model.predictions(unseen.documents, decided), decided.labels
            )
            deliveries[size] = deliveries.get(size, Delivery()) + delivery
            print(
                f"run {run}, {size} labels: {scores[size][-1]:.3f}; {cutoff.more_labels} more for 0.8",
                flush=True,
            )
    for size, total in deliveries.items():
        delivered = f"{total.right / total.written:.3f}" if total.accepted else "nothing"
        share, f1 = total.accepted / total.documents, np.mean(scores[size])
        print(f"{size} labels: F1 {f1:.3f}; review at 0.8 delivers {delivered} on {share:.1%}")


def all_labels(arguments):
    """The book folds, with the competition's test blurbs as unlabelled documents."""
    blurbs, counts = (
        list(read_documents(arguments.data / "germeval2019" / "blurbs_test_participants.txt")),
        np.zeros(2),
    )
    for known, unseen in book_folds(read_books(arguments.data)):
        corpus = build_corpus(known.documents, known.taxonomy, unlabelled=blurbs)
        model = train(corpus, load_recipe(arguments.recipe), ONE_THREAD)
        labels = model.decide(model.score(unseen.documents)).labels
        counts += 2 * labels.multiply(unseen.truth).sum(), labels.nnz + unseen.truth.nnz
    print(f"F1 {counts[0] / counts[1]:.4f}")


def times(arguments):
    """One round under Thema, beside a training on the books. The large pool joins halves of blurbs."""
    books, thema = (
        read_books(arguments.data),
        read_taxonomy(next((arguments.data / "formats" / "thema").glob("*.json*"))),
    )
    recipe, random = load_recipe(arguments.recipe), np.random.default_rng(0)
    codes = [id for id in thema.labels if id[0] in "FVWY" and len(id) == 3]
    labelled = [replace(d, labels=((random.choice(codes),),)) for d in books.documents[5000:5200]]

    def made_up(n):
        for number, (one, other) in enumerate(np.random.default_rng(0).integers(5000, size=(n, 2))):
            first, second = (books.documents[row].fields for row in (one, other))
            body = first.get("body", "")[:450] + second.get("body", "")[450:]
            yield make_document(str(number), first | {"body": body})

    def one_round(pool):
        model = train(build_corpus(labelled, thema, unlabelled=pool()), recipe, ONE_THREAD)
        pick(model, pool(), 50, runner=ONE_THREAD)

    jobs = {
        "Compiling and filling the cache": lambda: one_round(lambda: books.documents[:5000]),
        "default on the books": lambda: train(books, load_recipe(), ONE_THREAD),
        "A round with 5,000": lambda: one_round(lambda: books.documents[:5000]),
    }
    if arguments.recipe != "encoder":
        jobs["A round with 100,000"] = lambda: one_round(lambda: made_up(100_000))
    for name, job in jobs.items():
        start = time.process_time()
        job()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{name}: {time.process_time() - start:.1f} s; peak memory so far {peak:.1f} GB", flush=True)


def setfit(arguments):
    """Both learn from the same 231 random questions. An empty GERMEVAL_CACHE times the encoding too."""
    pool, unseen = splits("banking77", arguments.data)[arguments.runs[0]]
    labelled, start = pool.subset(np.random.default_rng(0).permutation(len(pool))[:231]), time.process_time()
    corpus = build_corpus(labelled.documents, pool.taxonomy, unlabelled=pool.documents)
    model = train(corpus, load_recipe("encoder"), ONE_THREAD)
    labels = model.decide(model.score(unseen.documents)).labels
    print(
        f"germeval: {micro_scores(unseen.truth, labels)['f1']:.3f} in {time.process_time() - start:.0f} s",
        flush=True,
    )
    job = [
        [d.text for d in labelled.documents],
        labelled.truth.indices.tolist(),
        [d.text for d in unseen.documents],
        arguments.iterations,
    ]
    done = subprocess.run(
        [arguments.python, "-c", SETFIT], input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True
    )
    given, seconds = json.loads(done.stdout.splitlines()[-1])
    print(f"SetFit: {np.mean(unseen.truth.indices == given):.3f} in {seconds:.0f} s")


if __name__ == "__main__":
    tasks = {"curve": curve, "all-labels": all_labels, "times": times, "setfit": setfit}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--corpus", choices=SIZES, default="books")
    parser.add_argument("--recipe", default="default")
    parser.add_argument(
        "--runs",
        type=int,
        nargs="+",
        default=[1, 2, 3],
        help="Folds or seeds. The settings were chosen on 0.",
    )
    parser.add_argument("--python", help="An interpreter that has SetFit.")
    parser.add_argument("--iterations", type=int, default=20, help="SetFit's pairs for each example.")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    given = parser.parse_args()
    tasks[given.task](given)
