"""The user's workbook comes back with our columns. Other libraries make it, and openpyxl judges it."""

import gzip
import logging
import re
import shutil
import subprocess
import zipfile
from dataclasses import replace
from datetime import date

import openpyxl
import pytest
import xlsxwriter
from lxml import etree
from openpyxl.utils.escape import unescape

from germeval.documents import Prediction
from germeval.errors import InputError
from germeval.formats import ReadOptions, read_documents, write_predictions
from germeval.formats.tables.added_columns import MAX_CHOICES
from germeval.taxonomy import Taxonomy

NAMES = {"F": "Belletristik", "FF": "Krimi", "01.10": "Garten", "W": "Freizeit"}
TAXONOMY = Taxonomy.from_edges([("F", "FF"), ("W", "01.10")], names=NAMES)
CHOICES = ["Belletristik [F]", "Krimi [FF]", "Freizeit [W]", "Garten [01.10]"]
PREDICTED = ["predicted_labels", "predicted_ids", "probabilities", "main_subject"]
HEADER = ["ISBN", "Titel", "Klappentext"]
BOOKS = [
    [9783579074030, "Mord im Moor", "Ein Mord."],
    [9783453702479, "Rosen", "Alles über Rosen."],
    [9783442156917, "Mord am Meer", "Noch ein Mord."],
]
LABELS = ["Krimi", "Garten", "Krimi"]
SHEET = "xl/worksheets/sheet1.xml"


def predictions(documents, review=False):
    for document in documents:
        labels = ["F", "FF"] if "Mord" in document.text else ["W", "01.10"]
        prediction = Prediction(document.id, labels, labels[:1], dict.fromkeys(labels, 0.5), main=labels[1])
        yield document, replace(prediction, status="review", priority=0.25) if review else prediction


def label(source, name="out.xlsx", review=False, taxonomy=TAXONOMY, **options):
    output, options = source.with_name(name), ReadOptions(taxonomy=taxonomy, **options)
    write_predictions(
        output, predictions(read_documents(source, options), review), taxonomy, sources=[source]
    )
    return output


def save(tmp_path, rows=(HEADER, *BOOKS), change=None):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    if change:
        change(workbook.active)
    workbook.save(tmp_path / "in.xlsx")
    return tmp_path / "in.xlsx"


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(path, changed):
    content = parts(path) | changed
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in content.items():
            archive.writestr(name, data)


def first_sheet(path):
    return openpyxl.load_workbook(path).worksheets[0]


def column(sheet, name, header=1):
    at = [cell.value for cell in sheet[header]].index(name)
    return [row[at] for row in sheet.iter_rows(min_row=header + 1)]


def values(cells):
    return [cell.value for cell in cells]


def assert_is_sound(path):
    """What Excel takes for damage, and openpyxl lets pass."""
    content = parts(path)
    for declared in etree.fromstring(content["[Content_Types].xml"]).iterfind("{*}Override"):
        assert declared.get("PartName")[1:] in content
    for link in etree.fromstring(content["xl/_rels/workbook.xml.rels"]):
        assert f"xl/{link.get('Target')}".replace("xl//", "") in content
    order = "sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetProtection autoFilter mergeCells "
    order += (
        "conditionalFormatting dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter "
    )
    order += "drawing legacyDrawing tableParts extLst"
    for name in filter(re.compile(r"xl/worksheets/\w+\.xml").fullmatch, content):
        sheet = etree.fromstring(content[name])
        tags = [etree.QName(each).localname for each in sheet]
        assert tags == sorted(tags, key=order.split().index)
        covered = [
            at
            for span in sheet.iterfind("{*}cols/*")
            for at in range(int(span.get("min")), int(span.get("max")) + 1)
        ]
        assert covered == sorted(set(covered))
        places = [openpyxl.utils.coordinate_to_tuple(cell.get("r")) for cell in sheet.iter("{*}c")]
        assert places == sorted(set(places))
    for sheet in openpyxl.load_workbook(path):
        for table in sheet.tables.values():
            assert table.column_names == values(sheet[table.ref][0])
            assert len({each.id for each in table.tableColumns}) == len(table.tableColumns)


