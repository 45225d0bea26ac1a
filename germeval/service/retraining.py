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

import numpy as np
import psutil

from germeval.compute.tasks import Runner
from germeval.corpus import Corpus, build_corpus
from germeval.documents import Document
from germeval.errors import InputError
from germeval.evaluation.expected import expected_f1
from germeval.evaluation.retraining import compare_with_old
from germeval.fingerprints import fingerprints_of
from germeval.formats import ReadOptions, read_documents
from germeval.model import Model
from germeval.service.catalogue import check_nothing_is_lost
from germeval.store import load_model, save_model
from germeval.training import train

log = logging.getLogger(__name__)

N_SCORED = 1000
"""How many unchecked titles are scored. Each round takes mostly the same ones, so that scores compare."""


@dataclass(frozen=True)
class Retraining:
    old: Path
    new: Path
    catalogue: Sequence[Path]
    n_catalogued: int
    """How many of the old model's titles came from files. They precede those from the workspace."""
    checked: Sequence[Document]
    unchecked: Sequence[Document] | None
    """None if the model learns from labelled titles alone."""
    options: ReadOptions
    jobs: int

    def run_apart(self) -> dict[str, Any]:
        """What `compare_with_old` says, with the numbers of `titles` and `checked` ones, and `warnings`.

        With unchecked titles, `expected` has the F1 that the old model and the new one are likely to reach.
        """
        command = [sys.executable, "-P", "-c", f"from {__name__} import main; main()"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as child:
            assert child.stdin and child.stdout
            pickle.dump((os.getpid(), self), child.stdin)
            child.stdin.close()
            answer = child.stdout.readline()
        if not answer:
            raise InputError(
                f"Training stopped unexpectedly (status {child.returncode}). Memory may have run out."
            )
        if "error" in (result := json.loads(answer)):
            raise InputError(result["error"])
        return result

    def run(self) -> dict[str, Any]:
        old, runner = load_model(self.old), Runner(self.jobs)
        options = replace(self.options, scheme=self.options.scheme or old.taxonomy.scheme or None)
        catalogue = list(read_documents(self.catalogue, options))
        labelled = [document for document in catalogue if _is_labelled(document)]
        unlabelled = []
        if self.unchecked is not None:
            unlabelled = [*self.unchecked, *(d for d in catalogue if not _is_labelled(d))]
            catalogue = [document for document in catalogue if _is_labelled(document) or document.is_checked]
        # Without a split, only `refine` can have left a title's labels open.
        unsplit = fingerprints_of([document for document in labelled if not document.one_of])
        refine = bool(np.isin(unsplit, old.open_fingerprints).any())
        # The old model may have been trained on a part of the catalogue's labels.
        corpus = build_corpus(
            [*catalogue, *self.checked],
            old.taxonomy,
            skip_unknown=True,
            one_branch=True,
            unlabelled=unlabelled,
            refine=refine,
        )
        check_nothing_is_lost(old, self.n_catalogued, labelled, corpus)
        # The workspace's titles go last, as the next round may lack them: an editor can withdraw a verdict.
        places = {document.place for document in self.checked}
        is_from_workspace = np.array([document.place in places for document in corpus.documents], bool)
        corpus = corpus.subset(np.argsort(is_from_workspace, kind="stable"))
        new = replace(train(corpus, old.recipe, runner), remembered=old.remembered)
        save_model(new, self.new)
        counts: dict[str, Any] = {
            "titles": len(corpus),
            "checked": new.provenance.n_checked,
            "catalogued": int((~is_from_workspace).sum()),
        }
        if self.unchecked is not None:
            _warn_of_smaller_pool(old, corpus)
            counts["expected"] = [_outlook(model, corpus.unlabelled[:N_SCORED]) for model in (old, new)]
        if old.fingerprints is None and old.titles is None:
            return counts | {"verdict": "unknown"}
        return counts | compare_with_old(old, corpus, old.recipe, options, runner)


def _is_labelled(document: Document) -> bool:
    return bool(document.labels or document.one_of) and not document.is_unchecked


def _outlook(model: Model, documents: Sequence[Document]) -> dict[str, Any]:
    return {"titles": model.provenance.n_documents, "f1": expected_f1(model, documents)}


def _warn_of_smaller_pool(old: Model, corpus: Corpus) -> None:
    before = (old.provenance.n_documents or 0) + old.provenance.n_unlabelled
    if 2 * (now := len(corpus) + len(corpus.unlabelled)) < before:
        log.warning(
            "The new model has seen only %s titles, and the earlier one %s. Add the others as a list, and "
            "learn again.",
            *(f"{now:,}", f"{before:,}"),
        )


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
