"""What an editor does to a file from a review, done with other libraries than the project's own readers."""

import csv
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq


def rows_of(path):
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=";") if path.suffix == ".csv" else map(json.loads, file))


def edit(path, *changes):
    """Types each of `changes` into one row, from the first on, and gives those rows as they were."""
    rows = rows_of(path)
    if path.suffix in (".jsonl", ".parquet"):
        keys = {"reviewed_labels": "labels", "main_subject": "main"}
        changes = [
            {keys.get(k, k): v.split(" | ") if k.endswith("labels") else v for k, v in change.items()}
            for change in changes
        ]
    edited = [row | change for row, change in zip(rows, changes, strict=False)] + rows[len(changes) :]
    if path.suffix == ".xlsx":
        workbook = openpyxl.load_workbook(path)
        for number, change in enumerate(changes, 2):
            for column, value in change.items():
                workbook.active.cell(number, list(rows[0]).index(column) + 1).value = value
        workbook.save(path)
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(edited, pq.read_schema(path)), path)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in edited), "utf-8")
    else:
        save_as(path, edited)
    return rows[: len(changes)]


def save_as(path, rows):
    """A new table with these rows, and nothing else of the file that they came from."""
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in table:
            workbook.active.append(row)
        workbook.save(path)
    else:
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=";").writerows(table)
