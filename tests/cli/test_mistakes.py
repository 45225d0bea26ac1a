"""A user's mistake gives status 2 and a message, before any training, and leaves the files as they were."""

import os
import shutil
import signal

import pytest

MISTAKES = [
    ("train missing.jsonl -o m", "missing.jsonl: there is no such file"),
    ("train books.jsonl --hierarchy missing.txt -o m", "missing.txt: there is no such file"),
    ("train books.jsonl --hierarchy cycle.txt -o m", "cycle: A > B > A"),
    ("train typo.jsonl --hierarchy tree.txt -o m", "line 1: the label 'Fantasi' is not in the taxonomy"),
    ("train truncated.txt -o m", "truncated.txt"),
    ("train books.jsonl --names tree.txt -o m", "Add --hierarchy"),
    ("train books.jsonl --recipe fats -o m", "no recipe fats"),
    ("train books.jsonl --set learner.c -o m", "--set learner.c=2"),
    ("train books.jsonl --set learner.d=1 -o m", "learner.d"),
    ("train books.jsonl --jobs 0 -o m", "--jobs"),
    ("train books.jsonl -o books.jsonl", "overwrite an input"),
    ("train books.jsonl -o link.jsonl", "overwrite an input"),
    ("train books.jsonl --hierarchy tree.txt -o tree.txt", "overwrite an input"),
    ("train books.jsonl --recipe own.toml -o own.toml", "overwrite an input"),
    ("train books.jsonl -o earlier", "this is a folder"),
    ("train books.jsonl -o books.jsonl/m", "not a folder"),
    ("train books.jsonl -o -", "standard output"),
    ("train - - -o m", "only once"),
    ("train books.jsonl", "Missing option"),
    ("predict damaged.germeval books.jsonl -o out.jsonl", "damaged.germeval"),
    ("predict model.germeval books.jsonl truncated.txt -o out.jsonl", "truncated.txt"),
    ("predict model.germeval books.jsonl -o out.doc", "ends in one of"),
    ("predict model.germeval books.jsonl -o out.xml", "ONIX"),
    ("predict model.germeval books.jsonl --decision best", "Unknown decision rule"),
    ("predict model.germeval books.jsonl --threshold 50", "Give 0 to 1"),
    ("predict model.germeval books.jsonl --column Inhalt", "--column body=Inhalt"),
    ("cv books.jsonl --folds 1", "Give 2 or more"),
    ("cv typo.jsonl", "cannot fill 5 folds"),
    ("cv books.jsonl books.jsonl -o out.txt", "allows each id only once"),
    ("cv books.jsonl --recipe twistbytes --decision pt-f1", "needs probabilities"),
    ("sweep model.germeval -o sweep.doc", "ends in one of"),
    ("sweep model.germeval bare.jsonl -o sweep.png", "no document has a label"),
    ("train books.jsonl -o bare.jsonl", "is not a model, and would be overwritten"),
    ("predict pipe books.jsonl", "a model cannot be read from a pipe"),
    ("predict model.germeval books.pdf", "a PDF cannot be read"),
    ("train books.jsonl -o pipe", "a device"),
    ("run --train books.jsonl --test empty.jsonl -o out", "no documents"),
    ("run --train books.jsonl -o out", "--test FILE"),
    ("run --example --train books.jsonl", "brings its own files"),
    ("run --train books.jsonl --test truncated.txt -o out", "truncated.txt"),
    ("run --train books.jsonl --test twice.jsonl -o out", "allows each id only once"),
    ("run --train books.jsonl --test typo.jsonl --hierarchy tree.txt -o out", "Fantasi"),
    ("run --train books.jsonl --test earlier/answer.txt -o earlier", "overwrite an input"),
    ("run --train books.jsonl --test bare.jsonl -o bare.jsonl", "not a folder"),
]


@pytest.fixture
def folder(tmp_path, monkeypatch, example, example_model):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "earlier").mkdir()
    texts = {
        "cycle.txt": "A\tB\nB\tA\n",
        "typo.jsonl": '{"body": "Drachen", "labels": ["Fantasi"]}\n',
        "bare.jsonl": '{"body": "Drachen"}\n',
        "twice.jsonl": '{"id": "1", "body": "Drachen"}\n' * 2,
        "truncated.txt": '<book date="2019-01-04" xml:lang="de">\n<title>Drachen</title>\n<body>Es war',
        "empty.jsonl": "",
        "own.toml": "seed = 1\n",
        "earlier/answer.txt": "subtask_a\n1\tA\n",
        "books.pdf": "%PDF-1.7",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "utf-8")
    os.mkfifo("pipe")
    shutil.copy(example.train, "books.jsonl")
    shutil.copy(example.hierarchy, "tree.txt")
    shutil.copy(example_model, "model.germeval")
    (tmp_path / "link.jsonl").symlink_to("books.jsonl")
    (tmp_path / "damaged.germeval").write_bytes(example_model.read_bytes()[:5000])
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(("command", "message"), MISTAKES)
def test_a_mistake_is_named_before_training_and_changes_no_file(cli, folder, monkeypatch, command, message):
    for function in ("germeval.evaluation.cross_validation.fit_model", "germeval.training.train"):
        monkeypatch.setattr(function, lambda *_: pytest.fail("Training began."))
    before = contents(folder)
    outcome = cli(*command.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert contents(folder) == before


def test_unknown_labels_can_be_skipped(cli, folder):
    command = "train books.jsonl typo.jsonl --hierarchy tree.txt --recipe fast -o m --skip-unknown-labels"
    outcome = cli(*command.split())
    assert outcome.status == 0
    assert "Skipped 1" in outcome.err


@pytest.mark.parametrize(("mode", "message"), [(os.R_OK, "not readable"), (os.W_OK, "no permission")])
def test_a_lack_of_permission_is_named(cli, folder, monkeypatch, mode, message):
    monkeypatch.setattr(os, "access", lambda _, asked: asked != mode)  # Tests may run as root.
    outcome = cli("train", "books.jsonl", "-o", "m")
    assert outcome.status == 2
    assert message in outcome.err


def fill_the_disk():
    raise OSError(28, "No space left on device")


@pytest.mark.usefixtures("usual_signals")
@pytest.mark.parametrize("output", ["earlier", "new/deeper"])
@pytest.mark.parametrize(
    ("mishap", "status"),
    [
        (lambda: signal.raise_signal(signal.SIGINT), 130),
        (lambda: signal.raise_signal(signal.SIGTERM), 143),
        (fill_the_disk, 2),
    ],
)
def test_a_run_that_stops_at_its_last_file_leaves_none(cli, folder, monkeypatch, output, mishap, status):
    monkeypatch.setattr("germeval.report.plots.plot_sweep", lambda *_: mishap())
    before = contents(folder)
    outcome = cli("run", "--train", "books.jsonl", "--test", "bare.jsonl", "--recipe", "fast", "-o", output)
    assert outcome.status == status
    assert contents(folder) == before
