"""Manifests: the tables that list labelled captures for training and evaluation."""

from .manifest import Row, read_manifest, refuse_rows, write_manifest
from .merging import add_pairs, existing_table
from .patterns import NamePattern, list_captures

__all__ = [
    "NamePattern",
    "Row",
    "add_pairs",
    "existing_table",
    "list_captures",
    "read_manifest",
    "refuse_rows",
    "write_manifest",
]
