import json
import os
import socket
import sys
from itertools import count, islice, pairwise

import numpy as np
import pytest

from germeval import TaxonomyClassifier, read_documents
from germeval.compute.cluster import ClusterRunner
from germeval.errors import InputError
from tests.cluster import probes
from tests.processes import until


@pytest.fixture
def runner(cluster):
    return ClusterRunner(scheduler=cluster.address)


@pytest.fixture
def both(cli, cluster):
    """What a command prints on one machine, and on the cluster, where both workers must take part."""

    def run(*arguments):
        alone, before = cli(*arguments, "--jobs", 1), cluster.executed()
        spread = cli(*arguments, "--scheduler", cluster.address)
        assert (alone.status, spread.status) == (0, 0), spread.err
        assert all(n > before[worker] for worker, n in cluster.executed().items())
        return alone.out, spread.out

    return run


@pytest.fixture
def catalogue(example, jsonl):
    """Enough documents for many batches."""
    texts = [document.fields for document in read_documents(example.test)]
    return jsonl("catalogue.jsonl", (texts[i % len(texts)] for i in range(12_000)))


@pytest.mark.parametrize(("recipe", "size"), [("default", 260), ("twistbytes", 60)])
def test_a_model_trained_on_the_cluster_gives_the_same_labels(
    cli, cluster, example, jsonl, tmp_path, recipe, size
):
    books = jsonl("books.jsonl", map(json.loads, example.train.read_text("utf-8").splitlines()[:size]))

    def labels(*flags):
        model = tmp_path / "model.germeval"
        trained = cli("train", books, "--recipe", recipe, "-o", model, *flags)
        assert trained.status == 0, trained.err
        return cli("predict", model, example.test).out.splitlines()

    before = sum(cluster.executed().values())
    assert labels("--scheduler", cluster.address) == (alone := labels("--jobs", 1))
    assert len(alone) == 60
    assert sum(cluster.executed().values()) > before


def test_predict_gives_the_same_labels(both, example_model, catalogue):
    alone, spread = both("predict", example_model, catalogue)
    assert spread.splitlines() == alone.splitlines()
    assert len(alone.splitlines()) == 12_000


def test_cv_gives_the_same_labels(cli, cluster, example, tmp_path):
    arguments = "cv", example.train, "--recipe", "fast", "--folds", 2, "--json", "-o"
    alone, before = cli(*arguments, tmp_path / "alone.jsonl").json, cluster.executed()
    assert cli(*arguments, tmp_path / "spread.jsonl", "--scheduler", cluster.address).json == alone
    assert (tmp_path / "spread.jsonl").read_bytes() == (tmp_path / "alone.jsonl").read_bytes()
    assert cluster.executed() != before


def test_a_study_gives_the_same_scores(both, tmp_path):
    header = ["@relation 'noisy: -C 2'", "@attribute p {0,1}", "@attribute q {0,1}"]
    header += ["@attribute x numeric", "@attribute y numeric", "@data"]
    draws = np.random.default_rng(0).normal(size=(60, 3))
    rows = [f"{int(x > noise)},{int(y > noise)},{x},{y}" for x, y, noise in draws]
    (tmp_path / "noisy.arff").write_text("\n".join(header + rows))
    alone, spread = both("study", tmp_path / "noisy.arff", "-o", tmp_path / "out", "--folds", 2, "--json")
    assert json.loads(spread)["scores"] == json.loads(alone)["scores"] != []


def test_the_estimator_takes_a_scheduler(cluster, example, example_model):
    documents, before = list(read_documents(example.test)), cluster.executed()
    spread = TaxonomyClassifier.load(example_model, scheduler=cluster.address).predict(documents)
    assert spread == TaxonomyClassifier.load(example_model).predict(documents)
    assert cluster.executed() != before


def test_what_is_shared_is_sent_once_and_unpacked_once_on_each_worker(runner):
    shared = probes.Stamped()
    seen = set(runner.map(probes.stamp, shared, iter(range(40))))
    assert shared.n_pickled == 1
    assert len(seen) == len({pid for pid, _ in seen} - {os.getpid()}) == 2


def test_arrays_stay_writable_both_ways(runner):
    large = np.ones(1_000_000)
    for arrived_writable, result in runner.map(probes.writable, large, [large, large]):
        assert arrived_writable and result.flags.writeable


