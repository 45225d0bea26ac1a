"""Whether a record of an ONIX feed can take its labels. One that cannot needs an editor."""

from pathlib import Path

from germeval.documents import Document, Prediction
from germeval.formats.labels import LabelReader
from germeval.formats.onix.fields import description_block
from germeval.formats.onix.records import read_records
from germeval.formats.onix.schemes import scheme_to_write
from germeval.formats.onix.subjects import THEMA, THEMA_QUALIFIERS
from germeval.formats.onix.writing import new_subjects, survey_feed
from germeval.taxonomy import Taxonomy


class Feed:
    """Asked about its documents in their order."""

    def __init__(self, source: Path, scheme: str | None, taxonomy: Taxonomy) -> None:
        self._taxonomy, self._labels = taxonomy, LabelReader(taxonomy)
        self._scheme = scheme_to_write(survey_feed(source), scheme, taxonomy)
        self._products = enumerate(
            record.product
            for record in read_records(source)
            if record.product is not None and not record.is_deletion
        )
        self._place, self._has_block = -1, False

    def takes(self, position: int, document: Document, prediction: Prediction) -> bool:
        """Whether the record will hold a subject for these labels, be it new or there already."""
        subjects = new_subjects(prediction, [], self._scheme, self._taxonomy, self._labels)
        if self._scheme.identifier == THEMA:  # A qualifier alone files a book nowhere.
            subjects = [subject for subject in subjects if subject.code[0] not in THEMA_QUALIFIERS]
        # A title stands in the block that takes subjects, which spares most feeds a further reading.
        return bool(subjects) and (bool(document.fields.get("title")) or self._is_described(position))

    def _is_described(self, position: int) -> bool:
        while self._place < position:
            self._place, product = next(self._products, (position, None))
            block = None if product is None else description_block(product)
            self._has_block = block is not None and next(block.iterchildren("*"), None) is not None
        return self._has_block
