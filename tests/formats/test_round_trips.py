import csv
import json
import tempfile
from datetime import date
from html import escape
from itertools import islice
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from germeval.documents import Prediction, make_document, split_names
from germeval.formats import ReadOptions, read_documents, write_predictions
from germeval.formats.answers import read_answers
from germeval.taxonomy import Taxonomy

LABELS = ["Glaube & Ethik", "a, b", "c; d", "01.10", "=x", "<b>", 'Ö "ß"']
TAXONOMY = Taxonomy.from_edges([], LABELS)
AWKWARD = st.sampled_from([*"\"',;|\t\r\n =+-@&ä", "<script>", "_x000D_", "<r>", "</r>", "\u2028", "\x0b"])
TEXTS = st.lists(AWKWARD | st.characters(categories=["L", "N", "P", "S", "Z"]), max_size=8).map("".join)
RECORDS = st.lists(st.tuples(TEXTS, TEXTS, st.lists(st.sampled_from(LABELS), unique=True)), max_size=5)


def labelled(records, status=None):
    return [
        (
            make_document(f"d{i}", {"title": title, "body": body}),
            Prediction(f"d{i}", labels, labels[:1], dict.fromkeys(labels, 0.5), status=status, priority=1.0),
        )
        for i, (title, body, labels) in enumerate(records)
    ]


@pytest.mark.parametrize(
    ("suffix", "status"),
    [(".csv", None), (".tsv", None), (".xlsx", None), (".csv", "review"), (".jsonl", "review")],
)
@given(records=RECORDS)
def test_texts_and_labels_come_back_from_a_written_file(suffix, status, records):
    written = labelled(records, status)
    with tempfile.TemporaryDirectory() as folder:
        write_predictions(path := Path(folder, f"out{suffix}"), written, TAXONOMY)
        read = list(read_documents(path, ReadOptions(taxonomy=TAXONOMY)))
    assert [(d.id, d.fields.get("title"), d.fields.get("body"), list(d.labels)) for d in read] == [
        (d.id, d.fields.get("title"), d.fields.get("body"), [(label,) for label in p.labels])
        for d, p in written
    ]


@given(records=RECORDS)
def test_predictions_come_back_from_json_lines_and_answers(records):
    written = labelled(records)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("a.jsonl", "a.txt", "a.zip"):
            write_predictions(Path(folder, name), written, TAXONOMY)
        rows = [document.row for document in read_documents(Path(folder, "a.jsonl"))]
        assert [Prediction(**row, priority=1.0) for row in rows] == [prediction for _, prediction in written]
        for answers in map(read_answers, (Path(folder, "a.txt"), Path(folder, "a.zip"))):
            assert answers.subtask_a == {prediction.id: prediction.top_labels for _, prediction in written}
            assert answers.subtask_b == {prediction.id: prediction.labels for _, prediction in written}


def essentials(document):
    fields = document.fields
    return (
        document.id,
        *map(fields.get, ("isbn", "title", "body", "published")),
        split_names(fields.get("authors", "")),
        document.labels,
    )


def as_onix(book):
    isbn, _, title, body, published, authors, paths = essentials(book)
    people = "".join(
        f"<Contributor><ContributorRole>A01</ContributorRole><PersonName>{escape(name)}</PersonName></Contributor>"
        for name in authors
    )
    subjects = "".join(
        "<Subject><SubjectSchemeIdentifier>24</SubjectSchemeIdentifier>"
        f"<SubjectCode>{escape(' > '.join(path))}</SubjectCode></Subject>"
        for path in paths
    )
    return f"""<Product><RecordReference>r{isbn}</RecordReference><NotificationType>03</NotificationType>
<ProductIdentifier><ProductIDType>15</ProductIDType><IDValue>{isbn}</IDValue></ProductIdentifier>
<DescriptiveDetail><TitleDetail><TitleType>01</TitleType><TitleElement>
<TitleElementLevel>01</TitleElementLevel><TitleText>{escape(title)}</TitleText></TitleElement></TitleDetail>
{people}{subjects}</DescriptiveDetail>
<CollateralDetail><TextContent><TextType>03</TextType><Text>{escape(body)}</Text></TextContent></CollateralDetail>
<PublishingDetail><PublishingDate><PublishingDateRole>01</PublishingDateRole>
<Date>{published.replace("-", "")}</Date></PublishingDate></PublishingDetail></Product>"""


def test_the_same_books_are_the_same_documents_in_every_format(shared_data, tmp_path):
    books = islice(read_documents(shared_data / "germeval2019" / "blurbs_dev.txt"), 300)
    books = [
        book
        for book in books
        if "body" in book.fields
        and b"?" not in "".join(book.fields.values()).replace("?", "").encode("cp1252", "replace")
    ]
    assert len(books) > 250
    keys = ["isbn", "title", "body", "authors", "published", "labels"]
    rows = [
        [*(book.fields.get(key, "") for key in keys[:5]), list(map(" > ".join, book.labels))]
        for book in books
    ]
    german = ["EAN", "Titel", "Klappentext", "Autor", "Erscheinungsdatum", "Kategorie"]
    (tmp_path / "a.jsonl").write_text(
        "\n".join(json.dumps(dict(zip(keys, row, strict=True))) for row in rows)
    )
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([keys, *([*row[:5], "|".join(row[5])] for row in rows)])
    with (tmp_path / "excel.csv").open("w", encoding="cp1252", newline="") as file:
        table = ([*row[:4], f"{date.fromisoformat(row[4]):%d.%m.%Y}", "; ".join(row[5])] for row in rows)
        csv.writer(file, delimiter=";").writerows([german, *table])
    workbook = openpyxl.Workbook()
    workbook.active.append(german)
    for row in rows:
        workbook.active.append([int(row[0]), *row[1:4], date.fromisoformat(row[4]), "\n".join(row[5])])
    workbook.save(tmp_path / "a.xlsx")
    (tmp_path / "a.xml").write_text(
        f'<ONIXMessage release="3.0">{"".join(map(as_onix, books))}</ONIXMessage>', "utf-8"
    )
    for name in ("a.jsonl", "a.csv", "excel.csv", "a.xlsx", "a.xml"):
        assert list(map(essentials, read_documents(tmp_path / name))) == list(map(essentials, books)), name
