"""The code list of a trade scheme: its codes, their names, and the notes on what each one covers."""

from dataclasses import dataclass
from pathlib import Path

from germeval.errors import InputError
from germeval.formats.taxonomies import read_taxonomy
from germeval.schemes import SCHEMES, Rules, holds_codes, scheme_of
from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class CodeList:
    rules: Rules
    taxonomy: Taxonomy


def read_code_list(path: Path | str, *, needs_names: bool = True) -> CodeList:
    """Any file that `read_taxonomy` reads. The shape of its codes tells the scheme."""
    taxonomy = read_taxonomy(path)
    # A list in Thema's shape whose codes are not Thema's is BIC's.
    by_shape = (name for name in ("wgs", "bisac", "bic") if holds_codes(taxonomy, SCHEMES[name]))
    if not (scheme := scheme_of(taxonomy) or next(by_shape, "")):
        raise InputError(
            f"{path}: its labels, such as {taxonomy.labels[-1]!r}, are not codes of Thema, WGS, BISAC or "
            "BIC. Give Thema's JSON file, or a table with the columns code and name."
        )
    if needs_names and taxonomy.names == taxonomy.labels:
        raise InputError(f"{path}: its codes have no names. Give a table with the columns code and name.")
    return CodeList(SCHEMES[scheme], taxonomy)
