import gzip
import json
import logging
import re
import unicodedata
from datetime import date

import openpyxl
import pytest

from germeval.errors import InputError
from germeval.formats import ReadOptions, read_documents
from germeval.taxonomy import Taxonomy

CLEAN = 'isbn,title,body,labels\n9783579074030,Größe,"Süß, „leise“\nund ""laut""",Roman > Krimi | Sachbuch\n'
GERMAN = (
    "Herbstprogramm;;;;\r\n;;;;\r\n EAN ;TITEL;Klappentext;Thema 1;Thema 2\r\n"
    '978-3-579-07403-0;Größe;"Süß, „leise“\r\nund ""laut""";Roman > Krimi;Sachbuch\r\n;;;;\r\n'
)
LONG = "Ein langer Text über vieles. " * 5


@pytest.fixture
def read(tmp_path):
    def read(content, name="books.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(path, ReadOptions(**options)))

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("Größe", "Grö\xadße\xa0").encode(),
        unicodedata.normalize("NFD", CLEAN).encode(),
        gzip.compress(CLEAN.encode()),
        GERMAN.encode("windows-1252"),
        f"sep=;\r\n{GERMAN}".encode(),
        GERMAN.replace(";", "\t").encode("utf-16"),
        GERMAN.replace("Thema 1", "Thema").replace("Thema 2", "Thema").encode(),
    ],
    ids=range(12),
)
def test_a_table_is_the_same_however_it_was_saved(read, saved):
    (document,) = read(saved)
    assert document.id == "9783579074030"
    assert document.fields == {"isbn": document.id, "title": "Größe", "body": 'Süß, „leise“\nund "laut"'}
    assert document.labels == (("Roman", "Krimi"), ("Sachbuch",))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_long_file_keeps_its_umlauts_even_when_they_come_late(read, encoding, newline):
    titles = ["plain " * 40] * 1500 + ["Die Größe der Küche ist für Gäste schön. " * 6] * 1500
    documents = read(newline.join(["title", *titles]).encode(encoding))
    assert [document.fields["title"] for document in documents] == [title.strip() for title in titles]


def test_the_mapping_is_printed_and_other_columns_become_fields(read, caplog):
    caplog.set_level(logging.INFO)
    (document,) = read(
        "Titel;Autor 1;Autor 2;Erscheinungsjahr;Reihe;URL\nA;Bo Ek;Li Wu;2019;Tatort;http://e.org"
    )
    assert document.fields == {
        "title": "A",
        "authors": "Bo Ek; Li Wu",
        "published": "2019",
        "reihe": "Tatort",
    }
    assert "title from 'Titel'; authors from 'Autor 1', 'Autor 2'" in caplog.text


def test_a_short_description_stands_in_for_a_missing_long_one(read):
    documents = read("Kurztext,Beschreibung\nkurz,lang\nkurz,\n")
    assert [document.fields["body"] for document in documents] == ["lang", "kurz"]


@pytest.mark.parametrize(
    ("content", "name"),
    [(f"title,Inhalt\nA,\nB,{LONG}\n", "a.csv"), (f'{{"title": "A"}}\n{{"Inhalt": "{LONG}"}}', "a.jsonl")],
)
def test_unused_long_text_stops_the_run_until_a_flag_settles_it(read, content, name):
    with pytest.raises(InputError, match=re.escape('`columns={"body": "Inhalt"}`')):
        read(content, name)
    for field in ("body", "text"):
        assert read(content, name, columns={field: "inhalt"})[1].fields["body"] == LONG.strip()
    assert "body" not in read(content, name, columns={"body": ""})[1].fields


