import json
import re
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import requests

from tests.processes import start, until
from tests.service.script_cache import let_chromium_cache_scripts

N_EXTRA_LABELS = 9000
LINK = re.compile(r"(?P<url>http://127\.0\.0\.1:(?P<port>\d+)/)(\?token=(?P<token>\w+))? ")


class Client(requests.Session):
    """Speaks to one server that a test started, and to nothing else."""

    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env = url, False

    def request(self, method, path, **options):
        return super().request(method, self.url + path.removeprefix("/"), timeout=60, **options)


@contextmanager
def _serving(*arguments, port=0, workspace=None):
    with TemporaryDirectory() as folder:
        workspace, log = workspace or Path(folder, "workspace"), Path(folder, "log")
        flags = [*arguments, "--port", port, "--workspace", workspace]
        process = start("germeval", "serve", *flags, log=log, prepare=let_chromium_cache_scripts)
        try:
            until(lambda: LINK.search(log.read_text("utf-8")) or not process.is_alive())
            found = LINK.search(log.read_text("utf-8"))
            assert found, log.read_text("utf-8")
            with Client(found["url"]) as client:
                client.port, client.token = found["port"], found["token"]
                client.process, client.workspace = process, workspace
                yield client
        finally:
            process.terminate()
            process.join()
            print(log.read_text("utf-8"))  # pytest shows it after a failure.


@pytest.fixture(scope="session")
def serving():
    """Runs the real command on a free port, as in `with serving(model) as client`."""
    return _serving


@pytest.fixture(scope="session")
def models(example, tmp_path_factory):
    """The folder of `books`, of `margins` without probabilities, and of `large` with codes and a DAG."""
    from germeval import TaxonomyClassifier, read_documents
    from germeval.taxonomy import Taxonomy

    folder, documents = tmp_path_factory.mktemp("models"), list(read_documents(example.train))
    edges = [tuple(line.split("\t")) for line in example.hierarchy.read_text("utf-8").splitlines()]
    names = {f"X{n}": f"Sachgebiet {n}" for n in range(N_EXTRA_LABELS)} | {"X7": "Süße <b>Küche</b>"}
    more = [("Sachbuch" if n < 90 else f"X{n % 90}", f"X{n}") for n in range(N_EXTRA_LABELS)]
    synonyms = [("Patisserie", "X7"), ("Garten", "X8"), ("Sachgebiet 45", "X1")]
    large = Taxonomy.from_edges(
        [*edges, *more, ("Ratgeber", "X7")], (), names, {"Garten": "67.3"}, (), synonyms
    )
    for name, taxonomy, recipe in [
        ("books", example.hierarchy, "default"),
        ("margins", example.hierarchy, "twistbytes"),
        ("large", large, "fast"),
    ]:
        TaxonomyClassifier(taxonomy, recipe=recipe, n_jobs=1).fit(documents).save(folder / f"{name}.germeval")
    return folder


@pytest.fixture(scope="session")
def service(models):
    with _serving(*(models / f"{name}.germeval" for name in ("books", "margins", "large"))) as client:
        yield client


@pytest.fixture
def quick_learning(monkeypatch):
    """In this process, and with no comparison."""
    from germeval.service import retraining

    monkeypatch.setattr(retraining.Retraining, "run_apart", retraining.Retraining.run)
    monkeypatch.setattr(retraining, "compare_with_old", lambda *_: {"verdict": "unclear"})


@pytest.fixture
def desk(service):
    """The service with an empty workspace."""
    (service.workspace / "workspace.sqlite").unlink(missing_ok=True)
    return service


@pytest.fixture(scope="session")
def new_books(example):
    """The example's test records, without their labels."""
    records = map(json.loads, example.test.read_text("utf-8").splitlines())
    return [{key: value for key, value in record.items() if key != "labels"} for record in records]
