"""Which title of the workspace each row of a list is."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from secrets import randbits
from sqlite3 import Connection

import orjson

from germeval.documents import Document
from germeval.identity import Evidence, Likeness, Titles, likeness, match_rows
from germeval.places import Place


@dataclass(frozen=True)
class Rows:
    """The documents of one file, with what the workspace needs of them, worked out before it is locked."""

    documents: Sequence[Document]
    is_review: bool = False

    @cached_property
    def evidence(self) -> list[Evidence]:
        return [Evidence.of(document, document.lasting_id) for document in self.documents]

    @cached_property
    def places(self) -> list[str]:
        """They stay the same under another choice of columns."""
        return [
            f"{d.sheet_row.sheet if d.sheet_row else ''}!{d.place.row if isinstance(d.place, Place) else at}"
            for at, d in enumerate(self.documents)
        ]

    @cached_property
    def own_labels(self) -> list[bytes | None]:
        """Those that the file gives each row, the main subject first."""
        return [
            orjson.dumps(sorted(d.labels, key=lambda path: path != d.main))
            if d.labels and not (d.is_suggestion or d.verdict)
            else None
            for d in self.documents
        ]

    @cached_property
    def forms(self) -> list[bytes]:
        return [orjson.dumps(tuple(evidence)) for evidence in self.evidence]

    @cached_property
    def digest(self) -> str:
        labels = filter(None, self.own_labels)
        return sha256(b"".join([*self.forms, *labels, "".join(self.places).encode()])).hexdigest()


@dataclass(frozen=True)
class TitleStore:
    database: Connection
    project: str

    def entries(self, list_id: int) -> list[int]:
        query = "SELECT title FROM entries WHERE list = ? ORDER BY position"
        return [title for (title,) in self.database.execute(query, (list_id,))]

    def enter(self, list_id: int, rows: Rows) -> list[int]:
        """A row that the list has had keeps its title, however the file is read now."""
        query = "SELECT position, place, title FROM entries WHERE list = ?"
        entered = self.database.execute(query, (list_id,)).fetchall()
        by_place = {place: title for _, place, title in entered}
        if None in by_place and len(entered) == len(rows.places):  # Schema 1 has no places.
            by_place = {rows.places[position]: title for position, _, title in entered}
        keys = self.keys(
            rows, {at: by_place[p] for at, p in enumerate(rows.places) if p in by_place}, list_id
        )
        self.database.execute("DELETE FROM entries WHERE list = ?", (list_id,))
        self.database.executemany(
            f"INSERT INTO entries VALUES ({list_id:d}, ?, ?, ?, ?)",
            zip(range(len(keys)), keys, rows.places, rows.own_labels, strict=True),
        )
        self.database.execute("UPDATE lists SET reading = ? WHERE id = ?", (rows.digest, list_id))
        return keys

    def keys(self, rows: Rows, before: Mapping[int, int] | None = None, list_id: int = 0) -> list[int]:
        """The title of each row, which is made if it is new. `before` holds those that they had."""
        before = before or {}
        decided = self._titles("SELECT key FROM titles JOIN verdicts ON title = key WHERE project = ?")
        merged = self._split_up(rows, before, list_id)
        forms = [(key, form) for key, form in self._forms() if key not in merged]
        known = Titles((key, form) for key, form in forms if rows.is_review or not form.is_blank)
        keys: list[int] = []
        new = []
        for at, (first, match) in enumerate(match_rows(known, rows.evidence)):
            # The latest of the titles that have a verdict, or else the latest of all.
            found = max(reversed(match.keys), key=decided.__contains__) if match else None
            is_certain = match and match.is_certain and not (rows.evidence[at].is_blank and match.keys[1:])
            old = before.get(at)
            # A row keeps its title, unless that is unchecked and the row turns out to be a checked one.
            if old and old not in merged and (old in decided or not (is_certain and found in decided)):
                keys.append(old)
            elif first < at:
                keys.append(keys[first])
            elif found and is_certain:
                keys.append(found)
            else:
                # At random, so that a change which waits in a browser fits no title of another workspace.
                keys.append(1 + randbits(52))
                new.append((keys[-1], old or (found if found in decided else None)))
        self._store(rows, keys, dict(new), set(forms), is_read_anew=bool(before))
        return keys

    def separate_merged(self, lists: Mapping[int, Rows]) -> None:
        """For schema 1, which took records with one id and any one text or ISBN in common for one title.

        Nobody can tell which of them a verdict was meant for, so each is queued and shown that verdict.
        """
        members: dict[int, list[tuple[int, Evidence]]] = {}
        for list_id, rows in lists.items():
            if len(keys := self.entries(list_id)) == len(rows.evidence):
                for key, evidence in zip(keys, rows.evidence, strict=True):
                    members.setdefault(key, []).append((list_id, evidence))
        (were_lists_removed,) = self.database.execute(
            "SELECT count(*) < (SELECT seq FROM sqlite_sequence WHERE name = 'lists') FROM lists"
        ).fetchone()
        stored = self.database.execute(
            "SELECT key, id, fields, (SELECT max(time) FROM verdicts WHERE title = key) < coalesce((SELECT "
            "min(time) FROM entries JOIN lists ON lists.id = list WHERE title = key), 'never') FROM titles "
            "WHERE project = ? AND NOT is_doubted AND key NOT IN (SELECT title FROM forms)",
            (self.project,),
        )
        for key, id, text, predates_its_lists in stored.fetchall():
            evidence = Evidence.of(document := Document(id, json.loads(text)))
            fields = document.fields
            has_placeholder = ("isbn" in fields and not evidence.isbn) or (
                "body" in fields and not (evidence.has_blurb or evidence.isbn or evidence.own_id)
            )
            # Its verdict may be for a book of a list that is gone, which can no longer be compared.
            is_doubted = has_placeholder and were_lists_removed and predates_its_lists
            if is_doubted or not _are_one_title(members.get(key, [])):
                self.database.execute("UPDATE titles SET is_doubted = 1 WHERE key = ?", (key,))
            self.database.execute("INSERT INTO forms VALUES (?, ?)", (key, orjson.dumps(tuple(evidence))))
        for list_id, rows in lists.items():
            self.enter(list_id, rows)

    def _split_up(self, rows: Rows, before: Mapping[int, int], list_id: int) -> set[int]:
        """The titles that turn out to be several books, which other columns or schema 1 had hidden."""
        firsts: dict[int, Evidence] = {}
        split = set()
        for at, key in before.items():
            first, evidence = firsts.setdefault(key, rows.evidence[at]), rows.evidence[at]
            is_namesake = first is evidence or (first.has_title and first.title == evidence.title)
            if not is_namesake and likeness(first, evidence) < Likeness.LIKELY:
                split.add(key)
        self.database.executemany(
            "UPDATE titles SET is_doubted = 1 WHERE key = ? AND NOT EXISTS "
            "(SELECT 1 FROM entries WHERE title = key AND list != ?)",
            ((key, list_id) for key in split),
        )
        return split | self._titles("SELECT key FROM titles WHERE project = ? AND is_doubted")

    def _titles(self, query: str) -> set[int]:
        return {key for (key,) in self.database.execute(query, (self.project,))}

    def _forms(self) -> Iterable[tuple[int, Evidence]]:
        query = (
            "SELECT key, evidence FROM forms JOIN titles ON key = title "
            "WHERE project = ? ORDER BY forms.rowid"
        )
        return (
            (key, Evidence(*orjson.loads(form)))
            for key, form in self.database.execute(query, (self.project,))
        )

    def _store(
        self,
        rows: Rows,
        keys: list[int],
        new: Mapping[int, int | None],
        forms: set[tuple[int, Evidence]],
        is_read_anew: bool,
    ) -> None:
        """`new` holds the new titles with their earlier ones. A title is learned in its latest form."""
        distinct = {(key, rows.evidence[at]): at for at, key in enumerate(keys)}
        positions = [at for form, at in distinct.items() if form not in forms]
        self.database.executemany(
            "INSERT INTO titles (key, project, id, fields, earlier) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (key) DO UPDATE SET id = excluded.id, fields = excluded.fields",
            (
                (keys[at], self.project, rows.evidence[at].id, _json(rows.documents[at]), new.get(keys[at]))
                for at in (distinct.values() if is_read_anew else positions)
            ),
        )
        self.database.executemany(
            "INSERT INTO forms VALUES (?, ?)", ((keys[at], rows.forms[at]) for at in positions)
        )


def _json(document: Document) -> str:
    return orjson.dumps(document.fields).decode()


def _are_one_title(members: Sequence[tuple[int, Evidence]]) -> bool:
    """Each is a list and a row of it, the oldest first. A book may change a little from list to list."""
    return all(
        not row.is_blank
        and likeness(earlier, row) >= (Likeness.SAME if id == earlier_id else Likeness.LIKELY)
        for (earlier_id, earlier), (id, row) in pairwise(members)
    )
