"""Time single requests to the service, then watch its errors and memory under many clients.

python scripts/benchmark/service.py MODEL FILE [--clients 16] [--seconds 60]

It starts a service of its own on loopback, and sends it the documents of FILE.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple
from urllib.parse import quote, urlencode

import psutil

from germeval import read_documents

N_TIMED = 500
N_MEMORY_SAMPLES = 6


class Request(NamedTuple):
    path: str
    body: bytes
    content_type: str


def requests_for(project: str, fields: dict[str, str]) -> dict[str, Request]:
    form = {f"metadata_{name}": text for name, text in fields.items() if name != "body"}
    return {
        "suggest": Request(
            f"/v1/projects/{project}/suggest",
            urlencode(form | {"text": fields.get("body", "")}).encode(),
            "application/x-www-form-urlencoded",
        ),
        **{
            action: Request(
                f"/api/projects/{project}/{action}", json.dumps(body).encode(), "application/json"
            )
            for action, body in (("predict", {"documents": [fields]}), ("explain", {"document": fields}))
        },
    }


def send(connection: HTTPConnection, request: Request) -> int:
    connection.request("POST", request.path, request.body, {"Content-Type": request.content_type})
    response = connection.getresponse()
    response.read()
    return response.status


@contextmanager
def serving(model: Path) -> Iterator[tuple[int, psutil.Process]]:
    """The port and the process of a service on loopback that is ready to answer."""
    command = [sys.executable, "-m", "germeval", "serve", model, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (address := re.search(r":(\d+)/", server.stdout.readline())):
                sys.exit("The service did not start.")
            waiting = HTTPConnection("127.0.0.1", int(address[1]))
            waiting.request("GET", "/health")
            waiting.getresponse().read()
            yield waiting.port, psutil.Process(server.pid)
        finally:
            server.terminate()


def time_alone(port: int, action: str, requests: list[Request]) -> None:
    connection, times = HTTPConnection("127.0.0.1", port), []
    for request in islice(cycle(requests), N_TIMED):
        start = time.perf_counter()
        if (status := send(connection, request)) != 200:
            sys.exit(f"{action} answered with {status}.")
        times.append(1000 * (time.perf_counter() - start))
    slow = quantiles(times, n=20)[-1]
    print(f"{action}: median {median(times):.1f} ms, 95th percentile {slow:.1f} ms, first {times[0]:.1f} ms")


def keep_sending(port: int, requests: list[Request], until: float) -> Counter[object]:
    connection, outcomes = HTTPConnection("127.0.0.1", port, timeout=30), Counter[object]()
    for request in cycle(requests):
        if time.monotonic() > until:
            break
        try:
            outcomes[send(connection, request)] += 1
        except (OSError, HTTPException) as error:
            outcomes[type(error).__name__] += 1
            connection.close()
    return outcomes


def load(port: int, server: psutil.Process, requests: list[Request], clients: int, seconds: float) -> None:
    until, memory = time.monotonic() + seconds, [server.memory_info().rss]
    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(keep_sending, port, requests[n::clients], until) for n in range(clients)]
        for _ in range(N_MEMORY_SAMPLES):
            time.sleep(seconds / N_MEMORY_SAMPLES)
            memory.append(server.memory_info().rss)
    outcomes = sum((client.result() for client in running), Counter())
    answered = outcomes.pop(200, 0)
    print(f"{clients} clients: {answered:,} answers, {answered / seconds:.0f} a second")
    print(f"Errors: {dict(outcomes) or 'none'}")
    print("Resident MB, from start to end:", *(f"{size / 1e6:.1f}" for size in memory))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("file", type=Path)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60, help="0 leaves the many clients out.")
    arguments = parser.parse_args()
    documents = islice(read_documents(arguments.file), 5000)
    by_document = [requests_for(quote(arguments.model.stem), document.fields) for document in documents]
    with serving(arguments.model) as (port, server):
        for action in by_document[0]:
            time_alone(port, action, [requests[action] for requests in by_document])
        if arguments.seconds:
            mixed = [request for requests in by_document for request in requests.values()]
            load(port, server, mixed, arguments.clients, arguments.seconds)


if __name__ == "__main__":
    main()
