import csv
import gzip
import io
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, strategies as st
from openpyxl import Workbook

from germeval.errors import InputError
from germeval.formats.taxonomies import read_taxonomy
from germeval.taxonomy import Taxonomy

EDGES = [
    ("Küche & Garten", "Kochen, Backen"),
    ("Küche & Garten", '"Grüne" Ecke'),
    ("Kochen, Backen", "01.10"),
    ("Reise", "Städte; Länder"),
    ("Reise", "01.10"),
]
EXPECTED = Taxonomy.from_edges(EDGES)
TYPED = "".join(f"{parent}\t{child}\n" for parent, child in EDGES)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "hierarchy.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_taxonomy(path, **options)

    return read


def saved(rows, delimiter, **style):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **style).writerows(rows)
    return text.getvalue()


def workbook(rows):
    book, data = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(data)
    return data.getvalue()


SAVED = {
    "typed": TYPED,
    "gzip": gzip.compress(TYPED.encode()),
    "byte-order mark": TYPED.encode("utf-8-sig"),
    "UTF-16": TYPED.encode("utf-16"),
    "NFD": unicodedata.normalize("NFD", TYPED),
    "CR": TYPED.replace("\n", "\r"),
    "empty rows and spaces": "\n\t\n" + TYPED.replace("\t", " \t ").replace("\n", "\t\n\n"),
    "comment and repeats": f"# Genres\n{TYPED}{TYPED}",
    "fenced": f"```tsv\n{TYPED}```\n",
    "aligned by tabs": TYPED.replace("Reise\t", "Reise\t\t"),
    "German Excel": saved([("Oberbegriff", "Unterbegriff"), *EDGES], ";").encode("cp1252"),
    "commas": saved(EDGES, ","),
    "all quoted": saved(EDGES, ";", quoting=csv.QUOTE_ALL),
    "bars": saved(EDGES, "|"),
    "separator hint": "sep=;\r\n" + saved(EDGES, ";"),
    "title above the header": saved([("Genres 2024", ""), (), ("Parent", "Child"), *EDGES], ","),
    "titles above no header": f"Genres\nStand: 1.1.2024\n\n{TYPED}",
    "title in a sheet": saved([("Genres 2024", ""), ("", ""), *EDGES], ";"),
    "Markdown table": "| parent | child |\n|---|---|\n" + "".join(f"| {a} | {b} |\n" for a, b in EDGES),
    "child first": saved([("child", "parent"), *((b, a) for a, b in EDGES)], "\t"),
    "genre and subgenre": saved([("Genre", "Subgenre"), *EDGES], ";"),
    "empty first column": saved([("", *edge) for edge in EDGES], ";"),
    "pandas index": saved([("", "parent", "child"), *((i, *edge) for i, edge in enumerate(EDGES))], ","),
    "running number": saved([("id", "parent", "child"), *((i, *edge) for i, edge in enumerate(EDGES))], ","),
    "workbook": workbook([("Genres",), ("parent", "child"), *EDGES]),
}


@pytest.mark.parametrize("way", SAVED)
def test_an_edge_list_reads_the_same_however_it_was_saved(read, way):
    assert read(SAVED[way]) == EXPECTED


labels = st.text('abÄß&,;"/.0 ', min_size=1, max_size=6).map(lambda text: f"x{text}x")


@given(
    st.lists(
        labels,
        min_size=2,
        max_size=8,
        unique_by=lambda label: unicodedata.normalize("NFKC", label).casefold().rstrip("."),
    ),
    st.sampled_from("\t;,|"),
    st.data(),
)
def test_any_labels_survive_a_spreadsheet(tmp_path_factory, names, delimiter, data):
    names = sorted(names)
    edges = [(data.draw(st.sampled_from(names[:i])), names[i]) for i in range(1, len(names))]
    path = tmp_path_factory.mktemp("edges") / "edges.csv"
    path.write_bytes(saved([("parent", "child"), *edges], delimiter).encode())
    assert read_taxonomy(path) == Taxonomy.from_edges(edges)


