"""Time the page's keys in a list of 20,000 titles, and `suggest` while the model learns.

python scripts/benchmark/desk.py MODEL CATALOGUE FILE

It starts a service of its own on loopback, with a temporary workspace. The list repeats FILE's documents.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import requests
from playwright.sync_api import sync_playwright

from germeval import read_documents

N_TITLES = 20_000
# From the key to the frame that shows its effect.
TIME_KEYS = """window.times = [];
addEventListener("keydown", ({ timeStamp }) =>
    requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - timeStamp))), true)"""


def show(name: str, times: list[float]) -> None:
    print(f"{name}: median {median(times):.1f} ms, 95th percentile {quantiles(times, n=20)[-1]:.1f} ms")


def time_keys(url: str, file: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page()
        page.goto(f"{url}#file")
        page.wait_for_selector("#shelf")
        start = time.perf_counter()
        page.set_input_files("#file-input", file)
        page.wait_for_selector("#desk", timeout=300_000)
        print(f"From choosing the file to its first title: {time.perf_counter() - start:.1f} s")
        page.evaluate(TIME_KEYS)
        for key in ["1", "Enter", "j", "k", "2", "u"] * 20:
            page.keyboard.press(key)
            page.wait_for_timeout(250)
            if page.locator("dialog[open]").count():
                page.get_by_role("button", name="Confirm without a label").click()
        show("A key", page.evaluate("times"))


def time_suggest(url: str, project: str, texts: list[str]) -> None:
    session, learning, waiting = requests.Session(), f"{url}api/projects/{project}/learning", cycle(texts)
    session.trust_env = False

    def timed() -> float:
        start = time.perf_counter()
        session.post(f"{url}v1/projects/{project}/suggest", data={"text": next(waiting)}).raise_for_status()
        return 1000 * (time.perf_counter() - start)

    show("suggest", [timed() for _ in range(500)])
    session.post(learning).raise_for_status()
    times: list[float] = []
    while (status := session.get(learning).json())["is_training"]:
        times += [timed() for _ in range(20)]
    if status["error"]:
        sys.exit(status["error"])
    show(f"suggest, {len(times):,} times while the model learns and is switched", times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "catalogue", "file"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    documents = list(islice(read_documents(arguments.file), N_TITLES))
    with TemporaryDirectory() as folder:
        file, titles = Path(folder, "list.jsonl"), enumerate(islice(cycle(documents), N_TITLES))
        file.write_text("".join(json.dumps({"id": f"t{n}", **each.fields}) + "\n" for n, each in titles))
        flags = ["--port", "0", "--workspace", folder, "--catalogue", arguments.catalogue]
        command = [sys.executable, "-m", "germeval", "serve", arguments.model, *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                if not (address := re.search(r"http://\S+/", server.stdout.readline())):
                    sys.exit("The service did not start.")
                time_keys(address[0], file)
                time_suggest(address[0], arguments.model.stem, [each.text for each in documents])
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