def assert_keeps(source, output):
    for data_only in (False, True):
        before, after = (openpyxl.load_workbook(path, data_only=data_only) for path in (source, output))
        assert after.sheetnames[: len(before.sheetnames)] == before.sheetnames
        for sheet in before:
            copy = after[sheet.title]
            assert (copy.merged_cells, copy.freeze_panes) == (sheet.merged_cells, sheet.freeze_panes)
            assert [each.sqref for each in copy.conditional_formatting] == [
                each.sqref for each in sheet.conditional_formatting
            ]
            assert all(
                rule in copy.data_validations.dataValidation for rule in sheet.data_validations.dataValidation
            )
            for letter, old in sheet.column_dimensions.items():
                assert copy.column_dimensions[letter].width == old.width
            for number, old in sheet.row_dimensions.items():
                assert copy.row_dimensions[number].height == old.height
            for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value is not None):
                for name in ("value", "number_format", "font", "fill", "border", "alignment", "hyperlink"):
                    assert repr(getattr(copy[cell.coordinate], name)) == repr(getattr(cell, name))
    assert_is_sound(output)


@pytest.fixture
def season(tmp_path):
    """Three sheets. The titles are an Excel table below a heading, with an empty row and a chart."""
    with xlsxwriter.Workbook(tmp_path / "season.xlsx") as workbook:
        titles, sums, rates = map(workbook.add_worksheet, ["Herbst '26", "Summen", "Sätze"])
        bold = workbook.add_format({"bold": True, "bg_color": "#224466", "font_color": "white"})
        euro = workbook.add_format({"num_format": "0.00 €", "align": "right", "border": 1, "valign": "top"})
        day = workbook.add_format({"num_format": "dd.mm.yyyy"})
        titles.merge_range("A1:H1", "Herbstprogramm", bold)
        columns = [{"header": name, "header_format": bold} for name in [*HEADER, "Datum", "Netto", "Brutto"]]
        titles.add_table("A3:F7", {"columns": columns})
        for row, book in zip((3, 4, 6), BOOKS, strict=True):
            titles.write_row(row, 0, book)
            titles.write_datetime(row, 3, date(2026, 9, row), day)
            titles.write_number(row, 4, 10 * row, euro)
            titles.write_formula(row, 5, f"=E{row + 1}*(1+Steuer)", euro, 15 * row)
        titles.write_url("B5", "https://example.org/", string="Rosen")
        titles.write_comment("B4", "Cover fehlt")
        titles.set_column("B:C", 33)
        titles.set_row(3, 40)
        titles.freeze_panes(3, 1)
        titles.conditional_format("E4:E7", {"type": "data_bar"})
        titles.data_validation("E4:E7", {"validate": "decimal", "criteria": ">", "value": 0})
        chart = workbook.add_chart({"type": "bar"})
        chart.add_series({"values": ["Summen", 0, 1, 0, 1]})
        titles.insert_chart("H3", chart)
        sums.write("A1", "Umsatz", bold)
        sums.write_formula("B1", "=SUM('Herbst ''26'!F4:F7)", euro, 195)
        rates.write_number("A1", 0.5, workbook.add_format({"num_format": "0%"}))
        workbook.define_name("Steuer", "=Sätze!$A$1")
    return tmp_path / "season.xlsx"


