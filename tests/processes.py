"""Starting a program in a process of its own, without waiting for its imports each time."""

import multiprocessing
import os
import runpy
import sys
import time

IMPORTED_ONCE = [
    *("germeval.cli", "germeval.service.app", "germeval.service.server"),
    *("dask.cli", "distributed", "sklearn.feature_extraction.text", "sklearn.pipeline", "sklearn.svm"),
]

if "forkserver" in multiprocessing.get_all_start_methods():
    _CONTEXT = multiprocessing.get_context("forkserver")
    _CONTEXT.set_forkserver_preload(IMPORTED_ONCE)
else:
    _CONTEXT = multiprocessing.get_context("spawn")


def start(module, *arguments, log, prepare=None):
    """Like `python -m MODULE ARGUMENTS > LOG 2>&1`, after a call of `prepare` in the new process."""
    log.touch()
    process = _CONTEXT.Process(target=_run, args=(module, arguments, dict(os.environ), log, prepare))
    process.start()
    return process


def _run(module, arguments, environment, log, prepare):
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = map(str, arguments)
    with log.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    if prepare:
        prepare()
    runpy.run_module(module, run_name="__main__")


def until(condition):
    """The condition's value, as soon as it is true."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value
