"""This checkout beside earlier ones, in turns, on one thread and without start-up.

    git worktree add ../earlier COMMIT
    python scripts/benchmark/releases.py ../earlier

Each checkout trains its own models, in a process that stays alive. The table gives the best time of all
rounds. This Python must have the dependencies of every checkout. Run nothing else meanwhile.
"""

import argparse
import io
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

COPIES, SINGLY = 5, 300
RECIPES = ("default", "fast")
THREADS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def command(*arguments):
    from germeval.cli import main

    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as messages:
        try:
            main([*map(str, arguments), "--jobs", "1"])
        except SystemExit as end:
            if end.code:
                raise RuntimeError(messages.getvalue()) from None


def connect(model, stack):
    """To a service of this model."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = [sys.executable, "-m", "germeval", "serve", model, "--port", str(port)]
    home = os.environ | {"XDG_DATA_HOME": str(model.parent)}
    server = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=home)
    stack.callback(server.terminate)
    while server.poll() is None:
        with suppress(ConnectionRefusedError):
            (connection := HTTPConnection("127.0.0.1", port)).connect()
            return connection
        time.sleep(0.1)
    raise RuntimeError("The service did not start.")


def tasks_of(books, folder, stack):
    """By name: the work, and for how many documents its time is given."""
    import germeval

    unseen, source = (
        list(germeval.read_documents(books / "blurbs_test_participants.txt")),
        folder / "new.jsonl",
    )
    lines = [json.dumps({"id": d.id, **d.fields}, ensure_ascii=False) + "\n" for d in unseen]
    source.write_text("".join(lines * COPIES), "utf-8")
    training = (
        books / "blurbs_train_part.txt",
        books / "blurbs_dev.txt",
        "--hierarchy",
        books / "hierarchy.txt",
    )
    tasks = {}
    for recipe in RECIPES:
        model = folder / f"{recipe}.germeval"
        train = partial(command, "train", *training, "--recipe", recipe, "-o", model)
        train()
        tasks[f"Training `{recipe}`, through the command"] = train, 1
        label = partial(command, "predict", model, source, "-o", folder / "labelled.jsonl")
        tasks[f"Labelling {len(lines) * COPIES:,} books with `{recipe}`, through the command"] = label, 1
    path, few = folder / "default.germeval", unseen[:SINGLY]
    model, classifier = germeval.load_model(path), germeval.TaxonomyClassifier.load(path)
    connection = connect(path, stack)

    def suggest(document):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST", "/v1/projects/default/suggest", urlencode({"text": document.text}), form)
        assert b"results" in connection.getresponse().read()

    def suggest_all():
        connection.close()  # The service has dropped it between the rounds.
        return [suggest(document) for document in few]

    return tasks | {
        "One document, `Model.label`": (lambda: [list(model.label([d])) for d in few], SINGLY),
        "One text, `TaxonomyClassifier.predict`": (
            lambda: [classifier.predict([d.text]) for d in few],
            SINGLY,
        ),
        "One text, `suggest` over HTTP": (suggest_all, SINGLY),
    }


def work(books):
    """Name the tasks, and then answer each name on standard input with its time."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        tasks = tasks_of(books, Path(folder), stack)
        print(json.dumps(list(tasks)), flush=True)
        for line in sys.stdin:
            (task, n), start = tasks[line.strip()], time.perf_counter()
            task()
            print((time.perf_counter() - start) / n, flush=True)


def start(checkout, data):
    path = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    line = [sys.executable, Path(__file__).resolve(), "--work", "--data", data.resolve()]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    worker = subprocess.Popen(line, cwd=checkout, env=os.environ | THREADS | {"PYTHONPATH": path}, **pipes)
    return worker, json.loads(worker.stdout.readline())


def seconds(worker, name):
    print(name, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def compare(options):
    checkouts = [Path(__file__).resolve().parents[2], *(path.resolve() for path in options.earlier)]
    workers, (names, *_) = zip(*(start(checkout, options.data) for checkout in checkouts), strict=True)
    print("| | This checkout |", *(f"{path.name} (ratio) |" for path in checkouts[1:]))
    for name in (name for name in names if any(word in name for word in options.only)):
        rounds = [[seconds(worker, name) for worker in workers] for _ in range(options.rounds)]
        own, *others = map(min, zip(*rounds, strict=True))
        cells = [
            f"{own * 1000:,.2f} ms",
            *(f"{other * 1000:,.2f} ms ({other / own:.2f})" for other in others),
        ]
        print("", name, *cells, "", sep=" | ", flush=True)
    for worker in workers:
        worker.communicate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("earlier", type=Path, nargs="*", help="folders with other checkouts")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="the rows with one of these")
    parser.add_argument("--work", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    work(given.data / "germeval2019") if given.work else compare(given)