@pytest.mark.parametrize("review", [False, True])
def test_three_sheets_come_back_with_every_cell_formula_and_format(season, review):
    output = label(season, review=review)
    assert_keeps(season, output)
    assert openpyxl.load_workbook(output, data_only=True)["Summen"]["B1"].value == 195
    sheet = first_sheet(output)
    assert values(column(sheet, "main_subject", 3)) == ["Krimi", "Garten", None, "Krimi"]
    assert sheet["G3"].font.b and (sheet["G4"].border.left.style, sheet["G4"].alignment.horizontal) == (
        "thin",
        None,
    )
    table, n_added = sheet.tables["Table1"], sheet.max_column - 6
    assert table.ref == table.autoFilter.ref == f"A3:{sheet.cell(7, sheet.max_column).coordinate}"
    assert sheet._charts[0].anchor._from.col == 7 + n_added
    before, after = parts(season), parts(output)
    edited = {
        SHEET,
        "xl/tables/table1.xml",
        "xl/drawings/drawing1.xml",
        "xl/styles.xml",
        "[Content_Types].xml",
    }
    edited |= {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} if review else set()
    assert {name for name in before if before[name] != after[name]} <= edited


@pytest.mark.filterwarnings("ignore:.*extension is not supported")
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_a_review_and_what_it_saves_is_reviewed_again(season, tmp_path):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "saved"]
    subprocess.run([*convert, label(season, review=True)], check=True, capture_output=True)
    saved = tmp_path / "saved" / "out.xlsx"
    assert values(column(first_sheet(saved), "main_subject", 3)) == ["Krimi", "Garten", None, "Krimi"]
    again = label(saved, "again.xlsx", review=True)
    assert_is_sound(again)
    assert list(first_sheet(again).values) == list(first_sheet(saved).values)
    assert len(first_sheet(again).data_validations.dataValidation) == 3


@pytest.mark.parametrize("review", [False, True])
def test_a_second_run_changes_nothing(season, review):
    once = label(season, "once.xlsx", review)
    before, after = parts(once), parts(label(once, "twice.xlsx", review))
    assert before.keys() == after.keys()
    assert {name for name in before if before[name] != after[name]} <= {
        "xl/workbook.xml",
        "[Content_Types].xml",
    }
    assert b'calcId="0"' in after["xl/workbook.xml"]


def test_columns_of_another_kind_of_run_are_replaced_and_the_others_stay_in_place(season):
    predicted = label(season, "predicted.xlsx")
    reviewed = label(predicted, "reviewed.xlsx", review=True)
    again = label(reviewed, "again.xlsx")
    for path in (reviewed, again):
        assert_keeps(season, path)
        assert values(first_sheet(path)[3][6:10]) == ["reviewed_labels", *PREDICTED[1:]]
        read = read_documents(path, ReadOptions(predictions=True))
        assert [document.labels for document in read] == [(("FF",),), (("01.10",),), (("FF",),)]
    assert "predicted_labels" not in values(first_sheet(reviewed)[3])
    assert values(first_sheet(again)[3][10:12]) == ["predicted_labels", "column 12"]
    assert not any(values(first_sheet(again)[4][11:]))


def test_an_editors_cells_and_notes_outlast_another_review(tmp_path):
    reviewed = label(save(tmp_path), "reviewed.xlsx", review=True)
    sheet = first_sheet(reviewed)
    column(sheet, "reviewed_labels")[0].value = "Krimi | Garten"
    column(sheet, "main_subject")[0].value = "Garten [01.10]"
    column(sheet, "main_subject")[0].font = openpyxl.styles.Font(italic=True)
    sheet.cell(1, sheet.max_column + 1, "Notiz").offset(1).value = "geprüft von AK"
    sheet.parent.save(reviewed)
    again = label(reviewed, review=True)
    copy = first_sheet(again)
    assert values(copy[1]) == values(sheet[1]) and column(copy, "main_subject")[0].font.i
    assert values(column(copy, "Notiz")) == ["geprüft von AK", None, None]
    read = list(read_documents(again, ReadOptions(taxonomy=TAXONOMY)))
    assert [document.is_checked for document in read] == [True, False, False]
    assert [TAXONOMY.labels[TAXONOMY.find(path)[0]] for path in (*read[0].labels, read[0].main)] == [
        "FF",
        "01.10",
        "01.10",
    ]


