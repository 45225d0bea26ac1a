"""From an editor's verdict to the labels that are delivered."""

from collections.abc import Collection
from dataclasses import replace

from germeval.corpus import describe_mismatch
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.new_labels import with_new_labels
from germeval.schemes import Rules
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy
from germeval.verdicts.verdict import Verdict

_CORRECT_OR_ADD = (
    "Correct it. To add a new label, give its path, as in 'Known label > New label'. If it is a top-level "
    "label or resembles an existing one, also list it in the column new_labels."
)


class EditorsLabels:
    """`taxonomy` is the model's, with the labels that the editors added in `rows`."""

    def __init__(self, rows: Collection[Document], taxonomy: Taxonomy, rules: Rules) -> None:
        self._known, self.rules = taxonomy.index, rules
        self.taxonomy = with_new_labels(taxonomy, rows, by_path=True)
        self.typed_schemes = sorted({scheme for row in rows if row.verdict for scheme in row.verdict.codes})

    def admitted(self, verdict: Verdict, place: str) -> Verdict:
        """The verdict spelled out. One that could not be delivered is refused."""
        taxonomy, rules = self.taxonomy, self.rules
        labels = [label_of(path, taxonomy, place, _CORRECT_OR_ADD) for path in verdict.labels]
        for id in (taxonomy.labels[label] for label in labels):
            if id not in self._known and not rules.is_code(id):
                raise InputError(f"{place}: the new label {id!r} is not a code of {rules.title}. Correct it.")
        if excluded := taxonomy.excluded.intersection(labels) - taxonomy.ancestors(*labels):
            raise InputError(
                f"{place}: the label {taxonomy.names[min(excluded)]!r} is excluded. Choose another, or take "
                "it out of `exclude`."
            )
        if verdict.main:
            label_of(verdict.main, taxonomy, place)
        new = (path for path, at in zip(verdict.labels, labels, strict=True) if self._is_new(at))
        return replace(verdict, new_labels=tuple(new)).spelled_out(taxonomy)

    def prediction(self, verdict: Verdict, suggested: Prediction) -> Prediction:
        """The labels of an admitted verdict, in the place of the model's."""
        taxonomy = self.taxonomy
        chosen = [label for path in verdict.labels for label in taxonomy.find(path)]
        implied = taxonomy.ancestors(*chosen)
        closed = sorted(implied.union(chosen) - taxonomy.excluded)
        ids = [taxonomy.labels[label] for label in closed]
        if verdict.is_assumed and ids == suggested.labels and suggested.status == "accepted":
            return suggested
        specific = [label for label in chosen if label not in implied]
        wanted = [taxonomy.find_one(verdict.main) if verdict.main else None]
        wanted += [taxonomy.index.get(suggested.main or ""), *specific]
        # A main subject with a narrower label beside it passes to that one.
        mains = (at for main in wanted for at in specific if main == at or main in taxonomy.ancestors(at))
        return Prediction(
            suggested.id,
            ids,
            top_labels=[taxonomy.labels[label] for label in closed if label < taxonomy.n_top],
            scores=dict.fromkeys(ids, 1.0),
            main=next((taxonomy.labels[label] for label in mains), None),
            status="accepted" if ids else "review",
            priority=0.0 if ids else 1.0,
            codes={scheme: list(codes) for scheme, codes in verdict.codes.items()},
            suggested=suggested,
            new_labels={taxonomy.labels[at]: self._path(at) for at in closed if self._is_new(at)},
            removed=self._removed(verdict, implied.union(chosen)),
            is_main_chosen=verdict.is_main_chosen,
            typed_codes=tuple(verdict.codes),
            verdict=verdict,
            notes=suggested.notes,
        )

    def _removed(self, verdict: Verdict, kept: set[int]) -> list[str]:
        """What the editor was shown, and her verdict neither has nor implies."""
        shown = (self.taxonomy.find_one(path) for path in verdict.shown)
        typed = {f"{scheme}:{code}" for scheme, codes in verdict.codes.items() for code in codes}
        labels = [self.taxonomy.labels[label] for label in shown if label is not None and label not in kept]
        return labels + [code for code in verdict.shown_codes if code not in typed]

    def _is_new(self, label: int) -> bool:
        return self.taxonomy.labels[label] not in self._known

    def _path(self, label: int) -> str:
        """A path of ids, which outlast a change of names. An id that is a path stands for itself."""
        steps = [self.taxonomy.labels[step] for step in self.taxonomy.path(label)]
        whole = PATH_SEPARATOR.join(step.rpartition(PATH_SEPARATOR)[2] for step in steps)
        return steps[-1] if PATH_SEPARATOR in steps[-1] else whole


def checked_row(document: Document, verdict: Verdict, taxonomy: Taxonomy) -> Document:
    """A title with a stored verdict, as its row in a checked file is read. Unknown labels count as new."""
    steps = (path[:end] for path in verdict.labels for end in range(1, len(path) + 1))
    verdict = replace(verdict, new_labels=tuple(path for path in steps if not taxonomy.find(path)))
    return Document(
        document.id,
        document.fields,
        verdict.labels,
        document.place,
        is_numbered=document.is_numbered,
        verdict=verdict,
        main=verdict.main,
    )


def label_of(
    path: LabelPath, taxonomy: Taxonomy, place: str, remedy: str = "Name one of the model's labels."
) -> int:
    """The one label of the taxonomy that somebody means."""
    if (found := taxonomy.find_one(path)) is None:
        raise InputError(f"{place}: {describe_mismatch(path, taxonomy, remedy)}")
    return found
