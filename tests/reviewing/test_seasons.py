"""Three seasons of a publisher, on real books and with commands only."""

from dataclasses import replace
from pathlib import Path

from lxml import etree

from germeval import load_model, read_documents
from tests.formats.books import save_onix, save_workbook
from tests.reviewing.editing import edit, rows_of

FICTION = "Literatur & Unterhaltung"
MERGED, KEPT, ADDED = "Science Fiction", "Fantasy", "Cosy Crime"
CROSSWALK = f"""label;thema;wgs
{FICTION};FB;1110
Krimi & Thriller;FF;1120
Fantasy;FM;1130
Ratgeber;VS;1400
Sachbuch;JB;1970
Glaube & Ethik;QR;1540
Ganzheitliches Bewusstsein;VX;1470
Künste;AB;1580
Architektur & Garten;WM;1420
Kinderbuch & Jugendbuch;"YFB; 5AJ";1250
"""


def delivered(path):
    """By ISBN and scheme, the codes of a feed, the main subject first."""
    found = {}
    for product in etree.parse(path).iter("Product"):
        schemes = found[product.findtext(".//IDValue")] = {}
        for s in sorted(product.iter("Subject"), key=lambda s: s.find("MainSubject") is None):
            code = s.findtext("SubjectCode") or s.findtext("SubjectHeadingText")
            schemes.setdefault(s.findtext("SubjectSchemeIdentifier"), []).append(code)
    return found


def test_every_verdict_of_the_first_season_is_there_after_the_third(cli, shared_data, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    books = list(read_documents(shared_data / "germeval2019/blurbs_train_part.txt"))
    save_workbook("backlist.xlsx", books[:800], "Genres")
    Path("crosswalk.csv").write_text(CROSSWALK, "utf-8")
    Path("changes.csv").write_text(f"old;new\n{MERGED};{KEPT}\n", "utf-8")

    def run(command):
        return cli(*command.split(), "--json").json

    def train(more=""):
        summary = run(f"train backlist.xlsx {more} --recipe fast -o genres.germeval")
        return summary["training_documents"], load_model("genres.germeval").taxonomy

    def review(season, more=""):
        flags = f"--scheme own --precision 0.8 --crosswalk crosswalk.csv -o {season}-feed.xml {more}"
        return run(f"review genres.germeval {season}.xml {flags}")

    def work_through(season, titles, *typed):
        """The editor types these genres, approves five rows, and leaves the rest. Gives the verdicts."""
        save_onix(Path(f"{season}.xml"), [replace(book, labels=()) for book in titles])
        before, queue = review(season), Path(f"{season}-feed-queue.xlsx")
        n_bare = sum(not row["reviewed_labels"] for row in rows_of(queue))
        cells = [*typed, *[typed[-1]] * max(n_bare - len(typed), 0)]
        rows = edit(
            queue, *({"reviewed_labels": cell, "status": "ok"} for cell in cells), *[{"status": "ok"}] * 5
        )
        cells += [row["reviewed_labels"] for row in rows[-5:]]
        after = review(season, f"--corrections {queue} --checked checked.xlsx")
        assert after["checked"] == len(rows) == before["review"] - after["review"] < before["review"]
        return {row["id"]: names(cell.split(" | ")) for row, cell in zip(rows, cells, strict=True)}

    def names(labels):
        return {label.strip('"').rpartition(" > ")[2] for label in labels}

    def assert_delivered(season, verdicts):
        feed = delivered(f"{season}-feed.xml")
        assert {id: names(feed[id]["24"]) for id in verdicts} == verdicts
        assert all(feed[id]["93"] and len(feed[id]["26"]) == 1 for id in verdicts)
        return feed

    assert train()[0] == 800
    first = work_through("spring", books[800:900], MERGED, f"{KEPT} | Krimi & Thriller", "Ratgeber")
    assert_delivered("spring", first)

    assert train("checked.xlsx")[0] == 800 + len(first)
    second = work_through("autumn", books[900:1000], f"Krimi & Thriller > {ADDED}", ADDED, ADDED, MERGED)
    feed = assert_delivered("autumn", second)
    assert [feed[id]["93"] for id in second if second[id] == {ADDED}] == [["FF"]] * 3

    n_documents, taxonomy = train("checked.xlsx --relabel changes.csv")
    assert n_documents == 800 + len(first) + len(second) and MERGED not in taxonomy.names
    assert [taxonomy.names[at] for at in taxonomy.path(taxonomy.index[ADDED])] == [
        FICTION,
        "Krimi & Thriller",
        ADDED,
    ]
    third = work_through("winter", books[1000:1100], ADDED, KEPT)
    assert_delivered("winter", third)

    kept = {row["id"]: names(row["reviewed_labels"].split(" | ")) for row in rows_of(Path("checked.xlsx"))}
    assert kept == first | second | third
    assert train("checked.xlsx --relabel changes.csv")[0] == 800 + len(kept)
    assert review("spring", "--corrections checked.xlsx --relabel changes.csv")["checked"] == len(first)
    assert_delivered("spring", {id: {KEPT if n == MERGED else n for n in first[id]} for id in first})
