"""The service in this process, and what the page does with its API."""

import csv
import io
import time
from contextlib import contextmanager
from itertools import count

import openpyxl
from fastapi.testclient import TestClient

from germeval.decision import Decision
from germeval.formats import ReadOptions
from germeval.service.app import create_app
from germeval.service.projects import load_projects

HEADER = ["ISBN", "Titel", "Klappentext"]
_changes = count()


def table(*rows, header=HEADER):
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows([header, *rows])
    return text.getvalue().encode()


def rows_in(workbook):
    header, *rows = openpyxl.load_workbook(io.BytesIO(workbook)).worksheets[0].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def typed(workbook, position, **cells):
    """The workbook after an editor has typed into one row."""
    book, saved = openpyxl.load_workbook(io.BytesIO(workbook)), io.BytesIO()
    header = [cell.value for cell in book.worksheets[0][1]]
    for column, value in cells.items():
        book.worksheets[0].cell(position + 2, header.index(column) + 1).value = value
    book.save(saved)
    return saved.getvalue()


@contextmanager
def office(model, workspace, reading=ReadOptions(), decision=Decision(), **files):
    app = create_app(load_projects([model], decision, reading, **files), workspace=workspace)
    with TestClient(app, base_url=f"http://localhost/api/projects/{model.stem}/") as client:
        yield Office(client, workspace)


class Office:
    def __init__(self, client, folder):
        self.client, self.folder = client, folder

    def call(self, method, path, **options):
        answer = self.client.request(method, path, **options)
        assert answer.status_code < 300, answer.text
        return answer

    def drop(self, content, name="list", precision=1):
        return self.call(
            "POST", "lists", content=content, params={"name": name, "precision": precision}
        ).json()

    def add(self, content, **options):
        return self.drop(content, **options)["id"]

    def open(self, id):
        return self.call("GET", f"lists/{id}").json()

    def labels(self, id):
        """The editors' labels of each row, or None."""
        shown = self.open(id)
        verdicts = {verdict["title"]: verdict["labels"] for verdict in shown["verdicts"]}
        return [verdicts.get(key) for key in shown["keys"]]

    def send(self, title, labels, **change):
        change = {"labels": labels, "change": f"change {next(_changes)}"} | change
        return self.client.put(f"titles/{title}/verdict", json=change)

    def decide(self, id, position, labels, **change):
        """As an editor who has seen all that there is."""
        shown = self.open(id)
        title = shown["keys"][position]
        seen = next((verdict["id"] for verdict in shown["verdicts"] if verdict["title"] == title), 0)
        answer = self.send(title, labels, seen=seen, **change)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def settle(self, conflict, takes_incoming):
        choice = {"takes_incoming": takes_incoming, "seen": conflict["standing"]["id"]}
        return self.call("POST", f"titles/{conflict['title']}/conflicts/{conflict['id']}", json=choice).json()

    def download(self, id, **parameters):
        return self.call("GET", f"lists/{id}/file", params=parameters).content

    def sheet(self, id, **parameters):
        return self.download(id, suffix=".xlsx", **parameters)

    def learn(self):
        self.call("POST", "learning")
        while (status := self.call("GET", "learning").json())["is_training"]:
            time.sleep(0.02)
        assert not status["error"], status["error"]
        return status["models"][-1]["result"]
