"""One corpus and one taxonomy, written in every shape that is read, and then disturbed."""

import csv
import io
import json
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings, strategies as st

from germeval import InputError, ReadOptions, read_documents, read_taxonomy
from germeval.corpus import build_corpus

few = settings(max_examples=12)


@st.composite
def trees(draw):
    """Paths by their codes, each before its children. Every parent has at least two children."""
    stems = st.sampled_from(["Küche", "Kunst & Musik", "Reise (nah)", "Größe", "Krimi"])
    tree = {}

    def grow(code, path):
        for n in range(1, draw(st.integers(2, 3)) + 1):
            own = f"{code}.{n}".lstrip(".")
            tree[own] = (*path, f"{draw(stems)} {'abcdefg'[len(tree) % 7]}{'xyzuvw'[len(tree) // 7]}")
            if not path or (len(path) == 1 and draw(st.booleans())):
                grow(own, tree[own])

    grow("", ())
    return tree


def table(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def levels(path):
    return [*path, "", ""][:3]


def above(code):
    return code.rpartition(".")[0]


def children(tree, code):
    return [child for child in tree if above(child) == code]


def nested(tree, code=""):
    return [{"id": c, "name": tree[c][-1], "children": nested(tree, c)} for c in children(tree, code)]


def family_rows(tree):
    names = {"": "Root"} | {code: path[-1] for code, path in tree.items()}
    return [[names[code], *map(names.get, below)] for code in names if (below := children(tree, code))]


def turtle(tree):
    lines = ["@prefix s: <http://www.w3.org/2004/02/skos/core#> ."]
    for code, path in tree.items():
        link = f"; s:broader <x:{above(code)}>" * bool(above(code))
        lines.append(f'<x:{code}> a s:Concept; s:prefLabel "{path[-1]}" {link} .')
    return "\n".join(lines)


TABLES = {
    "edges": lambda t: [("parent", "child"), *(p[-2:] for p in t.values() if len(p) > 1)],
    "ids": lambda t: [("id", "parent", "name"), *((c, above(c), p[-1]) for c, p in t.items())],
    "parents by name": lambda t: [
        ("id", "parent", "name"),
        *((c, ("", *p)[-2], p[-1]) for c, p in t.items()),
    ],
    "levels": lambda t: [("Level 1", "Level 2", "Level 3"), *map(levels, t.values())],
    "levels with ids": lambda t: [
        ("id", "Tier 1", "Tier 2", "Tier 3"),
        *((c, *levels(p)) for c, p in t.items()),
    ],
    "subcategories": lambda t: [("category", "subcategory", "subsubcategory"), *map(levels, t.values())],
    "paths with ids": lambda t: [("id", "path"), *((c, " > ".join(p)) for c, p in t.items())],
    "codes": lambda t: [("code", "name"), *((c, p[-1]) for c, p in t.items())],
    "depths": lambda t: [("level", "name"), *((len(p), p[-1]) for p in t.values())],
}
TEXTS = {
    **{name: lambda t, rows=rows: table(rows(t)) for name, rows in TABLES.items()},
    "bare edges": lambda t: table(TABLES["edges"](t)[1:], "\t"),
    "bare codes": lambda t: table(TABLES["codes"](t)[1:], "\t"),
    "spaced codes": lambda t: "\n".join(f"{c} {p[-1]}" for c, p in t.items()),
    "paths": lambda t: "\n".join(map(" > ".join, t.values())),
    "numbered paths": lambda t: "\n".join(f"{i} - {' > '.join(p)}" for i, p in enumerate(t.values())),
    "outline": lambda t: "\n".join("  " * (len(p) - 1) + p[-1] for p in t.values()),
    "families": lambda t: table(family_rows(t), "\t"),
    "dictionary": lambda t: json.dumps({row[0]: row[1:] for row in family_rows(t)[1:]}),
    "nested objects": lambda t: json.dumps({"name": "root", "children": nested(t)}),
    "listed objects": lambda t: json.dumps(
        [{"id": c, "parent": above(c), "name": p[-1]} for c, p in t.items()]
    ),
    "objects by id": lambda t: json.dumps({c: {"name": p[-1], "parent": above(c)} for c, p in t.items()}),
    "objects by parent": lambda t: json.dumps({t[c][-1]: nested(t, c) for c in children(t, "")}),
    "Markdown": lambda t: "\n".join(f"{'  ' * (len(p) - 1)}- {p[-1]}" for p in t.values()),
    "IAB": lambda t: table(
        [
            ("Unique ID", "Parent", "Name", "Tier 1", "Tier 2", "Tier 3", ""),
            *((c, above(c), p[-1], *levels(p), "SCD") for c, p in t.items()),
        ],
        "\t",
    ),
    "children by id": lambda t: json.dumps(
        [{"id": c, "name": p[-1], "children": children(t, c)} for c, p in t.items()]
    ),
    "SKOS": turtle,
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("shapes") / "file"

    def saved(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


def path_of(taxonomy, label):
    return tuple(taxonomy.names[step] for step in taxonomy.path(label))


def paths(taxonomy):
    return sorted(path_of(taxonomy, label) for label in range(len(taxonomy)))


@pytest.mark.parametrize("shape", TEXTS)
@few
@given(trees())
def test_a_taxonomy_is_the_same_in_every_shape(saved, shape, tree):
    assert paths(read_taxonomy(saved(TEXTS[shape](tree)))) == sorted(tree.values())


def disturbed(rows, data):
    """With the columns in another order, the headings in another order, or without the header."""
    order = data.draw(st.permutations(range(len(rows[0]))))
    header, *body = ([row[i] for i in order] for row in rows)
    return data.draw(st.sampled_from([[header, *body], [rows[0], *body], body]))


@pytest.mark.parametrize("shape", ["edges", "levels", "subcategories", "depths"])
@given(trees(), st.data())
def test_a_disturbed_taxonomy_is_the_same_or_refused(saved, shape, tree, data):
    with suppress(InputError):
        taxonomy = read_taxonomy(saved(table(disturbed(TABLES[shape](tree), data))))
        assert paths(taxonomy) == sorted(tree.values())


@pytest.mark.parametrize("shape", ["ids", "parents by name", "levels with ids", "paths with ids", "codes"])
@given(trees(), st.data())
def test_a_taxonomy_with_ids_is_the_same_or_refused_in_any_order_of_columns(saved, shape, tree, data):
    rows = TABLES[shape](tree)
    order = data.draw(st.permutations(range(len(rows[0]))))
    rows = [[row[i] for i in order] for row in rows[data.draw(st.integers(0, 1)) :]]
    with suppress(InputError):
        assert paths(read_taxonomy(saved(table(rows)))) == sorted(tree.values())


ROLES = {
    "edges": {"parent": 0, "child": 1},
    "ids": {"id": 0, "parent": 1, "name": 2},
    "parents by name": {"id": 0, "parent": 1, "name": 2},
    "levels": {"level": [0, 1, 2]},
    "levels with ids": {"id": 0, "level": [1, 2, 3]},
    "subcategories": {"level": [0, 1, 2]},
    "paths with ids": {"id": 0, "path": 1},
    "codes": {"path": 0, "name": 1},
    "depths": {"depth": 0, "name": 1},
}


@pytest.mark.parametrize("shape", TABLES)
@settings(max_examples=25)
@given(trees(), st.data())
def test_nonsense_headings_and_shuffled_columns_give_the_same_or_a_refusal(saved, shape, tree, data):
    original = TABLES[shape](tree)
    expected = read_taxonomy(saved(table(original)))
    words = data.draw(st.permutations(["Blorp", "zxqv", "Wug Fep", "TOMA", "dax_2"]))
    order = data.draw(st.permutations(range(len(original[0]))))
    path = saved(table([[row[i] for i in order] for row in [words, *original[1:]]]))
    with suppress(InputError):
        assert read_taxonomy(path) == expected
    named = {r: [words[i] for i in at] if r == "level" else words[at] for r, at in ROLES[shape].items()}
    assert read_taxonomy(path, hierarchy_columns=named) == expected


def documents(tree):
    """Two for each leaf."""
    leaves = [path for code, path in tree.items() if not children(tree, code)]
    return [(f"Ein Text, der {i}", path) for i, path in enumerate(leaves * 2)]


def records(docs, labels):
    return "\n".join(json.dumps({"text": text, **labels(path)}) for text, path in docs)


def parquet(docs):
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist([{"text": text, "labels": [path]} for text, path in docs]), sink)
    return sink.getvalue()


def level_rows(docs, *headings):
    return [("text", *headings), *((text, *levels(path)) for text, path in docs)]


def marks(docs):
    leaves = sorted({path for _, path in docs})
    rows = [("text", *map(" > ".join, leaves)), *((t, *(int(p == leaf) for leaf in leaves)) for t, p in docs)]
    return table(rows), {"columns": {"labels": rows[0][1:]}}


LEVELS = [
    ("Level 1", "Level 2", "Level 3"),
    ("Category 1", "Category 2", "Category 3"),
    ("Hauptkategorie", "Kategorie", "Unterkategorie"),
]
CORPORA = {
    "paths": lambda d: (table([("text", "labels"), *((t, " > ".join(p)) for t, p in d)]), {}),
    "printed lists": lambda d: (table([("text", "labels"), *((t, [" > ".join(p)]) for t, p in d)]), {}),
    "printed paths": lambda d: (table([("text", "labels"), *((t, [list(p)]) for t, p in d)], "\t"), {}),
    **{names[0]: lambda d, names=names: (table(level_rows(d, *names), ";"), {}) for names in LEVELS},
    "named levels": lambda d: (table(level_rows(d, "a", "b", "c")), {"levels": ["a", "b", "c"]}),
    "positions": lambda d: (table(level_rows(d)[1:], "\t"), {"columns": {"body": 1}, "levels": [2, 3, 4]}),
    "marks": marks,
    "records": lambda d: (records(d, lambda p: {"labels": [p]}), {}),
    "keys as levels": lambda d: (records(d, lambda p: {f"l{i}": step for i, step in enumerate(p, 1)}), {}),
    "Parquet": lambda d: (parquet(d), {}),
}


def filed(path, taxonomy, options):
    corpus = build_corpus(read_documents(path, ReadOptions(taxonomy=taxonomy, **options)), taxonomy)
    specific = corpus.taxonomy.most_specific(corpus.catalogued).tolil().rows
    return [
        (document.text, *(path_of(corpus.taxonomy, label) for label in labels))
        for document, labels in zip(corpus.documents, specific, strict=True)
    ]


@pytest.mark.parametrize("shape", CORPORA)
@few
@given(trees(), st.booleans())
def test_a_corpus_is_the_same_in_every_shape(saved, shape, tree, has_taxonomy):
    taxonomy = read_taxonomy(saved(TEXTS["ids"](tree))) if has_taxonomy else None
    content, options = CORPORA[shape](documents(tree))
    assert filed(saved(content), taxonomy, options) == documents(tree)


@pytest.mark.parametrize("headings", LEVELS)
@given(trees(), st.booleans(), st.data())
def test_disturbed_level_columns_are_the_same_or_refused(saved, headings, tree, has_taxonomy, data):
    taxonomy = read_taxonomy(saved(TEXTS["ids"](tree))) if has_taxonomy else None
    rows = level_rows(documents(tree), *headings)
    texts = [row[0] for row in rows]
    rows = disturbed([row[1:] for row in rows], data)
    content = table([(text, *row) for text, row in zip(texts[-len(rows) :], rows, strict=True)], ";")
    with suppress(InputError):
        assert filed(saved(content), taxonomy, {}) == documents(tree)
