"""A Runner whose tasks run on a Dask cluster.

All that travels is pickled here, and is mere bytes to Dask. Its own serialiser would hand back read-only
arrays, for which numba compiles each kernel again.
"""

import asyncio
import pickle
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from threading import Lock
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

from germeval.compute.tasks import Item, Result, Runner, Task
from germeval.errors import InputError

try:
    from distributed import Client, Future, KilledWorker, Security
    from distributed.comm import CommClosedError, connect
except ImportError:
    raise InputError('A scheduler needs Dask. In the checkout, run: pip install ".[cluster]"') from None

PATIENCE = 5
"""Seconds to wait for the scheduler, and then for a first worker."""
RESTART_PATIENCE = 120
"""Seconds to wait in mid-run for a worker, when all have died."""
VERSION = version("germeval")


@dataclass(frozen=True)
class ClusterRunner(Runner):
    """Runs tasks on the workers of `scheduler`. `jobs` is for the work that stays on this machine.

    Each `map` has a connection of its own, so the cluster forgets its data when it ends in any way.
    """

    scheduler: str = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        # In a thread, as a notebook has an event loop running in this one.
        with _reaching(self.scheduler), ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, _greet(self.scheduler)).result()
        with _connected(self.scheduler) as client:
            _wait_for_worker(client, PATIENCE)
            _check_installs(client)

    def _results(
        self, task: Task[Item, Result], shared: Any, items: Iterable[Item], total: int | None, holds_gil: bool
    ) -> Iterator[Result]:
        with _connected(self.scheduler) as client:
            dealer = _Dealer(client, _Parcel(uuid4().hex, _pack((task, shared)), VERSION), holds_gil)
            pending: deque[Future] = deque()
            for item in items:
                pending.append(dealer.submit(item))
                while len(pending) > (total or 2 * dealer.n_places):
                    yield _collect(client, pending.popleft())
            while pending:
                yield _collect(client, pending.popleft())


class _Parcel:
    """A task with what its items share. A worker unpacks it once, however often it arrives."""

    def __init__(self, name: str, packed: bytes, sender_version: str) -> None:
        self.name, self.packed, self.sender_version = name, packed, sender_version
        self._content: tuple[Task[Any, Any], Any] | None = None
        self._unpacking = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (self.name, self.packed, self.sender_version)

    def __sizeof__(self) -> int:
        return len(self.packed)

    def run(self, item: bytes, holds_gil: bool) -> bytes:
        if self.sender_version != VERSION:  # This worker joined after the installs were checked.
            raise _wrong_install("A worker", VERSION, self.sender_version)
        with self._unpacking:
            task, shared = self._content = self._content or pickle.loads(self.packed)
        with _ALONE if holds_gil else nullcontext():
            return _pack(task(shared, pickle.loads(item)))


_ARRIVED: WeakValueDictionary[str, _Parcel] = WeakValueDictionary()
# Tasks that get a process each on one machine must not overlap: liblinear's random state is global.
_ALONE = Lock()


def _arrive(name: str, packed: bytes, sender_version: str) -> _Parcel:
    return _ARRIVED.setdefault(name, _Parcel(name, packed, sender_version))


def _keep(parcel: _Parcel) -> _Parcel:
    return parcel


def _pack(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


class _Dealer:
    """Deals items to the workers in turn. Left to itself, Dask would send all to where the parcel is."""

    def __init__(self, client: Client, parcel: _Parcel, holds_gil: bool) -> None:
        self.client, self.holds_gil = client, holds_gil
        self.n_places = 0
        self._turns: list[str] = []
        self._copies: dict[str, Future] = {}
        # Unlike scattered data, a task's argument stays with the scheduler, and so outlives any worker.
        self._parcel = self._submit(_keep, parcel)

    def submit(self, item: object) -> Future:
        if not self._turns:
            self._start_round()
        worker = self._turns.pop()
        if worker not in self._copies:
            # A result of its own, since Dask drops the spare replicas of one whenever a worker is idle.
            self._copies[worker] = self._submit(_keep, self._parcel, worker=worker)
        return self._submit(_Parcel.run, self._copies[worker], _pack(item), self.holds_gil, worker=worker)

    def _start_round(self) -> None:
        """Workers may have come or gone since the last."""
        threads = _wait_for_worker(self.client, RESTART_PATIENCE)
        self._copies = {worker: copy for worker, copy in self._copies.items() if worker in threads}
        most = 1 if self.holds_gil else max(threads.values())
        self._turns = [worker for turn in range(most) for worker, n in threads.items() if turn < n]
        self.n_places = len(self._turns)

    def _submit(self, function: Any, *arguments: object, worker: str | None = None) -> Future:
        place = {"workers": [worker], "allow_other_workers": True} if worker else {}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(function, *arguments, pure=False, fifo_timeout=0, **place)


def _collect(client: Client, future: Future) -> Any:
    while not future.done():
        try:
            future.exception(PATIENCE)  # Waits, but unlike `result` puts no time limit on the transfer.
        except TimeoutError:
            _wait_for_worker(client, RESTART_PATIENCE)
    return pickle.loads(future.result())


async def _greet(address: str) -> None:
    """A Client would wait for ever on a port that accepts a connection and then says nothing."""
    arguments = Security().get_connection_args("client")
    connection = await asyncio.wait_for(connect(address, PATIENCE, **arguments), PATIENCE)
    await connection.close()


@contextmanager
def _reaching(address: str) -> Iterator[None]:
    try:
        yield
    except Exception:  # What Dask raises depends on the address, and on what listens there.
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, "
            "and give the address that it prints, as in tcp://HOST:8786."
        ) from None


@contextmanager
def _connected(address: str) -> Iterator[Client]:
    with _reaching(address):
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    try:
        yield client
    except KilledWorker:
        raise InputError(
            "Several workers died on the same task, most likely because they ran out of memory. Start them "
            "with a higher --memory-limit."
        ) from None
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise InputError(f"The scheduler at {address} was lost. Start it, and run again.") from None
    finally:
        client.close()


def _wait_for_worker(client: Client, seconds: float) -> dict[str, int]:
    """The threads of each worker, once there is one."""
    while not (threads := client.nthreads()):
        try:
            client.wait_for_workers(1, seconds)
        except TimeoutError:
            address = client.scheduler.address
            raise InputError(
                f"The scheduler at {address} has no workers. Start some with `dask worker {address}`."
            ) from None
    return threads


def _check_installs(client: Client) -> None:
    """With a function of the standard library, which runs where germeval is missing."""
    answers = client.run(version, "germeval", on_error="return")
    found = {f"The worker {worker}": answer for worker, answer in answers.items()}
    try:
        found["The scheduler"] = client.run_on_scheduler(version, "germeval")
    except PackageNotFoundError as missing:
        found["The scheduler"] = missing
    for who, answer in found.items():
        # Any other error is that of a worker which has just died.
        if isinstance(answer, str | PackageNotFoundError) and answer != VERSION:
            raise _wrong_install(who, answer if isinstance(answer, str) else None, VERSION)


def _wrong_install(who: str, found: str | None, wanted: str) -> InputError:
    return InputError(
        f"{who} has {f'germeval {found}' if found else 'no germeval'}, and this machine has {wanted}. "
        f'In a checkout of {wanted} there, run pip install ".[cluster]", and start it again.'
    )
