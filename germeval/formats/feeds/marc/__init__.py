"""MARC 21, as MARCXML and ISO 2709: read, and written back with subjects."""
