"""A publisher's own genres, turned into the codes of the trade's schemes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from germeval.documents import Document, Prediction
from germeval.schemes import SCHEMES, Selection
from germeval.schemes.labels import rank_prediction, select_for
from germeval.taxonomy import Taxonomy


class Crosswalk:
    """The codes that each label of a taxonomy stands for. `read_crosswalk` makes one from a table.

    Parameters
    ----------
    taxonomy : Taxonomy
        That of the model.
    codes : mapping
        For each scheme (thema, wgs, bisac or bic), the codes of each label id, the main subject first.
        A label with no codes of a scheme takes those of its parents.
    """

    def __init__(self, taxonomy: Taxonomy, codes: Mapping[str, Mapping[str, Sequence[str]]]) -> None:
        self.taxonomy = taxonomy
        self._codes = {scheme: _inherited(taxonomy, of_label) for scheme, of_label in codes.items()}

    def apply(self, labelled: Iterable[tuple[Document, Prediction]]) -> Iterator[tuple[Document, Prediction]]:
        """Fill `codes` in the predictions that `Model.label` or `review` gives."""
        return ((document, self.coded(document, prediction)) for document, prediction in labelled)

    def coded(self, document: Document, prediction: Prediction) -> Prediction:
        """A scheme whose rules cannot be met gets no codes, and `breach` says why."""
        given, doubted = rank_prediction(prediction, self.taxonomy)
        codes, breach = {}, ""
        for scheme in self._codes:
            selection = self._select(scheme, document, given, doubted) if given else Selection([])
            codes[scheme] = [] if selection.breach else selection.codes
            breach = breach or selection.breach
        return replace(prediction, codes=codes, breach=breach or prediction.breach or "")

    def _select(self, scheme: str, document: Document, given: list[int], doubted: list[int]) -> Selection:
        taxonomy, rules, codes = self.taxonomy, SCHEMES[scheme], self._codes[scheme]
        own = [code for label in given for code in codes[label]]
        if not own:
            # A genre that the table lacks must not get the codes of whichever other one has a score.
            doubted = [label for label in doubted if not taxonomy.ancestors(label).isdisjoint(given)]
        # What a row lacks, such as a child's age, may stand in that of a broader genre.
        broader = [above for label in given for above in sorted(taxonomy.ancestors(label), reverse=True)]
        spare = [code for label in (*broader, *doubted) for code in codes[label]]
        selection = select_for(rules, document.product, own, list(dict.fromkeys(spare)))
        if selection.breach and not (own or spare or selection.codes):
            return Selection([], f"the crosswalk has no {rules.title} code for {taxonomy.names[given[0]]!r}")
        return selection


def _inherited(taxonomy: Taxonomy, codes: Mapping[str, Sequence[str]]) -> list[Sequence[str]]:
    rows: list[Sequence[str]] = []
    for id, parents in zip(taxonomy.labels, taxonomy.parents, strict=True):
        rows.append(codes.get(id) or list(dict.fromkeys(code for parent in parents for code in rows[parent])))
    return rows
