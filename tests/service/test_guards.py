import json
import socket
import subprocess
import sys

import pytest
from hypothesis import given, strategies as st

from germeval.service.guards import MAX_BODY

SUGGEST, BATCH = "/v1/projects/books/suggest", "/v1/projects/books/suggest-batch"
PREDICT, EXPLAIN, FILE = (f"/api/projects/books/{action}" for action in ("predict", "explain", "file"))
FORM, JSON = "application/x-www-form-urlencoded", "application/json"

MISTAKES = [
    (SUGGEST, FORM, "limit=3", 400, "text: Field required"),
    (SUGGEST, FORM, "text=a&limit=-1", 400, "limit"),
    (SUGGEST, FORM, "text=a&threshold=nan", 400, "threshold"),
    (SUGGEST, FORM, "text=a&language=fi", 400, "'fi'"),
    (SUGGEST, FORM, "text=K%FCche", 400, "UTF-8"),
    (SUGGEST, FORM, "text=" + "a" * 5_000_001, 400, "5 MB"),
    (SUGGEST, JSON, '{"text": "a"}', 415, FORM),
    (BATCH, JSON, json.dumps({"documents": [{"text": "a"}] * 33}), 400, "at most 32"),
    (BATCH, JSON, '{"documents": [{"text": 7}]}', 400, "documents.0.text"),
    (BATCH, JSON, r'{"documents": [{"text": "a", "document_id": "\ud800"}]}', 400, "not valid JSON"),
    (BATCH + "?limit=many", JSON, '{"documents": []}', 400, "limit"),
    ("/v1/projects/books/learn", JSON, "[]", 403, "--catalogue"),
    ("/api/projects/films/predict", JSON, '{"documents": []}', 404, "books, margins, large"),
    (PREDICT, JSON, '{"documents": [', 400, "not valid JSON"),
    (PREDICT, JSON, "[" * 100_000, 400, "not valid JSON"),
    (PREDICT, JSON, "", 400, "required"),
    (PREDICT, FORM, '{"documents": []}', 400, "Content-Type"),
    (PREDICT, JSON, '{"documents": [], "threshold": 0.5}', 400, "threshold"),
    (PREDICT, JSON, '{"documents": [], "decision": {"treshold": 0.5}}', 400, "treshold"),
    (PREDICT, JSON, '{"documents": [], "decision": {"rule": "dice"}}', 400, "best-path"),
    (PREDICT, JSON, '{"documents": [{"title": "a"}], "decision": {"threshold": 2}}', 400, "0 to 1"),
    (PREDICT, JSON, '{"documents": [{"inhalt": "Ein Krimi"}]}', 400, "does not read 'inhalt'"),
    ("/api/projects/margins/predict", JSON, '{"documents": [], "precision": 0.9}', 400, "probabilities"),
    (EXPLAIN, JSON, '{"document": {"title": "a"}, "labels": ["Lyrik"]}', 400, "'Lyrik'"),
    (FILE + "?name=a.csv", FORM, "", 400, "a.csv: it holds no documents"),
    (FILE + "?name=a.xlsx", FORM, "PK\x03\x04 and no more", 400, "a.xlsx: the file is damaged"),
]


@pytest.mark.parametrize(
    ("path", "kind", "body", "status", "reason"), MISTAKES, ids=[m[-1] for m in MISTAKES]
)
def test_a_mistake_is_refused_with_its_reason(service, path, kind, body, status, reason):
    answer = service.post(path, data=body.encode(), headers={"Content-Type": kind})
    assert answer.status_code == answer.json()["status"] == status
    assert answer.headers["Content-Type"] == "application/problem+json"
    assert answer.json().keys() == {"type", "title", "status", "detail"}
    assert reason in answer.json()["detail"]


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4
)
KEYS = st.sampled_from(
    ["id", "title", "body", "authors", "isbn", "published", "labels", "reviewed_labels", ""]
)
SETTINGS = st.sampled_from(["threshold", "max_labels", "at_least_one", "beta"])


@given(st.dictionaries(KEYS, VALUES), st.dictionaries(SETTINGS, SCALARS, max_size=1))
def test_no_document_or_decision_makes_the_service_fail(service, record, decision):
    for path, content in ((PREDICT, {"documents": [record]}), (EXPLAIN, {"document": record})):
        body = json.dumps(content | {"decision": decision})
        assert service.post(path, data=body, headers={"Content-Type": JSON}).status_code in (200, 400)


