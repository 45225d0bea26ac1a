"""The time that each feature takes through each interface, as a Markdown table.

    python scripts/benchmark/timings.py ../shared/data

The model is the default one for the books. Run nothing else meanwhile.
"""

import argparse
import gc
import tempfile
import time
from collections import deque
from contextlib import closing
from functools import cached_property, partial
from http.client import HTTPConnection
from pathlib import Path

import orjson
from catalogues import BOOKS, WRITERS, as_record, recombined, write_jsonl
from lxml import etree
from processes import command
from python_calamine import CalamineWorkbook
from service import Request, requests_for, send, serving

import germeval
from germeval.decision import RULES
from germeval.diagnostics.check import check_corpus
from germeval.formats.corpora.arff import read_data_sets
from germeval.recipe import load_recipe
from germeval.report.page import write_report

READ = {
    "JSON Lines": ".jsonl",
    "gzipped JSON Lines": ".jsonl.gz",
    "CSV": ".csv",
    "XLSX": ".xlsx",
    "blurbs": ".txt",
    "ONIX": ".xml",
    "Annif TSV": ".tsv",
    "Annif folder": ".folder",
}
WRITTEN = {
    "JSON Lines": ".jsonl",
    "CSV": ".csv",
    "TSV": ".tsv",
    "XLSX": ".xlsx",
    "ONIX": ".xml",
    "answer": ".txt",
    "submission": ".zip",
}
PAIRED = {
    "gzipped JSON Lines": "answer",
    "blurbs": "JSON Lines",
    "Annif TSV": "TSV",
    "Annif folder": "submission",
}
"""The output that an input gets through the command, if not its own format."""
TAXONOMIES = {
    "a hierarchy table, GermEval": "germeval2019/hierarchy.txt",
    "Thema": "formats/thema/20250204_Thema_v1.6_de.json",
    "SKOS, STW": "formats/skos/stw-skos.ttl.gz",
}
SINGLY = 300
"""Work on one document at a time is measured on this many, and scaled up."""
PER_REQUEST = 1000


class Sample:
    """Documents in every format and in memory, with their predictions."""

    def __init__(self, folder, records, model):
        folder.mkdir()
        self.model, self.n, self.gold = model, len(records), folder / "gold.jsonl"
        self.source, self.output = (partial("{}{}".format, folder / stem) for stem in ("in", "out"))
        self.page, self.predicted = folder / "report.html", folder / "predicted.jsonl"
        write_jsonl(self.gold, records)
        self.records = [
            {key: value for key, value in record.items() if key != "labels"} for record in records
        ]
        for suffix, write in WRITERS.items():
            write(Path(self.source(suffix)), self.records)
        self.documents = list(germeval.read_documents(self.source(".jsonl")))
        self.labelled = list(model.label(self.documents))
        germeval.write_predictions(self.predicted, self.labelled, model.taxonomy)
        self.few = self.documents[:SINGLY]

    @cached_property
    def products(self):
        """ONIX names its documents by ISBN, and its writer checks that."""
        documents = germeval.read_documents(self.source(".xml"))
        return [(document, found) for document, (_, found) in zip(documents, self.labelled, strict=True)]


def drain(results):
    deque(results, 0)


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


class Table:
    """Prints each row as soon as it is measured. The first one is the library's rate."""

    def __init__(self, samples, only):
        self.samples, self.only, self.library = samples, only, None
        sizes = f"{samples[1].n:,} books | {samples[2].n:,} generated"
        print(f"| Feature | Through | One document | {sizes} | Documents/s | Share | Without start-up |")
        print("|---|---|--:|--:|--:|--:|--:|--:|")

    def wants(self, feature, through):
        return not (self.library and self.only) or any(word in f"{feature} {through}" for word in self.only)

    def row(self, feature, through, work, *, repeats=1, singly=False, prepare=None):
        if not self.wants(feature, through):
            return
        if prepare:
            drain(map(prepare, self.samples))
        first, *others = self.samples
        one = min(seconds(work, first) for _ in range(repeats if through == "command" else 3))
        start_up = one * (through == "command")
        times = [one]
        for sample in others:
            taken = min(seconds(work, sample) for _ in range(repeats if sample is others[-1] else 1))
            times.append(taken * (sample.n / len(sample.few) if singly else 1))
        self.library = self.library or times[-1]
        shares = [f"{self.library / times[-1]:.0%}", ""]
        if start_up and times[-1] > start_up:
            shares[1] = f"{self.library / (times[-1] - start_up):.0%}"
        cells = [feature, through, *map(shown, times), f"{others[-1].n / times[-1]:,.0f}", *shares]
        print(f"| {' | '.join(cells)} |", flush=True)


def shown(time):
    return f"{time:.2f} s" if time >= 0.1 else f"{1000 * time:.1f} ms"


