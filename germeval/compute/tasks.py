"""The one way that work is spread over cores."""

import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol, TypeVar

from germeval.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Task = Callable[[Any, Item], Result]


class Progress(Protocol):
    """Passes results through, and shows how far the work is. `total` is None where it is unknown."""

    def __call__(self, results: Iterable[Any], description: str, total: int | None) -> Iterable[Any]: ...


@dataclass(frozen=True)
class Runner:
    """Runs tasks on the cores of this machine.

    Parameters
    ----------
    jobs : int, optional
        How many cores. By default, or for -1, all that the process may use.
    progress : callable, optional
        Is given the results of long work, a description and their number, and passes them through.
    """

    jobs: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"`jobs` is {self.jobs}. Give 1 or more, or leave it out to use all cores.")

    @property
    def workers(self) -> int:
        if self.jobs and self.jobs > 0:
            return self.jobs
        return _usable_cores()

    def map(
        self,
        task: Task[Item, Result],
        shared: Any,
        items: Iterable[Item],
        description: str = "",
        *,
        holds_gil: bool = False,
    ) -> Iterator[Result]:
        """Yield `task(shared, item)` for each item, in order, reading only a few items ahead.

        Tasks must be module-level functions that change nothing. They run in threads, or in processes
        if they hold the GIL. Work with a `description` shows its progress.
        """
        total = len(items) if isinstance(items, Sized) else None
        results = self._results(task, shared, items, total, holds_gil)
        return iter(self.progress(results, description, total) if self.progress and description else results)

    def _results(
        self, task: Task[Item, Result], shared: Any, items: Iterable[Item], total: int | None, holds_gil: bool
    ) -> Iterable[Result]:
        if total == 1 or self.workers == 1:
            return (task(shared, item) for item in items)
        if holds_gil:
            return _in_processes(self.workers, task, shared, items, ahead=total or 8 * self.workers)
        return _in_threads(self.workers, task, shared, items, ahead=total or 2 * self.workers)


@cache
def _usable_cores() -> int:
    """Within the process's affinity and a container's quota."""
    from joblib import cpu_count

    return cpu_count()


def _in_threads(
    n_workers: int, task: Task[Item, Result], shared: Any, items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(n_workers)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(task, shared, item))
            # The caller's reading and writing take the place of a task. Beside them, they would hold up all
            # tasks at the GIL at once, and a core would idle.
            if len(running := [future for future in pending if not future.done()]) >= n_workers:
                wait(running, return_when=FIRST_COMPLETED)
            while pending and (pending[0].done() or len(pending) > ahead):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _in_processes(
    n_workers: int, task: Task[Item, Result], shared: Any, items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """In rounds, as joblib would read a stream without bound. Each is read while the one before runs."""
    from joblib import Parallel, delayed

    rounds = batches(items, lambda _: 0, ahead)
    following = next(rounds, None)
    while following:
        # Unless it is named, the backend inside another joblib call is threads.
        results = Parallel(n_workers, "loky", return_as="generator")(
            delayed(task)(shared, i) for i in following
        )
        with _abandoned_quietly(results):
            following = next(rounds, None)
            for result in results:  # noqa: UP028 (`yield from` would close it outside this block's care)
                yield result


@contextmanager
def _abandoned_quietly(results: Generator[Any, None, None]) -> Iterator[None]:
    """Stop the workers after an error elsewhere, without joblib's warning that their results go unused."""
    try:
        yield
    except BaseException:
        with warnings.catch_warnings(action="ignore"):
            results.close()
        raise


SERIAL = Runner(jobs=1)


def batches(
    items: Iterable[Item], size_of: Callable[[Item], int], most: int = 1000, budget: int = 500_000
) -> Iterator[list[Item]]:
    """Lists of at most `most` items, cut short when their sizes reach `budget`, to bound memory."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= most or size >= budget:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
