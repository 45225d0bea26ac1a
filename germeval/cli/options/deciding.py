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
