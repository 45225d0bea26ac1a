from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st

from germeval import Runner, TaxonomyClassifier, explain
from germeval.base_models.lexical.matcher import NameMatcher
from germeval.base_models.lexical.names import SLACK, NameIndex
from germeval.base_models.lexical.stems import COMPOUND, EXACT, INFLECTED, MOST_IN_WORD
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.taxonomy import Taxonomy


def flat(*names):
    return Taxonomy(tuple(map(str, range(len(names)))), names, ((),) * len(names))


def found(taxonomy, text):
    """The best quality of each label that the text names."""
    index = NameIndex.of(taxonomy)
    matches = index.find(["Vorher", text, ""])
    own = slice(*matches.starts[1:3])
    pairs = sorted(zip(index.labels[matches.names[own]], matches.qualities[own], strict=True))
    return {taxonomy.names[label]: quality for label, quality in pairs}


@pytest.mark.parametrize(
    ("name", "text", "quality"),
    [
        ("Japan", "Arbeitslosigkeit und Geldpolitik in JAPAN.", EXACT),
        ("Japan", "Japans Wirtschaft", INFLECTED),
        ("Baum", "Alte Bäume", INFLECTED),
        ("Geldpolitik", "geldpolitische Ziele", INFLECTED),
        ("Kommunikation", "A theory of communication", EXACT),
        ("Politik", "Die Geldpolitik", COMPOUND),
        ("Energie", "Energiewirtschaftsrecht", COMPOUND),
        ("astma", "Astman ja allergian hoito", INFLECTED),
        ("Ländlicher Raum", "im ländlichen Raum", INFLECTED),
        ("Sozialer Wandel", "Wandel, sozialer", EXACT),
        ("Scherung (Geologie)", "Die Scherung", EXACT),
        ("Krimi & Thriller", "Ein Thriller", EXACT),
        ("经济", "中国经济的发展", EXACT),
        ("İzmir", "Reise nach İzmir", EXACT),
        ("KI", "Was KI kann", EXACT),
        ("KI", "Kinder", None),
        ("Eis", "Preise und Eisen", None),
        ("Windows 10", "Windows 100", None),
        ("Sozialer Wandel", "Sozialer Halt hilft in Zeiten von Wandel", None),
    ],
)
def test_a_name_is_found_as_it_stands_inflected_or_in_a_compound(name, text, quality):
    assert found(flat(name, "Unbeteiligt"), text).get(name) == quality


def test_synonyms_count_and_codes_do_not():
    assert found(replace(flat("Arbeitslosigkeit"), synonyms=(("Unemployment", 0),)), "On unemployment")
    assert NameIndex.of(flat("86.2", "http://example.org/p1")) is None


WORDS = st.sampled_from(["ab", "ba", "abb", "bab", "aa"])


@given(
    st.lists(st.lists(WORDS, min_size=1, max_size=2, unique=True), min_size=1, max_size=6),
    st.lists(WORDS, max_size=12),
)
def test_short_words_are_found_just_where_a_plain_search_finds_them(names, text):
    def holds(name):
        places = [[at for at, word in enumerate(text) if word == wanted] for wanted in name]
        return any(abs(first - last) <= 1 + SLACK for first in places[0] for last in places[-1])

    expected = {" ".join(name) for name in names if holds(name)}
    assert found(flat(*map(" ".join, names)), " ".join(text)).keys() == expected


@given(
    st.lists(
        st.lists(
            st.sampled_from(["Japans", "Geldpolitik", "in", "Wandel", "中国", "Sozialer", "ដំណាំ"]), max_size=9
        )
    )
)
def test_a_word_that_has_come_before_matches_as_it_does_alone(texts):
    index, texts = (
        NameIndex.of(flat("Japan", "Politik", "Geld", "中国", "Sozialer Wandel")),
        [*map(" ".join, texts)],
    )
    together = index.table.find([*texts, " " * 2000])
    for text, start, end in zip(texts, together.starts, together.starts[1:], strict=False):
        alone = [index.table.find([word]) for word in text.split()]
        for part in ("stems", "words"):
            expected = [value for of in alone for value in getattr(of, part)[: of.starts[-1]].tolist()]
            assert getattr(together, part)[start:end].tolist() == expected
    assert together.n_words[:-1].tolist() == [index.table.find([text]).n_words[0] for text in texts]


