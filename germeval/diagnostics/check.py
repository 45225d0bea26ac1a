"""What a corpus holds, and what would stop or harm training on it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from germeval.corpus import (
    Corpus,
    NoLabels,
    describe_loss,
    describe_mismatch,
    infer_taxonomy,
    labels_and_choices,
    was_split,
    without_unchecked,
)
from germeval.documents import Document
from germeval.new_labels import with_new_labels
from germeval.recipe import Recipe
from germeval.repeats import with_verdicts
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy
from germeval.training import edition_groups, estimate_memory

RARE = 5
"""A label with fewer documents than this is rare."""
SHOWN_TEXT = 70
SHOWN_BRANCHES = (3, 2, 2, 1)
"""How many labels of the tree are shown under each parent, by level."""
MAX_EXPLAINED_LABELS = 20
"""How many unknown labels get their nearest match, which takes a search of the whole taxonomy."""


@dataclass(frozen=True)
class Level:
    level: int
    labels: int
    used: int
    documents: int
    assignments: int


@dataclass(frozen=True)
class LabelUse:
    label: str
    name: str
    documents: int


@dataclass(frozen=True)
class UnknownLabel:
    label: str
    documents: int
    place: str
    ambiguous: bool
    advice: str | None


@dataclass(frozen=True)
class Group:
    """Records that share an id or a text."""

    ids: list[str]
    places: list[str]
    labels: list[list[str]]


@dataclass(frozen=True)
class Example:
    """A document as it was read, with the start of each field."""

    id: str
    place: str
    fields: dict[str, str]
    labels: list[str]


@dataclass(frozen=True)
class TreeLine:
    level: int
    label: str
    name: str
    children: int


@dataclass(frozen=True)
class Findings:
    """Counts of labels include ancestors, and cover the documents that training would use."""

    records: int
    unchecked: int
    """The rows of a review that training leaves out."""
    usable: int
    fields: dict[str, int]
    """How many records fill each field."""
    examples: list[Example]
    """The first, the middle and the last record."""
    tree: list[TreeLine]
    """The first few branches, each label before its children."""
    levels: list[Level]
    unknown_labels: list[UnknownLabel]
    rare_labels: list[LabelUse]
    unused_labels: list[LabelUse]
    empty_documents: list[str]
    unlabelled_documents: list[str]
    repeated_ids: list[Group]
    """The same id and text. Training merges them."""
    clashing_ids: list[Group]
    """The same id with another text. Training stops."""
    repeated_texts: list[Group]
    conflicting_copies: list[Group]
    """Those of `repeated_texts` whose labels differ."""
    editions: list[Group]
    """Documents with much the same text, or the same title and authors. They share a fold."""
    memory_bytes: int | None
    blockers: list[str]
    """Why training would stop."""


def check_corpus(
    documents: Iterable[Document],
    taxonomy: Taxonomy | None,
    recipe: Recipe,
    *,
    skip_unknown: bool = False,
    one_branch: bool = False,
) -> Findings:
    """Find every problem at once, where training stops at the first."""
    given = list(documents)
    records = without_unchecked(given)
    taxonomy = with_new_labels(infer_taxonomy(records, records) if taxonomy is None else taxonomy, records)
    unknown = _unknown_labels(records, taxonomy)
    n_unchecked, records = len(given) - len(records), with_verdicts(records, taxonomy)
    same_id = _groups(records, lambda record: record.id)
    clashing = [group for group in same_id if len({record.text for record in group}) > 1]
    ids = {group[0].id for group in clashing}
    titles = _groups(records, lambda record: (record.id, record.id in ids and record.text), 1)
    merged = [_merge(group, unknown) for group in titles]
    usable = [document for document in merged if _is_labelled(document) and not document.is_empty]
    catalogued, choices = labels_and_choices(usable, taxonomy, refine=False)
    corpus = Corpus(usable, taxonomy, catalogued, choices=choices if any(choices) else ())
    copies = _groups(merged, lambda document: " ".join(document.text.casefold().split()))
    counts = corpus.label_counts
    uses = list(map(LabelUse, taxonomy.labels, taxonomy.names, counts.tolist()))
    stopping = [label for label in unknown.values() if label.ambiguous or not skip_unknown]
    blockers: dict[str, object] = {
        "some labels are unknown or ambiguous": stopping,
        "some ids appear with different texts": clashing,
        "no document has both a text and a label": not any(document.named_labels for document in usable),
    }
    read = {field for view in recipe.views.values() if view.weight > 0 for field in view.fields}
    if usable and all(read.isdisjoint(document.fields) for document in usable):
        blockers[f"no document has a field that the recipe reads ({', '.join(sorted(read))})"] = True
    n_labelled = len({(record.id, record.text) for record in records if record.labels})
    if skip_unknown and not one_branch and describe_loss(n_labelled, sum(bool(d.labels) for d in merged)):
        blockers["skipping unknown labels leaves out most documents (`one_branch=True` allows that)"] = True
    return Findings(
        records=len(given),
        unchecked=n_unchecked,
        usable=len(usable),
        fields=dict(Counter(field for record in records for field in record.fields)),
        examples=[_example(records[i]) for i in sorted({0, len(records) // 2, len(records) - 1}) if records],
        tree=list(_tree(taxonomy, range(taxonomy.n_top), 1)),
        levels=_levels(corpus, counts),
        unknown_labels=list(unknown.values()),
        rare_labels=sorted((use for use in uses if 0 < use.documents < RARE), key=lambda use: use.documents),
        unused_labels=[use for use in uses if not use.documents],
        empty_documents=[document.place for document in merged if document.is_empty],
        unlabelled_documents=[document.place for document in merged if not _is_labelled(document)],
        repeated_ids=_shown(group for group in same_id if len({record.text for record in group}) == 1),
        clashing_ids=_shown(clashing),
        repeated_texts=_shown(copies),
        conflicting_copies=_shown(group for group in copies if _disagree(group, taxonomy)),
        editions=_shown(_editions(usable)),
        memory_bytes=estimate_memory(corpus, recipe) if usable else None,
        blockers=[reason for reason, applies in blockers.items() if applies],
    )


def _is_labelled(document: Document) -> bool:
    return bool(document.named_labels) or isinstance(document.labels, NoLabels)


def _example(document: Document) -> Example:
    fields = {
        name: f"{text[:SHOWN_TEXT]}…" if len(text) > SHOWN_TEXT else text
        for name, text in document.fields.items()
    }
    choices = [*((label,) for label in document.labels), *document.one_of]
    labels = [" or ".join(map(PATH_SEPARATOR.join, choice)) for choice in choices]
    return Example(document.id, document.place, fields, labels)


def _tree(taxonomy: Taxonomy, labels: Sequence[int], level: int) -> Iterator[TreeLine]:
    for label in labels[: SHOWN_BRANCHES[level - 1]] if level <= len(SHOWN_BRANCHES) else ():
        children = [child for child, parents in enumerate(taxonomy.parents) if label in parents]
        yield TreeLine(level, taxonomy.labels[label], taxonomy.names[label], len(children))
        yield from _tree(taxonomy, children, level + 1)


def _unknown_labels(records: Sequence[Document], taxonomy: Taxonomy) -> dict[LabelPath, UnknownLabel]:
    """The labels that are not exactly one label of the taxonomy, the commonest first."""
    places = {path: record.place for record in reversed(records) for path in record.named_labels}
    counts = Counter(path for record in records for path in dict.fromkeys(record.named_labels))
    unknown: dict[LabelPath, UnknownLabel] = {}
    for path, count in counts.most_common():
        if taxonomy.find_one(path) is None:
            advice = describe_mismatch(path, taxonomy) if len(unknown) < MAX_EXPLAINED_LABELS else None
            unknown[path] = UnknownLabel(
                PATH_SEPARATOR.join(path),
                count,
                places[path],
                bool(taxonomy.find(path)) and not was_split(path, taxonomy),
                advice,
            )
    return unknown


def _groups(
    documents: Iterable[Document], key: Callable[[Document], Hashable], at_least: int = 2
) -> list[list[Document]]:
    groups: dict[Hashable, list[Document]] = {}
    for document in documents:
        if shared := key(document):
            groups.setdefault(shared, []).append(document)
    return [group for group in groups.values() if len(group) >= at_least]


def _editions(documents: Sequence[Document]) -> list[list[Document]]:
    group_of = dict(zip(map(id, documents), edition_groups(documents).tolist(), strict=True))
    return _groups(documents, lambda document: 1 + group_of[id(document)])


def _merge(records: list[Document], unknown: dict[LabelPath, UnknownLabel]) -> Document:
    labels = dict.fromkeys(path for record in records for path in record.labels if path not in unknown)
    if not any(record.named_labels for record in records):
        return records[0]
    splits = (tuple(path for path in split if path not in unknown) for r in records for split in r.one_of)
    return replace(records[0], labels=tuple(labels), one_of=tuple(filter(None, splits)))


def _disagree(copies: list[Document], taxonomy: Taxonomy) -> bool:
    """Whether the labelled copies differ in more than whether they spell out the ancestors."""
    given = ({label for path in copy.labels for label in taxonomy.find(path)} for copy in copies)
    return len({frozenset(labels | taxonomy.ancestors(*labels)) for labels in given if labels}) > 1


def _shown(groups: Iterable[list[Document]]) -> list[Group]:
    return [
        Group(
            [document.id for document in group],
            [document.place for document in group],
            [list(map(PATH_SEPARATOR.join, document.labels)) for document in group],
        )
        for group in groups
    ]


def _levels(corpus: Corpus, counts: np.ndarray) -> list[Level]:
    levels = []
    for depth in np.unique(corpus.taxonomy.depths).tolist():
        labels = np.flatnonzero(corpus.taxonomy.depths == depth)
        documents = np.count_nonzero(np.diff(corpus.truth[:, labels].indptr))
        used = np.count_nonzero(counts[labels])
        levels.append(Level(depth + 1, len(labels), int(used), int(documents), int(counts[labels].sum())))
    return levels
