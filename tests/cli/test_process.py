"""What shows only in a process of its own: imports, threads, locales, pipes and terminals."""

import json
import os
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "germeval"]
PROBE = """
import json, sys
from germeval.cli import main
try:
    main(sys.argv[1:])
except SystemExit as stopped:
    assert stopped.code == 0
modules = list(sys.modules)
import threadpoolctl
threads = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
print(json.dumps({"modules": modules, "threads": threads}))
"""


def probe(*arguments):
    free = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    done = subprocess.run([sys.executable, "-c", PROBE, *map(str, arguments)], capture_output=True, env=free)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_help_imports_no_heavy_library():
    assert {"numpy", "pydantic", "rich"}.isdisjoint(probe("--help")["modules"])


def test_predict_imports_only_what_it_needs_and_one_job_is_one_thread(example, example_model):
    found = probe("predict", example_model, example.test, "--jobs", 1)
    assert {"sklearn", "networkx", "matplotlib", "rich"}.isdisjoint(found["modules"])
    assert set(found["threads"]) == {1}


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_an_ascii_locale_can_print_umlauts(jsonl, flags):
    file = jsonl("gold.jsonl", [{"id": "1", "labels": ["Künste"]}])
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = subprocess.run([*COMMAND, "evaluate", file, file, *flags], capture_output=True, env=ascii_only)
    assert done.returncode == 0
    assert ("Künste".encode() if flags else rb"K\xfcnste") in done.stdout


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_a_closed_pipe_ends_quietly(example, example_model, command):
    reader, writer = os.pipe()
    os.close(reader)
    first = example_model if command == "predict" else example.test
    done = subprocess.run([*COMMAND, command, first, example.test], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode in (0, 1)
    assert not any(word in done.stderr for word in (b"Error", b"Traceback", b"Exception"))


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_on_a_terminal_only(cli, example, monkeypatch, is_terminal):
    from germeval.cli.terminal import _display

    _display.cache_clear()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    outcome = cli("cv", example.test, "--recipe", "fast", "--folds", 2, "--json")
    assert outcome.json["folds"] == 2
    assert ("Folds" in outcome.err) == is_terminal
