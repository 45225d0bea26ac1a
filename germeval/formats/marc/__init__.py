"""MARC 21, as MARCXML and ISO 2709: read, and written back with subjects."""

from germeval.formats.marc.reading import read_marc
from germeval.formats.marc.writing import write_marc

__all__ = ["read_marc", "write_marc"]
