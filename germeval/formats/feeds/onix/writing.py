"""An ONIX feed written back, with the predicted subjects added."""

import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from shutil import copyfileobj
from typing import IO
from zlib import crc32

from germeval.documents import Document, Prediction
from germeval.formats.feeds.onix.additions import SubjectPlanner
from germeval.formats.feeds.onix.markup import with_subjects
from germeval.formats.feeds.onix.subjects import Scheme
from germeval.formats.io.files import BLOCK, open_input, out_of_step
from germeval.formats.options import ReadOptions
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)


def write_onix(
    output: IO[bytes],
    source: Path,
    labelled: Iterable[tuple[Document, Prediction]],
    taxonomy: Taxonomy,
    options: ReadOptions,
) -> None:
    """Copy `source`, adding subjects. The documents must have been read from it, and be in its order."""
    planner = SubjectPlanner(source, options.scheme, taxonomy)
    added: Counter[Scheme] = Counter({planner.scheme: 0})
    obstacles: Counter[str] = Counter()
    first_places: dict[str, str] = {}
    position = changed = 0
    with open_input(source) as stream:
        for document, prediction in labelled:
            product = planner.product(document)
            span = product.span
            while position < span.start and (gap := stream.read(min(span.start - position, BLOCK))):
                position += output.write(gap)
            data = stream.read(span.size)
            if position != span.start or crc32(data) != span.checksum:
                raise out_of_step(document.place)
            position += len(data)
            if prediction.status != "review":
                subjects, obstacle = planner.additions(document, prediction)
                if subjects:
                    data, changed = with_subjects(data, product, subjects), changed + 1
                    for subject in subjects:
                        added[subject.scheme] += 1
                if obstacle:
                    obstacles[obstacle] += 1
                    first_places.setdefault(obstacle, document.place)
            output.write(data)
        copyfileobj(stream, output)
    totals = ", ".join(f"{counted(n, 'subject')} of scheme {scheme}" for scheme, n in added.items())
    log.info("Added %s to %s.", totals, counted(changed, "record"))
    for obstacle, n in obstacles.most_common(10):
        records = counted(n, "record lacks", "records lack")
        log.warning("%s subjects, as %s. The first is at %s.", records, obstacle, first_places[obstacle])
