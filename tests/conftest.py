import gc
import json
import os
import signal
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest
import typer
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.browser"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
FIRST = (
    # One worker compiles the kernels here. Meanwhile the other runs files that need few of them.
    "tests/training/test_books.py",
    "tests/formats/onix/",
    "tests/formats/marc/test_writing.py",
    "tests/schemes/",
    "tests/metrics/",
    "tests/formats/taxonomies/",
    # The slowest follow, so that no core is left with a long file at the end.
    "tests/service/test_encoder_recipe.py",
    "tests/service/test_desk.py",
    "tests/service/test_page",
    "tests/service/test_team.py",
    "tests/service/",
    "tests/manual/",
    "tests/cluster/",
    "tests/reviewing/",
    "tests/training/",
    "tests/cli/",
    "tests/test_",
    "tests/estimators/",
    "tests/report/",
    "tests/base_models/",
)

# The workers of pytest-xdist fill the cores already, and the threads of BLAS would spin while they wait.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# For the same reason, only the tests that ask for several jobs get them.
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
# The README installs with --no-compile. Without bytecode, each new process would compile its imports again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Collecting the tests makes many lasting objects and little garbage.
gc.set_threshold(200_000)


def pytest_collection_modifyitems(items):
    def place(item):
        return next((at for at, start in enumerate(FIRST) if item.nodeid.startswith(start)), len(FIRST))

    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        if "real_encoder" in item.fixturenames:
            item.add_marker(pytest.mark.ci_only("It downloads a 440 MB encoder"))
    items.sort(key=place)
    gc.freeze()


def pytest_runtest_setup(item):
    if (marker := item.get_closest_marker("ci_only")) and not os.environ.get("CI"):
        pytest.skip(f"{marker.args[0]}. Set CI=true to run it.")


@pytest.fixture(scope="session")
def shared_data():
    """The public corpora, which lie beside the checkout."""
    path = ROOT.parent / "shared" / "data"
    if not path.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared/data is missing")
    return path


@pytest.fixture(scope="session")
def real_encoder():
    """The name of the German encoder, for the tests that download it."""
    return "deepset/gbert-base"


@pytest.fixture(scope="session")
def example():
    """The paths of the shipped example."""
    data = ROOT / "data" / "example"
    return SimpleNamespace(
        train=data / "train.jsonl", test=data / "test.jsonl", hierarchy=ROOT / "hierarchy" / "example.txt"
    )


@pytest.fixture(scope="session")
def example_model(example, tmp_path_factory):
    """The path of a model of the fast recipe, trained on the example."""
    from germeval import TaxonomyClassifier, read_documents

    path = tmp_path_factory.mktemp("model") / "example.germeval"
    TaxonomyClassifier(example.hierarchy, recipe="fast").fit(read_documents(example.train)).save(path)
    return path


@pytest.fixture(scope="session")
def thesaurus(example, tmp_path_factory):
    """A model of the example whose labels are "NAME (en)" in English, and a list of labels to exclude."""
    from germeval import TaxonomyClassifier, read_documents

    folder = tmp_path_factory.mktemp("thesaurus")
    parents = dict(line.split("\t")[::-1] for line in example.hierarchy.read_text("utf-8").splitlines())
    labels = sorted({*parents, *parents.values()})
    rows = [f"{label}\t{parents.get(label, '')}\t{label}\t{label} (en)\n" for label in labels]
    (folder / "vocabulary.tsv").write_text("id\tparent\tlabel_de\tlabel_en\n" + "".join(rows), "utf-8")
    classifier = TaxonomyClassifier(folder / "vocabulary.tsv", recipe="fast")
    classifier.fit(read_documents(example.train)).save(folder / "thesaurus.germeval")
    excluded = ["Krimi & Thriller", "Ratgeber", "Essen & Trinken", "Fantasy"]
    (folder / "exclude.txt").write_text("# Groupings\n\n" + "\n".join(excluded), "utf-8")
    return SimpleNamespace(
        model=folder / "thesaurus.germeval", file=folder / "exclude.txt", excluded=excluded
    )


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture(scope="session", autouse=True)
def parser_built_once():
    """Typer builds the parsers of all commands on each call, which is a quarter of a short command's time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", cache(typer.main.get_command))
        yield


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command in this process, as in `cli("evaluate", gold, predictions, "--json").json`."""
    from germeval.cli import main
    from germeval.cli.options import THREAD_VARIABLES

    for variable in THREAD_VARIABLES:  # --jobs sets them.
        monkeypatch.setenv(variable, os.environ.get(variable, "1"))

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def usual_signals():
    """A run in the background or under nohup ignores these, and so would the commands that it starts."""
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGHUP: signal.SIG_DFL}
    previous = {number: signal.signal(number, handler) for number, handler in usual.items()}
    yield
    for number, handler in previous.items():
        signal.signal(number, handler)


@pytest.fixture
def jsonl(tmp_path):
    """Writes records to a JSON Lines file in a temporary folder, and gives its path."""

    def write(name, records):
        path = tmp_path / name
        path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
        return path

    return write