def test_a_named_label_column_may_be_absent_from_a_file_to_be_labelled(read, caplog):
    assert read("title\nA\n", columns={"labels": "Sparte"})[0].labels == ()
    assert "no column 'Sparte'" in caplog.text


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("x,y\n1,2\n", {}, "found no header"),
        ("title,y\n1,2\n", {"body": "z"}, "no column 'z' for the body"),
        ("id,title\n1,A\n2,Ja, nein\n", {}, "line 3: the row has 3 cells"),
        ('id,title\n1,"A\n2,B\n', {}, "line 2: a quotation mark is not closed"),
        ("isbn;title\n9,78E+12;A\n", {}, "line 2: a spreadsheet has shortened"),
        (b"\xd0\xcf\x11\xe0", {}, "not a readable workbook"),
        ("title\nA\n".encode("utf-16-le"), {}, "NUL bytes"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "damaged"),
        (b"PK\x03\x04[Content_Types].xml", {}, "damaged"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(read, content, columns, message):
    with pytest.raises(InputError, match=message):
        read(content, columns=columns)


def test_short_rows_are_kept_and_counted(read, caplog):
    assert len(read("id,title,labels\n1,A\n2,B,X\n")) == 2
    assert "line 2: 1 row has" in caplog.text


def test_a_tsv_from_a_script_keeps_its_quotation_marks(read):
    documents = read('id\ttitle\n1\t"Ja" sagte er\n2\t"Nein\n', "a.tsv")
    assert [document.fields["title"] for document in documents] == ['"Ja" sagte er', '"Nein']


def test_labels_that_look_like_numbers_stay_text(read):
    assert read("title;labels\nA;01.10|86.20\n")[0].labels == (("01.10",), ("86.20",))


def save_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return workbook


def test_a_workbook_gives_numbers_and_dates_as_they_were_meant(tmp_path):
    path = tmp_path / "a.xlsx"
    header = ["ISBN", "Titel", "Erscheinungsdatum", "Thema 1", "Thema 2", "Thema 3"]
    workbook = save_workbook(
        path, Liste=[["Herbst"], [], header, [9783579074030, 1984, date(2019, 12, 24), 1.1, 18.1, 70]]
    )
    workbook["Liste"]["D4"].number_format = "00.00"
    workbook.save(path)
    (document,) = read_documents(path)
    assert document.fields == {"isbn": "9783579074030", "title": "1984", "published": "2019-12-24"}
    assert (document.labels, document.place) == ((("01.10",), ("18.1",), ("70",)), f"{path}, row 4")
    (document,) = read_documents(
        path, ReadOptions(taxonomy=Taxonomy.from_edges([], ["01.10", "18.10", "70"]))
    )
    assert document.labels == (("01.10",), ("18.10",), ("70",))


def test_sheets_with_the_same_header_are_read_and_others_named(tmp_path, caplog):
    header = ["id", "title"]
    save_workbook(
        tmp_path / "a.xlsx", Notes=[["Hallo"]], Spring=[header, [1, "A"]], Autumn=[header, [2, "B"]]
    )
    assert [document.text for document in read_documents(tmp_path / "a.xlsx")] == ["A", "B"]
    assert "sheet 'Notes': this sheet is not read" in caplog.text


PRICED = "ISBN;Titel;Beschreibung;Preis;Thema\n{}9783579074030;A;Ein Buch;9,90;FF\n;B;Noch eins;8;FH\n"


@pytest.mark.parametrize(
    "legend",
    [
        ";;;EUR;",
        "13-stellig;Text;max. 200 Zeichen;EUR;Code",
        "(ohne Bindestriche);;[Werbetext];;",
        "ISBN-13;title;description;price;subject",
        "---;---;---;---;---",
        "Pflichtfeld;Pflichtfeld;optional;;\n;;;in €;",
    ],
)
def test_a_row_of_units_or_formats_is_skipped_and_named(read, caplog, legend):
    found, expected = read(PRICED.format(f"{legend}\n")), read(PRICED.format(""))
    assert [(d.id, d.fields, d.labels) for d in found] == [(d.id, d.fields, d.labels) for d in expected]
    assert "line 2: skipped" in caplog.text


@pytest.mark.parametrize("row", [";[Ohne Titel];;;", ";Text;Ein Roman;;", "9783453702479;;;9,90;"])
def test_a_sparse_first_book_is_no_row_of_units(read, caplog, row):
    assert len(read(PRICED.format(f"{row}\n"))) == 3
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_first_row_with_words_for_an_isbn_is_kept_and_pointed_out(read, caplog):
    assert len(read(PRICED.format("bitte ohne Striche;wie auf dem Umschlag;;;\n"))) == 3
    assert "line 2: 'bitte ohne Striche' is not an ISBN" in caplog.text


def test_codes_that_a_spreadsheet_saved_as_numbers_get_their_zeros_back(read):
    taxonomy = Taxonomy.from_edges([], ["01", "01.10", "18.00", "100", "86.2", "86.20"])
    (document,) = read("title;labels\nA;1|1.1|18|100|86.2|10|1.10\n", taxonomy=taxonomy)
    assert [code for (code,) in document.labels] == ["01", "01.10", "18.00", "100", "86.2", "10", "1.10"]


@pytest.mark.parametrize(("cell", "is_doubtful"), [(86.2, True), ("86.2", False)])
def test_a_number_that_may_be_either_of_two_codes_is_pointed_out(tmp_path, caplog, cell, is_doubtful):
    save_workbook(tmp_path / "a.xlsx", Liste=[["title", "labels"], ["A", cell]])
    list(
        read_documents(tmp_path / "a.xlsx", ReadOptions(taxonomy=Taxonomy.from_edges([], ["86.2", "86.20"])))
    )
    assert ("row 2: the number 86.2 may be 86.2 or 86.20" in caplog.text) == is_doubtful


def test_predict_labels_each_repeated_id_and_counts_the_rows_without_text(cli, example_model, tmp_path):
    (tmp_path / "a.csv").write_text(
        "id,title\n7,Der Kommissar jagt den Mörder\n8,\n"
        "7,Die besten Rezepte zum Kochen und Backen mit frischen Zutaten und Tipps für die Küche\n",
        "utf-8",
    )
    outcome = cli("predict", example_model, tmp_path / "a.csv", "--at-least-one")
    records = [(record["id"], record["labels"][:1]) for record in map(json.loads, outcome.out.splitlines())]
    assert records == [("7", ["Belletristik"]), ("8", []), ("7", ["Ratgeber"])]
    assert re.search(r"Warning: .*\b1 .*no text", outcome.err)


@pytest.mark.parametrize(
    ("last", "is_document"),
    [
        ("Ergebnis;;;2", False),
        ("Total;;1.234,50 €;", False),
        (";Summe;;", False),
        ("9783579074030;Total;;", True),
        (";Total;9,99;Krimi", True),
    ],
)
def test_a_last_row_of_totals_is_no_document(tmp_path, caplog, last, is_document):
    (path := tmp_path / "a.csv").write_text(
        f"ISBN;Titel;Preis;Genres\n;Summe;;\n9780007232833;Nebel;9,99;Krimi\n{last}\n", encoding="utf-8"
    )
    titles = [document.fields["title"] for document in read_documents(path)]
    assert titles == ["Summe", "Nebel", *["Total"] * is_document]
    assert ("is a row of totals" in caplog.text) != is_document