def test_a_text_may_hold_more_names_than_stems():
    words = [f"w{number}" for number in range(4)]
    names = [f"{a} {b}" for a in words for b in words if a != b]
    matches = NameIndex.of(flat(*names)).find([" ".join(words)] * 30)
    assert np.diff(matches.starts).tolist() == [len(names)] * 30


def test_a_text_with_more_stems_than_letters_has_the_same_matches_in_any_batch():
    text = "中国经济发展"
    names = [text[start:end] for start in range(5) for end in range(start + 2, 7)]
    index = NameIndex.of(flat(*names))
    for before in ([], ["Ein langer Text ohne einen Namen"]):
        assert sorted(index.labels[index.find([*before, text]).names]) == list(range(len(names)))


def test_only_an_endless_word_is_cut_short():
    index = NameIndex.of(flat("Japan", "中国"))
    matches = index.find(["Japan" * 1000, "Japan " * 1000, "中国" * 1000])
    assert matches.counts.tolist() == [MOST_IN_WORD, 1000, 1000]


def test_a_name_inside_a_longer_one_is_marked():
    index = NameIndex.of(flat("Raum", "Ländlicher Raum"))
    matches = index.find(["Ländlicher Raum", "Raum und Zeit"])
    pairs = zip(index.labels[matches.names].tolist(), matches.are_nested.tolist(), strict=True)
    assert sorted(pairs) == [(0, 0), (0, 1), (1, 0)]


def test_each_model_trusts_a_name_by_the_documents_that_it_saw():
    titles = [("Bank", "0")] * 3 + [("Bank", "1")] * 5 + [("Geld", "1")] * 4
    documents = [
        make_document(str(i), {"title": title}, [(label,)]) for i, (title, label) in enumerate(titles)
    ]
    train_mask = np.array([[True, row >= 2] for row in range(len(titles))])
    matcher = NameMatcher.count(build_corpus(documents, flat("Bank", "Geld")), train_mask, Runner(1))
    assert matcher.n_matches[:, 0, :, EXACT - 1].tolist() == [[8, 4], [6, 4]]
    assert matcher.n_right[:, 0, :, EXACT - 1].tolist() == [[3, 4], [1, 4]]
    assert (matcher.trust[:, 0, 0, EXACT - 1] < matcher.trust[:, 0, 1, EXACT - 1]).all()


def test_a_label_without_examples_is_given_by_its_name_or_a_synonym():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("bdfglmnprstaeiou"), 9)) for _ in range(900)]
    names, filler = words[:400], words[500:]
    taxonomy = replace(flat(*names), synonyms=((words[450], 399),))

    def text(name):
        return " ".join(random.permutation([name, *random.choice(filler, 8)]))

    labels = random.integers(390, size=700).tolist()
    classifier = TaxonomyClassifier(taxonomy).fit(
        [text(names[at]) for at in labels], [[str(at)] for at in labels]
    )
    assert classifier.predict([text(names[395]), text(words[450])]) == [["395"], ["399"]]
    unknown = replace(taxonomy, names=(*names[:398], "Øyvåxq", names[399]))
    classifier.set_params(hierarchy=unknown).fit(
        [text(names[at]) for at in labels], [[str(at)] for at in labels]
    )
    named, other = classifier.model_.predict(
        [make_document("", {"title": of}) for of in ("Øyvåxq", "Øyxqvå")], top=5
    )
    assert (list(named.scores), other.scores) == (["398"], {})
    (reason,) = explain(classifier.model_, make_document("", {"body": text(names[395])})).reasons
    assert [step.label for step in reason.path] == ["395"]