def test_a_formula_in_a_column_of_ours_is_reported_and_leaves_the_calculation_chain(tmp_path, caplog):
    source = save(tmp_path, [[*HEADER, *PREDICTED], [*BOOKS[0], "Alt", "A", "=1/2", "Alt"]])
    content = parts(source)
    kind = b"http://schemas.openxmlformats.org/officeDocument/2006/relationships/calcChain"
    link = b'<Relationship Id="chain" Type="%s" Target="calcChain.xml"/></Rel' % kind
    links = {"xl/_rels/workbook.xml.rels": content["xl/_rels/workbook.xml.rels"].replace(b"</Rel", link)}
    repack(source, links | {"xl/calcChain.xml": b'<calcChain><c r="F2" i="1"/></calcChain>'})
    output = label(source)
    assert values(first_sheet(output)[2][3:]) == ["Krimi", "FF", "0.50", "Krimi"]
    assert "1 formula is not kept" in caplog.text and "F2" in caplog.text
    assert "xl/calcChain.xml" not in parts(output)
    assert_is_sound(output)


def test_rows_that_hold_no_document_get_no_labels_and_are_skipped_again(tmp_path):
    legend = ["13-stellig", "Text", "Text"]
    output = label(save(tmp_path, [["Herbst"], [], HEADER, legend, BOOKS[0], [], HEADER, *BOOKS[1:]]))
    expected = [None, "Krimi", None, "main_subject", "Garten", "Krimi"]
    assert values(column(first_sheet(output), "main_subject", 3)) == expected
    assert [document.id for document in read_documents(output)] == [str(book[0]) for book in BOOKS]


def test_cells_to_the_right_stay_and_a_filter_that_cannot_reach_ours_is_reported(tmp_path, caplog):
    def change(sheet):
        sheet["E3"], sheet.auto_filter.ref = "=1+1", "A1:C4"
        sheet.merge_cells("E2:F2")

    output = label(source := save(tmp_path, change=change))
    assert_keeps(source, output)
    assert values(first_sheet(output)[1]) == [*HEADER, None, None, None, *PREDICTED]
    assert first_sheet(output).auto_filter.ref == "A1:C4" and "Extend it before you sort" in caplog.text


def test_a_filter_grows_and_formats_without_values_make_way(tmp_path, caplog):
    def change(sheet):
        sheet.auto_filter.ref = "A1:C4"
        sheet.column_dimensions.group("D", "XFD", hidden=True)
        sheet["E2"].number_format = sheet["Z2"].number_format = "0%"

    output = label(save(tmp_path, change=change))
    sheet = first_sheet(output)
    assert sheet.auto_filter.ref == "A1:G4" and b"$A$1:$G$4" in parts(output)["xl/workbook.xml"]
    assert [sheet.column_dimensions[letter].hidden for letter in "DEFGH"] == [False] * 4 + [True]
    assert (sheet["E2"].value, sheet["Z2"].number_format, caplog.text) == ("FF", "0%", "")
    assert_is_sound(output)


def test_the_totals_of_a_table_get_no_labels(tmp_path):
    with xlsxwriter.Workbook(source := tmp_path / "in.xlsx") as workbook:
        columns = [
            {"header": "ISBN"},
            {"header": "Titel", "total_string": "Summe"},
            {"header": "Klappentext"},
        ]
        workbook.add_worksheet().add_table("A1:C5", {"columns": columns, "data": BOOKS, "total_row": True})
    assert_keeps(source, output := label(source))
    assert values(column(first_sheet(output), "main_subject")) == [*LABELS, None]


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: etree.tostring(etree.fromstring(xml), pretty_print=True, encoding="UTF-16"),
    ],
    ids=["without places", "with a prefix", "indented UTF-16"],
)
def test_any_spelling_of_the_xml_is_copied(tmp_path, rewrite):
    source = save(tmp_path)
    repack(source, {SHEET: rewrite(parts(source)[SHEET])})
    assert_keeps(source, output := label(source, review=True))
    assert values(column(first_sheet(output), "main_subject")) == LABELS


