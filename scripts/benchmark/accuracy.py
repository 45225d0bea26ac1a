"""How a recipe fares on the books when conditions are harder than a random split.

python scripts/benchmark/accuracy.py conditions      missing fields, new authors, later books
python scripts/benchmark/accuracy.py rules           each decision rule
python scripts/benchmark/accuracy.py curve --recipe default encoder
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from corpora import book_folds, read_books, split
from scipy.sparse import vstack

from germeval.decision import RULES, Decision
from germeval.documents import TEXT_FIELDS, publication_day, split_names
from germeval.metrics import Overlap, example_scores, expected_calibration_error, micro_scores
from germeval.recipe import load_recipe
from germeval.training import train

HEADER = (
    "| | Books scored | Subtask B | Subtask A | Macro-F1 | Example F1 | Calibration error |\n|---"
    + "|--:" * 6
    + "|"
)


def fitted(splits, recipe):
    return [(train(known, recipe), unseen) for known, unseen in splits]


def show(name, trials, rule="threshold"):
    """One row, over the pooled predictions of (model, unseen books) pairs."""
    parts = []
    for model, unseen in trials:
        decided = model.decide(model.score(unseen.documents), Decision(rule))
        parts.append((unseen.truth, decided.scores, decided.labels, decided.top_labels))
    truth, probabilities, labels, top_labels = (vstack(of, format="csr") for of in zip(*parts, strict=True))
    top, by_label = slice(model.taxonomy.n_top), Overlap.by_label(truth, labels)
    figures = [
        micro_scores(truth, labels)["f1"],
        micro_scores(truth[:, top], top_labels[:, top])["f1"],
        by_label.f1[by_label.true > 0].mean(),
        example_scores(truth, labels)["f1"],
        expected_calibration_error(truth, probabilities),
    ]
    print(f"| {name} | {truth.shape[0]:,} |", *(f"{figure:.3f} |" for figure in figures), flush=True)


def text_alone(corpus):
    return with_only(corpus, TEXT_FIELDS)


def with_only(corpus, names):
    kept = ({name: d.fields[name] for name in names if name in d.fields} for d in corpus.documents)
    return replace(
        corpus, documents=[replace(d, fields=f) for d, f in zip(corpus.documents, kept, strict=True)]
    )


def by_new_authors(known, unseen):
    def authors(document):
        return split_names(document.fields.get("authors", "").lower())

    seen = {name for document in known.documents for name in authors(document)}
    return split(
        unseen, np.array([bool(authors(d)) and seen.isdisjoint(authors(d)) for d in unseen.documents])
    )[1]


def conditions(books, recipe):
    folds = book_folds(books)
    trials = fitted(folds, recipe)
    show("All fields", trials)
    show("Text alone", fitted(book_folds(text_alone(books)), recipe))
    show("Trained on all fields, given text alone", [(model, text_alone(unseen)) for model, unseen in trials])
    show(
        "Authors not in training", [(m, by_new_authors(*f)) for (m, _), f in zip(trials, folds, strict=True)]
    )
    without_blurbs = ("title", "authors", "isbn", "published")
    titles = fitted(book_folds(with_only(books, without_blurbs)), recipe)
    show("No blurbs", titles)
    show("Trained without blurbs, given them", [(m, f[1]) for (m, _), f in zip(titles, folds, strict=True)])
    is_later = np.array([(publication_day(document) or 0) >= 2017_00_00 for document in books.documents])
    show("From 2017 on, trained on earlier books", fitted([split(books, is_later)], recipe))


def rules(books, recipe):
    trials = fitted(book_folds(books), recipe)
    for rule in RULES:
        show(f"`{rule}`", trials, rule)


def curve(books, recipe):
    """The book folds, each trained on a random part of its training books."""
    folds, random = book_folds(books), np.random.default_rng(0)
    for size in (250, 500, 1000, 2000, 4190):
        parts = [
            (known.subset(np.sort(random.permutation(len(known))[:size])), unseen) for known, unseen in folds
        ]
        show(f"`{recipe.name}`, {size:,} books", fitted(parts, recipe))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (conditions, rules, curve)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--recipe", nargs="+", default=["default"])
    options = parser.parse_args()
    print(HEADER)
    for name in options.recipe:
        tables[options.table](read_books(options.data), load_recipe(name))
