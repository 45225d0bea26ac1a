"""Small MARC files, made and read back by pymarc alone."""

from dataclasses import replace

import pymarc
from pymarc import Field, Record, Subfield

from germeval import read_documents, write_predictions
from germeval.documents import Prediction
from germeval.formats import ReadOptions
from germeval.taxonomy import Taxonomy

FILES = ["hbz-records.xml", "loc-records.mrc", "marc8-record.mrc"]
LEADER = "00000nam a2200000 c 4500"
GND = Taxonomy.from_edges(
    [("gnd:1-1", "gnd:2-2")],
    ["gnd:3-3", "gnd:4-4"],
    {"gnd:1-1": "Bauwerk", "gnd:2-2": "Brücke", "gnd:3-3": "Straße & <Weg>", "gnd:4-4": "Łódź 東京"},
)


def field(line):
    """From a line such as "650 _7 $aBrücke$2gnd", or "001 17"."""
    tag, rest = line.split(" ", 1)
    if tag < "010":
        return Field(tag, data=rest)
    subfields = [Subfield(part[0], part[1:]) for part in rest[3:].split("$")[1:]]
    return Field(tag, list(rest[:2].replace("_", " ")), subfields)


def line(field):
    if field.control_field:
        return f"{field.tag} {field.data}"
    indicators = "".join(field.indicators).replace(" ", "_")
    return f"{field.tag} {indicators} " + "".join(f"${code}{value}" for code, value in field.subfields)


def record(*lines, leader=LEADER):
    made = Record(leader=leader)
    made.add_field(*map(field, lines))
    return made


def book(*lines):
    return record("001 1", "245 10 $aEin Titel", *lines)


def xml(*records):
    inner = "\n".join(pymarc.record_to_xml(each).decode() for each in records)
    return f'<collection xmlns="http://www.loc.gov/MARC21/slim">\n{inner}\n</collection>'


def save(folder, *records, suffix=".mrc"):
    path = folder / f"records{suffix}"
    if isinstance(records[0], bytes):
        path.write_bytes(b"".join(records))
    elif isinstance(records[0], str):
        (path := path.with_suffix(".xml")).write_text(records[0], "utf-8")
    else:
        path.write_bytes(
            xml(*records).encode() if suffix == ".xml" else b"".join(r.as_marc() for r in records)
        )
    return path


def load(path):
    if path.suffix == ".xml":
        return pymarc.parse_xml_to_array(str(path))
    return list(pymarc.MARCReader(path.read_bytes()))


def lines(path):
    return [list(map(line, each.fields)) for each in load(path)]


def read(path, **options):
    return list(read_documents(path, ReadOptions(**options)))


def label(source, output, taxonomy, ids, options=None, **prediction):
    options = ReadOptions(taxonomy=taxonomy, **options or {})
    given = replace(Prediction("", ids, [], dict.fromkeys(ids, 0.8765)), **prediction)
    labelled = ((document, given) for document in read_documents(source, options))
    write_predictions(output, labelled, taxonomy, sources=[source], options=options)
    return output
