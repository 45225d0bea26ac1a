import csv
from dataclasses import replace
from datetime import datetime

import openpyxl
import pytest

from germeval.corpus import build_corpus
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import ReadOptions, check_output, read_documents, write_predictions
from germeval.taxonomy import Taxonomy

NAMES = {"F": "Belletristik", "FF": "Krimi", "01.10": "Krimi", "W": "Freizeit"}
TAXONOMY = Taxonomy.from_edges([("F", "FF"), ("W", "01.10")], names=NAMES)
SUGGESTION = Prediction("", ["F", "W", "FF"], ["F"], {"F": 0.9, "W": 0.5, "FF": 0.75}, main="FF")
QUEUED = replace(SUGGESTION, status="review", priority=0.25)


def label(sources, output, prediction=SUGGESTION):
    labelled = ((document, replace(prediction, id=document.id)) for document in read_documents(sources))
    write_predictions(output, labelled, TAXONOMY, sources=sources)


def rows(path, delimiter=";"):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.fixture
def books(tmp_path):
    (tmp_path / "books.csv").write_text(
        "ISBN;Titel;Genre;Status\n978-3-579-07403-0;=1+1;W;neu\n;Öl;;-5\n", "cp1252"
    )
    return [tmp_path / "books.csv"]


def test_a_csv_keeps_own_columns_and_suits_german_excel(books, tmp_path):
    label(books, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfISBN;")
    added = ["Freizeit | Krimi", "W | FF", "0,50 | 0,75", "Krimi"]
    assert rows(tmp_path / "out.csv") == [
        [
            "ISBN",
            "Titel",
            "Genre",
            "Status",
            "id",
            "predicted_labels",
            "predicted_ids",
            "probabilities",
            "main_subject",
        ],
        ["978-3-579-07403-0", "'=1+1", "W", "neu", "", *added],
        ["", "Öl", "", "-5", "2", *added],
    ]


def test_mixed_inputs_share_one_table_with_the_users_delimiter(tmp_path):
    (tmp_path / "a.csv").write_text("id,Titel\n1,A\n")
    (tmp_path / "b.jsonl").write_text('{"id": "2", "title": "B", "authors": ["Ek, Bo", "Li Wu"]}')
    label([tmp_path / "a.csv", tmp_path / "b.jsonl"], tmp_path / "out.csv")
    own = [row[:4] for row in rows(tmp_path / "out.csv", ",")]
    assert own == [["id", "Titel", "title", "authors"], ["1", "A", "", ""], ["2", "", "B", "Ek, Bo | Li Wu"]]
    assert [document.text for document in read_documents(tmp_path / "out.csv")] == ["A", "B"]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_columns_that_appear_late_leave_earlier_rows_blank(tmp_path, name):
    own = [{"id": str(i), "title": f'"{i}";\n'} for i in range(1200)]
    own[700]["series"], own[1199]["note"] = "-x", "last"
    labelled = [(Document(row["id"], {}, row=row), SUGGESTION) for row in own]
    write_predictions(tmp_path / name, labelled, TAXONOMY)
    read = [document.row for document in read_documents(tmp_path / name)]
    assert [{key: row[key] for key in ("id", "title", "series", "note") if row[key]} for row in read] == own
    assert {row["main_subject"] for row in read} == {"Krimi"}


def test_labelling_a_written_table_again_replaces_the_added_columns(books, tmp_path):
    label(books, tmp_path / "once.csv", QUEUED)
    label([tmp_path / "once.csv"], tmp_path / "twice.csv", QUEUED)
    assert rows(tmp_path / "once.csv")[0][-2:] == ["germeval_status", "priority"]
    assert rows(tmp_path / "twice.csv") == rows(tmp_path / "once.csv")


def test_a_workbook_keeps_types_and_runs_no_formula(tmp_path):
    row = {"isbn": 9783579074030, "title": "=1+1", "body": "<r><script></r>", "Tag": datetime(2019, 12, 24)}
    write_predictions(tmp_path / "out.xlsx", [(Document("1", {}, row=row), SUGGESTION)], TAXONOMY)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [cell.value for cell in cells[:4]] == list(row.values())
    assert (cells[0].number_format, cells[1].data_type) == ("0", "s")


def test_a_text_too_long_for_excel_is_refused_rather_than_cut(tmp_path):
    with pytest.raises(InputError, match="32,767"):
        write_predictions(
            tmp_path / "a.xlsx", [(Document("1", {"body": "a" * 40_000}), SUGGESTION)], TAXONOMY
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
@pytest.mark.parametrize("prediction", [SUGGESTION, QUEUED])
def test_the_models_labels_are_read_only_when_asked_for(books, tmp_path, name, prediction):
    label(books, tmp_path / name, prediction)
    assert next(read_documents(tmp_path / name)).labels == (("W",),)
    assert next(read_documents(tmp_path / name, ReadOptions(predictions=True))).labels == (("W",), ("FF",))


def test_a_corrected_queue_trains_on_the_editors_labels(books, tmp_path):
    path = tmp_path / "queue.xlsx"
    label(books, path, QUEUED)
    workbook = openpyxl.load_workbook(path)
    column = [cell.value for cell in workbook.active[1]].index("reviewed_labels") + 1
    assert workbook.active.cell(2, column).value == "Freizeit [W] | Krimi [FF]"
    workbook.active.cell(2, column, "Belletristik; Freizeit > Krimi")
    workbook.save(path)
    for all_checked, untouched in ((False, []), (True, [{"W", "FF"}])):
        options = ReadOptions(taxonomy=TAXONOMY, all_checked=all_checked)
        corpus = build_corpus(read_documents(path, options), TAXONOMY)
        given = [{TAXONOMY.labels[i] for i in row.nonzero()[0]} for row in corpus.catalogued.toarray()]
        assert given == [{"F", "01.10"}, *untouched]


def test_a_queue_in_json_lines_carries_its_documents(books, tmp_path):
    label(books, tmp_path / "queue.jsonl", QUEUED)
    first = next(read_documents(tmp_path / "queue.jsonl"))
    assert (first.text, first.labels) == ("=1+1", (("F",), ("W",), ("FF",)))
    assert (first.row["status"], first.row["original_status"], first.row["original_labels"]) == (
        "review",
        "neu",
        ["W"],
    )


@pytest.mark.parametrize(
    ("name", "message"), [("a.pdf", "ends in"), ("a.xml", "ONIX"), ("books.csv", "overwrite")]
)
def test_an_impossible_output_is_refused_beforehand(books, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_output(tmp_path / name, books)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl"])
def test_repeated_ids_and_empty_documents_keep_their_records(tmp_path, name):
    (tmp_path / "a.csv").write_text("id,title\n1,A\n2,\n1,B\n")
    label([tmp_path / "a.csv"], tmp_path / name, Prediction("", [], [], {}))
    read = [(document.id, document.labels) for document in read_documents(tmp_path / name)]
    assert read == [("1", ()), ("2", ()), ("1", ())]
