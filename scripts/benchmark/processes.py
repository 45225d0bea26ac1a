"""Timing work in a process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

WARM = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
"""Without bytecode on disk, each run would compile the source of every library anew."""


def apart(function, *arguments):
    """In a process of its own, as a child's peak memory starts from that of its parent."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def command(*arguments: object, stdin: Path | None = None) -> tuple[float, float]:
    """Seconds from start to exit, and the peak resident memory in MB."""
    with Path(stdin or os.devnull).open("rb") as source, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        line = [sys.executable, "-m", "germeval", *map(str, arguments)]
        process = subprocess.Popen(line, stdin=source, stdout=subprocess.DEVNULL, stderr=messages, env=WARM)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            messages.seek(0)
            sys.exit(messages.read())
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
