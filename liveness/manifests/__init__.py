"""Manifests: the tables that list labelled captures for training and evaluation."""

from .manifest import Row, read_manifest, refuse_rows, write_manifest

__all__ = ["Row", "read_manifest", "refuse_rows", "write_manifest"]