@pytest.mark.parametrize(
    "text",
    [
        "id,parent,name\n1,,Roman\n2,1.0,Krimi\n3,1.0,Liebe\n",
        "1,,Roman\n2,1,Krimi\n3,1,Liebe\n",
        "id,name,Gehört zu\n1,Roman,\n2,Krimi,1\n3,Liebe,1\n",
    ],
)
def test_parents_are_known_by_the_rows_that_they_name(read, text):
    names = {"1": "Roman", "2": "Krimi", "3": "Liebe"}
    assert read(text) == Taxonomy.from_edges([("1", "2"), ("1", "3")], (), names)


def test_one_known_heading_makes_a_header(read):
    assert read("Parent,Fein\nA,B\nA,C\nD,E\n") == Taxonomy.from_edges(["AB", "AC", "DE"])


def test_a_label_alone_on_its_line_is_at_the_top(read):
    assert read("A\tB\nC\n\tD\n") == Taxonomy.from_edges([("A", "B")], "CD")


def test_a_tab_in_one_name_is_no_separator(read):
    assert read("id,name,parent\nF,Ro\tman,\nFF,Krimi,F\n").labels == ("F", "FF")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (f"Genres\n{TYPED}", "'Genres' is read as labels"),
        ("Genres\nRoman > Krimi\nRoman > Liebe\n", "'Genres' is read as labels"),
        ("Genres\n\nKrimi\nLiebe\n", "'Genres' is read as labels"),
    ],
)
def test_what_looks_like_a_slip_is_pointed_out(read, caplog, text, warning):
    read(text)
    assert warning in caplog.text


@pytest.mark.parametrize("slip", ["REISE", "Reise.", "Ｒｅｉｓｅ"])
@pytest.mark.parametrize(
    "text",
    [
        "Reise\tA\nReise\tB\n{}\tC\n",
        "parent,child\nBuch,Reise\nBuch,Roman\n{},C\n",
        "Buch > Reise > A\nBuch > {} > B\n",
        "Level 1,Level 2\n{},\nReise,A\nReise,B\n",
        "id,path\n1,Reise\n2,Reise > A\n3,{} > B\n",
    ],
)
def test_a_parent_in_two_spellings_is_refused(read, text, slip):
    with pytest.raises(InputError, match=f"(?=.*'{slip}')(?=.*'Reise').* would be two labels"):
        read(text.format(slip))


