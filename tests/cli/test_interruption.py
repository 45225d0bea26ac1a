"""A run that is stopped leaves things as they were."""

import signal
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("command", "name", "stop"),
    [
        ("predict", "out.jsonl", signal.SIGINT),
        ("predict", "out.csv", signal.SIGTERM),
        ("predict", "out.xlsx", signal.SIGINT),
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
