"""A publisher's own genres, turned into the codes of the trade's schemes."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from germeval.documents import Document, Prediction
from germeval.schemes import SCHEMES, Rules, Selection
from germeval.schemes.labels import rank_prediction, removed_labels, removing, select_for
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)


class Crosswalk:
    """The codes that each label of a taxonomy stands for. `read_crosswalk` makes one from a table.

    Parameters
    ----------
    taxonomy : Taxonomy
        That of the model.
    codes : mapping
        For each scheme (thema, wgs, bisac or bic), the codes of each label id, the main subject first.
        A label with no codes of a scheme takes those of its parents.
    known : mapping, optional
        For some schemes, all the codes that exist. Those that an editor types must be among them.
    """

    def __init__(
        self,
        taxonomy: Taxonomy,
        codes: Mapping[str, Mapping[str, Sequence[str]]],
        known: Mapping[str, Container[str]] | None = None,
    ) -> None:
        self.taxonomy, self._rows, self._known = taxonomy, codes, known or {}
        self._codes = {scheme: _inherited(taxonomy, of_label) for scheme, of_label in codes.items()}

    def apply(self, labelled: Iterable[tuple[Document, Prediction]]) -> Iterator[tuple[Document, Prediction]]:
        """Fill `codes` in the predictions that `Model.label` or `review` gives."""
        return self.reporting_inherited((document, self.coded(document, each)) for document, each in labelled)

    def reporting_inherited(
        self, labelled: Iterable[tuple[Document, Prediction]]
    ) -> Iterator[tuple[Document, Prediction]]:
        """Passes the titles on, and then lists their genres that have only inherited codes."""
        n_titles: Counter[int] = Counter()
        for document, prediction in labelled:
            n_titles.update(rank_prediction(prediction, self.taxonomy, with_doubted=False)[0])
            yield document, prediction
        for scheme, rows in self._rows.items():
            inheriting = [
                f"{self.taxonomy.names[label]} ({counted(n, 'title')})"
                for label, n in n_titles.most_common()
                if self._codes[scheme][label] and not rows.get(self.taxonomy.labels[label])
            ]
            if inheriting:
                title = SCHEMES[scheme].title
                log.warning(
                    "These genres have no %s codes of their own, and inherit them: %s.",
                    title,
                    ", ".join(inheriting),
                )

    def coded(self, document: Document, prediction: Prediction) -> Prediction:
        """A scheme whose rules cannot be met gets no codes, and `breach` says why. Typed codes stay."""
        given, doubted = rank_prediction(prediction, self.taxonomy)
        removed = removed_labels(prediction, self.taxonomy)
        typed = {scheme: prediction.codes[scheme] for scheme in prediction.typed_codes}
        codes, breach = dict(typed), ""
        for scheme, rows in self._codes.items():
            rules = SCHEMES[scheme]
            if scheme in typed:
                selection = select_for(rules, document.product, prediction, typed[scheme], [])
                breach = breach or unlisted(rules, typed[scheme], self._known)
            else:
                prediction = removing(rules, [code for label in removed for code in rows[label]], prediction)
                selection = (
                    self._select(rules, document, prediction, given, doubted) if given else Selection([])
                )
            codes[scheme] = typed.get(scheme, []) if selection.breach else selection.codes
            breach = breach or selection.breach
        return replace(prediction, codes=codes, breach=breach or prediction.breach or "")

    def demotes_main(self, coded: Prediction) -> bool:
        """Whether a scheme's rules put another code before those of the main subject."""
        main = self.taxonomy.index.get(coded.main or "")
        return main is not None and any(
            scheme not in coded.typed_codes and codes[0] not in own and not set(codes).isdisjoint(own)
            for scheme, rows in self._codes.items()
            if (codes := coded.codes.get(scheme)) and (own := rows[main])
        )

    def _select(
        self, rules: Rules, document: Document, prediction: Prediction, given: list[int], doubted: list[int]
    ) -> Selection:
        taxonomy, codes = self.taxonomy, self._codes[rules.name]
        own = [code for label in given for code in codes[label]]
        if not own:
            # A genre that the table lacks must not get the codes of whichever other one has a score.
            doubted = [label for label in doubted if not taxonomy.ancestors(label).isdisjoint(given)]
        if len(given) > 1 and prediction.calibrated:
            scores = sorted((prediction.scores.get(id, 1.0), taxonomy.index[id]) for id in prediction.labels)
            if rules.doubtful({code: score for score, label in scores for code in codes[label]}):
                return Selection([], "the model doubts whether the book is fiction")
        # What a row lacks, such as a child's age, may stand in that of a broader genre.
        broader = [above for label in given for above in sorted(taxonomy.ancestors(label), reverse=True)]
        spare = [code for label in (*broader, *doubted) for code in codes[label]]
        if prediction.suggested and prediction.suggested.labels == prediction.labels:
            prediction = replace(prediction, suggested=None)  # She approved the codes that the model gave.
        selection = select_for(rules, document.product, prediction, own, list(dict.fromkeys(spare)))
        if selection.breach and not (own or spare or selection.codes):
            return Selection([], f"the crosswalk has no {rules.title} code for {taxonomy.names[given[0]]!r}")
        return selection


def unlisted(rules: Rules, codes: Sequence[str], known: Mapping[str, Container[str]]) -> str:
    """Names the first code that the scheme's list lacks, if there is a list."""
    strays = (c for c in codes if rules.name in known and rules.subject_of(c) not in known[rules.name])
    return next((f"the code list of {rules.title} has no {code}" for code in strays), "")


def _inherited(taxonomy: Taxonomy, codes: Mapping[str, Sequence[str]]) -> list[Sequence[str]]:
    rows: list[Sequence[str]] = []
    for id, parents in zip(taxonomy.labels, taxonomy.parents, strict=True):
        rows.append(codes.get(id) or list(dict.fromkeys(code for parent in parents for code in rows[parent])))
    return rows