def time_library(table, model, hierarchy):
    row, taxonomy = partial(table.row, through="library"), model.taxonomy

    def read(suffix, sample):
        drain(germeval.read_documents(sample.source(suffix)))

    def write(suffix, sample):
        labelled, sources = (
            (sample.products, [sample.source(".xml")]) if suffix == ".xml" else (sample.labelled, [])
        )
        germeval.write_predictions(sample.output(suffix), labelled, taxonomy, sources=sources)

    def label(rule, sample):
        drain(model.label(sample.documents, germeval.Decision(rule)))

    def report(sample):
        write_report(model, germeval.read_documents(sample.gold), sample.page)

    for rule in RULES:
        row(f"predict, `{rule}`", work=partial(label, rule), repeats=3 if rule == "threshold" else 1)
    for name, suffix in READ.items():
        row(f"read {name}", work=partial(read, suffix))
    for name, suffix in WRITTEN.items():
        row(
            f"write {name}",
            work=partial(write, suffix),
            prepare=(lambda s: s.products) if suffix == ".xml" else None,
        )
    row("check", work=lambda s: check_corpus(germeval.read_documents(s.gold), taxonomy, load_recipe()))
    row("explain", work=lambda s: drain(germeval.explain_all(model, s.documents)))
    row("review", work=lambda s: drain(germeval.review(model, s.documents)))
    row("report", work=report)
    row("evaluate", work=lambda s: germeval.evaluate(s.gold, s.predicted, hierarchy=hierarchy))


def time_beneath(table):
    """The share of the slow formats that is their libraries' own."""

    def read_workbook(sample):
        drain(CalamineWorkbook.from_path(sample.source(".xlsx")).get_sheet_by_index(0).iter_rows())

    def parse_feed(sample):
        for _, product in etree.iterparse(sample.source(".xml"), tag="{*}Product"):
            product.clear()

    table.row("read XLSX", "calamine alone", read_workbook)
    table.row("parse ONIX", "lxml alone", parse_feed)


def time_commands(table, model, hierarchy):
    def row(feature, arguments, **options):
        table.row(feature, "command", lambda sample: command(*arguments(sample)), **options)

    def predict(source, output, rule, sample):
        return "predict", model, sample.source(source), "-o", sample.output(output), "--decision", rule

    for name, suffix in READ.items():
        output, repeats = PAIRED.get(name, name), 3 if name in ("JSON Lines", "CSV") else 1
        row(
            f"predict, {name} to {output}",
            partial(predict, suffix, WRITTEN[output], "threshold"),
            repeats=repeats,
        )
    for rule in list(RULES)[1:]:
        row(f"predict, `{rule}`", partial(predict, ".jsonl", ".jsonl", rule))
    row("check", lambda s: ("check", s.gold, "--hierarchy", hierarchy))
    row("explain", lambda s: ("explain", model, s.source(".jsonl")))
    row("review", lambda s: ("review", model, s.source(".jsonl"), "-o", s.output(".jsonl")))
    row("report", lambda s: ("report", model, s.gold, "-o", s.page))
    row("evaluate", lambda s: ("evaluate", s.gold, s.predicted, "--hierarchy", hierarchy))


def time_service(table, model):
    def post(requests):
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            if statuses := {send(connection, request) for request in requests} - {200}:
                raise SystemExit(f"The service answered with {statuses}.")

    def singly(action, sample):
        post(requests_for(model.stem, document.fields)[action] for document in sample.few)

    def in_batches(action, encode, content_type, sample):
        parts = (sample.records[start : start + PER_REQUEST] for start in range(0, sample.n, PER_REQUEST))
        post(Request(f"/api/projects/{model.stem}/{action}", encode(part), content_type) for part in parts)

    batched = {
        "predict": (lambda part: orjson.dumps({"documents": part}), "application/json"),
        "file": (lambda part: b"\n".join(map(orjson.dumps, part)), "application/octet-stream"),
    }
    with serving(model) as (port, _):
        for action, form in batched.items():
            table.row(f"{action}, {PER_REQUEST:,} a request", "HTTP", partial(in_batches, action, *form))
        for action in ("suggest", "explain"):
            table.row(f"{action}, one a request", "HTTP", partial(singly, action), singly=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of the public corpora")
    parser.add_argument("--documents", type=int, default=20_000, help="the size of the generated catalogue")
    parser.add_argument("--only", nargs="+", metavar="WORD", help="the rows that hold one of these words")
    given = parser.parse_args()
    books = [given.data / "germeval2019" / name for name in BOOKS]
    hierarchy = books[0].with_name("hierarchy.txt")
    real = [as_record(book) | {"labels": book.labels} for book in germeval.read_documents(books)]
    sizes = {"one": real[:1], "books": real, "large": list(recombined(books, given.documents, labelled=True))}
    with tempfile.TemporaryDirectory() as folder:
        model_file = Path(folder, "books.germeval")
        command("train", *books, "--hierarchy", hierarchy, "-o", model_file)
        model = germeval.load_model(model_file)
        samples = [Sample(Path(folder, name), records, model) for name, records in sizes.items()]
        gc.freeze()  # Or each collection would go through all the samples, at the cost of the row in hand.
        table = Table(samples, given.only)
        time_library(table, model, hierarchy)
        time_beneath(table)
        time_commands(table, model_file, hierarchy)
        time_service(table, model_file)
        for feature, through, work in (
            ("load the model", "library", partial(germeval.load_model, model_file)),
            ("`--help`", "command", partial(command, "--help")),
            *(
                (f"read {name}", "library", partial(germeval.read_taxonomy, given.data / path))
                for name, path in TAXONOMIES.items()
            ),
            ("read ARFF, enron", "library", partial(read_data_sets, given.data / "multilabel/enron")),
        ):
            print(f"| {feature} | {through} | {shown(min(seconds(work) for _ in range(3)))} | | | | | |")


if __name__ == "__main__":
    main()
