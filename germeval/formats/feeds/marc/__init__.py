"""MARC 21, as MARCXML and ISO 2709: read, and written back with subjects."""

from germeval.formats.feeds.marc.reading import read_marc
from germeval.formats.feeds.marc.writing import MarcWriter

__all__ = ["MarcWriter", "read_marc"]
