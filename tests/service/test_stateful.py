"""Editors who work at once, offline and in spreadsheets, against a plain model of who knew what."""

import json
import os
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count, takewhile
from pathlib import Path
from tempfile import mkdtemp

from hypothesis import Phase, settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from germeval import load_model, read_documents
from germeval.service.retraining import Retraining
from tests.service.office import office, table, typed

LABELS = ["Krieg; Frieden", "Lyrik [alt]", "Haus | Hof"]
CELLS = dict(zip(LABELS, ["Krieg; Frieden", "Lyrik [alt]", '"Haus | Hof"'], strict=True))
BOOKS = [
    ["978-3-442-XXXXX-X", "Der Leuchtturm", "Text folgt"],
    ["978-3-442-XXXXX-X", "Brot und Salz", "Text folgt"],
    ["9783161484100", "Am Fluss", "Ein Sommer am Wasser, und ein Abschied."],
    ["9783161484100", "Im Gebirge", "Ein Winter im Schnee, und eine Ankunft."],
]
books, labels, editors = st.integers(0, len(BOOKS) - 1), st.sampled_from(LABELS), st.integers(0, 2)


@dataclass
class Editor:
    known: set = field(default_factory=set)
    """The names of the verdicts that she has made or seen."""
    seen: dict = field(default_factory=dict)
    waiting: list = field(default_factory=list)
    made: list = field(default_factory=list)
    is_online: bool = True


