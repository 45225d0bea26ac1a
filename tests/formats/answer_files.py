"""Answer files as the organisers' scorer reads them, apart from the package's own reader."""

import zipfile
from pathlib import Path
from types import SimpleNamespace


def read_answers(path):
    path = Path(path)
    data = zipfile.Path(path, "answer.txt").read_bytes() if path.suffix == ".zip" else path.read_bytes()
    sections = {}
    for line in filter(None, data.decode().split("\n")):
        first, *labels = line.rstrip("\r\t").split("\t")
        if first in ("subtask_a", "subtask_b"):
            section = sections[first] = {}
        else:
            section[first] = labels
    return SimpleNamespace(**sections)
