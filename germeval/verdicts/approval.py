"""Whether an editor stands behind a row that `review` or the editors' page wrote, and with what verdict."""

from dataclasses import dataclass, field, replace

from germeval.taxonomy import LabelPath, Taxonomy
from germeval.verdicts.stamp import Stamp
from germeval.verdicts.verdict import Codes, Labels, Verdict, verdict_id

EDITOR, MODEL, FILE = "editor", "model", "file"
APPROVALS = frozenset(
    "ok okay checked approved correct done yes true x 1 ✓ ✔ "  # noqa: SIM905 (a table)
    "geprüft akzeptiert richtig korrekt passt erledigt ja wahr".split()
)


@dataclass
class ReviewRow:
    """What our columns hold when the row comes back."""

    labels: Labels
    main: LabelPath | None
    new_labels: Labels
    suggested: Labels
    is_main_typed: bool
    """Whether the main subject is no longer the one that was written."""
    is_changed: bool
    """Whether the labels differ from the suggestions, other than by being the file's own."""
    status: str = ""
    decided_by: str = ""
    was_queued: bool = False
    typed_codes: Codes = field(default_factory=dict)
    stamp: Stamp | None = None
    """None in a file from before version 0.2."""
    cells: object = None
    """The texts that an editor can change. A verdict's id is made of them, as no taxonomy affects them."""

    def verdict(self, taxonomy: Taxonomy | None, all_checked: bool) -> Verdict | None:
        is_editors = self._is_approved() or self.is_changed or self.is_main_typed or bool(self.typed_codes)
        is_untouched = bool(self.labels) and self.status in ("", "review", "accepted")
        if not (is_editors or (all_checked and is_untouched)):
            return None
        stamp = self.stamp or Stamp()
        before = stamp.verdict or Verdict(is_withdrawn=True)
        if not (before.is_withdrawn or self._differs_from(before, taxonomy)):
            return replace(before, labels=self.labels, main=self.main, new_labels=self.new_labels)
        codes = stamp.codes or {}
        written = self.suggested if before.is_withdrawn else before.labels
        # Earlier releases promised that a feed loses nothing, so their sheets remove nothing.
        verdict = Verdict(
            self.labels,
            self.main,
            self.new_labels,
            self.typed_codes,
            shown=written if self.stamp and is_editors else (),
            shown_codes=tuple(f"{s}:{code}" for s in self.typed_codes for code in codes.get(s, ())),
            suggested=self.suggested,
            notes=stamp.notes,
            is_main_chosen=self.is_main_typed and self.stamp is not None,
            is_assumed=not is_editors,
            id=verdict_id(before.id, self.cells, is_editors),
        )
        if before.main and self.main and means_label(self.main, before.main, taxonomy):
            before = replace(before, main=self.main)
        return verdict.building_on(before).replacing(before)

    def _is_approved(self) -> bool:
        if self.status == "review":  # An editor's labels are queued again if they break a rule.
            return self.was_queued and self.decided_by == EDITOR
        if self.status == "accepted":
            return self.was_queued or self.decided_by == EDITOR
        return self.status.rstrip(".!") in APPROVALS

    def _differs_from(self, written: Verdict, taxonomy: Taxonomy | None) -> bool:
        # A JSON record lists the ancestors too.
        implied = [path[:end] for path in written.labels for end in range(1, len(path) + 1)]
        if taxonomy:
            known = (label for path in written.labels for label in taxonomy.find(path))
            implied += [(taxonomy.labels[label],) for label in taxonomy.ancestors(*known)]
        return (
            self.is_main_typed
            or bool(self.typed_codes)
            or not all(
                any(means_label(own, path, taxonomy) for own in self.labels) for path in written.labels
            )
            or not all(any(means_label(own, path, taxonomy) for path in implied) for own in self.labels)
        )


def means_label(typed: LabelPath, whole: LabelPath, taxonomy: Taxonomy | None) -> bool:
    """Whether a name, an id or the end of a path stands for the label with this whole path."""
    if whole[-len(typed) :] == typed:
        return True
    return taxonomy is not None and not set(taxonomy.find(typed)).isdisjoint(taxonomy.find(whole))
