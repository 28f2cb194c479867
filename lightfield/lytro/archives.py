"""The files inside calibration archives: caldata tars and data.C.N volumes."""

import re
import tarfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .container import MAX_SECTIONS, Container
from .documents import objects, typed
from .spans import Span

_VOLUME = re.compile(r"data\.c\.\d+", re.IGNORECASE)


def is_archive(name: str) -> bool:
    """Tell whether a file is named like a calibration archive."""
    return name.lower().endswith(".tar") or bool(_VOLUME.fullmatch(name))


def members(path: Path) -> dict[str, Span]:
    """Return the place of each file in an archive by its name, with ``/`` between folders."""
    span = Span.of(path)
    return dict(_volume_members(span) if _VOLUME.fullmatch(path.name) else _tar_members(span))


def _volume_members(span: Span) -> Iterator[tuple[str, Span]]:
    volume = Container.open(span)
    for entry in objects(volume.table, "files"):
        name = (typed(str, entry, "name") or "").replace("\\", "/")
        if section := volume.section(entry, "dataRef", name):
            yield name, section


def _tar_members(span: Span) -> Iterator[tuple[str, Span]]:
    try:
        with span.open() as file, tarfile.open(fileobj=file, mode="r:") as tar:
            for count, member in enumerate(tar):
                if count == MAX_SECTIONS:
                    raise span.error(f"has more members than the limit of {MAX_SECTIONS}.")
                place = replace(span, offset=member.offset_data, size=member.size)
                place = replace(place, label=member.name)
                if _VOLUME.fullmatch(member.name.rpartition("/")[2]):
                    yield from _volume_members(place)
                elif member.isfile():
                    yield member.name, place
    except tarfile.TarError as error:
        raise span.error(f"is damaged, or not an uncompressed tar archive ({error}).") from None
