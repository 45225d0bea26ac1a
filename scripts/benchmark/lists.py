"""Time storing and opening a list of 20,000 rows through the service's API, under several kinds of ids.

python scripts/benchmark/lists.py MODEL FILE [--rows N] [--ids KIND]

The list repeats FILE's documents, each time under another title. Times are CPU seconds of this process.
"""

import argparse
import json
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient

from germeval import Decision, ReadOptions, read_documents
from germeval.service.app import create_app
from germeval.service.projects import load_projects

IDS: dict[str, Callable[[int], str]] = {
    "distinct": lambda n: f"title-{n}",
    "none": lambda n: "",
    "one number": lambda n: "1",
    "one placeholder": lambda n: "978-3-442-XXXXX-X",
    "one ISBN": lambda n: "9783161484100",
}


def seconds(client: TestClient, method: str, path: str, content: bytes | None = None) -> float:
    start = time.process_time()
    client.request(method, path, content=content).raise_for_status()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--ids", choices=IDS, action="append")
    arguments = parser.parse_args()
    documents = list(islice(cycle(islice(read_documents(arguments.file), arguments.rows)), arguments.rows))
    projects = load_projects([arguments.model], Decision(), ReadOptions())
    for kind in arguments.ids or IDS:
        records = (
            {
                "id": IDS[kind](n),
                "title": f"{n} {each.caption}",
                "body": f"{n} {each.fields.get('body', '')[:300]}",
            }
            for n, each in enumerate(documents)
        )
        content = "".join(json.dumps(record) + "\n" for record in records).encode()
        with TemporaryDirectory() as folder:
            app = create_app(projects, workspace=Path(folder))
            with TestClient(app, f"http://localhost/api/projects/{arguments.model.stem}/") as client:
                first = seconds(client, "POST", "lists", content) + seconds(client, "GET", "lists/1")
                again = seconds(client, "GET", "lists/1")
        print(f"{kind}: {first:.2f} s to store and open, {again:.2f} s again")


if __name__ == "__main__":
    main()
