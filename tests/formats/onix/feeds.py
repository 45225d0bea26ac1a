"""Small ONIX feeds, and labelling them with given predictions."""

from germeval.documents import Prediction
from germeval.formats import ReadOptions, read_documents, write_predictions
from germeval.taxonomy import Taxonomy

FILES = ["onix21-21-products.xml", "onix30-reference.xml", "onix30-short.xml", "onix31-reference.xml"]
DOCTYPE = '<!DOCTYPE ONIXMessage SYSTEM "onix-international.dtd">'
GENRES = Taxonomy.from_edges([("Roman", "Krimi & <Thriller>"), ("Roman", "Gefühl – Liebe")])
THEMA = Taxonomy.from_paths(
    tuple(path.split())
    for path in ["F FF FFP", "F FR", "W WB", "Y YF YFB", "Y YF YFC", "1 1D 1DFG", "5 5A 5AJ", "6 6B"]
)


def subject(scheme, code, extra=""):
    identifier = f"<SubjectSchemeIdentifier>{scheme}</SubjectSchemeIdentifier>"
    return f"<Subject>{identifier}{extra}<SubjectCode>{code}</SubjectCode></Subject>"


def product(detail="", rest="", reference="r1", kind="03"):
    return (
        f"<Product><RecordReference>{reference}</RecordReference><NotificationType>{kind}</NotificationType>"
        f"<DescriptiveDetail><ProductForm>BC</ProductForm>{detail}</DescriptiveDetail>{rest}</Product>"
    )


def described(text):
    content = f"<TextContent><TextType>03</TextType><Text>{text}</Text></TextContent>"
    return f"<CollateralDetail>{content}</CollateralDetail>"


def feed(*products, release="3.0"):
    return "\n".join([f'<ONIXMessage release="{release}">', *products, "</ONIXMessage>"])


def save(folder, content):
    path = folder / "feed.xml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(path, **options):
    return list(read_documents(path, ReadOptions(**options)))


def label(source, output, taxonomy, labels, *, scheme=None, statuses=None):
    """Give every document `labels` and their ancestors. The first is the main subject."""
    columns = [taxonomy.index[label] for label in labels]
    closed = [taxonomy.labels[i] for i in sorted(set(columns).union(*map(taxonomy.ancestors, columns)))]
    scores = {label: 1 / rank for rank, label in enumerate(labels, 1)}
    labelled = (
        (
            document,
            Prediction(document.id, closed, [], scores, main=labels[0], status=statuses and statuses[i]),
        )
        for i, document in enumerate(read_documents(source))
    )
    write_predictions(output, labelled, taxonomy, sources=[source], options=ReadOptions(scheme=scheme))
    return output
