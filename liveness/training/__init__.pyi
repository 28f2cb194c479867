from .manifest import Row, read_manifest, write_manifest

__all__ = ["Row", "read_manifest", "write_manifest"]
