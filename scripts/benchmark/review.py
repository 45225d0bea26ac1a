"""What `review` delivers on unseen documents, counted on the labels as written.

python scripts/benchmark/review.py backtest --corpus books --seeds 5   each year, trained on the earlier ones
python scripts/benchmark/review.py unlabelled   the backtest, knowing each year's texts
python scripts/benchmark/review.py folds                               the book folds
python scripts/benchmark/review.py editions                            with second editions in training
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from corpora import read_books, split, tib
from scipy.sparse import vstack

from germeval.compute.tasks import Runner
from germeval.evaluation.cross_validation import Fold, cross_validate, random_folds
from germeval.metrics import micro_scores
from germeval.recipe import load_recipe
from germeval.stacking.horizon import publication_days
from germeval.training import train
from germeval.training.folds import Split

YEARS = {"books": range(2014, 2019), "tib-bk-de": (2019, 2021, 2023)}
EDITIONS = {
    "title": {"title": "{} (Hörbuch)"},
    "title, start of blurb": {"title": "{} (Hörbuch)", "body": "Ungekürzte Lesung. {}"},
    "end of blurb": {"body": "{} Jetzt als Taschenbuch, mit einem neuen Nachwort."},
    "authors": {"authors": "{}, Erika Sprecherin"},
}


def measure(corpus, folds, recipe):
    return cross_validate(corpus, folds, recipe, runner=Runner())[0]


def show(name, result, *more):
    written = result["as_written"]
    delivered = (
        f"{of['precision'] or 0:.3f} on {of['share_accepted']:.1%} ({of['exactly_right'] or 0:.0%} exact)"
        for of in result["review"]
    )
    figures = (
        f"{result['subtask_b']['f1']:.4f}",
        f"{written['expected_precision']:.3f} / {written['precision']:.3f}",
    )
    print("", name, *figures, *delivered, *more, "", sep=" | ", flush=True)


def backtest(options, recipe):
    corpus = read_books(options.data) if options.corpus == "books" else tib(options.data).splits[0][0]
    years = publication_days(corpus.documents) // 10_000
    folds = [
        Fold(Split(np.flatnonzero((years > 0) & (years < year)), np.flatnonzero(years == year)))
        for year in YEARS[options.corpus]
    ]
    shares = []
    for seed in range(options.seeds):
        result = measure(corpus, folds, recipe.model_copy(update={"seed": seed}))
        show(f"Seed {seed}", result)
        shares.append([[of["share_accepted"] for of in fold["review"]] for fold in result["by_fold"]])
    for year, (least, most) in zip(
        YEARS[options.corpus], zip(np.min(shares, axis=0), np.max(shares, axis=0), strict=True), strict=True
    ):
        print(f"Accepted in {year}:", *(f"{a:.1%} to {b:.1%};" for a, b in zip(least, most, strict=True)))


def unlabelled(options, recipe):
    """The books' backtest, with each year's titles as unlabelled documents."""
    books = read_books(options.data)
    years = publication_days(books.documents) // 10_000
    for seed in range(options.seeds):
        truth, given = [], []
        for year in YEARS["books"]:
            known, unseen = (
                books.subset(np.flatnonzero(rows)) for rows in ((years > 0) & (years < year), years == year)
            )
            pool = [replace(document, labels=()) for document in unseen.documents]
            model = train(replace(known, unlabelled=pool), recipe.model_copy(update={"seed": seed}))
            truth.append(unseen.truth)
            given.append(model.decide(model.score(pool)).labels)
        scores = micro_scores(vstack(truth, format="csr"), vstack(given, format="csr"))
        print(f"| Seed {seed} | {scores['f1']:.4f} |", flush=True)


def folds(options, recipe):
    books = read_books(options.data)
    show("The book folds", measure(books, random_folds(books.documents, books, 5, None), recipe))


def editions(options, recipe):
    """A fifth of the books stays unseen. The last column is what `cv` reports on the others."""
    books = read_books(options.data)
    known, unseen = split(books, np.arange(len(books)) % 5 == 0)
    trials = {"No second editions": known} | {
        f"1 in {every}: {name}": with_editions(known, every, change)
        for every in (5, 1)
        for name, change in EDITIONS.items()
    }
    for name, corpus in trials.items():
        reported = measure(corpus, random_folds(corpus.documents, corpus, 5, recipe.seed), recipe)
        rows = np.arange(len(corpus) + len(unseen))
        fold = Fold(Split(rows[: len(corpus)], rows[len(corpus) :]))
        show(name, measure(joined(corpus, unseen), [fold], recipe), f"{reported['subtask_b']['f1']:.4f}")


def with_editions(corpus, every, change):
    again = corpus.subset(np.arange(0, len(corpus), every))
    documents = []
    for number, document in enumerate(again.documents):
        fields = {name: change.get(name, "{}").format(text) for name, text in document.fields.items()}
        fields["isbn"] = f"97838371{number:05}"
        documents.append(replace(document, id=fields["isbn"], fields=fields))
    return joined(corpus, replace(again, documents=documents))


def joined(first, second):
    catalogued = vstack([first.catalogued, second.catalogued], format="csr")
    return replace(first, documents=[*first.documents, *second.documents], catalogued=catalogued)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (backtest, unlabelled, folds, editions)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--corpus", choices=YEARS, default="books")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--recipe", default="default")
    arguments = parser.parse_args()
    print("| | Subtask B | As written: expected / got | At 0.9 | At 0.8 |\n|---|--:|--:|--:|--:|")
    tables[arguments.table](arguments, load_recipe(arguments.recipe))
