"""Files that need the editor's help or are refused, on the English and on the German page."""

import io

import openpyxl
from playwright.sync_api import expect

from tests.service.editing import CRIME, confirm, fetch, open_file


def workbook_of(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def test_a_sheet_without_blurbs_opens_with_the_column_picker(page, desk, tmp_path):
    (path := tmp_path / "list.csv").write_text("Titel;Notiz\nWatt;Ein Mord\nRosen;Ein Beet\n")
    open_file(page, desk, path)
    expect(page.locator("#no-blurbs")).to_be_visible()
    page.select_option("#list-columns [name=body]", "Notiz")
    page.click("#list-columns button")
    expect(page.locator("#book-text")).to_contain_text("Ein ")
    expect(page.locator("#list-columns")).to_be_hidden()


def test_the_editor_chooses_the_sheet(page, desk, tmp_path):
    spring = [["ISBN", "Titel", "Autor", "Klappentext"], ["9783161484100", "Watt", "Jan Roth", CRIME]]
    autumn = [["Titel", "Werbung"], ["Rosen", "Rosen, Beete und Stauden: So blüht der Garten. " * 5]]
    (path := tmp_path / "list.xlsx").write_bytes(workbook_of(Frühjahr=spring, Herbst=autumn))
    open_file(page, desk, path)
    expect(page.locator("#warnings")).to_contain_text("Sheet 'Herbst': This sheet has other columns")
    confirm(page)
    page.click("#reading summary")
    page.select_option("#list-columns [name=sheet]", "Herbst")
    expect(page.locator("#book-title")).to_have_text("Rosen")
    page.select_option("#list-columns [name=body]", "Werbung")
    page.click("#list-columns button")
    expect(page.locator("#book-text")).to_contain_text("Stauden")
    expect(page.locator("#progress-text")).to_have_text("0 of 1 checked")
    page.click("#reading summary")
    page.select_option("#list-columns [name=sheet]", "Frühjahr")
    expect(page.locator("#progress-text")).to_have_text("1 of 1 checked")


def test_the_german_page_downloads_a_german_workbook(german, desk, jsonl, tmp_path):
    open_file(german, desk, jsonl("list.jsonl", [{"title": "Watt", "body": CRIME}]))
    sheet = openpyxl.load_workbook(fetch(german, "sheet", tmp_path)).worksheets[0]
    shown = [cell.value for cell in sheet[1] if not sheet.column_dimensions[cell.column_letter].hidden]
    assert any("Kategorien" in heading for heading in shown) and "reviewed_labels" not in shown


ONIX = '<ONIXMessage release="3.0">\n<Product><RecordReference>1</RecordReference>'
FAULTS = {
    "empty.csv": (b"", "Die Datei enthält keine Titel."),
    "prices.csv": (b"ISBN;Preis\n9783161484100;9\n", "Kein Klappentext gefunden."),
    "quote.csv": (b'Titel;Klappentext\nWatt;"Mord\n', "Zeile 2: Ein Anführungszeichen"),
    "cells.csv": (
        b"Titel;Klappentext\nA;Mord\nB;Mord\nC;Mord;im;Watt\n",
        "Zeile 4: Diese Zeile hat 4 Zellen",
    ),
    "isbn.csv": (
        b"ISBN;Klappentext\n9,78316E+12;Mord\n",
        "Zeile 2: Excel hat eine Zahl zu 9,78316E+12 gekürzt.",
    ),
    "formula.xlsx": (
        workbook_of(A=[["Titel", "Klappentext"], ["Watt", "=A2"]]),
        "Diese Formel hat keinen Wert",
    ),
    "cut.xlsx": (workbook_of(A=[["Titel"]])[:900], "beschädigt"),
    "cut.xml": (ONIX.encode(), "beschädigt oder unvollständig"),
    "other.xml": (b"<?xml version='1.0'?><html><p>Watt</p></html>", "weder ONIX noch MARC"),
    "cut.jsonl": (b'{"title": "Watt"}\n{"title": \n', "Zeile 2: Diese Zeile ist kein gültiges JSON"),
    "flyer.pdf": (b"%PDF-1.7\n", "Das ist ein Dokument"),
    "cover.png": (b"\x89PNG\r\n\x1a\n" + bytes(99), "Das ist ein Bild"),
    "lists.7z": (b"7z\xbc\xaf\x27\x1c" + bytes(99), "Das ist ein Archiv"),
}


def test_the_common_faults_of_a_file_are_named_in_german(german, desk):
    """This fails where the library's wording has moved away from the patterns in messages.js."""
    german.goto(desk.url)
    answers = [
        desk.post("/api/projects/books/lists", params={"name": n}, data=c) for n, (c, _) in FAULTS.items()
    ]
    reword = "async (messages) => messages.map((await import('./page/messages.js')).forEditors)"
    reworded = german.evaluate(reword, [answer.json().get("detail", answer.text) for answer in answers])
    assert [
        said for said, (_, wanted) in zip(reworded, FAULTS.values(), strict=True) if wanted not in said
    ] == []
    assert german.evaluate(reword, ["It is odd."]) == ["Der Dienst meldet auf Englisch: „It is odd.“"]
