"""The options that give the taxonomy and the recipe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from germeval.cli.options.assignments import assignments
from germeval.cli.options.reading import Reading
from germeval.cli.options.single import SkipUnknown
from germeval.errors import InputError

if TYPE_CHECKING:
    from germeval.corpus import Corpus
    from germeval.documents import Document
    from germeval.recipe import Recipe
    from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class Labels:
    """Where the taxonomy comes from."""

    hierarchy: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="The taxonomy file. It is optional if the documents' labels are full paths, such as "
            "'Fiction > Crime'.",
        ),
    ] = None
    hierarchy_column: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=NAME",
            help="Name a column of the taxonomy file, as in parent=Broader. ROLE is id, name, notation, "
            "parent, child, path, depth or level. Can be repeated.",
        ),
    ] = None
    names: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Names for a taxonomy that has only codes: a file of code<TAB>name lines."
        ),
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
                raise InputError("--names and --hierarchy-column need a taxonomy file. Add --hierarchy.")
            return None
        from germeval.formats import labels_in, read_taxonomy, sample_labels

        columns: dict[str, list[str]] = {}
        for given in self.hierarchy_column or ():
            for role, column in assignments("--hierarchy-column", [given], "parent=Above").items():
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
        str,
        Option(
            metavar="NAME|FILE",
            help="The training settings: default, fast, encoder, twistbytes, platt, or a TOML file.",
        ),
    ] = "default"
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Override a setting of the recipe, as in learner.c=2. Can be repeated.",
        ),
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
        return load_recipe(self.recipe, assignments("--set", self.settings, "learner.c=2") | given)
