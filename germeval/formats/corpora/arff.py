"""Multi-label data sets in ARFF, with their labels named by Mulan's XML or MEKA's -C option."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import arff
import numpy as np
from lxml import etree
from scipy.sparse import csc_array, csr_array, hstack, vstack

from germeval.errors import InputError
from germeval.formats.io.files import format_suffix, open_input
from germeval.formats.io.text import read_lines

log = logging.getLogger(__name__)

Attribute: TypeAlias = tuple[str, str | list[str]]
"""A name, with a type or the list of its nominal values."""

_TRUTH = {"0": 0, "1": 1, "no": 0, "yes": 1, "false": 0, "true": 1}
_QUOTED_OR_COMMENT = re.compile(r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|\s%.*""")
_FAULTS = {
    arff.BadRelationFormat: "the @relation line is malformed. Quote a name that has spaces",
    arff.BadAttributeFormat: "this attribute is malformed. Write @attribute NAME TYPE",
    arff.BadAttributeType: "this attribute's type is not supported. Use numeric, string or {a,b}",
    arff.BadAttributeName: "this attribute's name is used twice. Rename it",
    arff.BadDataFormat: "this row does not fit the attributes. Give one value for each",
    arff.BadNominalValue: "this row has a value that its attribute does not list. Correct one of the two",
    arff.BadNumericalValue: "this row has text where a number belongs. Correct it, or write ?",
}
_BAD_LAYOUT = "this is not valid ARFF. Write @relation, the @attribute lines, @data and then the rows"


@dataclass(frozen=True)
class DataSet:
    name: str
    features: csr_array
    """instances × features. A missing value is NaN."""
    truth: np.ndarray
    """instances × labels, boolean."""
    labels: tuple[str, ...]


def read_data_sets(root: Path) -> list[DataSet]:
    """Every set under a folder, or the one in a file. NAME-train and NAME-test are one set."""
    if not root.exists():
        raise InputError(f"{root}: there is no such folder or file. Check the path.")
    found: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
        if format_suffix(path) == ".arff" and path.is_file() and not path.name.startswith("."):
            stem = re.sub(r"(?i)\.arff(\.gz)?$", "", path.name)
            name = re.sub(r"(?i)(?<=.)[-_](train|test)$", "", stem)
            found[path.with_name(name)].setdefault(stem.removeprefix(name), path)
    if not found:
        raise InputError(f"{root}: found no .arff or .arff.gz file. Give a folder that holds some.")
    uses = Counter(base.name for base in found)
    return [
        read_data_set(
            base.name if uses[base.name] == 1 else base.relative_to(root).as_posix(),
            # Mulan ships a whole set beside its two halves, whose rows must not count twice.
            [parts[""]] if "" in parts else [parts[part] for part in sorted(parts, reverse=True)],
            base.with_name(f"{base.name}.xml"),
        )
        for base, parts in found.items()
    ]


def read_data_set(name: str, paths: Sequence[Path], label_file: Path) -> DataSet:
    """The rows of all `paths`. `label_file` need not exist; where it does, it outranks -C."""
    parts = [_read_arff(path) for path in paths]
    relation, attributes, _ = parts[0]
    for path, (_, other, _) in zip(paths, parts, strict=True):
        if other != attributes:
            raise InputError(f"{path}: its attributes differ from those of {paths[0]}. Make them the same.")
    table = vstack([values for *_, values in parts], format="csc")
    place = " and ".join(map(str, paths))
    labels = _label_columns(place, relation, attributes, label_file)
    truth = np.column_stack([_label(place, attributes[i], table[:, [i]]) for i in labels])
    others = sorted(set(range(len(attributes))) - set(labels))
    features = _features(name, [attributes[i] for i in others], table[:, others])
    if features.shape[1] == 0:
        raise InputError(f"{place}: no attribute is left as a feature. Name fewer labels, or add features.")
    return DataSet(name, features, truth, tuple(attributes[i][0] for i in labels))


