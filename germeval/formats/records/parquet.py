"""Parquet, through pyarrow. Its records are read and written like those of JSON Lines."""

import shutil
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import orjson

from germeval.compute.tasks import batches
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats.io.files import check_growth
from germeval.formats.options import ReadOptions
from germeval.formats.records.jsonl_output import write_jsonl
from germeval.formats.records.reading import record_documents
from germeval.places import Place
from germeval.taxonomy import Taxonomy

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    raise InputError('Parquet needs pyarrow. In the checkout, run: pip install ".[parquet]"') from None

_BATCH = 1000
_ROW_GROUP, _ROW_GROUP_BYTES = 20_000, 16_000_000
_LABELS = pa.list_(pa.string())
_TYPES = {"id": pa.string(), "labels": _LABELS, "top_labels": _LABELS}


def read_parquet(stream: BinaryIO, name: str, options: ReadOptions) -> Iterator[Document]:
    return record_documents(parquet_records(stream, name), name, options)


def parquet_records(stream: BinaryIO, name: str) -> Iterator[tuple[str, int, dict[str, Any]]]:
    # The index of a Parquet file is at its end, and the stream may be a pipe.
    with TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        packed, number = copy.tell(), 0
        try:
            file = pq.ParquetFile(copy, pre_buffer=False, buffer_size=1 << 20)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_growth(name, packed, sum(group.total_byte_size for group in groups))
            metadata = orjson.loads((file.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
            features = metadata.get("info", {}).get("features", {})
            for batch in file.iter_batches(_BATCH, use_threads=False):
                size = batch.nbytes // max(len(batch), 1)
                # Most columns hold text, which needs no second look.
                mixed = [field.name for field in batch.schema if not pa.types.is_string(field.type)]
                for record in batch.to_pylist(maps_as_pydicts="strict"):
                    number += 1
                    for key in mixed:
                        record[key] = _plain(record[key], features.get(key))
                    yield Place(name, number, "row"), size, record
        except InputError:
            raise
        except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
            raise InputError(
                f"{name}: this Parquet file is damaged ({error}). Get a complete copy."
            ) from None


def _plain(value: Any, feature: Any) -> Any:
    """As JSON would hold it. Hugging Face stores a class as a number, which its `feature` names."""
    if value is None or isinstance(value, str):
        return value
    while feature and (isinstance(feature, list) or "feature" in feature):  # That of a list's items.
        feature = feature[0] if isinstance(feature, list) else feature["feature"]
    if isinstance(value, list):
        return [_plain(item, feature) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item, feature and feature.get(key)) for key, item in value.items()}
    if isinstance(value, float):
        # pandas stores whole numbers as floats in a column with gaps.
        return _plain(int(value), feature) if value.is_integer() else None if value != value else value
    if not isinstance(value, int):
        return None if isinstance(value, bytes) else str(value)
    if feature and "names" in feature and value < len(feature["names"]):
        return feature["names"][value] if value >= 0 else None  # -1 stands for no class.
    return value


def write_parquet(
    output: BinaryIO, labelled: Iterable[tuple[Document, Prediction]], taxonomy: Taxonomy
) -> None:
    """A late record may bring a new column, so the records wait on disk until the schema is known."""
    with TemporaryFile() as spool:
        write_jsonl(spool, labelled, taxonomy)
        spool.seek(0)
        types = dict(_TYPES)
        for record in map(orjson.loads, spool):
            types |= {
                key: _type(value) for key, value in record.items() if key not in types and value is not None
            }
        spool.seek(0)
        schema = pa.schema(types)
        with pq.ParquetWriter(output, schema) as writer:
            for lines in batches(spool, len, _ROW_GROUP, _ROW_GROUP_BYTES):
                writer.write_table(pa.Table.from_pylist(list(map(orjson.loads, lines)), schema))


def _type(value: object) -> Any:
    if isinstance(value, dict):
        return pa.map_(pa.string(), _type(next(iter(value.values()), 0.0)))
    if isinstance(value, list):
        return _LABELS
    return pa.float64() if type(value) in (int, float) else pa.scalar(value).type
