"""Trains and times one system in a process of its own: contestant.py SYSTEM JOB.json RESULT.json

The peers run under another Python, so nothing is imported until the system is known. Each system is a
function that trains on raw records and returns a function that labels raw records.
"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

TOP = 20
REPEAT_BELOW_SECONDS = 8


def joined(records):
    return [" ".join(r["fields"].get(name, "") for name in ("title", "body", "authors")) for r in records]


def tfidf():
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(sublinear_tf=True, min_df=2, dtype="float32")


def napkinxc(job, folder):
    from napkinxc.models import PLT

    vectorizer, model = tfidf(), PLT(str(folder), threads=1)
    model.fit(vectorizer.fit_transform(joined(job["train"])), [r["labels"] for r in job["train"]])
    return lambda records: model.predict_proba(vectorizer.transform(joined(records)), top_k=TOP)


def omikuji(job, folder):
    import omikuji

    def pairs(matrix):
        indices, values, ends = matrix.indices.tolist(), matrix.data.tolist(), matrix.indptr.tolist()
        return ([*zip(indices[a:b], values[a:b], strict=True)] for a, b in zip(ends, ends[1:], strict=False))  # noqa: RUF007

    vectorizer = tfidf()
    matrix = vectorizer.fit_transform(joined(job["train"])).sorted_indices()
    # Omikuji trains only from a file.
    with (folder / "train.txt").open("w") as file:
        print(*matrix.shape, len(job["taxonomy"]["labels"]), file=file)
        for record, row in zip(job["train"], pairs(matrix), strict=True):
            print(",".join(map(str, record["labels"])), *(f"{i}:{value:.5f}" for i, value in row), file=file)
    model = omikuji.Model.train_on_data(str(folder / "train.txt"), n_threads=1)
    model.densify_weights(0.02)
    return lambda records: [
        model.predict(row, top_k=TOP) for row in pairs(vectorizer.transform(joined(records)))
    ]


def fasttext(job, folder):
    import fasttext

    def lines(records):
        return [text.lower().replace("\n", " ") for text in joined(records)]

    with (folder / "train.txt").open("w", encoding="utf-8") as file:
        for record, line in zip(job["train"], lines(job["train"]), strict=True):
            print(*(f"__label__{label}" for label in record["labels"]), line, file=file)
    settings = {"loss": "ova", "epoch": 25, "lr": 0.5, "minCount": 2, "thread": 1, "verbose": 0}
    model = fasttext.train_supervised(str(folder / "train.txt"), **settings)
    return lambda records: model.predict(lines(records), k=TOP)


def ours(recipe_name, job):
    from germeval.compute.tasks import Runner
    from germeval.corpus import build_corpus
    from germeval.documents import make_document
    from germeval.recipe import load_recipe
    from germeval.taxonomy import Taxonomy
    from germeval.training import train

    taxonomy, runner = Taxonomy.from_json(job["taxonomy"]), Runner(job["jobs"])

    def documents(records):
        return (
            make_document(r["id"], r["fields"], [(taxonomy.labels[label],) for label in r["labels"]])
            for r in records
        )

    model = train(build_corpus(documents(job["train"]), taxonomy), load_recipe(recipe_name), runner)
    return lambda records: [
        prediction for _, prediction in model.label(documents(records), runner=runner, top=TOP)
    ]


PEERS = {"napkinxc": napkinxc, "omikuji": omikuji, "fasttext": fasttext}


def as_json(system, output):
    """Outside the timing: (label, score) pairs from a peer, and from a recipe both label sets too."""
    if system == "fasttext":
        rows = (zip(labels, scores, strict=True) for labels, scores in zip(*output, strict=True))
        return [
            [(int(label.removeprefix("__label__")), float(score)) for label, score in row] for row in rows
        ]
    return output if system in PEERS else [(p.labels, p.top_labels, p.scores) for p in output]


def best_time(work, repeat):
    """The result, and the least of three times where the work is short."""
    times = []
    while not times or (repeat and len(times) < 3 and times[0] < REPEAT_BELOW_SECONDS):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return result, min(times)


def main(system, job_file, result_file):
    job = json.loads(Path(job_file).read_text("utf-8"))
    with tempfile.TemporaryDirectory() as folder:

        def fit(on):
            return (
                PEERS[system](on, Path(tempfile.mkdtemp(dir=folder))) if system in PEERS else ours(system, on)
            )

        if job["timed"]:  # Imports and compiled kernels are start-up, for every system.
            fit(job | {"train": job["train"][:500]})(job["test"][:50])
        predict, training = best_time(lambda: fit(job), job["timed"])
        output, predicting = best_time(lambda: predict(job["test"]), job["timed"])
    result = {
        "training_seconds": training,
        "documents_per_second": len(job["test"]) / predicting,
        "peak_gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
        "output": as_json(system, output),
    }
    Path(result_file).write_text(json.dumps(result), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
