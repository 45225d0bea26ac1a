"""Peak memory and rate of the streaming commands, beside the rate of the library.

    python scripts/benchmark/streaming.py ../shared/data

The documents are halves of real blurbs joined at random, so they are good for time and memory only.
A million of them, with the outputs, take about 5 GB in the temporary folder.
"""

import argparse
import tempfile
import time
from pathlib import Path

from catalogues import BOOKS, WRITERS, recombined
from processes import apart, command

REPEATS = 3


def generate(books: list[Path], n: int, path: Path) -> None:
    WRITERS[path.suffix](path, recombined(books, n))


def library_seconds(model_file: Path, path: Path) -> float:
    """To label documents that are in memory, on all cores, with the model loaded and warm."""
    from germeval import load_model, read_documents

    model, documents = load_model(model_file), list(read_documents(path))
    model.predict(documents[:100])
    start = time.perf_counter()
    for _ in model.label(documents):
        pass
    return time.perf_counter() - start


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