class Team(RuleBasedStateMachine):
    def __init__(self, model, catalogue, folder, cli):
        super().__init__()
        self.model, self.folder, self.cli, self.stack = model, Path(mkdtemp(dir=folder)), cli, ExitStack()
        self.desk = self.stack.enter_context(office(model, self.folder, catalogue=[catalogue]))
        self.source = self.folder / "list.csv"
        self.source.write_bytes(table(*BOOKS))
        self.keys = self.desk.open(self.desk.add(self.source.read_bytes()))["keys"]
        self.editors, self.names = [Editor() for _ in range(3)], map(str, count())
        self.verdicts = [[] for _ in BOOKS]
        """For each book, the name and the label of those in force, the last on top."""
        self.sheets, self.uploaded, self.has_learned = [], set(), False
        self.download()

    def teardown(self):
        try:
            self.download()
        finally:
            self.stack.close()

    def standing(self, book):
        return self.verdicts[book][-1][1] if self.verdicts[book] else None

    def backers(self, book):
        same = takewhile(lambda verdict: verdict[1] == self.standing(book), reversed(self.verdicts[book]))
        return {name for name, _ in same}

    def may_replace(self, book, label, known):
        return label == self.standing(book) or self.backers(book) <= known

    def everything(self):
        return {name for verdicts in self.verdicts for name, _ in verdicts}

    def check_page(self):
        assert self.desk.labels(1) == [[label] if label else None for label in map(self.standing, range(4))]

    def submit(self, editor, book, label, **change):
        own, name = self.editors[editor], next(self.names)
        after = next((sent["change"] for at, _, sent, _ in reversed(own.waiting) if at == book), None)
        change |= {"change": name, "seen": own.seen.get(book, 0), "after": after, "browser": str(editor)}
        own.waiting.append((book, label, change, set(own.known)))
        own.known.add(name)
        if own.is_online:
            self.come_online(editor, is_sent_twice=False)
        return name

    @rule(editor=editors, book=books, label=labels | st.none())
    def decide(self, editor, book, label):
        self.editors[editor].made.append((book, self.submit(editor, book, label)))

    @rule(editor=editors, book=books)
    def confirm(self, editor, book):
        self.decide(editor, book, self.standing(book) or LABELS[0])

    @rule(editor=editors)
    def undo(self, editor):
        if made := self.editors[editor].made:
            book, name = made.pop()
            self.submit(editor, book, None, undoes=name)

    @rule(editor=editors)
    def go_offline(self, editor):
        self.editors[editor].is_online = False

    @rule(editor=editors, is_sent_twice=st.booleans())
    def come_online(self, editor, is_sent_twice):
        own = self.editors[editor]
        for book, label, change, known in own.waiting:
            for _ in range(1 + is_sent_twice):
                answer = self.desk.send(self.keys[book], label and [label], **change)
            if "undoes" in change:
                self.verdicts[book] = [each for each in self.verdicts[book] if each[0] != change["undoes"]]
            elif answer.status_code == 200:
                assert self.may_replace(book, label, known)
                self.verdicts[book].append((change["change"], label))
            else:
                assert answer.status_code == 409 and label != self.standing(book)
        own.waiting, own.is_online, own.known = [], True, own.known | self.everything()
        own.seen = {self.keys.index(each["title"]): each["id"] for each in self.desk.open(1)["verdicts"]}
        self.check_page()

    @rule(language=st.sampled_from(["de", "en"]))
    def download(self, language="en"):
        (path := self.folder / "download.xlsx").write_bytes(self.desk.sheet(1, language=language))
        standing = list(map(self.standing, range(len(BOOKS))))
        rows = [row.labels if row.is_checked else None for row in read_documents(path)]
        assert rows == [label and ((label,),) for label in standing]
        column = "reviewed_labels" if language == "en" else "Kategorien (bitte prüfen)"
        self.sheets.append((path.read_bytes(), column, standing, self.everything()))

    def edited(self, age, book, label):
        content, column, standing, known = self.sheets[-1 - age % len(self.sheets)]
        status = {"status" if column == "reviewed_labels" else "Prüfstatus (ok, wenn richtig)": "ok"}
        return (
            typed(content, book, **{column: CELLS[label], "priority": next(self.names)}, **status),
            standing,
            known,
        )

    @rule(age=st.integers(0, 3), book=books, label=labels, takes_incoming=st.booleans())
    def edit_and_upload(self, age, book, label, takes_incoming):
        content, standing, known = self.edited(age, book, label)
        n_conflicts, is_edit = self.desk.drop(content)["conflicts"], label != standing[book]
        self.uploaded.add((book, label))
        assert n_conflicts == (is_edit and not self.may_replace(book, label, known))
        if n_conflicts:
            self.check_page()
            (conflict,) = self.desk.open(1)["conflicts"]
            assert (conflict["caption"], conflict["incoming"]["labels"]) == (BOOKS[book][1], [label])
            self.desk.settle(conflict, takes_incoming)
            label = label if takes_incoming else self.standing(book)
        if is_edit:
            self.verdicts[book].append((next(self.names), label))
        self.check_page()

    @rule(age=st.integers(0, 3), book=books, label=labels)
    def review_an_edited_sheet_beside_a_new_download(self, age, book, label):
        content, standing, known = self.edited(age, book, label)
        (edited := self.folder / "edited.xlsx").write_bytes(content)
        (fresh := self.folder / "fresh.xlsx").write_bytes(self.desk.sheet(1))
        files = "--corrections", edited, "--corrections", fresh
        done = self.cli("review", self.model, self.source, "--precision", 1, *files)
        is_edit, now = label != standing[book], list(map(self.standing, range(len(BOOKS))))
        if done.status:
            assert BOOKS[book][1] in done.err and is_edit and label != now[book]
            return
        records = map(json.loads, done.out.splitlines())
        delivered = [record["main"] if record["decided_by"] == "editor" else None for record in records]
        # The command cannot tell an edit from the same one that the workspace has since replaced.
        is_old_copy = (
            (book, label) in self.uploaded and delivered == now and "row that was ignored" in done.err
        )
        if is_edit and not is_old_copy:
            assert not now[book] or self.may_replace(book, label, known)
            now[book] = label
        assert delivered == now

    @precondition(lambda self: not self.has_learned and any(map(self.standing, range(len(BOOKS)))))
    @rule()
    def learn(self):
        self.has_learned = True
        assert self.desk.learn()["checked"] == sum(map(bool, map(self.standing, range(len(BOOKS)))))
        assert set(load_model(next(self.folder.glob("models/*.germeval"))).taxonomy.labels) == set(LABELS)
        self.check_page()


def test_no_verdict_vanishes_or_reaches_another_book_unannounced(cli, jsonl, tmp_path, monkeypatch):
    monkeypatch.setattr(Retraining, "run_apart", Retraining.run)
    # The service shares this process with the command, and would take its warnings.
    monkeypatch.setattr("germeval.service.uploads._ABOUT_FILES", ())
    records = [{"title": f"{label} {n}", "labels": [label]} for n in range(6) for label in LABELS]
    catalogue, model = jsonl("catalogue.jsonl", records), tmp_path / "odd.germeval"
    assert cli("train", catalogue, "--recipe", "fast", "-o", model).status == 0
    run_state_machine_as_test(
        lambda: Team(model, catalogue, tmp_path, cli),
        settings=settings(
            max_examples=int(os.environ.get("SEQUENCES", "3")),
            stateful_step_count=30,
            phases=[Phase.generate],
        ),
    )
