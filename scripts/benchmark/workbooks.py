"""`predict` from a workbook to its copy, beside `predict` from JSON Lines to JSON Lines.

python scripts/benchmark/workbooks.py MODEL
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from catalogues import BOOKS, recombined, write_jsonl, write_xlsx
from xlsxwriter import Workbook


def write_formatted(path, records):
    """Each row has a cell format of its own."""
    with Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, records[0])
        for i, record in enumerate(records, 1):
            sheet.write_row(i, 0, record.values(), workbook.add_format({"font_color": f"#{i:06X}"}))


def seconds(command):
    """On the clock, and of the processor."""
    start, used = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start, sum(os.times()[2:4]) - used


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", default="1")
    options = parser.parse_args()
    records = list(recombined([options.data / "germeval2019" / name for name in BOOKS], options.rows))
    writers = {"plain.jsonl": write_jsonl, "plain.xlsx": write_xlsx, "formatted.xlsx": write_formatted}
    with tempfile.TemporaryDirectory() as folder:
        for name, write in writers.items():
            write(source := Path(folder, name), records)
            command = [sys.executable, "-m", "germeval", "predict", options.model, source]
            command += ["-o", source.with_stem("out"), "--jobs", options.jobs]
            clock, processor = map(min, zip(*(seconds(command) for _ in range(options.repeats)), strict=True))
            print(f"{name:15} {clock:6.2f} s on the clock, {processor:6.2f} s of the processor", flush=True)


main()
