"""Peak memory and rate of the streaming commands, beside the rate of the library.

    python scripts/benchmark_streaming.py ../shared/data

The documents are halves of real blurbs joined at random, so they are good for time and memory only.
A million of them, with the outputs, take about 5 GB in the temporary folder.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

BOOKS = ("blurbs_train_part.txt", "blurbs_dev.txt")
FIELDS = ("title", "authors", "isbn", "published")
REPEATS = 3


def generate(books: list[Path], n: int, path: Path) -> None:
    from germeval import read_documents

    real, chance = list(read_documents(books)), random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        for i in range(n):
            book, other = chance.choices(real, k=2)
            start, end = book.fields.get("body", ""), other.fields.get("body", "")
            record = {"id": f"{i:013}", **{name: book.fields.get(name, "") for name in FIELDS}}
            # A word of its own shows up any cache of words that grows without bound.
            record["body"] = f"{start[: len(start) // 2]} wort{i} {end[len(end) // 2 :]}"
            if path.suffix == ".jsonl":
                print(json.dumps(record, ensure_ascii=False), file=file)
            else:
                table.writerows([record.keys()] * (i == 0) + [record.values()])


def library_seconds(model_file: Path, path: Path) -> float:
    """To label documents that are in memory, on all cores, with the model loaded and warm."""
    from germeval import load_model, read_documents

    model, documents = load_model(model_file), list(read_documents(path))
    model.predict(documents[:100])
    start = time.perf_counter()
    for _ in model.label(documents):
        pass
    return time.perf_counter() - start


def apart(function, *arguments):
    """In a process of its own, as a child's peak memory starts from that of its parent."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def command(*arguments: object, stdin: Path | None = None) -> tuple[float, float]:
    """Seconds from start to exit, and the peak resident memory in MB."""
    with Path(stdin or os.devnull).open("rb") as source, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        line = [sys.executable, "-m", "germeval", *map(str, arguments)]
        process = subprocess.Popen(line, stdin=source, stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            messages.seek(0)
            sys.exit(messages.read())
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def print_growth(books: list[Path], model: Path, sizes: list[int], folder: Path, every_command: bool) -> None:
    source, labelled = folder / "in.jsonl", folder / "out.jsonl"
    runs = {"predict": (["predict", model, source, "-o", labelled], None)}
    if every_command:
        queued = ["-o", folder / "reviewed.jsonl", "--queue", folder / "queue.csv"]
        hierarchy = books[0].with_name("hierarchy.txt")
        runs |= {
            "predict, standard input to output": (["predict", model, "-"], source),
            "review, with a queue": (["review", model, source, *queued], None),
            "evaluate": (["evaluate", labelled, "-", "--hierarchy", hierarchy], labelled),
        }
    print("| Command | Documents | Seconds | Documents/s | Peak MB | Peak against the first size |")
    print("|---|--:|--:|--:|--:|--:|")
    first_peaks: dict[str, float] = {}
    for n in sizes:
        apart(generate, books, n, source)
        for name, (arguments, stdin) in runs.items():
            seconds, peak = command(*arguments, stdin=stdin)
            growth = peak / first_peaks.setdefault(name, peak)
            print(f"| {name} | {n:,} | {seconds:.1f} | {n / seconds:,.0f} | {peak:.0f} | {growth:.2f} |")


def print_rates(books: list[Path], model: Path, n: int, folder: Path) -> None:
    sources = {"JSON Lines": folder / "in.jsonl", "CSV": folder / "in.csv"}
    for source in sources.values():
        apart(generate, books, n, source)
    apart(generate, books, 1, folder / "one.jsonl")
    times: dict[str, list[float]] = {name: [] for name in ("library", *sources)}
    start_ups = []
    for _ in range(REPEATS):
        start_ups.append(command("predict", model, folder / "one.jsonl")[0])
        times["library"].append(apart(library_seconds, model, sources["JSON Lines"]))
        for name, source in sources.items():
            times[name].append(command("predict", model, source, "-o", source.with_stem("out"))[0])
    start_up, library = min(start_ups), min(times["library"])
    print(f"\n{n:,} documents, best of {REPEATS}. The command takes {start_up:.2f} s for one document.\n")
    print("| Through | Documents/s | Share of the library's rate | The same without start-up |")
    print("|---|--:|--:|--:|")
    for name, found in times.items():
        best = min(found)
        running = best - start_up * (name in sources)
        print(f"| {name} | {n / best:,.0f} | {library / best:.0%} | {library / running:.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds germeval2019/")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000], metavar="N")
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--every-command", action="store_true", help="also review, evaluate and pipes")
    parser.add_argument("--only", choices=["growth", "rates"], help="print one of the two tables")
    given = parser.parse_args()
    books = [given.data / "germeval2019" / name for name in BOOKS]
    with tempfile.TemporaryDirectory() as name:
        folder, model = Path(name), Path(name) / "books.germeval"
        hierarchy = books[0].with_name("hierarchy.txt")
        command("train", *books, "--hierarchy", hierarchy, "--recipe", given.recipe, "-o", model)
        command("predict", model, books[0])  # The first run on a machine compiles.
        if given.only != "rates":
            print_growth(books, model, given.sizes, folder, given.every_command)
        if given.only != "growth":
            print_rates(books, model, given.sizes[0], folder)


if __name__ == "__main__":
    main()
