"""The command that reports on a corpus before training."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from germeval.cli.flags import with_flags
from germeval.cli.options import AsJson, DocumentFiles, Labels, Reading, Training
from germeval.cli.paths import check_paths
from germeval.cli.terminal import print_json, print_table, printable
from germeval.wording import counted

if TYPE_CHECKING:
    from germeval.diagnostics.check import Findings, Group

SHOWN = 5


def check(
    files: DocumentFiles, *, labels: Labels, training: Training, reading: Reading, as_json: AsJson = False
) -> None:
    """Find problems in documents and their taxonomy before training."""
    check_paths([*files, *labels.files, *training.files])
    from germeval.diagnostics.check import check_corpus
    from germeval.formats import read_documents

    recipe, taxonomy = training.load(reading), labels.taxonomy(reading, files)
    columns: dict[str, dict[str, list[str]]] = {}
    documents = read_documents(files, replace(reading.options(taxonomy), on_columns=columns.__setitem__))
    findings = check_corpus(
        documents, taxonomy, recipe, skip_unknown=labels.skip_unknown, one_branch=labels.one_branch
    )
    findings = replace(
        findings,
        unknown_labels=[
            replace(u, advice=u.advice and with_flags(u.advice)) for u in findings.unknown_labels
        ],
        blockers=list(map(with_flags, findings.blockers)),
    )
    if as_json:
        print_json({"columns": columns, **asdict(findings)})
    else:
        _print_contents(findings, columns)
        _print_problems(findings)
        _print_verdict(findings)


def _print_contents(findings: "Findings", columns: dict[str, dict[str, list[str]]]) -> None:
    from germeval.formats import LABEL_SEPARATOR, name_with_id

    records = counted(findings.records, "record, which gives", "records, which give")
    print(f"{records} {counted(findings.usable, 'document')} to train on.\n")
    if columns:
        rows = [(file, field, ", ".join(names)) for file in columns for field, names in columns[file].items()]
        print_table(["file", "field", "read from"], rows)
    print_table(["field", "records with a value"], findings.fields.items())
    for example in findings.examples:
        labels = LABEL_SEPARATOR.join(example.labels)
        print_table(
            ["as read", printable(example.place)],
            [("id", example.id), *example.fields.items(), ("labels", labels)],
        )
    tree = [
        ("  " * (line.level - 1) + name_with_id(line.name, line.label), line.children)
        for line in findings.tree
    ]
    print_table(["sample of the taxonomy", "children"], tree)
    levels = [asdict(level).values() for level in findings.levels]
    print_table(["level", "labels", "used", "documents", "assignments"], map(list, levels))


def _print_problems(findings: "Findings") -> None:
    from germeval.diagnostics.check import RARE
    from germeval.formats import name_with_id

    problems: dict[str, Sequence[str]] = {
        "unknown labels": [
            f"{label.place}: {label.advice or repr(label.label)}" for label in findings.unknown_labels
        ],
        "ids with different texts": list(map(_places, findings.clashing_ids)),
        "ids repeated with the same text (merged)": list(map(_places, findings.repeated_ids)),
        "documents without text (left out)": findings.empty_documents,
        "documents without a known label (left out)": findings.unlabelled_documents,
        "texts that appear under several ids": list(map(_places, findings.repeated_texts)),
        "copies with conflicting labels": list(map(_conflict, findings.conflicting_copies)),
        "works in several editions (kept in one fold)": list(map(_places, findings.editions)),
        f"rare labels (under {RARE} documents)": [
            f"{name_with_id(use.name, use.label)}: {use.documents}" for use in findings.rare_labels
        ],
        "unused labels": [name_with_id(use.name, use.label) for use in findings.unused_labels],
    }
    print_table(["finding", "count"], [(problem, len(cases)) for problem, cases in problems.items()])
    for problem, cases in problems.items():
        if cases:
            more = f"… and {len(cases) - SHOWN:,} more; --json lists all." if len(cases) > SHOWN else ""
            print_table([problem], [[case] for case in cases[:SHOWN]], more)


def _places(group: "Group") -> str:
    return "; ".join(f"{id} ({place})" for id, place in zip(group.ids[:3], group.places, strict=False))


def _conflict(group: "Group") -> str:
    by_labels = {" | ".join(labels): id for id, labels in zip(group.ids, group.labels, strict=True) if labels}
    return " against ".join(f"{id} ({labels})" for labels, id in list(by_labels.items())[:3])


def _print_verdict(findings: "Findings") -> None:
    if findings.memory_bytes is not None:
        print(f"Training needs about {findings.memory_bytes / 1e9:.1f} GB of memory.")
    if findings.blockers:
        print(f"Training would stop, because {', and '.join(findings.blockers)}.")
    else:
        print("Nothing here stops training.")
