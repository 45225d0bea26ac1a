"""What an editor does on the page."""

import json

from playwright.sync_api import expect

CRIME = "Ein Kommissar ermittelt an der Nordseeküste: Mord im Watt, und das ganze Dorf schweigt."

expect.set_options(timeout=30_000)


def load(page, address):
    """Afresh, even where the address differs from the present one in its fragment alone."""
    if page.url != "about:blank":
        page.goto("about:blank")
    page.goto(address)


def choose_file(page, service, path, precision="1"):
    load(page, f"{service.url}#file")
    page.locator("#shelf").wait_for()
    page.select_option("#precision", precision)
    page.set_input_files("#file-input", path)


def open_file(page, service, path, precision="1"):
    choose_file(page, service, path, precision)
    page.locator("#desk").wait_for()


def chosen(page):
    return [button.get_attribute("aria-label")[7:] for button in page.locator("#chosen .remove").all()]


def add_label(page, query):
    page.keyboard.press("/")
    page.keyboard.type(query)
    page.keyboard.press("Enter")


def file_under(page, *queries):
    for name in chosen(page):
        page.get_by_label(f"Remove {name}", exact=True).click()
    for query in queries:
        add_label(page, query)


def confirm(page, times=1):
    """Titles without a suggestion are given a label first."""
    for _ in range(times):
        if page.locator("#chosen .none").count():
            add_label(page, "garten")
        page.keyboard.press("Enter")


def wait_until_saved(page):
    page.locator("#desk[data-saved=true]").wait_for()


NEXT_DOWNLOAD = """(id) => new Promise((resolve) => {
    let blob;
    URL.createObjectURL = (given) => ((blob = given), "#");
    HTMLAnchorElement.prototype.click = async function () {
        resolve([this.download, [...new Uint8Array(await blob.arrayBuffer())]]);
    };
    document.getElementById(id).click();
})"""


def fetch(page, part, folder):
    if page.context.browser.browser_type.name == "firefox":  # Playwright does not hear of its downloads.
        name, content = page.evaluate(NEXT_DOWNLOAD, f"download-{part}")
        (folder / name).write_bytes(bytes(content))
        return folder / name
    with page.expect_download() as started:
        page.click(f"#download-{part}")
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def download(page, part, folder):
    path = fetch(page, part, folder)
    return path, [json.loads(line) for line in path.read_text("utf-8").splitlines()]
