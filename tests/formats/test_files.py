import gzip
import subprocess
import sys
import zipfile

import pytest

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import read_documents, write_predictions
from germeval.formats.io.files import atomic_write
from germeval.taxonomy import Taxonomy

CAPPED = """
import resource, sys
from germeval.documents import Prediction
from germeval.errors import InputError
from germeval.formats.corpora import blurbs
from germeval.formats.tables import delimited_output
from germeval.formats.records import jsonl
from germeval.formats import read_documents
from germeval.formats import write_predictions
from germeval.formats.excel import reading as xlsx
from germeval.taxonomy import Taxonomy

taxonomy = Taxonomy.from_edges([], ["A"])
with open("/proc/self/statm") as pages:
    memory = int(pages.read().split()[0]) * resource.getpagesize() + int(sys.argv[1]) * 1_000_000
resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for source, output in zip(sys.argv[2::2], sys.argv[3::2]):
    try:
        labelled = ((d, Prediction(d.id, ["A"], ["A"], {"A": 1.0})) for d in read_documents(source))
        write_predictions(output, labelled, taxonomy)
        print("written")
    except InputError as error:
        print(error)
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")


def run_capped(megabytes, *paths):
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, str(megabytes), *paths], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "a") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (tmp_path / "a").touch(0o600)
    with atomic_write(tmp_path / "a") as file:
        file.write(b"new")
    assert ((tmp_path / "a").read_text(), (tmp_path / "a").stat().st_mode & 0o777) == ("new", 0o600)


def test_a_missing_file_is_an_error_and_an_empty_one_a_warning(tmp_path, caplog):
    with pytest.raises(InputError, match="cannot be read"):
        list(read_documents(tmp_path / "a.csv"))
    (tmp_path / "a.csv").touch()
    assert list(read_documents(tmp_path / "a.csv")) == []
    assert "holds no documents" in caplog.text


@on_linux
def test_each_limit_is_refused_by_name_within_a_cap_on_memory_and_time(tmp_path):
    cases = {}
    for size, outcome in ((4_900_000, "written"), (5_100_000, "5 MB"), (32_000_000, "5 MB")):
        forms = {
            "jsonl": '{"body": "%s"}',
            "csv": "id,body\n1,%s",
            "tsv": "%s\t<http://e.org/1>",
            "txt": "<book><body>%s</body></book>",
        }
        for suffix, form in forms.items():
            cases[f"{size}.{suffix}"] = (form % ("a " * (size // 2))).encode(), outcome
    for depth, outcome in ((150, "written"), (201, "200 nested"), (1_000_000, "200 nested")):
        cases[f"{depth}.xml"] = b"<book>" + b"<a>" * depth + b"</a>" * depth + b"</book>", outcome
    cases["quote.csv"] = b'id,body\n1,"' + b"a\n" * 3_000_000, "5 MB"
    cases["bomb.jsonl.gz"] = gzip.compress(b" " * 99_999 + b"\n") * 10_000, "200 times its size"
    for name, (data, _) in cases.items():
        (tmp_path / name).write_bytes(data)
    for name in ("bomb.xlsx", "bomb.zip"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("answer.txt", b" " * 101_000_000)
        cases[name] = b"", "200 times its size"
    messages = run_capped(
        200, *(path for name in cases for path in (tmp_path / name, tmp_path / "out.jsonl"))
    )
    for (name, (_, outcome)), message in zip(cases.items(), messages, strict=True):
        assert outcome in message, name


@on_linux
def test_files_larger_than_the_cap_on_memory_stream_through(tmp_path):
    body = "Wort " * 1000
    forms = {"a.jsonl": '{"body": "%s"}\n', "a.csv": "%s\n", "a.txt": "<book><body>%s</body></book>"}
    for name, form in forms.items():
        (tmp_path / name).write_text("body\n" * (name == "a.csv") + form % body * 12_000)
    pairs = ["a.jsonl", "out.csv", "a.csv", "out.zip", "a.txt", "out.jsonl"]
    assert run_capped(40, *(tmp_path / name for name in pairs)) == ["written"] * 3


@on_linux
@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet", ".zip"])
def test_a_full_disk_names_the_output_and_leaves_nothing(tmp_path, suffix):
    program = """
import resource, sys
from germeval import Document, InputError, Prediction, Taxonomy, write_predictions
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
ids = map(str, range(int(sys.argv[2])))
labelled = ((Document(id, {"title": "T"}), Prediction(id, [], [], {})) for id in ids)
try:
    write_predictions(sys.argv[1], labelled, Taxonomy.from_edges([], ["A"]))
except InputError as error:
    print(error)
"""
    output = tmp_path / f"a{suffix}"
    for n_documents in (5000, 1) if suffix == ".xlsx" else (5000,):
        command = [sys.executable, "-B", "-c", program, output, str(n_documents)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.stdout.partition(" (")[0], done.stderr) == (f"{output}: cannot be written", "")
        assert not list(tmp_path.iterdir())


def test_a_formula_after_spaces_is_guarded_and_read_back(tmp_path):
    labelled = [(Document("1", {}, row={"title": " =1+1"}), Prediction("1", [], [], {}))]
    write_predictions(tmp_path / "a.csv", labelled, Taxonomy.from_edges([], ["A"]))
    assert "\n' =1+1;" in (tmp_path / "a.csv").read_text("utf-8-sig")
    assert [document.text for document in read_documents(tmp_path / "a.csv")] == ["=1+1"]
