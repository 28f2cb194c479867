"""A folder of viewers, with an index of thumbnails that works offline.

Examples
--------
>>> import tempfile
>>> import numpy as np
>>> with tempfile.TemporaryDirectory() as folder:
...     for number in (1, 2):
...         media.write_image(f"{folder}/sweep/{number}.png", np.eye(16) / number)
...     sources = gallery_sources([f"{folder}/sweep"], stack=True)
...     outcomes = list(batch.run(add_to_gallery, sources, output=folder, settings=SETTINGS))
...     'href="./sweep.html"' in write_index(folder).read_text("utf-8")
True
"""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import cv2

from .. import batch, formats, lytro, media
from ..files import PathLike, as_text
from .content import Content, content_of
from .page import render, settings, without_serial, write_content

INDEX = "index.html"
SETTINGS = {"command": "view"}
"""For `batch.run`, so that `write_index` finds the pages."""

_THUMBNAIL = ".thumbnail.jpg"  # Not plain .jpg, which an exported photograph may have taken.
_THUMBNAIL_SIDE = 560
_KINDS = ({"picture", "empty", "compressed", "field", "stack"}, {"perspectives", "depth"})
_DATE_AND_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d)[:_](\d\d)")


def gallery_sources(paths: Iterable[PathLike], **options: Any) -> list[batch.Source]:
    """Return the inputs that can have a page. The options are those of `batch.find_sources`."""
    sources = batch.find_sources(paths, kinds=_KINDS, **options)
    taken = Path(INDEX).stem
    return [
        replace(source, name=Path(f"{source.name}-picture"))
        if str(source.name).casefold() == taken
        else source
        for source in sources
    ]


def add_to_gallery(source: batch.Source, stem: Path, **reading: Any) -> dict[str, Any]:
    """Write one input's viewer and thumbnail, and return its caption: a task for `batch.run`."""
    content = open_content(source.path, source.calibration, stack=source.stack, **reading)
    title = without_serial(as_text(source.name.as_posix()), content.camera)
    to_index = "../" * (len(source.name.parts) - 1) + INDEX
    write_content(content, f"{stem}.html", title=title, gallery=to_index)

    height, width = content.sharp.shape[:2]
    zoom = min(_THUMBNAIL_SIDE / max(height, width), 1)
    size = max(round(zoom * width), 1), max(round(zoom * height), 1)
    thumbnail = cv2.resize(content.sharp, size, interpolation=cv2.INTER_AREA)
    media.write_image(f"{stem}{_THUMBNAIL}", thumbnail, quality=85)

    taken = _DATE_AND_TIME.match(str(content.camera.get("time")))
    return {
        "title": title,
        "date": "{} {}:{} UTC".format(*taken.groups()) if taken else "",
        "settings": settings(content.camera) or [content.summary],
    }


def write_index(folder: PathLike) -> Path:
    """List every viewer that `add_to_gallery` has left in a folder, in this run or before."""
    with batch.updating(folder, INDEX) as draft:
        entries = []
        for outcome in batch.recorded(folder, SETTINGS["command"]):
            address = "./" + quote(os.fsencode(outcome.source.name.as_posix()))
            links = {"page": f"{address}.html", "thumbnail": address + _THUMBNAIL}
            entries.append(outcome.result | links)
        render("gallery.html", draft, title=as_text(Path(folder).resolve().name), entries=entries)
    return Path(folder, INDEX)


def open_content(path: Path, calibration: Any, **reading: Any) -> Content:
    """Open anything that a page can show. The options are those of `formats.load_any`."""
    kind = lytro.kind_of(path) if path.suffix.lower() == ".lfp" else None
    if kind == "perspectives":
        return content_of(None, path)
    scene = formats.load_any(path, calibration, **reading)
    return content_of(scene, path if kind else None)
