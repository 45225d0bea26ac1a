"""What stops a reading, what only warns, and what is ordinary."""

import gzip
import logging
import re

import openpyxl
import pytest
import xlsxwriter

from germeval import InputError, ReadOptions, read_documents, read_taxonomy
from germeval.corpus import NoLabels, build_corpus

BLURB = "Ein langer Text über vieles. " * 5


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "a").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(tmp_path / "a", ReadOptions(**options)))

    return read


def labels(documents):
    return [["/".join(path) for path in document.labels] for document in documents]


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (f"title,body,Inhalt\nA,,{BLURB}\n", '{"body": "Inhalt"}', {"columns": {"body": "Inhalt"}}),
        ("id,Satz\n1,kurz\n", "no text was found", {"columns": {"body": "Satz"}}),
        ("title\nKÃ¤se\nMÃ¶rder\n", "'Ã¤' for 'ä'", {"encoding": "utf-8"}),
        (b"title\n" + "Käse\n".encode() * 100_000 + b"M\xfcll\n", "line 100002", {"encoding": "cp1252"}),
        ("text,Level 1,Level 2\nx,,Krimi\n", "line 2", {"columns": {"labels": "Level"}}),
        (
            "text,Thema 1,Thema 2\n" + "x,A,a\ny,A,b\nz,B,c\n" * 10,
            '`levels=["Thema 1", "Thema 2"]`',
            {"levels": ["Thema 1", "Thema 2"]},
        ),
        (
            "text,Genre 1,Genre 2\n" + "x,A,B\ny,A,C\n" * 100 + "z,B,A\n" * 100,
            "may hold several labels",
            {"columns": {"labels": ["Genre 1", "Genre 2"]}},
        ),
    ],
    ids=range(7),
)
def test_a_doubtful_reading_stops_until_a_parameter_settles_it(read, content, message, options):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content)
    assert read(content, **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x89PNG\r\n\x1a\n", "a picture"),
        (b"\xff\xd8\xff\xe0", "a picture"),
        (b"%PDF-1.4", "a PDF"),
        ("000000794 LDR   L 00000nam^^2200000^a^4500\n000000794 24510 L $$aHeat\n", "Aleph sequential"),
        ('{"leader": "00000nam a2200000 a 4500", "fields": [{"001": "7"}]}', "MARC-in-JSON"),
        (b"PAR1\x15\x04 and no more", "Parquet file is damaged"),
        (gzip.compress(b"\n" * 10), "nothing but empty lines"),
        (gzip.compress(b"\n" * 10_000_000), "over 500,000 empty lines in a row"),
        ('{"title": "A", "x": ' + "[" * 300 + "]" * 300 + "}", "line 1: .*200 nested"),
        ("text,label1,label2\nx,1,0\ny,0,0\nz,1,1.0\nTotal,2,1\n", "line 5: .*'2'"),
        ("text,label1,label2\n" + "x,1,0\n" * 200 + "y,2,0\n", "line 202: .*'2'"),
        ('{"text": "x", "labels": [1, 0, 0]}\n' * 200 + '{"text": "x", "labels": [1]}', "line 201"),
        ('id\ttitle\n1\t"A ""B"""\n' + "2\tC\n" * 1000 + '3\t"D\n4\tE"\n', "line 1003: .*swallow"),
    ],
    ids=range(13),
)
def test_what_cannot_be_read_is_called_what_it_is(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_model_is_neither_documents_nor_a_taxonomy(example_model):
    for read in (read_taxonomy, lambda path: list(read_documents(path))):
        with pytest.raises(InputError, match="this is a model"):
            read(example_model)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("title,Thema,Thema weitere\nA,FF,FH\n", "no labels are read from 'Thema weitere'"),
        ("title,Thema,Qualifier\nA,FF,1DFG\n", "no labels are read from 'Qualifier'"),
        ("title,Thema,toxic,rude,ET\nA,FF,0,1,03/2024\n", "'ET' is not read"),
        ("title,labels\nA,F\nB,FF\nC,FFH\nD,FH\n", "look nested"),
    ],
)
def test_a_reading_that_may_be_right_gets_a_warning(read, caplog, content, warning):
    build_corpus(read(content))
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("text,label\nx,0\ny,1\n", [["0"], ["1"]]),
        ('{"text": "x", "labels": [0]}\n{"text": "y", "labels": [0, 1]}', [["0"], ["0", "1"]]),
        ("text,label\nx,[Ohne]\ny,Kunst (alt)\nz,[1990er]\n", [["[Ohne]"], ["Kunst (alt)"], ["[1990er]"]]),
        ("text,label\nx,['a' 'b']\ny,[]\nz,[01.10]\n", [["a", "b"], [], ["01.10"]]),
        ('text,label\nx,"Kunst, Musik"\ny,Musik\n', [["Kunst, Musik"], ["Musik"]]),
        ('text,label\nx,"a, b"\ny,b\nz,a\n', [["a", "b"], ["b"], ["a"]]),
        ("text,label\nx,R&D; a &amp; b\n", [["R&D", "a &amp; b"]]),
        ("text,Genre 1,Genre 2\nx,A,B\ny,A,C\nz,B,\n", [["A", "B"], ["A", "C"], ["B"]]),
        ('id\ttitle\tlabels\n1\t"A\nB"\tx\n', [["x"]]),
        ("id\ttitle\tlabels\n" + "1\tA\t\n" * 1500 + '2\t"B\tx\n3\tC"\ty\n', [[]] * 1500 + [["x"], ["y"]]),
    ],
    ids=range(10),
)
def test_ordinary_labels_pass_without_a_warning(read, caplog, content, expected):
    assert labels(read(content)) == expected
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_row_of_zeros_is_a_negative_example(read):
    documents = read("text,toxic,rude\nx,1,0\ny,0,0\nz,,\n", columns={"labels": ["toxic", "rude"]})
    assert [type(document.labels) for document in documents] == [tuple, NoLabels, tuple]
    assert [document.text for document in build_corpus(documents).documents] == ["x", "y"]