@pytest.mark.parametrize("path", [SUGGEST, PREDICT, FILE])
@pytest.mark.parametrize("is_chunked", [False, True])
def test_an_oversized_request_is_refused(service, path, is_chunked):
    pieces = [b"a" * (MAX_BODY // 10)] * 10 + [b"a"]
    answer = service.post(path, data=iter(pieces) if is_chunked else b"".join(pieces))
    assert ("Content-Length" not in answer.request.headers) == is_chunked
    assert answer.status_code == 413 and "10 MB" in answer.text


def test_a_chunked_request_at_the_limit_is_answered(service):
    pieces = [b'{"documents": [{"title": "Mord"}]', b" " * (MAX_BODY - 34), b"}"]
    assert sum(map(len, pieces)) == MAX_BODY
    assert service.post(PREDICT, data=iter(pieces), headers={"Content-Type": JSON}).status_code == 200


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"])
def test_a_name_of_loopback_is_answered(service, host):
    assert service.get("/health", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["books.example", "localhost.example", "127.0.0.1.example:80", "[::1"])
def test_a_foreign_host_is_refused(service, host):
    for path in ("/", "/v1/projects"):
        answer = service.get(path, headers={"Host": host})
        assert answer.status_code == 400 and "--allow-host" in answer.json()["detail"]


def test_a_host_can_be_allowed(serving, models):
    with serving(models / "books.germeval", "--allow-host", "Books.example") as client:
        assert client.get("/health", headers={"Host": "books.example"}).status_code == 200
        assert client.get("/health", headers={"Host": "films.example"}).status_code == 400


def test_no_path_in_a_request_is_read_or_written(service, models, tmp_path):
    private = tmp_path / "private.jsonl"
    private.write_text('{"title": "Vertraulich"}\n')
    entity = f'<!DOCTYPE ONIXMessage [<!ENTITY e SYSTEM "{private.as_uri()}">]>'
    title = "<Title><TitleType>01</TitleType><TitleText>Buch &e;</TitleText></Title>"
    answers = [
        service.post(FILE, params={"name": private}, data=b'{"title": "Offen"}'),
        service.post(FILE, data=f"{entity}<ONIXMessage><Product>{title}</Product></ONIXMessage>"),
        service.post(FILE, data=f"{entity}<root><book><title>&e;</title></book></root>"),
    ]
    assert answers[0].json()["documents"][0]["fields"] == {"title": "Offen"}
    assert all(answer.status_code < 500 and "Vertraulich" not in answer.text for answer in answers)
    assert private.read_text() == '{"title": "Vertraulich"}\n'
    for path in ("/page/..%2Fapp.py", f"/page/{private}", "/v1/projects/books.germeval"):
        assert service.get(path).status_code == 404


def test_a_busy_port_is_a_mistake(cli, models):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", models / "books.germeval", "--port", taken.getsockname()[1])
    assert outcome.status == 2 and "already in use. Choose another --port" in outcome.err


def test_a_missing_extra_is_a_mistake(cli, models, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    outcome = cli("serve", models / "books.germeval")
    assert outcome.status == 2 and '".[service]"' in outcome.err


@pytest.mark.parametrize(
    ("names", "flags", "reason"),
    [(["books", "books"], [], "Rename one"), (["books", "margins"], ["--decision", "pt-f1"], "only margins")],
)
def test_models_that_cannot_be_served_are_refused_at_the_start(cli, models, names, flags, reason):
    outcome = cli("serve", *(models / f"{name}.germeval" for name in names), *flags, "--port", 0)
    assert outcome.status == 2 and reason in outcome.err


WARM_UP = """
import gc, sys
from pathlib import Path
from numba.core.dispatcher import Dispatcher
from germeval import read_documents
from germeval.decision import Decision
from germeval.formats import ReadOptions
from germeval.explanation.explain import explain
from germeval.service.app import create_app
from germeval.service.projects import load_projects

def count_kernels():
    print(sum(len(found.signatures) for found in gc.get_objects() if isinstance(found, Dispatcher)))

projects = load_projects([Path(sys.argv[1])], Decision(), ReadOptions())
create_app(projects)
count_kernels()
documents = list(read_documents(sys.argv[2]))
projects["books"].model.predict(documents)
explain(projects["books"].model, documents[0])
count_kernels()
"""


def test_no_request_waits_for_a_kernel(models, example):
    command = [sys.executable, "-c", WARM_UP, models / "books.germeval", example.test]
    at_start, after_use = map(int, subprocess.check_output(command).split())
    assert at_start == after_use > 0
