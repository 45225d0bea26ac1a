"""X and y as scikit-learn's and HiClass's users have them."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hiclass import LocalClassifierPerParentNode, metrics
from scipy.sparse import csr_matrix
from sklearn.datasets import load_wine, make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from germeval import InputError, TaxonomyClassifier, evaluate, explain, read_documents, read_taxonomy
from germeval.base_models.lcn.compiled import fit_compiled
from germeval.recipe import LearnerSettings

WORDS = ["murder police", "dragon magic", "cake oven", "rose seed"]
TEXTS = [f"{words} number {i}" for i in range(20) for words in WORDS]
LEVELS = [["Novel", "Crime"], ["Novel", "Other"], ["Advice", "Other"], ["Garden", ""]]
FOLDS = KFold(3, shuffle=True, random_state=0)


def fast(*hierarchy, **parameters):
    return TaxonomyClassifier(*hierarchy, **{"recipe": "fast", "n_jobs": 1} | parameters)


@pytest.fixture(scope="module")
def books(example):
    """The texts of the example, each with the path of its first label."""
    taxonomy = read_taxonomy(example.hierarchy)

    def read(file):
        documents = list(read_documents(file))
        paths = [
            [taxonomy.labels[i] for i in taxonomy.path(taxonomy.find(d.labels[0])[0])] for d in documents
        ]
        return [d.text for d in documents], np.array([[*path, "", ""][:3] for path in paths])

    return *read(example.train), *read(example.test)


@pytest.mark.parametrize("classes", [[10, 2, -1, 0], ["b", "a", "Top > c", "d"], [True, False, True, False]])
@pytest.mark.parametrize(
    "kind", [list, np.array, pd.Series, pd.Categorical, pa.array, lambda y: pd.Series(y).convert_dtypes()]
)
def test_one_class_for_each_document_comes_back_as_it_was_given(classes, kind):
    fitted = fast().fit(TEXTS, kind(classes * 20))
    predicted = fitted.predict(WORDS).tolist()
    assert predicted == classes and set(map(type, predicted)) == {type(classes[0])}
    assert fitted.classes_.tolist() == sorted(set(classes))
    probabilities = fitted.predict_proba([*WORDS, ""])
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert fitted.classes_[probabilities.argmax(axis=1)].tolist() == fitted.predict([*WORDS, ""]).tolist()


@pytest.mark.parametrize(
    "kind",
    [
        np.array,
        pd.DataFrame,
        lambda y: pd.DataFrame(y).replace("", None),
        lambda y: pa.table(dict(zip("ab", zip(*y, strict=True), strict=True))),
    ],
)
def test_levels_train_a_hierarchy_and_come_back_as_levels(kind):
    fitted = fast().fit(TEXTS, kind(LEVELS * 20))
    assert fitted.predict(WORDS).tolist() == LEVELS
    assert fitted.taxonomy_.labels[3:] == ("Advice > Other", "Crime", "Novel > Other")
    assert fitted.score(TEXTS, kind(LEVELS * 20)) == 1
    lower = fitted.predict_proba(WORDS)[1]
    assert fitted.classes_[1][lower.argmax(axis=1)].tolist() == [row[1] for row in LEVELS]


def test_levels_may_be_numbered_anew_on_each():
    y = [[0, 0], [0, 1], [1, 0], [2, 1]]
    assert fast().fit(TEXTS, np.array(y * 20)).predict(WORDS).tolist() == y


@pytest.mark.parametrize(
    ("y", "is_flat"),
    [
        ([["Novel", "Crime"], ["Novel", "Fantasy"], ["Advice", "Baking"], ["Advice"]], False),
        ([["a", "b"], ["b"], ["a", "c"], ["c"]], True),
        ([["a", "x"], ["a", "y"], ["b", "x"], ["b", "y"]], True),
        ([[3, 7], [7], [3], [5]], True),
    ],
)
def test_lists_are_paths_only_if_each_name_keeps_its_place(y, is_flat):
    fitted = fast().fit(TEXTS, y * 20)
    assert (fitted.taxonomy_.is_flat, fitted.predict(WORDS)) == (is_flat, y)


def test_a_decision_that_may_give_no_class_gives_lists():
    fitted = fast().fit(TEXTS, [3, 2, 1, 0] * 20)
    assert fitted.set_params(threshold=0.5).predict([WORDS[0], ""]) == [[3], []]


def test_an_excluded_class_is_never_given():
    fitted = fast(exclude=["a"]).fit(TEXTS, list("abcd") * 20)
    assert "a" not in fitted.predict([*WORDS, ""])
    assert [prediction.labels for _, prediction in fitted.label(WORDS[:2])] == [[], ["b"]]


@pytest.mark.filterwarnings("ignore")
def test_it_takes_the_place_of_hiclass_in_a_pipeline(books):
    X, y, X_test, y_test = books
    theirs, ours = (
        make_pipeline(TfidfVectorizer(), model).fit(X, y).predict(X_test)
        for model in (LocalClassifierPerParentNode(LinearSVC()), TaxonomyClassifier(n_jobs=1))
    )
    assert ours.shape == theirs.shape
    assert metrics.f1(y_test, ours) > metrics.f1(y_test, theirs) - 0.03


def test_documents_with_one_path_get_one_also_from_the_command(books, cli, jsonl, tmp_path):
    X, y, X_test, _ = books
    fitted = fast().fit(X, y)
    fitted.save(tmp_path / "model")
    source = jsonl("new.jsonl", [{"body": text} for text in X_test])
    assert cli("predict", tmp_path / "model", source, "-o", tmp_path / "out.jsonl").status == 0
    written = [[label for (label,) in d.labels] for d in read_documents(tmp_path / "out.jsonl")]
    assert written == [[step for step in row if step] for row in fitted.predict(X_test)]
    assert fitted.set_params(allow_empty=True).predict(X_test) != written


@pytest.mark.parametrize(
    "kind", [pa.table, lambda of: pa.array(of["text"]), lambda of: np.array(of["text"])[:, None]]
)
def test_x_may_come_from_arrow_or_be_one_column(kind):
    y = list("abcd") * 20
    X = kind({"text": TEXTS})
    assert (fast().fit(X, y).predict_proba(X) == fast().fit(TEXTS, y).predict_proba(TEXTS)).all()


def test_the_dates_of_a_frame_are_read():
    frame = pd.DataFrame(
        {"text": TEXTS, "published": pd.Timestamp("2019-02-01"), "labels": list("abcd") * 20}
    )
    assert fast().fit(frame).model_.provenance.days == (20190201, 20190201)


def test_features_of_any_scale_are_learned_whatever_holds_them():
    X, y = load_wine(return_X_y=True)
    scores = [
        cross_val_score(fast(), kind(X), y, cv=FOLDS, scoring="accuracy").tolist()
        for kind in (np.array, csr_matrix, pd.DataFrame, np.ndarray.tolist, lambda X: pd.Series(list(X)))
    ]
    assert scores[1:] == scores[:-1] and min(scores[0]) > 0.9


@pytest.mark.parametrize("recipe", ["default", "twistbytes"])
def test_a_model_of_a_matrix_can_be_saved_and_refuses_other_input(recipe, tmp_path):
    X, y = TfidfVectorizer().fit_transform(TEXTS), [[label] for label in "abcd"] * 20
    fast(recipe=recipe).fit(X, y).save(tmp_path / "model")
    loaded = TaxonomyClassifier.load(tmp_path / "model")
    assert loaded.predict(X[:4]) == y[:4]
    assert pickle.loads(pickle.dumps(loaded.label(X[:1])[0][0])).fields["features"].width == X.shape[1]
    with pytest.raises(InputError, match="trained on a matrix"):
        loaded.predict(WORDS)
    with pytest.raises(InputError, match="3"):
        loaded.predict(X[:, :3])


def test_a_column_of_vectors_is_a_view_beside_the_text(jsonl, tmp_path):
    vectors, blobs = make_blobs(160, n_features=8, centers=2, random_state=0)
    texts = TEXTS * 2
    labels = [f"{text.split()[0]} | blob {blob}" for text, blob in zip(texts, blobs, strict=True)]
    frame = pd.DataFrame({"text": texts, "embedding": list(vectors), "labels": labels})
    view = {"kind": "vectors", "fields": ["embedding"], "votes": 5}
    fitted = fast(settings={"views.own": view}).fit(frame[:120])
    assert fitted.score(frame[120:]) > 0.95 > fast().fit(frame[:120]).score(frame[120:])
    fitted.save(tmp_path / "model")
    loaded = TaxonomyClassifier.load(tmp_path / "model")
    in_file = list(read_documents(jsonl("new.jsonl", [{"body": texts[0], "embedding": vectors[0].tolist()}])))
    assert (loaded.predict_proba(in_file) == fitted.predict_proba(frame[:1])).all()
    assert explain(loaded.model_, in_file[0]).reasons
    assert "murder" in loaded.predict(WORDS)[0]
    for wrong, message in (([1.5, 2], "one has 2"), ("many", "read as a vector")):
        with pytest.raises(InputError, match=message):
            loaded.predict([{"body": "murder", "embedding": wrong}])


@pytest.mark.parametrize("recipe", ["fast", "platt"])
def test_weights_settle_what_the_labels_leave_open(recipe):
    texts, y = [f"same words number {i}" for i in range(120)], np.arange(120) % 2
    for favoured in (0, 1):
        fitted = fast(recipe=recipe, settings={"learner.epochs": 500}).fit(
            texts, y, sample_weight=np.where(y == favoured, 4, 1)
        )
        assert fitted.predict_proba(["same words number 999"])[0, favoured] == pytest.approx(0.8, abs=0.12)


def test_a_weight_of_zero_leaves_a_document_out():
    y = list("abcd") * 20
    weighted = fast().fit(TEXTS, y, sample_weight=[1] * 60 + [0] * 20)
    assert (weighted.predict_proba(WORDS) == fast().fit(TEXTS[:60], y[:60]).predict_proba(WORDS)).all()


def test_probabilities_can_be_cross_validated():
    y = list("dcba") * 20
    probabilities = cross_val_predict(fast(), TEXTS, y, cv=FOLDS, method="predict_proba")
    assert probabilities.argmax(axis=1).tolist() == [3, 2, 1, 0] * 20
    assert cross_val_score(fast(), TEXTS, y, cv=FOLDS, scoring="roc_auc_ovr").min() == 1
    top, _ = cross_val_predict(fast(), TEXTS, pd.DataFrame(LEVELS * 20), cv=FOLDS, method="predict_proba")
    assert top.argmax(axis=1).tolist() == [2, 2, 0, 1] * 20


@pytest.mark.parametrize("state", [np.random.RandomState, np.random.default_rng, np.int64])
def test_a_random_state_gives_the_seed_and_jobs_count_back(state):
    fitted = (fast(random_state=state(n), n_jobs=-2).fit(TEXTS, list("abcd") * 20) for n in (1, 1, 2))
    first, same, other = (classifier.model_.recipe.seed for classifier in fitted)
    assert first == same != other


def test_the_node_learner_weighs_documents_as_linear_svc_does():
    random = np.random.default_rng(0)
    X = csr_matrix(random.normal(0, 0.3, (200, 10)).astype(np.float32))
    y, weights = np.sign(X @ np.arange(10) + random.normal(0, 5, 200)), random.exponential(size=200) ** 2
    settings = LearnerSettings(epochs=300, bias=1.0)
    fit = fit_compiled(X, np.arange(200), y.astype(np.int8)[:, None, None], settings, 0, weights)
    found = (fit.weights * fit.scales).ravel()
    assert found == pytest.approx(LinearSVC().fit(X, y, weights).coef_[0], abs=0.02)
    assert found != pytest.approx(LinearSVC().fit(X, y).coef_[0], abs=0.1)


def test_a_frame_of_numbers_must_keep_its_columns():
    X, y = load_wine(return_X_y=True, as_frame=True)
    fitted = fast().fit(X, y)
    assert fitted.feature_names_in_.tolist() == list(X)
    assert (fitted.predict(X.to_numpy()) == fitted.predict(X)).all()
    with pytest.raises(InputError, match="'proline' where it had 'alcohol'"):
        fitted.predict(X[X.columns[::-1]])
    assert not hasattr(fitted.fit(X.to_numpy(), y), "feature_names_in_")
    X.iloc[0, 0] = np.nan
    with pytest.raises(InputError, match="NaN"):
        fast().fit(X, y)


def test_the_index_that_arrow_keeps_is_no_level_and_no_feature():
    X, y = make_blobs(80, centers=2, random_state=0)
    levels = pd.DataFrame({"a": "top", "b": np.array(["x", "y"])[y]}).sample(frac=1, random_state=0)
    features = pd.DataFrame(X, columns=["u", "v"]).loc[levels.index]
    fitted = fast().fit(pa.Table.from_pandas(features), pa.Table.from_pandas(levels))
    assert (fitted.n_features_in_, fitted.taxonomy_.names) == (2, ("top", "x", "y"))


@pytest.mark.parametrize("kind", [pa.array, pa.chunked_array, pd.Series])
def test_a_column_of_vectors_is_a_matrix(kind):
    X, y = make_blobs(80, random_state=0)
    column = kind([X.tolist()] if kind is pa.chunked_array else X.tolist())
    assert (fast().fit(column, y).predict_proba(column) == fast().fit(X, y).predict_proba(X)).all()


@pytest.mark.parametrize(
    "levels",
    [
        [["0", "0"], ["0", "1"], ["1", "0"], ["1", "1"]],
        [["Law; tax", "Duty"], ["Law; tax", "Fees; fines"], ["Art", "Oil"], ["Art", "Ink"]],
    ],
)
def test_each_cell_of_levels_is_one_class(levels):
    y = pd.DataFrame(levels * 20)
    fitted = fast().fit(TEXTS, y)
    assert fitted.predict(TEXTS[:4]).tolist() == levels
    assert [level["gold"] for level in fitted.evaluate(TEXTS, y)["by_level"]] == [80, 80]


def test_no_class_is_impossible(books):
    texts, levels, test_texts, test_levels = books
    y, known = levels[:, 1], np.isin(test_levels[:, 1], levels[:, 1]) & (test_levels[:, 1] != "")
    fitted = fast().fit(texts, y)
    probabilities = fitted.predict_proba(test_texts)
    assert probabilities.min() > 0
    assert (fitted.classes_[probabilities.argmax(axis=1)] == fitted.predict(test_texts)).all()
    loss = log_loss(test_levels[known, 1], probabilities[known], labels=fitted.classes_)
    assert loss < np.log(len(fitted.classes_))


def test_the_warning_says_what_an_empty_document_got(caplog):
    fitted = fast().fit(TEXTS, ["a", "a", "a", "b"] * 20)
    assert fitted.predict([""]).tolist() == ["a"]
    assert "got the most frequent class" in caplog.text and "got no labels" not in caplog.text
    assert fitted.set_params(threshold=0.5).predict([""]) == [[]]
    assert "got no labels" in caplog.text


def test_score_takes_weights():
    fitted, random = fast().fit(TEXTS, [0, 1, 2, 3] * 20), np.random.default_rng(0)
    y, weights = random.integers(5, size=80), random.integers(4, size=80)
    expected = f1_score(y, fitted.predict(TEXTS), average="micro", sample_weight=weights)
    assert fitted.score(TEXTS, y, sample_weight=weights) == pytest.approx(expected)


def test_a_matrix_without_names_has_the_columns_of_training():
    y = pd.get_dummies(pd.Series(list("abcd") * 20))
    fitted = fast().fit(TEXTS, y)
    assert fitted.score(TEXTS, y.to_numpy()) == 1
    assert evaluate(y.to_numpy(), y)["subtask_b"]["f1"] == 1
    for score in (lambda part: fitted.score(TEXTS, part), lambda part: evaluate(y, part)):
        with pytest.raises(InputError, match=r"has 3 columns of 0 and 1, and .* has 4"):
            score(y.to_numpy()[:, :3])


@pytest.mark.parametrize(
    ("y", "problem"),
    [
        (np.array([b"a", b"b"] * 40), "of the type bytes"),
        (pd.cut(np.arange(80), 2), "of the type Interval"),
        (np.array([[1, -1], [-1, 1]] * 40), "-1 and 1"),
        (np.linspace(0, 1, 80), "continuous"),
        *((kind([[0.2, 0.8], [1, 0]] * 40), "continuous") for kind in (list, np.array, csr_matrix)),
    ],
)
def test_what_is_no_label_is_refused(y, problem):
    with pytest.raises(InputError, match=problem):
        fast().fit(TEXTS, y)
    with pytest.raises(InputError, match=problem):
        evaluate(["a", "b"] * 40, y)