def _read_arff(path: Path) -> tuple[str, list[Attribute], csr_array]:
    """The relation, the attributes and the values, with a nominal value as its place in the list."""
    with open_input(path) as stream:
        lines = [line.strip() for line in read_lines(stream, str(path))]
    sparse = all(line[:1] in "@%{" for line in lines)
    number = 0

    def tidied() -> Iterator[str]:
        # liac-arff trips on a comment at the end of a line, and on a tab after a keyword.
        nonlocal number
        for line in lines:
            number += 1
            line = _QUOTED_OR_COMMENT.sub(r"\1", line) if "%" in line[1:] else line
            yield " ".join(line.split(maxsplit=1)).strip() if line.startswith("@") else line

    columns, values = [], []
    try:
        loaded = arff.load(
            tidied(), encode_nominal=True, return_type=arff.LOD_GEN if sparse else arff.DENSE_GEN
        )
        attributes = loaded["attributes"]
        texts = {i for i, (_, kind) in enumerate(attributes) if kind == "STRING"}
        for row in loaded["data"]:
            pairs = row.items() if sparse else enumerate(row)
            cells = {i: value for i, value in pairs if value != 0 and i not in texts}
            columns.append(np.array(list(cells), np.int32))
            values.append(np.array(list(cells.values()), float))
            if np.isinf(values[-1]).any():
                raise arff.BadNumericalValue
    except (arff.ArffException, ValueError, IndexError, OverflowError) as error:
        raise InputError(f"{path}, line {max(number, 1)}: {_FAULTS.get(type(error), _BAD_LAYOUT)}.") from None
    if not values:
        raise InputError(f"{path}: there are no rows after @data. Get a complete copy.")
    stored = np.concatenate(values), np.concatenate(columns), np.cumsum([0, *map(len, values)])
    return loaded["relation"], attributes, csr_array(stored, shape=(len(values), len(attributes)))


def _label_columns(place: str, relation: str, attributes: list[Attribute], label_file: Path) -> list[int]:
    if label_file.is_file():
        columns = {name: i for i, (name, _) in enumerate(attributes)}
        # liac-arff leaves the backslash in a name such as 'it\'s'.
        columns |= {re.sub(r"\\(.)", r"\1", name): i for name, i in columns.items() if "\\" in name}
        names = _read_label_names(label_file)
        if unknown := [name for name in names if name not in columns]:
            raise InputError(
                f"{label_file}: the label {unknown[0]!r} is not an attribute of {place}. Correct its name."
            )
        return sorted({columns[name] for name in names})
    option = re.search(r"(?:^|[\s:])-[Cc]\s+(-?\d+)", relation)
    if not option or not 0 < abs(count := int(option[1])) < len(attributes):
        raise InputError(
            f"{place}: the file does not say which attributes are labels. List them in {label_file}, or put "
            "-C n (the first n attributes) or -C -n (the last n) in the @relation name."
        )
    return list(range(count) if count > 0 else range(len(attributes) + count, len(attributes)))


def _read_label_names(path: Path) -> list[str]:
    try:
        with open_input(path) as stream:
            tree = etree.parse(stream, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not well-formed XML. Correct it.") from None
    if names := [label.get("name", "") for label in tree.iter("{*}label")]:
        return names
    raise InputError(f'{path}: it names no label. Add a <label name="..."/> for each.')


def _meanings(kind: str | list[str]) -> list[int] | None:
    """What each value of a nominal attribute means, if all are ways to write 0 and 1."""
    if isinstance(kind, list) and all(str(value).lower() in _TRUTH for value in kind):
        return [_TRUTH[value.lower()] for value in kind]
    return None


def _label(place: str, attribute: Attribute, column: csc_array) -> np.ndarray:
    name, kind = attribute
    values, meanings = column.toarray().ravel(), _meanings(kind)
    if np.isnan(values).any():
        row = np.isnan(values).argmax() + 1
        raise InputError(f"{place}, row {row}: the label {name!r} is missing. Give 0 or 1, or drop the row.")
    if meanings:
        return np.array(meanings, bool)[values.astype(int)]
    if kind in ("NUMERIC", "REAL", "INTEGER") and np.isin(values, (0, 1)).all():
        return values == 1
    raise InputError(
        f"{place}: {name!r} is named as a label, but its values are not 0 and 1. Correct the XML file or -C."
    )


def _features(name: str, attributes: list[Attribute], table: csc_array) -> csr_array:
    """Numbers as they stand, 0 or 1 for a yes-or-no attribute, and a column for each value of other ones."""
    n_rows = table.shape[0]
    as_they_stand: list[int] = []
    recoded: list[Any] = []
    for i, (attribute, kind) in enumerate(attributes):
        if kind == "STRING":
            log.info("%s: left out the attribute %r, which holds text.", name, attribute)
        elif isinstance(kind, str) or _meanings(kind) == [0, 1]:
            as_they_stand.append(i)
        else:
            values = table[:, [i]].toarray().ravel()
            known = np.flatnonzero(~np.isnan(values))
            codes = values[known].astype(int)
            if meanings := _meanings(kind):
                values[known] = np.take(meanings, codes)
                recoded.append(csc_array(values[:, None]))
            elif len(set(codes)) == n_rows > 2:
                log.info("%s: left out the attribute %r, which identifies the rows.", name, attribute)
            else:
                recoded.append(csc_array((np.ones(len(known)), (known, codes)), shape=(n_rows, len(kind))))
    features = hstack([table[:, as_they_stand], *recoded], format="csr")
    # liblinear takes 32-bit indices only.
    features.indices, features.indptr = features.indices.astype(np.int32), features.indptr.astype(np.int32)
    return features
