"""The audit and the drift alarm on the backtest: each year's books under a model of earlier ones.

python scripts/benchmark/monitoring.py audit    coverage and verdicts of simulated audits
python scripts/benchmark/monitoring.py drift    how often batches of 300 raise the alarm
python scripts/benchmark/monitoring.py cost     the alarm's time beside review's, and its memory
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from corpora import read_books

from germeval import load_model, read_documents
from germeval.compute.tasks import SERIAL
from germeval.decision import Decision
from germeval.evaluation.scoring import decide_documents
from germeval.recipe import load_recipe
from germeval.reviewing.acceptance import count_written
from germeval.reviewing.audit_statistics import AuditedTitles, summarise_audit
from germeval.reviewing.cutoff import review_cutoff
from germeval.reviewing.delivery import accepted_rows
from germeval.reviewing.drift import DriftMonitor
from germeval.stacking.horizon import publication_days
from germeval.store import save_model
from germeval.training.pipeline import fit_model

YEARS = range(2014, 2019)
N_AUDITS, N_BATCHES, BATCH = 1000, 100, 300


def backtest(options):
    """Each year with the file of its model, and its books."""
    books = read_books(options.data)
    years = publication_days(books.documents) // 10_000
    for year in YEARS:
        path = options.models / f"before-{year}.germeval"
        if not path.exists():
            earlier = books.subset(np.flatnonzero((years > 0) & (years < year)))
            save_model(fit_model(earlier, load_recipe("default"), SERIAL), path)
        yield year, path, books.subset(np.flatnonzero(years == year))


def audit(options):
    rng = np.random.default_rng(0)
    accepted = {0.9: [], 0.8: [], None: []}
    for _, path, books in backtest(options):
        model = load_model(path)
        decided = decide_documents(model, books.documents, Decision())
        written, right = count_written(decided.labels, books.truth, books.taxonomy)
        predictions = model.predictions(books.documents, decided)
        for asked, batches in accepted.items():
            rows = accepted_rows(asked and review_cutoff(model, asked), books, predictions)
            batches.append(
                np.column_stack([right, written, decided.confidence.mean])[rows[written[rows] > 0]]
            )
    everything = np.vstack(accepted.pop(None))
    surest = everything[np.argsort(-everything[:, 2])]
    weak = surest[: np.flatnonzero(surest[:, 0].cumsum() / surest[:, 1].cumsum() >= 0.75)[-1] + 1]
    trials = [(f"Accepted at {p}", p, [np.vstack(of)], [n]) for p, of in accepted.items() for n in (50, 200)]
    trials += [("The surest titles, down to a precision of 0.75", 0.9, [weak], [100])]
    unequal = [np.vstack(accepted[0.9]), surest[len(weak) :]]
    trials += [("A good batch sampled often, and a bad one rarely", 0.9, unequal, [150, 50])]
    print(
        "| Titles | Checked | True precision | Covered | Holds | Too few | Falls short |\n|---|" + "--:|" * 6
    )
    for name, promised, batches, sizes in trials:
        true = np.vstack(batches)[:, 0].sum() / np.vstack(batches)[:, 1].sum()
        results = [simulated_audit(batches, sizes, promised, rng) for _ in range(N_AUDITS)]
        covered = np.mean([result["low"] <= true <= result["high"] for result in results])
        verdicts = Counter(result["verdict"] for result in results)
        shares = (f"{verdicts[verdict] / N_AUDITS:.1%}" for verdict in ("holds", "too few", "falls short"))
        print("", name, sum(sizes), f"{true:.3f}", f"{covered:.1%}", *shares, "", sep=" | ")


def simulated_audit(batches, sizes, promised, rng):
    """With replacement, as a large sample of our few hundred titles would else be too easy to cover."""
    drawn = np.vstack([rng.choice(batch, size) for batch, size in zip(batches, sizes, strict=True)])
    weights = np.repeat([len(batch) / size for batch, size in zip(batches, sizes, strict=True)], sizes)
    return summarise_audit(AuditedTitles(*drawn.T[:2], weights, np.full(len(drawn), promised)), promised)


def drift(options):
    rng, alarms, kinds = np.random.default_rng(0), Counter(), {}
    records = list(islice(read_documents(options.data / "tib-bk-de" / "dev.jsonl.gz"), 0, None, 10))
    mixed = read_documents(options.data / "tib-gnd" / "dev.jsonl.gz")
    english = [record for record in mixed if record.row["language"] == "en"][::5][:1000]
    for _, path, books in backtest(options):
        model = load_model(path)
        cutoff = review_cutoff(model, 0.9)
        emptied = [
            replace(d, fields={k: v for k, v in d.fields.items() if k != "body"}) for d in books.documents
        ]
        others = {"Empty blurbs": emptied, "Library records": records, "Records in English": english}
        later = list(model.label(books.documents, runner=SERIAL))
        trials = {"Later books": (later, 0)}
        for name, documents in others.items():
            labelled = list(model.label(documents, runner=SERIAL))
            trials |= {
                name: (labelled, BATCH),
                f"30% {name[0].lower()}{name[1:]}": (labelled, BATCH * 3 // 10),
            }
        for name, (labelled, n_other) in trials.items():
            for _ in range(N_BATCHES):
                monitor = DriftMonitor(model, cutoff)
                for pairs, n in ((later, BATCH - n_other), (labelled, n_other)):
                    for row in rng.choice(len(pairs), n, replace=False):
                        monitor.add(*pairs[row])
                found = monitor.drift()
                alarms[name] += found.alarm
                kinds.setdefault(name, Counter()).update(reason.kind for reason in found.reasons)
    print(f"| Batch | Alarms in {N_BATCHES * len(YEARS)} | Reasons |\n|---|--:|---|")
    for name, count in alarms.items():
        print("", name, count, ", ".join(f"`{k}` {n}" for k, n in kinds[name].most_common()), "", sep=" | ")


def cost(options):
    *_, (_, path, _) = backtest(options)
    model, file = load_model(path), options.data / "germeval2019" / "blurbs_test_participants.txt"
    cutoff, labelled = review_cutoff(model, 0.9), list(model.label(read_documents(file), runner=SERIAL))

    def watch(n):
        monitor = DriftMonitor(model, cutoff)
        for _ in monitor.watch(islice(cycle(labelled), n)):
            pass
        monitor.drift()

    print("| Books | `review`, CPU | The alarm in it | Its peak memory |\n|--:|--:|--:|--:|")
    for copies in (1, 10):
        n, before = copies * len(labelled), children_seconds()
        command = [sys.executable, "-m", "germeval", "review", path, *[file] * copies, "--jobs", "1"]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        whole, start = children_seconds() - before, time.process_time()
        watch(n)
        own = time.process_time() - start
        tracemalloc.start()
        watch(n)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {n:,} | {whole:.2f} s | {1000 * own:.0f} ms ({own / whole:.1%}) | {peak / 1e6:.1f} MB |")


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    tables = {table.__name__: table for table in (audit, drift, cost)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--models", type=Path, help="a folder that keeps the backtest's models between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        arguments.models = arguments.models or Path(folder)
        tables[arguments.table](arguments)
