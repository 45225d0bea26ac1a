"""The options that turn probabilities into labels."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from germeval.cli.options.reading import Reading

if TYPE_CHECKING:
    from germeval.decision import Decision
    from germeval.recipe import Recipe


@dataclass(frozen=True)
class Deciding:
    """How probabilities become labels."""

    rule: Annotated[
        str,
        Option(
            "--decision",
            metavar="RULE",
            help="How scores become labels: threshold, pt-f1, pt-accuracy, pt-hamming, meta or best-path. "
            "The pt rules maximise the expected value of a measure for each document.",
        ),
    ] = "threshold"
    threshold: Annotated[
        float | None,
        Option(
            metavar="T",
            help="Assign the labels whose score reaches T, instead of using the model's tuned thresholds.",
        ),
    ] = None
    max_labels: Annotated[
        int | None,
        Option(metavar="N", help="Assign at most N labels to a document, not counting their ancestors."),
    ] = None
    at_least_one: Annotated[
        bool, Option("--at-least-one", help="Assign at least one label to each document with text.")
    ] = False
    allow_empty: Annotated[bool, Option("--allow-empty", help="Allow the pt rules to assign no label.")] = (
        False
    )
    beta: Annotated[
        float, Option(metavar="B", help="The beta of F-beta, for pt-f1. Values above 1 favour recall.")
    ] = 1.0

    def decision(self, reading: Reading, *, refine: bool = False) -> "Decision":
        from germeval.decision import Decision

        return Decision(**asdict(self), scheme=reading.scheme, refine=refine)

    def decision_for(self, recipe: "Recipe", reading: Reading) -> "Decision":
        """Refuses before training what the recipe's model would refuse after it."""
        from germeval.decision import Tuning

        decision = self.decision(reading)
        decision.check(Tuning(0, 0, calibrated=recipe.is_calibrated))
        return decision