@pytest.mark.parametrize("program", ["openpyxl", "xlsxwriter"])
@pytest.mark.parametrize(("heading", "is_read"), [("body", True), ("price", False)])
def test_a_formula_without_a_value_stops_only_where_it_is_read(tmp_path, program, heading, is_read):
    path, rows = tmp_path / "a.xlsx", [["title", heading], ["A", "B"], ["C", "=A3&A2"]]
    if program == "openpyxl":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    else:
        with xlsxwriter.Workbook(path) as workbook:
            sheet = workbook.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    if is_read:
        with pytest.raises(InputError, match="cell B3: this formula has no value"):
            list(read_documents(path))
    else:
        assert [document.text for document in read_documents(path)] == ["A", "C"]


def test_a_sheet_is_chosen_by_name(tmp_path, cli):
    workbook = openpyxl.Workbook()
    for title, rows in {"Alt": [["title", "labels"], ["A", "x"]], "Neu": [["title"], ["B"]]}.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    (example,) = cli("check", tmp_path / "a.xlsx", "--sheet", "neu", "--json").json["examples"]
    assert example["fields"] == {"title": "B"}
    assert "Set --sheet to one of" in cli("check", tmp_path / "a.xlsx", "--sheet", "x").err


def test_a_heading_in_advice_is_quoted_for_the_shell_and_steers_no_terminal(tmp_path, cli):
    (tmp_path / "a.csv").write_text(f'title;"Text, lang: \x1b[2J"\nA;{BLURB}\n', "utf-8")
    outcome = cli("check", tmp_path / "a.csv")
    assert "--column 'body=Text, lang: " in outcome.err
    assert "\x1b" not in outcome.err
