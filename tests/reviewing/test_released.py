"""Files that version 1 wrote for the first four of the example's test books still read rightly."""

import shutil
from pathlib import Path

import pytest

from germeval import read_documents
from germeval.corpus import without_unchecked
from tests.reviewing.editing import edit, rows_of

RELEASED = Path(__file__).parent / "released"


@pytest.fixture
def verdicts(cli, example, example_model, tmp_path):
    """The main subject of each title that counts as checked, when a file is given as corrections."""

    def read(corrections, source=example.test):
        output = tmp_path / "out.jsonl"
        done = cli("review", example_model, source, "--corrections", corrections, "-o", output)
        assert done.status == 0, done.err
        return {row["title"][:8]: row["main"] for row in rows_of(output) if row["decided_by"] == "editor"}

    return read


@pytest.mark.parametrize("name", ["queue.xlsx", "queue.csv", "queue.jsonl"])
def test_a_queue_counts_the_rows_that_were_worked_on(verdicts, tmp_path, name):
    queue = Path(shutil.copy(RELEASED / name, tmp_path))
    assert verdicts(queue) == {}
    # That version's JSON Lines keep no copy of the suggestions, so there a change needs a status too.
    status = {"status": "ok"} if name.endswith(".jsonl") else {}
    edit(queue, {"reviewed_labels": "Fantasy"} | status, {"status": "accepted"})
    assert verdicts(queue) == {"Der vorl": "Fantasy", "Der Text": "Physik & Weltall"}
    assert len(without_unchecked(read_documents(queue))) == 2


@pytest.mark.parametrize("name", ["checked.xlsx", "checked.csv", "checked.jsonl", "whole.csv", "whole.jsonl"])
def test_an_editors_rows_are_told_from_the_models(verdicts, name):
    assert verdicts(RELEASED / name) == {"Der vorl": "Politthriller", "Der Text": "Physik & Weltall"}
    assert len(without_unchecked(read_documents(RELEASED / name))) == 2


@pytest.mark.parametrize("name", ["checked.xlsx", "checked.csv", "checked.jsonl"])
def test_a_checked_file_takes_further_verdicts(cli, example, example_model, verdicts, jsonl, tmp_path, name):
    checked = Path(shutil.copy(RELEASED / name, tmp_path))
    more = jsonl("more.jsonl", [{"id": "beispiel-263", "labels": ["Fantasy"]}])
    assert cli("review", example_model, example.test, "--corrections", more, "--checked", checked).status == 0
    expected = {"Der vorl": "Politthriller", "Der Text": "Physik & Weltall", "Akademie": "Fantasy"}
    assert verdicts(checked) == expected


@pytest.mark.parametrize("has_ids", [True, False])
def test_the_pages_download_counts_only_the_checked_title(verdicts, example, jsonl, has_ids):
    download = RELEASED / ("page-all.jsonl" if has_ids else "page-all-numbered.jsonl")
    books = [book if has_ids else book | {"id": ""} for book in rows_of(example.test)]
    assert verdicts(download, jsonl("new.jsonl", books)) == {"Der vorl": "Regionalkrimi"}
    assert len(without_unchecked(read_documents(download))) == 1
