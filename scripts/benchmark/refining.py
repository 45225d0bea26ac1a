"""How well the model chooses below a document's own labels.

    python scripts/benchmark/refining.py children --corpus books --recipe encoder
    python scripts/benchmark/refining.py split --parent "Krimi & Thriller"

children: each label whose siblings are all leaves is replaced by its parent, so no child has an example.
split: the children of "Krimi & Thriller" are merged in the books, and 100 picked titles get theirs back.
This is done in the training books of each fold, as a single run is uncertain by 0.03.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from corpora import book_folds, read_books, tib

from germeval import Decision, Runner, pick, review
from germeval.corpus import build_corpus
from germeval.recipe import load_recipe
from germeval.training import train
from germeval.verdicts.verdict import Verdict

REFINE, ONE_THREAD = Decision(refine=True), Runner(1)
PRECISIONS = (0.8, 0.6)


def merged(corpus, into):
    """The documents, with each most specific label replaced as the mapping says."""
    specific, ids = corpus.taxonomy.most_specific(corpus.truth), corpus.taxonomy.labels
    rows = np.split(specific.indices, specific.indptr[1:-1])
    return [
        replace(document, labels=tuple(sorted({(ids[into.get(label, label)],) for label in row.tolist()})))
        for document, row in zip(corpus.documents, rows, strict=True)
    ]


def best_is_right(scores, truth):
    """For each document that has one of these labels, whether the best scored is among its own."""
    return truth[np.arange(len(truth)), scores.argmax(axis=1)][truth.any(axis=1)]


def children(arguments):
    known, unseen = (
        tib(arguments.data).splits[0] if arguments.corpus == "tib-bk-de" else [read_books(arguments.data)] * 2
    )
    taxonomy, families = known.taxonomy, {}
    for label, parents in enumerate(taxonomy.parents[taxonomy.n_top :], taxonomy.n_top):
        families.setdefault(parents[0], []).append(label)
    families = {
        parent: own for parent, own in families.items() if len(own) > 1 and families.keys().isdisjoint(own)
    }
    into = {child: parent for parent, own in families.items() for child in own}
    model = train(
        build_corpus(merged(known, into), taxonomy, refine=True), load_recipe(arguments.recipe), ONE_THREAD
    )
    scores = model.score(merged(unseen, into), refine=True).scores
    right = np.concatenate(
        [best_is_right(scores[:, own].toarray(), unseen.truth[:, own].toarray()) for own in families.values()]
    )
    print(f"{right.mean():.3f} of {len(right):,} choices are right")


def split(arguments):
    folds, recipe = book_folds(read_books(arguments.data)), load_recipe(arguments.recipe)
    runs = [split_once(books, arguments.parent, recipe, seed) for seed, (books, _) in enumerate(folds)]
    shares, counts = (np.array(part) for part in zip(*runs, strict=True))
    names = "300 random titles, without refine", "0 picked", "50 picked", "100 picked"
    for name, of_runs in zip(names, shares.T, strict=True):
        print(f"{name}: the best child is right for {of_runs.mean():.3f}, in the folds {of_runs.round(3)}")
    for precision, (n_accepted, n_right, n_labels) in zip(PRECISIONS, counts.sum(axis=0), strict=True):
        print(f"review at {precision} accepts {n_accepted}; {n_right} of {n_labels} labels are right")


def split_once(books, name, recipe, seed):
    """The share of right choices at each stage; and for each precision, what `review` accepts in the end."""
    taxonomy, truth = books.taxonomy, books.truth.toarray()
    parent = taxonomy.index[name]
    below = [label for label in range(len(taxonomy)) if parent in taxonomy.ancestors(label)]
    true, documents = merged(books, {}), merged(books, dict.fromkeys(below, parent))
    rows = np.flatnonzero(truth[:, parent])

    def share_right(model, rest, refine):
        scores = model.score([documents[row] for row in rest], refine=refine).scores[:, below].toarray()
        return best_is_right(scores, truth[np.ix_(rest, below)]).mean()

    rest = np.random.default_rng(seed).permutation(rows)[300:]
    ordinary = train(books.subset(np.setdiff1d(range(len(books)), rest)), recipe, ONE_THREAD)
    shares, counts = [share_right(ordinary, rest, False)], []
    row_of, rest = {id(documents[row]): row for row in rows}, set(rows)
    for n in (50, 50, 0):
        model = train(build_corpus(documents, taxonomy, refine=True), recipe, ONE_THREAD)
        shares.append(share_right(model, sorted(rest), True))
        for document, _ in pick(model, [documents[row] for row in rows], n, REFINE, ONE_THREAD) if n else ():
            rest.remove(row := row_of[id(document)])
            documents[row] = replace(true[row], verdict=Verdict(true[row].labels))
    for precision in PRECISIONS:
        judged = review(model, [documents[row] for row in sorted(rest)], precision, REFINE, ONE_THREAD)
        accepted = [(row_of[id(document)], found) for document, found in judged if found.status == "accepted"]
        right = [
            truth[row, at] for row, found in accepted for at in below if taxonomy.labels[at] in found.labels
        ]
        counts.append((len(accepted), sum(right), len(right)))
    return shares, counts


if __name__ == "__main__":
    tasks = {"children": children, "split": split}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--corpus", choices=["books", "tib-bk-de"], default="books")
    parser.add_argument("--parent", default="Krimi & Thriller")
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    given = parser.parse_args()
    tasks[given.task](given)
