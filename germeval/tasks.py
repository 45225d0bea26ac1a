"""The one way that work is spread over cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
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
    """Runs tasks on `jobs` cores of this machine: all of them by default, or for -1."""

    jobs: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"--jobs is {self.jobs}. Give 1 or more, or leave it out to use all cores.")

    @property
    def workers(self) -> int:
        if self.jobs and self.jobs > 0:
            return self.jobs
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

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
            from joblib import Parallel, delayed

            return Parallel(self.workers, return_as="generator")(delayed(task)(shared, i) for i in items)
        return self._in_threads(task, shared, items, ahead=total or 2 * self.workers)

    def _in_threads(
        self, task: Task[Item, Result], shared: Any, items: Iterable[Item], ahead: int
    ) -> Iterator[Result]:
        # joblib's threads would read a stream without bound when the consumer is the slow side.
        pool = ThreadPoolExecutor(self.workers)
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(task, shared, item))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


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
