"""The same real books, saved in six formats."""

import csv
import json
from datetime import date

import pytest

from germeval.documents import split_names
from germeval.formats import read_documents
from tests.formats.books import GERMAN, KEYS, labels_of, save_onix, save_workbook, some_blurbs

OTHERS = ["books.jsonl", "books.csv", "excel.csv", "books.xlsx", "books.xml"]


def save_in_every_format(folder, blurbs):
    folder.mkdir()
    # German Excel can save only what Windows-1252 holds.
    (folder / "books.txt").write_text(blurbs.encode("cp1252", "ignore").decode("cp1252"), "utf-8")
    books = list(read_documents(folder / "books.txt"))
    rows = [([book.fields.get(key, "") for key in KEYS], labels_of(book)) for book in books]
    records = (dict(zip(KEYS, fields, strict=True), labels=labels) for fields, labels in rows)
    (folder / "books.jsonl").write_text("\n".join(map(json.dumps, records)))
    with (folder / "books.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[*KEYS, "labels"], *([*row, "|".join(labels)] for row, labels in rows)])
    with (folder / "excel.csv").open("w", encoding="cp1252", newline="") as file:
        table = ([*row[:4], f"{date.fromisoformat(row[4]):%d.%m.%Y}", "; ".join(of)] for row, of in rows)
        csv.writer(file, delimiter=";").writerows([[*GERMAN, "Kategorie"], *table])
    save_workbook(folder / "books.xlsx", books)
    save_onix(folder / "books.xml", books)
    return folder


@pytest.fixture(scope="module")
def folders(shared_data, tmp_path_factory):
    source, root = shared_data / "germeval2019" / "blurbs_dev.txt", tmp_path_factory.mktemp("books")
    return [
        save_in_every_format(root / name, some_blurbs(source, *span))
        for name, span in {"train": (0, 200), "test": (200, 260)}.items()
    ]


def essentials(document):
    fields = document.fields
    texts = map(fields.get, ("isbn", "title", "body", "published"))
    return document.id, *texts, split_names(fields.get("authors", "")), document.labels


@pytest.mark.parametrize("name", OTHERS)
def test_they_are_the_same_documents(folders, name):
    expected, found = (list(map(essentials, read_documents(folders[0] / n))) for n in ("books.txt", name))
    assert len(found) == 200
    assert found == expected


def test_the_command_gives_them_the_same_labels_and_probabilities(cli, folders, tmp_path):
    def labelled(name):
        assert cli("train", folders[0] / name, "-o", tmp_path / "model").status == 0
        return list(map(json.loads, cli("predict", tmp_path / "model", folders[1] / name).out.splitlines()))

    expected = labelled("books.txt")
    assert len(expected) == 60
    assert len({tuple(record["labels"]) for record in expected}) > 5
    for name in OTHERS:
        assert labelled(name) == expected, name