@pytest.mark.parametrize("holds_gil", [False, True])
def test_only_tasks_that_release_the_gil_overlap_on_a_worker(runner, holds_gil):
    spans = sorted(runner.map(probes.span, 0.2, range(8), holds_gil=holds_gil))
    assert any(a[0] == b[0] and b[1] < a[2] for a, b in pairwise(spans)) != holds_gil


def test_a_stream_is_read_a_few_items_ahead_and_results_are_released(cluster, runner):
    stream = count()
    results = runner.map(probes.add, 1, stream)
    assert list(islice(results, 60)) == list(range(1, 61))
    assert next(stream) <= 60 + 8
    until(lambda: cluster.tasks()[0] <= 8 + 3)
    results.close()
    until(lambda: not any(cluster.tasks()))


def test_the_error_of_a_task_reaches_the_caller(runner):
    with pytest.raises(InputError, match="line 3: refused"):
        list(runner.map(probes.refuse, None, range(3)))


def test_killing_a_worker_in_mid_run_loses_no_label(cluster, runner, example_model, catalogue):
    model = TaxonomyClassifier.load(example_model).model_
    labelled = model.label(read_documents(catalogue), runner=runner)
    first = next(labelled)
    cluster.processes[-1].kill()
    assert [first, *labelled] == list(model.label(read_documents(catalogue)))
    assert len(cluster.client.nthreads()) == 1
    cluster.add_workers(1)


def test_a_run_outlives_every_worker_that_it_began_with(bare_cluster):
    (first,) = bare_cluster.add_workers(1)
    results = ClusterRunner(scheduler=bare_cluster.address).map(probes.slow_add, 100, iter(range(30)))
    found = list(islice(results, 5))
    first.kill()
    until(lambda: not bare_cluster.client.nthreads())
    (second,) = bare_cluster.add_workers(1)
    found += results
    assert [value for _, value in found] == list(range(100, 130))
    assert (found[0][0], found[-1][0]) == (first.pid, second.pid)


def test_a_cluster_that_cannot_work_says_why(bare_cluster, tmp_path, monkeypatch):
    address = bare_cluster.address
    with (
        monkeypatch.context() as hurry,
        pytest.raises(InputError, match=f"no workers.*dask worker {address}"),
    ):
        hurry.setattr("germeval.compute.cluster.PATIENCE", 1)
        ClusterRunner(scheduler=address)

    (first,) = bare_cluster.add_workers(1)
    runner = ClusterRunner(scheduler=address)
    first.kill()
    until(lambda: not bare_cluster.client.nthreads())
    (tmp_path / "germeval-0.0.1.dist-info").mkdir()
    (tmp_path / "germeval-0.0.1.dist-info" / "METADATA").write_text("Name: germeval\nVersion: 0.0.1\n")
    bare_cluster.add_workers(1, path=[tmp_path])
    with pytest.raises(InputError, match=r"The worker tcp://127.0.0.1:\d+ has germeval 0.0.1"):
        ClusterRunner(scheduler=address)
    with pytest.raises(InputError, match=r"A worker has germeval 0\.0\.1"):
        list(runner.map(probes.add, 1, [1]))

    bare_cluster.client.run(lambda: sys.path.clear())
    with pytest.raises(InputError, match="has no germeval"):
        ClusterRunner(scheduler=address)


def test_losing_the_scheduler_is_an_error_and_no_hang(bare_cluster):
    bare_cluster.add_workers(1)
    results = ClusterRunner(scheduler=bare_cluster.address).map(probes.slow_add, 0, count())
    next(results)
    bare_cluster.client.close()
    bare_cluster.scheduler.kill()
    with pytest.raises(InputError, match="was lost"):
        list(results)


@pytest.mark.parametrize("listens", [False, True])
def test_a_port_with_no_scheduler_gives_a_clear_error(cli, example, tmp_path, monkeypatch, listens):
    monkeypatch.setattr("germeval.compute.cluster.PATIENCE", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        outcome = cli("train", example.train, "-o", tmp_path / "model", "--scheduler", address)
    assert outcome.status == 2
    assert f"No Dask scheduler answers at '{address}'" in outcome.err


def test_the_missing_extra_is_named(cli, example, example_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "germeval.compute.cluster")
    outcome = cli("predict", example_model, example.test, "--scheduler", "unused")
    assert outcome.status == 2
    assert 'pip install ".[cluster]"' in outcome.err
