"""The arguments and options that commands share.

A command takes a whole group by annotating a parameter with its dataclass, as in `running: Running`.
"""

import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from germeval.cli.terminal import progress_bars
from germeval.errors import InputError

if TYPE_CHECKING:
    from germeval.compute.tasks import Runner
    from germeval.corpus import Corpus
    from germeval.decision import Decision
    from germeval.documents import Document
    from germeval.formats import ReadOptions, Remembered
    from germeval.model import Model
    from germeval.recipe import Recipe
    from germeval.taxonomy import Taxonomy

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model that train or run wrote.")]
DocumentFiles = Annotated[
    list[Path], Argument(metavar="FILE", help="Documents, in any mix of formats. - is standard input.")
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
AllScores = Annotated[bool, Option("--all-scores", help="Write every label's probability, in JSON Lines.")]
Top = Annotated[
    int | None,
    Option(
        metavar="K", help="Write the scores of the K most probable labels and of those given, in JSON Lines."
    ),
]
ExcludeFile = Annotated[
    Path | None,
    Option(
        "--exclude", metavar="FILE", help="Labels, one a line, that are never written. Those below them are."
    ),
]
Refine = Annotated[
    bool,
    Option("--refine", help="The labels in the file stand, and the model chooses among those below them."),
]
UnlabelledFiles = Annotated[
    list[Path] | None,
    Option("--unlabelled", metavar="FILE", help="Documents to learn from without their labels. May repeat."),
]
SkipUnknown = Annotated[
    bool, Option("--skip-unknown-labels", help="Skip and count labels that are not in the taxonomy.")
]

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


@dataclass(frozen=True)
class Reading:
    """How documents are read."""

    column: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD=NAME",
            help="A field's column, by name or position from 1, as in body=Inhalt. May repeat.",
        ),
    ] = None
    levels: Annotated[
        str | None, Option(metavar="A,B,C", help="The columns that are the levels of a label, from the top.")
    ] = None
    separator: Annotated[
        str | None, Option(metavar="TEXT", help="What separates the labels in one cell.  [default: | and ;]")
    ] = None
    relabel: Annotated[
        Path | None, Option(metavar="FILE", help="A table of old and new labels. An empty new drops one.")
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="The encoding of text files, as in cp1252.  [default: detected]"),
    ] = None
    scheme: Annotated[
        str | None, Option(metavar="CODE", help="The ONIX scheme or MARC vocabulary, such as thema or gnd.")
    ] = None
    language: Annotated[
        str | None, Option(metavar="CODE", help="The language of label names, stemming and stop words.")
    ] = None
    all_checked: Annotated[
        bool, Option("--all-checked", help="Untouched rows of a review sheet were checked, and are right.")
    ] = False
    skip_damaged: Annotated[
        bool, Option("--skip-damaged", help="Pass over the MARC records that cannot be read, and count them.")
    ] = False

    def options(self, taxonomy: "Taxonomy | None" = None) -> "ReadOptions":
        return replace(self._options, taxonomy=taxonomy)

    @cached_property
    def _options(self) -> "ReadOptions":
        """Made once, as the table of new labels may come from a pipe."""
        from germeval.formats import ReadOptions, RelabelTable, field_of

        given = self.column or []
        labels = [a for a in given if "=" in a and field_of(a.partition("=")[0]) == "labels"]
        named = _assignments("--column", [a for a in given if a not in labels], "body=Inhalt")
        columns: dict[str, str | list[str]] = {field.lower(): column for field, column in named.items()}
        if labels:
            columns["labels"] = [assignment.partition("=")[2].strip() for assignment in labels]
        levels = [level.strip() for level in next(csv.reader([self.levels or ""])) if level.strip()]
        options = ReadOptions(columns, self.scheme, levels=levels, sheet=self.sheet, encoding=self.encoding)
        relabel = self.relabel and RelabelTable(self.relabel, self.encoding)
        return replace(
            options,
            relabel=relabel,
            separator=self.separator,
            all_checked=self.all_checked,
            skip_damaged=self.skip_damaged,
        )

    def documents(self, files: Sequence[Path], taxonomy: "Taxonomy | None" = None) -> "Iterator[Document]":
        from germeval.formats import read_documents

        return read_documents(files, self.options(taxonomy))

    def like(self, model: "Model") -> "Reading":
        """The same flags, and where they leave something open, what the model remembers."""
        flags = {flag.name: getattr(self, flag.name) for flag in fields(Reading)}
        return _ReadingLike(**flags, remembered=model.remembered)

    def remembered_by(self, model: "Model") -> "Model":
        from germeval.formats import remember

        return replace(model, remembered=remember(self.options(), self.language))


