"""What Windows does differently, imitated here. tests/service/test_server.py covers its media types."""

import errno
import io
import json
import os
import pickle
import signal
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest

from germeval.encoding.cache import VectorCache
from germeval.service import retraining, uploads
from tests.service.office import office, table

BOOKS = [["", f"Buch {number}", f"Der Kommissar sucht den Mörder Nummer {number}."] for number in range(5)]


@pytest.fixture
def refused(monkeypatch):
    """An open file can be neither deleted, renamed nor replaced. Gives the names for which that was tried."""
    names = []

    def strict(function):
        def call(*paths, **options):
            folder = options.get("dir_fd")
            opened = [os.fstat(file.fd) for file in psutil.Process().open_files()]
            for path in filter(lambda path: os.access(path, os.F_OK, dir_fd=folder), paths):
                if any(os.path.samestat(os.stat(path, dir_fd=folder), file) for file in opened):
                    names.append(Path(path).name)
                    raise PermissionError(errno.EACCES, "It is being used by another process", str(path))
            return function(*paths, **options)

        return call

    for name in ("unlink", "remove", "rename", "replace"):
        monkeypatch.setattr(os, name, strict(getattr(os, name)))
    return names


@pytest.fixture
def run(cli, example, tmp_path):
    files = ["--train", example.test, "--test", example.test, "--hierarchy", example.hierarchy]
    return lambda *flags: cli("run", *files, "--recipe", "fast", "-o", tmp_path / "out", *flags)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_outputs_of_run_are_made_in_no_private_folder(run, monkeypatch):
    """A file takes its permissions from the folder in which it is made, and keeps them when it is moved."""
    modes, replace = {}, os.replace

    def recording(source, target):
        modes.setdefault(Path(target).name, Path(source).parent.stat().st_mode & 0o777)
        replace(source, target)

    monkeypatch.setattr(os, "replace", recording)
    umask = os.umask(0o022)
    try:
        assert run().status == 0
    finally:
        os.umask(umask)
    assert "answer.txt" in modes and set(modes.values()) == {0o755}


def test_run_changes_nothing_while_an_earlier_output_is_open(run, refused, tmp_path):
    assert run().status == 0
    before = contents(tmp_path / "out")
    for name in ("sweep.png", "model.germeval"):
        with (tmp_path / "out" / name).open("rb"):
            outcome = run("--seed", 1)
        assert outcome.status == 2 and f"{name}: cannot be replaced" in outcome.err
        assert contents(tmp_path / "out") == before


def test_commands_close_the_files_that_they_replace(cli, example, refused, tmp_path):
    model, queue, checked = (tmp_path / name for name in ("books.germeval", "queue.xlsx", "checked.csv"))
    train = ["train", example.test, "--recipe", "fast", "-o", model]
    assert cli(*train).status == cli(*train, "--against", model).status == 0
    review = ["review", model, example.train, "-o", tmp_path / "out.jsonl"]
    assert cli(*review, "--queue", queue).status == 0
    for _ in range(2):
        assert cli(*review, "--corrections", queue, "--all-checked", "--checked", checked).status == 0
    assert not refused


def test_the_service_closes_uploads_before_it_deletes_them(example_model, refused, tmp_path, monkeypatch):
    with office(example_model, tmp_path) as desk:
        desk.call("POST", "columns", content=table(*BOOKS), params={"name": "list"})
        id = desk.add(table(*BOOKS))
        desk.open(id)
        desk.open(desk.add(desk.sheet(id)))
        monkeypatch.setattr(uploads, "MAX_DOCUMENTS", 2)
        for content, status in [(table(*BOOKS[1:]), 413), (b'{"body": "Mord"}\n{', 400)]:
            assert desk.client.post("lists", content=content, params={"name": "list"}).status_code == status
    assert not refused


def test_a_locked_input_is_named(cli, example, monkeypatch):
    def locked(path, *_, **__):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    monkeypatch.setattr(Path, "open", locked)
    outcome = cli("evaluate", example.test, example.test)
    assert outcome.status == 2 and "Close it in other programs" in outcome.err


class Job:
    def run(self):
        return {"titles": 1}


def test_learning_notices_the_end_of_the_service_without_reading_standard_input(monkeypatch, capsys):
    """A read that blocks in one thread hangs the start of worker processes in another."""
    ended = threading.Event()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as service:
        sent = pickle.dumps((service.pid, Job()))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(sent + b"unread")))
        monkeypatch.delattr(os, "nice")
        monkeypatch.setattr(os, "_exit", lambda _: ended.set())
        monkeypatch.setattr(signal, "signal", lambda *_: None)
        monkeypatch.setattr(retraining.logging.getLogger("germeval"), "handlers", [])
        retraining.main()
        assert json.loads(capsys.readouterr().out)["titles"] == 1 and not ended.wait(0.3)
        service.communicate(b"\n")
    assert ended.wait(10) and sys.stdin.buffer.read() == b"unread"


def test_sqlite_gets_its_timeout_by_keyword(tmp_path, monkeypatch):
    """As Python 3.15 requires."""
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda database, /, **options: connect(database, **options))
    monkeypatch.setenv("GERMEVAL_CACHE", str(tmp_path))
    VectorCache("encoder").put({"text": np.ones(2)})
    assert VectorCache("encoder").get(["text"])["text"].tolist() == [1, 1]


def test_a_closed_pipe_that_reports_an_invalid_argument_ends_quietly(
    cli, example, example_model, monkeypatch
):
    class Pipe(io.FileIO):
        def write(self, data):
            try:
                return super().write(data)
            except BrokenPipeError:
                raise OSError(errno.EINVAL, "Invalid argument") from None

    reader, writer = os.pipe()
    os.close(reader)
    with io.TextIOWrapper(io.BufferedWriter(Pipe(writer, "w"))) as stdout, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stdout)
        outcome = cli("predict", example_model, example.test)
    assert outcome.status == 1 and "Error" not in outcome.err


COMMANDS_ON_WINDOWS = """
import os, select, signal, sys, warnings
for module, names in [(os, "fork nice readv getuid sched_getaffinity"), (signal, "SIGHUP SIGPIPE SIGALRM")]:
    for name in names.split():
        delattr(module, name)
warnings.filterwarnings("error", category=EncodingWarning, module="germeval")
from germeval.cli import main
model, documents, output = sys.argv[1:]
for arguments in [["predict", model, documents, "-o", output], ["evaluate", documents, output]]:
    try:
        main(arguments)
    except SystemExit as stopped:
        assert stopped.code == 0
"""


def test_commands_need_no_posix_functions_and_no_default_encoding(example_model, jsonl, tmp_path):
    documents = jsonl("Bücher.jsonl", [{"id": "1", "body": "Mord in Łódź", "labels": ["Łódź"]}])
    command = [sys.executable, "-X", "warn_default_encoding", "-c", COMMANDS_ON_WINDOWS]
    done = subprocess.run(
        [*command, example_model, documents, tmp_path / "out.csv"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert done.returncode == 0, done.stderr
    assert "Łódź" in (tmp_path / "out.csv").read_text("utf-8")