def test_a_workbook_without_styles_is_copied(tmp_path):
    content = parts(source := save(tmp_path))
    with zipfile.ZipFile(source, "w") as archive:
        for name in content.keys() - {"xl/styles.xml"}:
            archive.writestr(name, content[name])
    assert values(column(first_sheet(label(source, review=True)), "main_subject")) == LABELS


@pytest.mark.parametrize("name", ["=1+1", "a\x01b\ufffe", "_x0041_", "<r>&amp;</r>", "007"])
def test_a_label_stays_text(tmp_path, name):
    taxonomy = Taxonomy.from_edges([("F", "FF"), ("W", "01.10")], names=NAMES | {"FF": name})
    cell = column(first_sheet(label(save(tmp_path), taxonomy=taxonomy)), "main_subject")[0]
    # A name with a semicolon stands in quotes, so that it is read back as one label.
    assert (unescape(cell.value), cell.data_type) == (f'"{name}"' if ";" in name else name, "s")


def test_a_column_of_the_same_name_stays_and_positions_become_ids(tmp_path):
    source = save(tmp_path, [["Titel", "Status"], ["Mord", "neu"], ["Rosen", "alt"]])
    once = label(source, "once.xlsx", review=True)
    for path in (once, label(once, review=True)):
        assert_keeps(source, path)
        sheet = first_sheet(path)
        assert values(sheet[1]) == values(first_sheet(once)[1])
        assert values(column(sheet, "id")) == ["1", "2"]
        assert values(column(sheet, "germeval_status")) == ["review"] * 2


def test_each_sheet_that_was_read_is_labelled_and_the_labelled_one_is_read_back(tmp_path, caplog):
    def change(sheet):
        sheet.parent.copy_worksheet(sheet).title = "Herbst"
        backlist = sheet.parent.create_sheet("Backlist")
        backlist.append([*HEADER, "Autor", "Genre"])
        backlist.append([9783579074030, "Alt", "Text", "Bo Ek", "Krimi"])

    source = save(tmp_path, change=change)
    output = label(source, review=True, sheet="herbst")
    assert [sheet.max_column > 5 for sheet in openpyxl.load_workbook(output)] == [False, True, False, False]
    for sheet in (None, "a sheet of another input"):
        assert [d.sheet_row.sheet for d in read_documents(output, ReadOptions(sheet=sheet))] == ["Herbst"] * 3
    assert "there is no sheet 'a sheet of another input'" in caplog.text
    list(read_documents(output, ReadOptions(sheet="Backlist")))
    assert "its review sheet is not read" in caplog.text
    source = save(tmp_path, change=lambda sheet: sheet.parent.copy_worksheet(sheet))
    for sheet in openpyxl.load_workbook(label(source, "both.xlsx")):
        assert values(column(sheet, "main_subject")) == LABELS


def test_documents_find_their_rows_in_any_order_and_a_stranger_is_refused(tmp_path):
    documents = list(read_documents(source := save(tmp_path)))
    write_predictions(tmp_path / "out.xlsx", predictions(documents[:0:-1]), TAXONOMY, sources=[source])
    assert values(column(first_sheet(tmp_path / "out.xlsx"), "main_subject")) == [None, *LABELS[1:]]
    documents[1].sheet_row = None
    with pytest.raises(InputError, match="is not from"):
        write_predictions(tmp_path / "mixed.xlsx", predictions(documents), TAXONOMY, sources=[source])


@pytest.mark.parametrize("cause", ["several inputs", "pipe", "no header", "has changed"])
def test_a_workbook_that_cannot_be_copied_gives_a_new_one_and_says_why(tmp_path, caplog, cause):
    source = save(tmp_path, BOOKS if cause == "no header" else [HEADER, *BOOKS])
    documents = list(read_documents(source, ReadOptions({"body": 3} if cause == "no header" else {})))
    if cause == "has changed":
        save(tmp_path, [HEADER, *BOOKS[1:]])
    sources = {"several inputs": [source, source], "pipe": ["-"]}.get(cause, [source])
    write_predictions(tmp_path / "out.xlsx", predictions(documents), TAXONOMY, sources=sources)
    sheet = first_sheet(tmp_path / "out.xlsx")
    assert (sheet.title, values(column(sheet, "main_subject"))) == ("Labels", LABELS)
    assert re.search(f"a new workbook.*{cause}", caplog.text)


