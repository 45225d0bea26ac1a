import json
from contextlib import contextmanager
from functools import partial

import pytest

from tests.cluster.probes import look_first_in
from tests.processes import start, until

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """A real `dask scheduler` on loopback, and the workers that a test adds."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self):
        from distributed import Client

        file = self.folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", 0, "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False, timeout=5)

    def add_workers(self, n, path=()):
        """With no nanny, a worker is the process that was started, and stays dead when it is killed."""
        wanted = len(self.client.nthreads()) + n
        flags = ["--nthreads", 2, "--no-nanny", "--memory-limit", 0, "--local-directory", self.folder]
        workers = [self._dask("worker", self.address, *flags, path=path) for _ in range(n)]
        self.client.wait_for_workers(wanted, 90)
        return workers

    def tasks(self):
        """How many tasks the scheduler holds now, and how many results each worker does."""
        held = self.client.run(lambda dask_worker: len(dask_worker.data))
        return [
            self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)),
            *held.values(),
        ]

    def executed(self):
        return self.client.run(lambda dask_worker: dask_worker.state.executed_count)

    def _dask(self, *arguments, path=()):
        log, prepare = self.folder / f"{len(self.processes)}.log", partial(look_first_in, path)
        self.processes.append(start("dask", *arguments, *LOOPBACK, log=log, prepare=prepare))
        return self.processes[-1]


@contextmanager
def running(folder):
    cluster = Cluster(folder)
    try:
        cluster.start()
        with cluster.client:
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.join()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two workers of two threads each."""
    with running(tmp_path_factory.mktemp("cluster")) as started:
        started.add_workers(2)
        yield started


@pytest.fixture
def bare_cluster(tmp_path_factory):
    """A scheduler with no workers, for this test alone."""
    with running(tmp_path_factory.mktemp("cluster")) as started:
        yield started