@dataclass(frozen=True, kw_only=True)
class _ReadingLike(Reading):
    """A class of its own, since each field of `Reading` is a flag."""

    remembered: "Remembered"

    def options(self, taxonomy: "Taxonomy | None" = None) -> "ReadOptions":
        return replace(super().options(taxonomy), remembered=self.remembered)


@dataclass(frozen=True)
class Labels:
    """Where the taxonomy comes from."""

    hierarchy: Annotated[
        Path | None,
        Option(metavar="FILE", help="The taxonomy. Not needed where documents carry whole label paths."),
    ] = None
    hierarchy_column: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=NAME",
            help="A taxonomy's column of id, name, notation, parent, child, path, depth or level.",
        ),
    ] = None
    names: Annotated[
        Path | None, Option(metavar="FILE", help="code<TAB>name lines, for a taxonomy of codes.")
    ] = None
    skip_unknown: SkipUnknown = False
    one_branch: Annotated[
        bool, Option("--one-branch", help="Train even if skipping unknown labels leaves out most documents.")
    ] = False

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.hierarchy, self.names) if path]

    def taxonomy(self, reading: Reading, files: Sequence[Path]) -> "Taxonomy | None":
        if self.hierarchy is None:
            if self.names or self.hierarchy_column:
                raise InputError("--names and --hierarchy-column describe a taxonomy. Add --hierarchy.")
            return None
        from germeval.formats import labels_in, read_taxonomy, sample_labels

        columns: dict[str, list[str]] = {}
        for given in self.hierarchy_column or ():
            for role, column in _assignments("--hierarchy-column", [given], "parent=Above").items():
                columns.setdefault(role.lower(), []).append(column)
        return read_taxonomy(
            self.hierarchy,
            names=self.names,
            language=reading.language,
            sheet=reading.sheet,
            encoding=reading.options().encoding,
            hierarchy_columns=columns,
            labels=sample_labels(lambda: labels_in(files, reading.options())),
        )

    def corpus(
        self,
        files: Sequence[Path],
        reading: Reading,
        unlabelled: Sequence[Path] = (),
        *,
        refine: bool = False,
    ) -> "Corpus":
        taxonomy = self.taxonomy(reading, files)
        return self.corpus_of(
            reading.documents(files, taxonomy), taxonomy, reading, unlabelled, refine=refine
        )

    def corpus_of(
        self,
        documents: "Iterable[Document]",
        taxonomy: "Taxonomy | None",
        reading: Reading,
        unlabelled: Sequence[Path],
        *,
        refine: bool = False,
    ) -> "Corpus":
        from germeval.corpus import build_corpus
        from germeval.formats import read_documents
        from germeval.schemes import scheme_key

        return build_corpus(
            documents,
            taxonomy,
            skip_unknown=self.skip_unknown,
            one_branch=self.one_branch,
            scheme=scheme_key(reading.scheme),
            unlabelled=read_documents(unlabelled, reading.options(taxonomy).without_labels()),
            refine=refine,
        )


