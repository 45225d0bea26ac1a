"""The files that the guides expect a reader to have, and ways to read what the guides write."""

import json
import re
from dataclasses import replace
from pathlib import Path

from lxml import etree

from germeval import read_documents
from germeval.documents import is_isbn13
from tests.reviewing.editing import rows_of
from tests.schemes.trade import THEMA_FILE, ThemaChecker, schema

GENRES = """Krimi & Thriller=FF, Regionalkrimi=FF 1DFG, Psychothriller=FHX, Politthriller=FHP, Phantastik=FM,
Fantasy=FM, Science-Fiction=FL, Liebesroman=FR, Historischer Roman=FV, Familienroman=FT, Bilderbuch=YBC 5AC,
Kinderbuch=YFB 5AJ, Abenteuergeschichten=YFC 5AJ, Tiergeschichten=YFP 5AJ, Jugendroman=YFB 5AQ, Geschichte=NH,
Politik, Wirtschaft & Gesellschaft=JP, Natur & Wissenschaft=PD, Tiere & Pflanzen=WNC, Physik & Weltall=PG,
Biografie=DNB, Essen & Trinken=WB, Kochen=WBA, Backen=WBVS, Gesundheit=VF, Garten=WM, Geld & Beruf=VS,
Belletristik=FB, Sachbuch=GT, Ratgeber=VS, Kinder & Jugend=YF 5AJ,"""
THEMA = {genre: codes.split() for genre, codes in re.findall(r"\s*(.+?)=(.+?),", GENRES)}


def save_thema(shared_data):
    """Only the branches of Thema that the example needs, as the whole list is slow to learn."""
    thema = json.loads((shared_data / THEMA_FILE).read_text("utf-8"))
    used = {"5A", *(code for codes in THEMA.values() for code in codes)}
    listed = thema["CodeList"]["ThemaCodes"]
    parents = {str(code["CodeValue"]): str(code["CodeParent"] or "") for code in listed["Code"]}
    kept = {code for code, parent in parents.items() if code in used or parent in used - {"1DFG"}}
    while above := {parents[code] for code in kept} - kept - {""}:
        kept |= above
    listed["Code"] = [code for code in listed["Code"] if str(code["CodeValue"]) in kept]
    Path("thema.json").write_text(json.dumps(thema), "utf-8")


def with_thema(path, first_number):
    for number, book in enumerate(read_documents(path), first_number):
        isbn = next(filter(is_isbn13, (f"978300{number:06}{check}" for check in range(10))))
        fields = book.fields | {"isbn": isbn, "series": f"Reihe {book.labels[0][0]}"}
        codes = dict.fromkeys((code,) for (genre,) in book.labels for code in THEMA[genre])
        yield replace(book, id=isbn, fields=fields, labels=tuple(codes))


def with_genre_paths(books, example):
    """The example's training books, with their own genres as whole paths."""
    parents = dict(line.split("\t")[::-1] for line in example.hierarchy.read_text("utf-8").splitlines())

    def path_of(genre):
        return (*path_of(parents[genre]), genre) if genre in parents else (genre,)

    return [
        replace(book, labels=tuple(path_of(genre) for (genre,) in own.labels))
        for book, own in zip(books, read_documents(example.train), strict=True)
    ]


def without_labels(books):
    return [replace(book, labels=()) for book in books]


def rows(name):
    return rows_of(Path(name))


def subjects(path):
    """By ISBN, each subject's scheme, code, and whether it is the main one."""
    return {
        product.findtext(".//IDValue"): [
            (s.findtext("SubjectSchemeIdentifier"), s.findtext("SubjectCode"), s[0].tag == "MainSubject")
            for s in product.iter("Subject")
        ]
        for product in etree.parse(path).iter("Product")
    }


def thema_codes(path):
    return {id: [code for scheme, code, _ in own if scheme >= "93"] for id, own in subjects(path).items()}


def assert_is_valid(feed, shared_data):
    root = b'<ONIXMessage xmlns="http://ns.editeur.org/onix/3.0/reference"'
    message = etree.fromstring(Path(feed).read_bytes().replace(b"<ONIXMessage", root))
    for product in message.findall("{*}Product"):
        if not product.findtext(".//{*}TitleText"):  # It was invalid as it came.
            message.remove(product)
    schema().assertValid(message)
    checker = ThemaChecker(shared_data / THEMA_FILE)
    assert not [
        rule for product in etree.parse(feed).iter("Product") for rule in checker.record_breaches(product)
    ]


def subtask_b_f1(printed):
    return float(re.search(r"Subtask B \(all levels\)(?: +([\d.]+)){3}", printed)[1])
