"""Our recipes beside their peers, in one run: accuracy against time.

    python scripts/benchmark --peers PEERS/bin/python -o benchmark

docs/benchmarks.md says how to set the peers up. Run nothing else meanwhile.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from contestant import PEERS
from corpora import CORPORA
from results import draw, table
from scipy.sparse import csr_array, vstack

from germeval.cli.options import THREAD_VARIABLES
from germeval.decision.threshold import apply_threshold, sweep
from germeval.matrices import label_sets
from germeval.metrics import micro_scores
from germeval.metrics.ranking import at_ranks

SYSTEMS = ["default", "fast", "twistbytes", *PEERS]
ON_BOOKS_ONLY = {"twistbytes", "fasttext"}
"""With thousands of labels the one needs many gigabytes, and the other ends in NaN."""


def run(system, train, test, timed, options):
    def records(documents, labels):
        return [
            {"id": d.id, "fields": d.fields, "labels": of} for d, of in zip(documents, labels, strict=True)
        ]

    job = {
        "taxonomy": train.taxonomy.to_json(),
        "train": records(train.documents, train.truth.tolil().rows),
        "test": records(test, [[]] * len(test)),
        "timed": timed,
        "jobs": options.jobs,
    }
    python = options.peers if system in PEERS else sys.executable
    with tempfile.TemporaryDirectory() as folder:
        job_file, result_file = Path(folder, "job.json"), Path(folder, "result.json")
        job_file.write_text(json.dumps(job), "utf-8")
        command = [python, Path(__file__).with_name("contestant.py"), system, job_file, result_file]
        done = subprocess.run(
            command, env=os.environ | dict.fromkeys(THREAD_VARIABLES, "1"), capture_output=True
        )
        if done.returncode:
            sys.exit(f"{system} failed:\n{done.stderr.decode()[-2000:]}")
        return json.loads(result_file.read_text("utf-8"))


def as_matrix(output, shape):
    rows, labels, values = zip(*((i, *pair) for i, row in enumerate(output) for pair in row), strict=True)
    return csr_array((values, (rows, labels)), shape)


def accuracy(system, output, truth, taxonomy):
    """A peer is cut at the threshold that suits it best on these very documents."""
    top = slice(0, taxonomy.n_top)
    if system in PEERS:
        scores, given = as_matrix(output, truth.shape), []
        for part in (slice(None), top):
            curve = sweep(scores[:, part], truth[:, part])
            given.append(apply_threshold(scores, curve.thresholds[curve.f1.argmax()]))
    else:
        *label_lists, by_label = zip(*output, strict=True)
        scores = as_matrix(
            [[(taxonomy.index[k], v) for k, v in row.items()] for row in by_label], truth.shape
        )
        given = [
            label_sets([[taxonomy.index[label] for label in row] for row in rows], len(taxonomy))
            for rows in label_lists
        ]
    ranked = at_ranks(truth, scores, np.diff(truth.indptr))
    return {
        "b": micro_scores(truth, given[0])["f1"],
        "a": None if taxonomy.is_flat else micro_scores(truth[:, top], given[1][:, top])["f1"],
        "ndcg": ranked["ndcg_at_5"].mean() if taxonomy.is_flat else None,
        "recall": ranked["recall_at_20"].mean() if taxonomy.is_flat else None,
    }


def measure(system, task, options):
    results = [run(system, train, test.documents, not task.timed, options) for train, test in task.splits]
    truth = vstack([test.truth for _, test in task.splits], format="csr")
    output = [row for result in results for row in result["output"]]
    scores = accuracy(system, output, truth, task.splits[0][1].taxonomy)
    timing = run(system, *task.timed, True, options) if task.timed else results[0]
    del timing["output"]
    return {"training_documents": len((task.timed or task.splits[0])[0])} | scores | timing


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--peers", help="the Python that has the peers; without it they are left out")
    parser.add_argument("--corpus", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--system", nargs="+", default=SYSTEMS, help="recipes and peers")
    parser.add_argument("--jobs", type=int, default=1, help="cores for our recipes")
    parser.add_argument("-o", "--output", type=Path, default=Path("benchmark"))
    options = parser.parse_args()
    rows = []
    for corpus in options.corpus:
        task = CORPORA[corpus](options.data)
        for system in options.system:
            if (system not in PEERS or options.peers) and (corpus == "books" or system not in ON_BOOKS_ONLY):
                rows.append({"corpus": corpus, "system": system} | measure(system, task, options))
                print(rows[-1], file=sys.stderr)
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "results.json").write_text(json.dumps(rows, indent=1), "utf-8")
    draw(rows, options.output / "benchmark.png")
    print(table(rows))


main()
