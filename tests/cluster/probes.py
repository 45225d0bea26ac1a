"""Tasks that tell what happens on a worker, which imports them from here."""

import os
import sys
import time
from uuid import uuid4

from germeval.errors import InputError


class Stamped:
    """Gets a new stamp each time that it is unpickled, and counts how often it is pickled."""

    def __init__(self):
        self.stamp, self.n_pickled = uuid4().hex, 0

    def __reduce__(self):
        self.n_pickled += 1
        return Stamped, ()


def look_first_in(folders):
    sys.path[:0] = map(str, folders)


def stamp(shared, _):
    return os.getpid(), shared.stamp


def add(shared, item):
    return shared + item


def writable(shared, item):
    return shared.flags.writeable and item.flags.writeable, shared + item


def span(seconds, _):
    start = time.monotonic()
    time.sleep(seconds)
    return os.getpid(), start, time.monotonic()


def slow_add(shared, item):
    time.sleep(0.02)
    return os.getpid(), shared + item


def refuse(*_):
    raise InputError("books.csv, line 3: refused.")
