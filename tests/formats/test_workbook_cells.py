"""Workbooks as people make them."""

import re
import zipfile
from datetime import datetime
from pathlib import Path

import pytest
import xlsxwriter

from germeval import InputError, read_documents
from germeval.formats.tables.translation import GERMAN_MARK
from tests.formats.test_workbooks import assert_is_sound, first_sheet, label, parts, repack, save

CASES = Path(__file__).parent / "cases"
PAIRS = [("Roman", "Krimi"), ("Roman", "Liebe"), ("Sach", "Reise"), ("Sach", "Kochen")]
LEVELS = [[f"Buch {i}", *pair] for i, pair in enumerate(PAIRS)]
TICKS = [[f"Buch {i}", *("✓" if i == at else None for at in range(4))] for i in range(4)]


def merged(tmp_path, rows, ranges):
    return save(tmp_path, rows, lambda sheet: list(map(sheet.merge_cells, ranges.split())))


@pytest.mark.parametrize(
    ("rows", "ranges", "settings"),
    [
        ([["Titel", "Genre"], [None, "Grob", "Fein"], *LEVELS], "A1:A2 B1:C1", {}),
        ([["Titel", "Genre"], [None, "Grob", "Fein"], *LEVELS], "", {}),
        ([["Titel", "Einordnung"], [None, "Ebene 1", "Ebene 2"], *LEVELS], "A1:A2 B1:C1", {}),
        ([[None, "Genre"], ["Titel", "Grob", "Fein", "Preis"], *([*row, 9] for row in LEVELS)], "B1:C1", {}),
        ([["Genres"], ["Titel", "Kategorie"], [None, "Haupt", "Unter"], *LEVELS], "A1:C1 A2:A3 B2:C2", {}),
        ([["Titel", "Sparte"], [None, "A", "B"], *LEVELS], "A1:A2 B1:C1", {"columns": {"labels": "Sparte"}}),
        ([["Titel", "Sparte"], [None, "Grob", "Fein"], *LEVELS], "A1:A2 B1:C1", {"levels": ["Grob", "Fein"]}),
        (
            [["Titel", "Genre"], [None, "Roman", None, "Sach"], [None, *dict(map(reversed, PAIRS))], *TICKS],
            "A1:A3 B1:E1 B2:C2 D2:E2",
            {},
        ),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("output", ["out.xlsx", "out.csv"])
def test_a_header_of_several_rows_is_read_and_so_is_the_labelled_table(
    tmp_path, rows, ranges, settings, output
):
    source = merged(tmp_path, rows, ranges)
    labelled = label(source, output, **settings)
    for path in (source, labelled):
        assert [document.labels for document in read_documents(path, **settings)] == [
            (pair,) for pair in PAIRS
        ]
    assert [d.labels for d in read_documents(labelled, predictions=True, **settings)] == [(("01.10",),)] * 4


@pytest.mark.parametrize(("yes", "no"), ["YN", "jn", "x-", "☒☐", ("●", None), ("oui", "non"), ("ü", None)])
def test_marks_below_a_merged_heading_are_never_the_labels(tmp_path, yes, no):
    chosen = ["A", "BC", "AB", "C"]
    rows = [[f"Buch {names}", *(yes if name in names else no for name in "ABC")] for names in chosen]
    source = merged(tmp_path, [["Titel", "Genre"], [None, *"ABC"], *rows], "A1:A2 B1:D1")
    if yes in ("oui", "ü"):
        with pytest.raises(InputError, match=f"row 3: .* '{yes}'. Write 1 or 0"):
            list(read_documents(source))
    else:
        assert ["".join(name for (name,) in d.labels) for d in read_documents(source)] == chosen


def test_a_merged_row_of_notes_gives_no_label_and_a_tall_row_is_one_document(tmp_path):
    rows = [["Titel", "Genre"], ["Krimis im Herbst"], ["A", "Krimi"], [], ["B", "Liebe"], [None, "Reise"]]
    documents = read_documents(merged(tmp_path, rows, "A2:B2 A3:A4 B3:B4 A5:A6"))
    assert [(d.text, *d.labels) for d in documents][1:] == [
        ("A", ("Krimi",)),
        ("B", ("Liebe",)),
        ("B", ("Reise",)),
    ]


def test_cells_are_read_as_shown_wherever_the_table_starts(tmp_path):
    def change(sheet):
        for cell, shown in (("C4", "00000"), ("F4", "0.00"), ("G4", "00.00")):
            sheet[cell].number_format = shown

    header = [None, None, "id", "title", "published", "Thema 1", "Thema 2", "Thema 3"]
    row = [None, None, 123, True, datetime(2019, 12, 24, 9, 30), 24.1, 1.125, "#N/A"]
    (document,) = read_documents(source := save(tmp_path, [[], [], header, row], change))
    assert (document.id, document.place) == ("00123", f"{source}, row 4")
    assert document.fields == {"title": "True", "published": "2019-12-24"}
    assert document.labels == (("24.10",), ("01.125",))


def test_a_hidden_sheet_is_read_only_by_its_name(tmp_path):
    def change(sheet):
        sheet.parent.copy_worksheet(sheet).sheet_state = "hidden"

    source = save(tmp_path, change=change)
    assert {document.sheet_row.sheet for document in read_documents(source)} == {"Sheet"}
    assert len(list(read_documents(source, sheet="Sheet Copy"))) == 3


def test_a_stray_cell_far_down_is_read_and_one_in_the_far_corner_is_refused(tmp_path):
    assert len(list(read_documents(save(tmp_path, change=lambda sheet: sheet.cell(200_000, 2, "x"))))) == 4
    with pytest.raises(InputError, match="reaches CV900000"):
        list(read_documents(save(tmp_path, change=lambda sheet: sheet.cell(900_000, 100, "x"))))


def test_one_long_text_in_very_many_cells_is_past_the_limit(tmp_path):
    with xlsxwriter.Workbook(source := tmp_path / "in.xlsx") as workbook:
        workbook.add_worksheet().write_column(0, 0, ["title", *"x" * 200])
    strings = parts(source)["xl/sharedStrings.xml"].replace(b">x<", b">" + b"x" * 2_000_000 + b"<")
    repack(source, {"xl/sharedStrings.xml": strings})
    with zipfile.ZipFile(packed := tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts(source).items():
            archive.writestr(name, data)
    with pytest.raises(InputError, match="200 times its size"):
        list(read_documents(packed))


def test_merged_rows_of_an_open_document_file_are_refused(tmp_path):
    (path := tmp_path / "a.ods").write_bytes((CASES / "other-workbooks" / "plain.ods").read_bytes())
    content = parts(path)["content.xml"].replace(b"-cell ", b'-cell table:number-rows-spanned="2" ', 1)
    repack(path, {"content.xml": content})
    with pytest.raises(InputError, match=r"merged cells.*Save it as \.xlsx"):
        list(read_documents(path))


@pytest.mark.filterwarnings("ignore:.*extension is not supported:UserWarning:openpyxl")
@pytest.mark.parametrize(
    ("file", "is_copied"),
    [("workbooks/table.xlsx", True), ("workbooks/strict.xlsx", False), ("other-workbooks/merged.xls", False)],
)
def test_any_workbook_is_labelled(tmp_path, caplog, file, is_copied):
    (source := tmp_path / Path(file).name).write_bytes((CASES / file).read_bytes())
    texts = [document.text for document in read_documents(source)]
    assert_is_sound(output := label(source))
    assert texts and [document.text for document in read_documents(output)] == texts
    assert caplog.text == "" if is_copied else "a new workbook" in caplog.text


def test_our_columns_get_free_names_and_are_found_again(tmp_path):
    (source := tmp_path / "in.xlsx").write_bytes((CASES / "workbooks" / "duplicate-name.xlsx").read_bytes())
    once = label(source, "once.xlsx", review=True)
    for path in (once, label(once, review=True)):
        assert_is_sound(path)
        names = [cell.value.lower() for cell in first_sheet(path)[1]]
        assert len(set(names)) == len(names) == first_sheet(once).max_column
        # The user's own germeval_status says "accepted", which is no editor's verdict.
        assert not any(document.is_checked for document in read_documents(path))


def test_styles_that_the_workbook_does_not_refer_to_are_left_alone(tmp_path):
    name, source = "xl/_rels/workbook.xml.rels", save(tmp_path)
    repack(source, {name: re.sub(rb"<Relationship [^>]*styles[^>]*>", b"", parts(source)[name])})
    assert parts(label(source))["xl/styles.xml"] == parts(source)["xl/styles.xml"]


@pytest.mark.parametrize("heading", ["reviewed_labels", GERMAN_MARK, "Notiz"])
@pytest.mark.parametrize("is_in_pieces", [False, True])
def test_a_workbook_is_backed_up_if_it_has_an_editors_column(tmp_path, heading, is_in_pieces):
    with xlsxwriter.Workbook(tmp_path / "out.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["title", "" if is_in_pieces else heading])
        if is_in_pieces:
            sheet.write_rich_string(0, 1, heading[:3], workbook.add_format({"bold": True}), heading[3:])
    label(save(tmp_path))
    assert (tmp_path / "out.backup-1.xlsx").exists() == (heading != "Notiz")


def test_a_copy_stays_within_excels_number_of_cell_formats(tmp_path, monkeypatch):
    monkeypatch.setattr("germeval.formats.excel.styles._MAX_FORMATS", 120)
    with xlsxwriter.Workbook(source := tmp_path / "in.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for row, text in enumerate(["title", *["Mord"] * 100]):
            sheet.write(row, 0, text, workbook.add_format({"font_color": f"#{row:06X}"}))
    styles = parts(output := label(source, review=True))["xl/styles.xml"]
    assert 120 <= int(re.search(rb'<cellXfs count="(\d+)"', styles)[1]) < 130
    assert_is_sound(output)
