"""What a user can tell the readers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column or key of a field, where it has no usual name. An empty name says that there is none."""
    scheme: str | None = None
    """The ONIX subject scheme."""
    taxonomy: Taxonomy | None = None
    """Tells a label that holds a comma from a list of labels."""
    predictions: bool = False
    """In a table that `write_predictions` wrote, read the model's labels and not the user's."""
    labels_only: bool = False
    """The texts are not needed, so a reader may leave them out."""
    on_columns: Callable[[str, dict[str, list[str]]], None] | None = None
    """Is told the name of each table or JSON Lines file, and the columns that each field is read from."""