@pytest.mark.parametrize(
    ("text", "n_labels"),
    [
        ("id,parent,name\nA,,Kunst\na,,Alt\nA1,A,Bild\na1,a,Uralt\n", 4),
        ("SPORT > Golf\nKINDER > Sport\n", 4),
        ("Morgen\nmorgen\nAbend\n", 3),
        ("Level 1,Level 2\nReise,Asien\nReise,Afrika\nGesamt,\n", 4),
    ],
)
def test_labels_that_only_resemble_a_slip_are_kept(read, text, n_labels):
    assert len(read(text)) == n_labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,parent,name\n1,,Roman\n2,1,Krimi\nTotal,1,\n", "line 4: this looks like a row of totals"),
        (
            '{"CodeList": {"ThemaCodes": {"Code": [{"CodeValue": "A", "CodeDescription": "Kunst"}, '
            '{"CodeValue": "AB", "CodeDescription": "Theorie", "CodeParent": "a"}]}}}',
            "'AB' has the parent 'a', which is not in the list",
        ),
    ],
)
def test_a_row_that_may_be_no_label_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_first_sheet_that_may_hold_notes_needs_the_sheet_named(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Exported on Monday"])
    workbook.create_sheet("Genres").append(["parent", "child"])
    workbook["Genres"].append(["Roman", "Krimi"])
    workbook.save(path := tmp_path / "genres.xlsx")
    with pytest.raises(InputError, match=r"may hold notes .* 'Sheet', 'Genres'"):
        read_taxonomy(path)
    assert read_taxonomy(path, sheet="Genres").labels == ("Roman", "Krimi")
    assert read_taxonomy(path, sheet="Sheet").labels == ("Exported on Monday",)


def test_a_heading_may_give_its_language_after_a_space(read):
    assert read("uri,Label De,notation\nhttp://x.org/1,Roman,1\n").names == ("Roman",)


def test_a_label_that_looks_like_a_heading_is_kept(read):
    edges = [("Buch", "Genre"), ("Genre", "Name"), ("Buch", "Kind")]
    assert read(saved(edges, "\t")) == Taxonomy.from_edges(edges)


def test_codes_may_be_parted_by_a_space(read):
    assert read("1 10\n1 11\n") == Taxonomy.from_edges([("1", "10"), ("1", "11")])


def test_a_flat_list_keeps_its_spaces_and_commas(read):
    assert read("Neue Romane\nNeue Krimis\n").labels == ("Neue Krimis", "Neue Romane")
    assert read("Kochen, Backen\nReise\nKunst\n").labels == ("Kochen, Backen", "Kunst", "Reise")


@pytest.mark.parametrize(
    "text",
    [
        "Kind > Krimi, Horror\nRoman > Krimi, Horror\nRoman>Liebe\nLyrik\n",
        "Pfad\nKind > Krimi, Horror\nRoman > Krimi, Horror\nRoman > Liebe\nLyrik\n",
        "Kind > Krimi, Horror;\nRoman > Krimi, Horror;\nRoman > Liebe;\nLyrik;\n",
        "Kind\n\tKrimi, Horror\nRoman\n\tKrimi, Horror\n\tLiebe\nLyrik\n",
        "Kind\n  Krimi, Horror\nRoman\n  Krimi, Horror\n  Liebe\nLyrik\n",
        "Ebene 1;Ebene 2\nKind;Krimi, Horror\nRoman;Krimi, Horror\n;Liebe\nLyrik\n",
    ],
)
def test_paths_make_two_labels_of_a_name_under_two_parents(read, text):
    paths = [("Kind", "Krimi, Horror"), ("Roman", "Krimi, Horror"), ("Roman", "Liebe"), ("Lyrik",)]
    assert read(text) == Taxonomy.from_paths(paths)


@pytest.mark.parametrize("header", ["id,name,parent_id", "CodeValue,CodeDescription,CodeParent"])
def test_a_table_of_ids_gives_names_and_parents(read, header):
    names = {"F": "Roman", "FF": "Krimi"}
    assert read(f"{header}\nF,Roman,\nFF,Krimi,F\n") == Taxonomy.from_edges([("F", "FF")], (), names)


@pytest.mark.parametrize(
    "text",
    [
        "Subjects\n<http://x/1>\tKunst\t70\n<http://x/2>\tMusik\n",
        "Subjects\tOf 2024\n<http://x/1>\tKunst\t70\n<http://x/2>\tMusik\n",
        "uri,notation,label_en,label_de\nhttp://x/1,70,Art,Kunst\nhttp://x/2,,Music,Musik\n",
    ],
)
def test_an_annif_vocabulary_is_flat(read, text):
    taxonomy = read(text)
    assert taxonomy.is_flat
    assert taxonomy.labels == ("http://x/1", "http://x/2")
    assert (taxonomy.names, taxonomy.notations) == (("Kunst", "Musik"), ("70", ""))


def test_an_edge_list_of_uris_is_no_vocabulary(read):
    assert read("<http://x/1>\t<http://x/2>\n") == Taxonomy.from_edges([("http://x/1", "http://x/2")])


@pytest.mark.parametrize("text", ["1\tKüche\n1.1\tBrot, Kuchen\n", "Name;Code\nKüche;1\nBrot, Kuchen;1.1\n"])
def test_names_are_given_to_codes(read, tmp_path, text):
    (tmp_path / "names").write_bytes(text.encode("cp1252"))
    assert read("1\t1.1\n1\t1.10\n", names=tmp_path / "names").names == ("Küche", "Brot, Kuchen", "1.10")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x\tKüche\n", "names: It names none"),
        ("1\ta\n1\tb\n", "names, line 2: '1' has another name on line 1"),
    ],
)
def test_a_wrong_file_of_names_is_refused(read, tmp_path, text, message):
    (tmp_path / "names").write_bytes(text.encode())
    with pytest.raises(InputError, match=message):
        read("1\t2\n", names=tmp_path / "names")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ": The file holds no labels"),
        ("parent,child\n", ": The file holds no labels"),
        ("A\tB\n\nA\tC\tD\n", ": Its columns do not show a hierarchy"),
        (f"Genres\tStand 2024\n\n{TYPED}", ", line 1: no other row links to this one"),
        (f"Grob\tFein\n{TYPED}", ", line 1: no other row links to this one"),
        (
            "id,name,Gehört zu\n1,Roman,0\n2,Krimi,1\n3,Liebe,1\n4,Noir,2\n",
            ": The column 'Gehört zu' may hold",
        ),
        ("parent,child\nB,A\nC,A\nD,A\n", ": The hierarchy is upside down"),
        ("Level 1,Level 3\nA,B\n", ": Each level needs exactly one column"),
        ("id,level,name\n1,1,A\n2,1,B\n3,2,C\n4,2,D\n", ": The rows are sorted by level"),
        ("parent,child\nA,B, C\n", ", line 2: the row has more cells than the header"),
        ("A\tB\nB\tC\nC\tA\n", ": The taxonomy has a cycle: A > B > C > A"),
        ("Level 1,Level 2,Level 3\nA,,C\n", ", line 2: a level is empty"),
        ("".join(f"{c}x\tName {c}\n" for c in "abcdefgh"), ": Its two columns do not look like parents"),
        ("".join(f"{i}\tTop {i % 2}\n" for i in range(20)), ": Its two columns do not look like parents"),
        ("".join(f"{i}\t{i + 1}\n" for i in range(70)), ": The taxonomy has 71 levels"),
        ("A\tB\0\0", ": it holds NUL bytes"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_place(read, text, message):
    with pytest.raises(InputError, match=f"hierarchy.txt{message}"):
        read(text)


def test_the_published_edge_lists_have_their_stated_sizes(shared_data):
    books = read_taxonomy(shared_data / "germeval2019/hierarchy.txt")
    assert [(books.depths == level).sum() for level in range(3)] == [8, 93, 242]
    folder = shared_data / "tib-bk-de"
    library = read_taxonomy(folder / "hierarchy.txt", names=folder / "names.tsv")
    assert (len(library), library.depths.max() + 1) == (2093, 6)
    assert library.names[library.index["01.10"]] == "Bibliographie: Allgemeines"


@pytest.mark.parametrize("text", ["1\t10\n1\t11\n", "1 10\n1 11\n", "1 > 10\n1 > 11\n", "1\n\t10\n\t11\n"])
def test_a_title_above_an_empty_line_is_skipped_and_named(read, caplog, text):
    assert read(f"Genres 2024\n\n{text}") == Taxonomy.from_edges([("1", "10"), ("1", "11")])
    assert "'Genres 2024' is skipped as a title" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "A\n\nA\tB\nA\tC\n",
        "A\n\nB\tC\n\nD\tE\nD\tF\n",
        "A\n\n\tB\n\tC\nD\n\tE\n",
        "A\n\tB\n\nC\n\tD\n\tE\n",
        "A > B\n\nC > D\nC > E\n",
        "1 10\n\n2 20\n2 21\n",
        "A\nB\n\nC\nD\nE\n",
    ],
)
def test_empty_lines_between_groups_lose_no_label(read, text):
    assert read(text) == read(text.replace("\n\n", "\n"))


@pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")
def test_a_table_past_the_limit_is_refused_within_a_cap_on_memory_and_time(tmp_path):
    program = """
import resource, sys
from germeval.formats.taxonomies import read_taxonomy
with open("/proc/self/statm") as pages:
    memory = int(pages.read().split()[0]) * resource.getpagesize() + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
read_taxonomy(sys.argv[1])
"""
    (tmp_path / "edges").write_text("".join(f"top\t{i}\n" for i in range(1_000_000)))
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "edges"], capture_output=True, text=True)
    assert "exceeds the limit of 1,000,000 labels" in done.stderr.splitlines()[-1]
