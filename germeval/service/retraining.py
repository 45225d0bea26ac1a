"""Training on the catalogue and the checked titles, in a process of its own so that no request waits."""

import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import psutil

from germeval.compute.tasks import Runner
from germeval.corpus import build_corpus
from germeval.documents import Document
from germeval.errors import InputError
from germeval.evaluation.retraining import compare_with_old
from germeval.formats import ReadOptions, read_documents
from germeval.store import load_model, save_model
from germeval.training import train


@dataclass(frozen=True)
class Retraining:
    old: Path
    new: Path
    catalogue: Sequence[Path]
    checked: Sequence[Document]
    options: ReadOptions
    jobs: int

    def run_apart(self) -> dict[str, Any]:
        """What `compare_with_old` says, with the numbers of `titles` and `checked` ones, and `warnings`."""
        command = [sys.executable, "-P", "-c", f"from {__name__} import main; main()"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as child:
            assert child.stdin and child.stdout
            pickle.dump((os.getpid(), self), child.stdin)
            child.stdin.close()
            answer = child.stdout.readline()
        if not answer:
            raise InputError(f"Training broke off (status {child.returncode}). Memory may have run out.")
        if "error" in (result := json.loads(answer)):
            raise InputError(result["error"])
        return result

    def run(self) -> dict[str, Any]:
        old, runner = load_model(self.old), Runner(self.jobs)
        options = replace(self.options, scheme=self.options.scheme or old.taxonomy.scheme or None)
        catalogue = list(read_documents(self.catalogue, options))
        # The old model may have been trained on a part of the catalogue's labels.
        corpus = build_corpus([*catalogue, *self.checked], old.taxonomy, skip_unknown=True, one_branch=True)
        if 2 * (n_known := int(old.was_trained_on(corpus.documents).sum())) < (
            old.provenance.n_documents or 0
        ):
            raise InputError(
                f"The catalogue has only {n_known:,} of the {old.provenance.n_documents:,} titles that the "
                "model was trained on. Start the service with all the training files as `catalogue`."
            )
        save_model(replace(train(corpus, old.recipe, runner), remembered=old.remembered), self.new)
        counts = {"titles": len(corpus), "checked": sum(document.is_checked for document in corpus.documents)}
        if old.fingerprints is None and old.titles is None:
            return counts | {"verdict": "unknown"}
        return counts | compare_with_old(old, corpus, old.recipe, options, runner)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the service to answer.
    if hasattr(os, "nice"):
        os.nice(19)
    service, job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with, args=[service], daemon=True).start()
    warnings = BufferingHandler(sys.maxsize)
    logging.getLogger("germeval").addHandler(warnings)
    try:
        result = job.run() | {"warnings": [record.getMessage() for record in warnings.buffer[:10]]}
    except InputError as error:
        result = {"error": str(error)}
    print(json.dumps(result), flush=True)


def _end_with(service: int) -> None:
    """On Windows, waiting for standard input to close would hang the start of worker processes."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(service)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)
