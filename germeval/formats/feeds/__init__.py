"""ONIX feeds and MARC records, which are written back with subjects added."""
