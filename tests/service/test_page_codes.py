import openpyxl
from playwright.sync_api import expect

from tests.service.editing import CRIME, download, fetch, open_file


def test_the_codes_follow_an_editors_labels(page, serving, example_model, jsonl, tmp_path):
    table = tmp_path / "crosswalk.csv"
    table.write_text("label,thema,wgs\nKrimi & Thriller,FF,1121\nGarten,WM,1421\nBilderbuch,YBC,1211\n")
    with serving(example_model, "--crosswalk", table) as service:
        page.goto(service.url)
        page.get_by_label("Blurb", exact=True).fill(CRIME)
        expect(page.locator("#blurb-codes li")).to_have_text(["Thema: FF", "WGS: 1121"])

        page.goto("about:blank")
        page.goto(f"{service.url}#file")
        page.locator("#shelf").wait_for()
        page.set_input_files("#file-input", jsonl("list.jsonl", [{"id": "a", "body": CRIME}]))
        expect(page.locator("#book-codes")).to_contain_text("WGS: 1121")
        for genre, shown in [("Bilderbuch", "Thema needs an age"), ("Garten", "Thema: WM")]:
            while page.locator("#chosen .remove").count():
                page.locator("#chosen .remove").first.click()
            page.fill("#search", genre)
            page.keyboard.press("Enter")
            expect(page.locator("#book-codes")).to_contain_text(shown)
        assert download(page, "checked", tmp_path)[1][0]["codes"] == {"thema": ["WM"], "wgs": ["1421"]}

        workbook = openpyxl.load_workbook(path := fetch(page, "sheet", tmp_path))
        sheet = workbook.worksheets[0]
        (thema,) = (
            cell
            for cell in sheet[1]
            if "thema" in cell.value and not sheet.column_dimensions[cell.column_letter].hidden
        )
        sheet.cell(2, thema.column, "WMP")
        workbook.save(path)
        open_file(page, service, path)
        expect(page.locator("#book-codes li")).to_have_text(["Thema: WMP typed by an editor", "WGS: 1421"])
