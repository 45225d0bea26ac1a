"""Books as a publisher would save them."""

from datetime import date
from html import escape

import openpyxl

from germeval.documents import split_names
from tests.formats.onix.feeds import described, feed, subject

KEYS = ["isbn", "title", "body", "authors", "published"]
GERMAN = ["EAN", "Titel", "Klappentext", "Autor", "Erscheinungsdatum"]


def labels_of(book):
    return list(map(" > ".join, book.labels))


def some_blurbs(path, start, stop):
    """Some books of a GermEval file, as they stand there."""
    books = path.read_text("utf-8").split("<book ")[1:][start:stop]
    return "".join(f"<book {book}" for book in books)


def save_workbook(path, books, label_heading="Kategorie"):
    workbook = openpyxl.Workbook()
    workbook.active.append([*GERMAN, "Series", label_heading])
    for book in books:
        isbn, *texts, day, series = map(book.fields.get, [*KEYS, "series"])
        workbook.active.append(
            [int(isbn), *texts, date.fromisoformat(day), series, "\n".join(labels_of(book))]
        )
    workbook.save(path)


def save_onix(path, books):
    """Valid ONIX 3.0, but for the namespace."""
    sender = "<Sender><SenderName>Verlag</SenderName></Sender>"
    header = f"<Header>{sender}<SentDateTime>20240101</SentDateTime></Header>"
    path.write_text(feed(header, *map(_product, books)), "utf-8")


def _title(level, text):
    element = f"<TitleElementLevel>{level}</TitleElementLevel><TitleText>{escape(text)}</TitleText>"
    return f"<TitleDetail><TitleType>01</TitleType><TitleElement>{element}</TitleElement></TitleDetail>"


def _product(book):
    isbn, title, body, authors, published, series = (book.fields.get(key, "") for key in [*KEYS, "series"])
    people = "".join(
        f"<Contributor><ContributorRole>A01</ContributorRole><PersonName>{escape(name)}</PersonName></Contributor>"
        for name in split_names(authors)
    )
    collection = (
        series and f"<Collection><CollectionType>10</CollectionType>{_title('02', series)}</Collection>"
    )
    subjects = "".join(subject("24", escape(label)) for label in labels_of(book))
    return f"""<Product><RecordReference>r{isbn}</RecordReference><NotificationType>03</NotificationType>
<ProductIdentifier><ProductIDType>15</ProductIDType><IDValue>{isbn}</IDValue></ProductIdentifier>
<DescriptiveDetail><ProductComposition>00</ProductComposition><ProductForm>BB</ProductForm>
{collection}{_title("01", title)}{people}{subjects}</DescriptiveDetail>
{described(escape(body)).replace("<Text>", "<ContentAudience>00</ContentAudience><Text>")}
<PublishingDetail><Imprint><ImprintName>Verlag</ImprintName></Imprint>
<PublishingDate><PublishingDateRole>01</PublishingDateRole>
<Date>{published.replace("-", "")}</Date></PublishingDate></PublishingDetail></Product>"""
