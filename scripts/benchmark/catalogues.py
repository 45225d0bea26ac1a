"""Catalogues of any size, in every format. They are good for time and memory only."""

import csv
import gzip
import json
import random
from xml.sax.saxutils import escape

BOOKS = ("blurbs_train_part.txt", "blurbs_dev.txt")
FIELDS = ("title", "authors", "isbn", "published", "body")


def as_record(book):
    return {"id": book.id, **{name: book.fields.get(name, "") for name in FIELDS}}


def recombined(books, n, *, labelled=False):
    """Halves of real blurbs, joined at random."""
    from germeval import read_documents

    real, chance = list(read_documents(books)), random.Random(0)
    for i in range(n):
        book, other = chance.choices(real, k=2)
        start, end = book.fields.get("body", ""), other.fields.get("body", "")
        # A word of its own shows up any cache of words that grows without bound.
        body = f"{start[: len(start) // 2]} wort{i} {end[len(end) // 2 :]}"
        record = as_record(book) | {"id": f"{i:013}", "body": body}
        yield record | {"labels": book.labels} if labelled else record


def write_jsonl(path, records):
    with (
        gzip.open(path, "wt", 1, "utf-8") if path.suffix == ".gz" else path.open("w", encoding="utf-8")
    ) as file:
        file.writelines(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)


def _rows(records):
    for i, record in enumerate(records):
        yield from [list(record)] * (i == 0) + [list(record.values())]


def write_csv(path, records):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(_rows(records))


def write_xlsx(path, records):
    from xlsxwriter import Workbook

    with Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as workbook:
        sheet = workbook.add_worksheet()
        for i, row in enumerate(_rows(records)):
            sheet.write_row(i, 0, row)


def _write_xml(path, records, start, template, end):
    with path.open("w", encoding="utf-8") as file:
        file.write(start)
        file.writelines(template.format_map({k: escape(v) for k, v in r.items()}) for r in records)
        file.write(end)


def write_blurbs(path, records):
    book = "<book>\n" + "".join(f"<{name}>{{{name}}}</{name}>\n" for name in FIELDS) + "</book>\n"
    _write_xml(path, records, "<root>\n", book, "</root>\n")


_PRODUCT = """<Product>
<RecordReference>{id}</RecordReference><NotificationType>03</NotificationType>
<ProductIdentifier><ProductIDType>15</ProductIDType><IDValue>{isbn}</IDValue></ProductIdentifier>
<DescriptiveDetail>
<ProductComposition>00</ProductComposition><ProductForm>BA</ProductForm>
<TitleDetail><TitleType>01</TitleType>
<TitleElement><TitleElementLevel>01</TitleElementLevel><TitleText>{title}</TitleText></TitleElement>
</TitleDetail>
<Contributor><ContributorRole>A01</ContributorRole><PersonName>{authors}</PersonName></Contributor>
</DescriptiveDetail>
<CollateralDetail>
<TextContent><TextType>03</TextType><ContentAudience>00</ContentAudience><Text>{body}</Text></TextContent>
</CollateralDetail>
<PublishingDetail>
<PublishingDate><PublishingDateRole>01</PublishingDateRole><Date>{published}</Date></PublishingDate>
</PublishingDetail>
</Product>
"""


def write_onix(path, records):
    dated = (record | {"published": record["published"].replace("-", "")} for record in records)
    start = '<ONIXMessage release="3.0" xmlns="http://ns.editeur.org/onix/3.0/reference">\n'
    _write_xml(path, dated, start, _PRODUCT, "</ONIXMessage>\n")


def write_short_texts(path, records):
    with path.open("w", encoding="utf-8") as file:
        for record in records:
            print(*record["body"].split() or ["-"], end=f"\t<urn:x:{record['id']}>\n", file=file)


def write_folder(path, records):
    path.mkdir()
    for record in records:
        (path / f"{record['id']}.txt").write_text(record["body"], "utf-8")


WRITERS = {
    ".jsonl": write_jsonl,
    ".jsonl.gz": write_jsonl,
    ".csv": write_csv,
    ".xlsx": write_xlsx,
    ".txt": write_blurbs,
    ".xml": write_onix,
    ".tsv": write_short_texts,
    ".folder": write_folder,
}