@dataclass(frozen=True)
class Training:
    """What is trained."""

    recipe: Annotated[
        str, Option(metavar="NAME|FILE", help="default, fast, twistbytes, platt, encoder, or a TOML file.")
    ] = "default"
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Override a setting, as in learner.c=2. May repeat."),
    ] = None
    seed: Annotated[int | None, Option(metavar="N", help="Override the recipe's seed.")] = None

    @property
    def files(self) -> list[Path]:
        from germeval.recipe import shipped_recipes

        return (
            [] if self.recipe in shipped_recipes() or not Path(self.recipe).exists() else [Path(self.recipe)]
        )

    def load(self, reading: Reading) -> "Recipe":
        from germeval.recipe import load_recipe

        flags = {"seed": self.seed, "language": reading.language}
        given = {key: value for key, value in flags.items() if value is not None}
        return load_recipe(self.recipe, _assignments("--set", self.settings, "learner.c=2") | given)


@dataclass(frozen=True)
class Deciding:
    """How probabilities become labels."""

    rule: Annotated[
        str,
        Option(
            "--decision", metavar="RULE", help="threshold, pt-f1, pt-accuracy, pt-hamming, meta or best-path."
        ),
    ] = "threshold"
    threshold: Annotated[
        float | None, Option(metavar="T", help="Override the tuned thresholds of both subtasks.")
    ] = None
    max_labels: Annotated[
        int | None, Option(metavar="N", help="Give at most N most specific labels to a document.")
    ] = None
    at_least_one: Annotated[bool, Option("--at-least-one", help="Give each document a label.")] = False
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Let the pt rules give no label where that is best.")
    ] = False
    beta: Annotated[float, Option(metavar="B", help="For pt-f1: above 1, recall counts for more.")] = 1.0

    def decision(self, reading: Reading, *, refine: bool = False) -> "Decision":
        from germeval.decision import Decision

        return Decision(**asdict(self), scheme=reading.scheme, refine=refine)

    def decision_for(self, recipe: "Recipe", reading: Reading) -> "Decision":
        """Refuses before training what the recipe's model would refuse after it."""
        from germeval.decision import Tuning

        decision = self.decision(reading)
        decision.check(Tuning(0, 0, calibrated=recipe.is_calibrated))
        return decision


@dataclass(frozen=True)
class Cores:
    """How much of this machine is used."""

    jobs: Annotated[int | None, Option(metavar="N", help="Cores to use.  [default: all]")] = None

    def __post_init__(self) -> None:
        # Libraries size their thread pools when they are imported, which comes after this.
        if self.jobs and self.jobs > 0:
            os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(self.jobs)))

    def runner(self) -> "Runner":
        from germeval.compute.tasks import Runner

        return Runner(self.jobs, progress_bars())


@dataclass(frozen=True)
class Running(Cores):
    """Where the work is done, for commands that train or label."""

    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Train and label on a Dask cluster, as in tcp://HOST:8786."),
    ] = None

    def runner(self) -> "Runner":
        if self.scheduler is None:
            return super().runner()
        from germeval.compute.cluster import ClusterRunner

        return ClusterRunner(self.jobs, progress_bars(), scheduler=self.scheduler)


def excluding(decision: "Decision", path: Path | None, model: "Model", reading: Reading) -> "Decision":
    if path is None:
        return decision
    from germeval.formats import read_label_list

    return replace(decision, exclude=read_label_list(path, model.taxonomy, reading.encoding))


def _assignments(flag: str, given: Iterable[str] | None, example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for assignment in given or ():
        key, is_assignment, value = assignment.partition("=")
        if not (is_assignment and key.strip()):
            raise InputError(f"{flag} {assignment}: give a name and a value, as in {flag} {example}.")
        if any(name.lower() == key.strip().lower() and found[name] != value.strip() for name in found):
            raise InputError(f"{flag} gives {key.strip()} two values, and it takes one. Leave one out.")
        found[key.strip()] = value.strip()
    return found
