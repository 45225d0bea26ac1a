"""A run that is stopped leaves things as they were."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

pytestmark = pytest.mark.usefixtures("usual_signals")


@pytest.mark.parametrize(
    ("command", "name", "stop"),
    [
        ("predict", "out.jsonl", signal.SIGINT),
        ("predict", "out.csv", signal.SIGTERM),
        ("predict", "out.xlsx", signal.SIGINT),
        ("predict", "out.txt", signal.SIGHUP),
        ("review", "out.zip", signal.SIGTERM),
    ],
)
def test_an_interrupted_run_leaves_no_partial_output(example, example_model, tmp_path, command, name, stop):
    output = tmp_path / name
    output.write_text("an earlier result")
    line = [sys.executable, "-m", "germeval", command, example_model, "-", "-o", output, "--jobs", "2"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # A pipe holds little, so this returns only once most of it has been labelled.
        process.stdin.write(b'{"title": "Ein Roman", "body": "%s"}\n' % (b"Mord am See. " * 30) * 12_000)
        process.stdin.flush()
        assert len(list(tmp_path.iterdir())) > 1
        process.send_signal(stop)
        assert process.wait(60) == 128 + stop
        assert b"Traceback" not in process.stderr.read()
    assert list(tmp_path.iterdir()) == [output]
    assert output.read_text() == "an earlier result"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_evaluation_leaves_no_process_or_file(example, tmp_path, stop):
    line = [sys.executable, "-m", "germeval", "evaluate", "-", example.test, "--jobs", "2"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, **pipes, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        process.stdin.write(b'{"labels": ["Belletristik"]}\n' * 100_000)
        process.stdin.flush()
        workers = psutil.Process(process.pid).children()
        assert len(workers) >= 2
        process.send_signal(stop)
        assert process.wait(60) == 128 + stop
        # The pipes close only once every process that shares them has ended.
        assert process.stdout.read() == b""
        assert b"Traceback" not in process.stderr.read()
    assert not list(tmp_path.iterdir())
