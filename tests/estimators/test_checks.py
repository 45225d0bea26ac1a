"""scikit-learn's own checks. docs/python.md lists those that cannot apply."""

from pathlib import Path

from sklearn.utils.estimator_checks import parametrize_with_checks

from germeval import TaxonomyClassifier

NOT_REPEATS = "A repeated row changes the folds and the scaling, and a weight does not."
CANNOT_APPLY = {
    "check_sample_weight_equivalence_on_dense_data": NOT_REPEATS,
    "check_sample_weight_equivalence_on_sparse_data": NOT_REPEATS,
    "check_classifier_multioutput": "The threshold is tuned, and is not 0.5.",
    "check_classifiers_multilabel_output_format_predict_proba": "A label that is not reached has exactly 0.",
}


class Tagged(TaxonomyClassifier):
    """So that the checks for classifiers run too."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        return tags


@parametrize_with_checks(
    [kind(recipe="fast", n_jobs=1) for kind in (TaxonomyClassifier, Tagged)],
    expected_failed_checks=lambda _: CANNOT_APPLY,
)
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


def test_the_docs_list_the_checks_that_cannot_apply():
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    assert [name for name in CANNOT_APPLY if name not in page] == []