def test_a_gzipped_workbook_is_copied(season):
    (packed := season.with_suffix(".xlsx.gz")).write_bytes(gzip.compress(season.read_bytes()))
    assert_keeps(season, label(packed))


def test_macros_are_left_out_with_a_notice(tmp_path, caplog):
    (tmp_path / "macros.bin").write_bytes(b"macros")
    with xlsxwriter.Workbook(source := tmp_path / "in.xlsm") as workbook:
        workbook.add_vba_project(str(tmp_path / "macros.bin"))
        workbook.add_worksheet().add_table(
            "A1:C4", {"columns": [{"header": n} for n in HEADER], "data": BOOKS}
        )
    assert_keeps(source, output := label(source))
    assert "macros are not kept" in caplog.text and "xl/vbaProject.bin" not in parts(output)
    assert b"macroEnabled" not in parts(output)["[Content_Types].xml"]


def test_a_damaged_part_stops_the_copy(tmp_path):
    repack(source := save(tmp_path), {"xl/media/cover.png": b"a cover"})
    source.write_bytes(source.read_bytes().replace(b"a cover", b"b cover"))
    with pytest.raises(InputError, match="not a readable workbook"):
        label(source)
    assert list(tmp_path.iterdir()) == [source]


@pytest.fixture(params=["copied", "new"])
def titles(request, tmp_path):
    (tmp_path / "in.csv").write_text("\n".join(";".join(map(str, row)) for row in [HEADER, *BOOKS]), "utf-8")
    return save(tmp_path) if request.param == "copied" else tmp_path / "in.csv"


def test_a_review_offers_the_labels_and_allows_other_entries(titles, caplog):
    workbook = openpyxl.load_workbook(output := label(titles, review=True))
    sheet, rules = workbook.worksheets[0], workbook.worksheets[0].data_validations.dataValidation
    for rule, name in zip(rules, ["reviewed_labels", "main_subject"], strict=True):
        assert all(
            cell.coordinate in rule.sqref and cell.number_format == "@" for cell in column(sheet, name)
        )
        assert (rule.type, rule.showErrorMessage, rule.showDropDown) == ("list", False, False)
        ((title, area),) = workbook.defined_names[rule.formula1].destinations
        assert [cell.value for (cell,) in workbook[title][area]] == CHOICES
    assert workbook[title].sheet_state == "hidden"
    workbook[title].sheet_state = "visible"
    column(sheet, "reviewed_labels")[0].value = CHOICES[3]
    workbook.save(output)
    picked, *others = read_documents(output, ReadOptions(taxonomy=TAXONOMY))
    assert (picked.labels, picked.is_checked, len(others), caplog.text) == ((("01.10",),), True, 2, "")


def test_a_very_large_taxonomy_is_not_offered(titles, caplog):
    caplog.set_level(logging.INFO)
    edges = [("F", "FF"), ("W", "01.10"), *(("W", f"W{n}") for n in range(MAX_CHOICES))]
    workbook = openpyxl.load_workbook(label(titles, review=True, taxonomy=Taxonomy.from_edges(edges)))
    assert (len(workbook.worksheets), workbook.active.data_validations.count) == (1, 0)
    assert "no drop-down list" in caplog.text


def test_an_editor_can_type_in_a_protected_sheet(tmp_path):
    sheet = first_sheet(label(save(tmp_path, change=lambda sheet: sheet.protection.enable()), review=True))
    unlocked = [
        name.value for name, cell in zip(sheet[1], sheet[2], strict=True) if not cell.protection.locked
    ]
    assert sheet.protection.sheet and unlocked == ["reviewed_labels", "new_labels", "main_subject", "status"]
