import operator
import os
import threading
import time
from itertools import chain, count, islice

import joblib
import pytest
from hypothesis import given, strategies as st

from germeval.compute.tasks import SERIAL, Runner, _usable_cores, batches
from germeval.errors import InputError


def late_if_even(offset, item):
    time.sleep(0.005 * (item % 2 == 0))
    return offset + item


def refuse_three(_, item):
    if item == 3:
        raise InputError("three")
    return item


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("kind", [list, iter])
@pytest.mark.parametrize("n", [0, 1, 20])
def test_results_come_in_the_order_of_the_items(jobs, kind, n):
    assert list(Runner(jobs).map(late_if_even, 100, kind(range(n)))) == list(range(100, 100 + n))


def test_tasks_run_side_by_side():
    meeting = threading.Barrier(3, timeout=30)
    assert sorted(Runner(3).map(lambda barrier, _: barrier.wait(), meeting, range(3))) == [0, 1, 2]


def test_tasks_that_hold_the_gil_run_in_other_processes():
    assert os.getpid() not in set(Runner(2).map(lambda *_: os.getpid(), None, range(4), holds_gil=True))


def test_a_stream_of_several_rounds_keeps_its_order_in_processes():
    assert list(Runner(2).map(operator.add, 100, iter(range(50)), holds_gil=True)) == list(range(100, 150))


@pytest.mark.parametrize(("jobs", "holds_gil"), [(1, False), (3, False), (2, True)])
def test_an_endless_stream_is_read_only_a_few_items_ahead(jobs, holds_gil):
    stream = count()
    assert len(list(islice(Runner(jobs).map(operator.add, 0, stream, holds_gil=holds_gil), 10))) == 10
    assert next(stream) <= 10 + (16 if holds_gil else 2) * jobs


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_error_of_a_task_reaches_the_caller(jobs):
    with pytest.raises(InputError, match="three"):
        list(Runner(jobs).map(refuse_three, None, count()))


def test_only_described_work_shows_progress():
    shown = []
    runner = Runner(2, lambda results, *told: shown.append(told) or results)
    for items, description in [([1, 2], "Sized"), (iter([1, 2]), "Streamed"), ([1, 2], "")]:
        assert list(runner.map(late_if_even, 0, items, description)) == [1, 2]
    assert shown == [("Sized", 2), ("Streamed", None)]


def test_all_cores_are_the_default_and_no_cores_are_refused():
    assert Runner().workers == Runner(-1).workers >= SERIAL.workers == 1
    with pytest.raises(InputError, match="`jobs` is 0"):
        Runner(0)


@given(st.lists(st.integers(0, 20)), st.integers(1, 5), st.integers(1, 30))
def test_batches_keep_every_item_and_end_at_the_first_limit(sizes, most, budget):
    found = list(batches(sizes, int, most, budget))
    assert list(chain(*found)) == sizes
    assert all(0 < len(batch) <= most and sum(batch[:-1]) < budget for batch in found)
    assert all(len(batch) == most or sum(batch) >= budget for batch in found[:-1])


def test_tasks_that_hold_the_gil_get_processes_inside_another_joblib_call_too():
    def process_ids():
        return os.getpid(), set(Runner(2).map(lambda _, __: os.getpid(), None, range(4), holds_gil=True))

    ((outer, inner),) = joblib.Parallel(2)([joblib.delayed(process_ids)()])
    assert outer not in inner


def test_the_cores_are_those_that_a_container_allows(monkeypatch):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda *_: 1)
    _usable_cores.cache_clear()
    try:
        assert Runner().workers == 1
    finally:
        _usable_cores.cache_clear()
