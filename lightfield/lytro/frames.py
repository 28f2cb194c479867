"""Find a frame's metadata and the place of its pixels, in a container or beside a sidecar."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import PathLike
from .container import SIGNATURE, Container
from .documents import find, typed
from .metadata import Capture
from .spans import Span

_ENTRY = ("frames.0", "picture.frameArray.0", "master.picture.frameArray.0")
_SPLIT_IMAGE = re.compile(r"_imageRef(\d*)$")


@dataclass(frozen=True)
class Frame:
    """One exposure, with its pixels still on disk."""

    metadata: dict[str, Any]
    private: dict[str, Any]
    capture: Capture
    pixels: Span
    role: str = "picture"
    """``"white"`` or ``"dark"`` where the file says so."""
    hot_pixels: Span | None = None
    white: "Frame | None" = None
    thumbnail: Span | None = None


def open_frame(path: PathLike) -> Frame:
    """Return the frame of a container, or of a bare frame that has a sidecar."""
    span = Span.of(path)
    if not is_bare(span):
        return contained_frame(Container.open(span))
    sidecar, *private = sidecars(span.path)
    return bare_frame(span, Span.of(sidecar), *map(Span.of, private))


def is_bare(span: Span) -> bool:
    """Tell a frame without a container from a container, whatever that is named."""
    return span.path.suffix.lower() == ".raw" and span.head(len(SIGNATURE)) != SIGNATURE


def sidecars(path: Path) -> list[Path]:
    """Return a bare frame's metadata file and then, if there is one, its private metadata's."""
    stem = _SPLIT_IMAGE.sub("", path.stem)
    public = (".TXT", ".txt", ".json", ".JSON", "_metadata.json", "_metadataRef.json")
    private = ("_private_metadata.json", "_privateMetadataRef.json")
    found = [
        [path.with_name(stem + end) for end in ends if path.with_name(stem + end).is_file()][:1]
        for ends in (public, private)
    ]
    if not found[0]:
        raise InputError(f"a bare frame needs its metadata, but {stem}.TXT is not beside it.", path)
    return found[0] + found[1]


def bare_frame(pixels: Span, sidecar: Span, private: Span | None = None) -> Frame:
    """Return the frame that a sidecar describes."""
    return _described(pixels, sidecar.json(), private.json() if private else {})


def contained_frame(container: Container) -> Frame:
    """Return a container's first frame, or say what the file holds in its place."""
    entry = find(container.table, *_ENTRY)
    refs = find(entry, "frame")
    pixels = container.section(refs, "imageRef", "the raw image")
    if pixels is None:
        raise container.span.error(_why_no_frame(container))
    metadata, private = frame_documents(container)
    frame = Frame(
        metadata,
        private,
        parse_capture(metadata, private, pixels),
        pixels,
        _role(entry),
        hot_pixels=container.section(refs, "hotPixelRef", "the hot-pixel list"),
        thumbnail=thumbnail_section(container),
    )
    white = container.section(refs, "modulationDataRef", "the embedded white image")
    if white is None:
        return frame
    document = container.document(refs, "modulationDataMetadata")
    stated = find(document, "image.width", *_ENTRY) is not None
    embedded = _described(white, document if stated else metadata, private)
    return replace(frame, white=replace(embedded, role="white"))


def frame_documents(container: Container) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the public and private metadata of the first frame; empty where absent."""
    refs = find(find(container.table, *_ENTRY), "frame")
    return container.document(refs, "metadata"), container.document(refs, "privateMetadata")


def parse_capture(metadata: dict[str, Any], private: dict[str, Any], source: Span) -> Capture:
    """Parse metadata, naming the file if it is at fault."""
    try:
        return Capture.parse(metadata, private)
    except InputError as error:
        raise source.error(f"cannot be used: {error.cause}") from None


def thumbnail_section(container: Container) -> Span | None:
    """Return the place of the camera's JPEG preview."""
    entry = find(container.table, "thumbnails.0", "thumbnailArray.0")
    return container.section(entry, "imageRef", "the thumbnail")


def container_kind(container: Container) -> str:
    """Return what a container holds, in the words of `kind_of`."""
    entry = find(container.table, *_ENTRY)
    if container.section(entry, "frame.imageRef", ""):
        return "picture" if _role(entry) == "picture" else "calibration"
    if container.rendered("refocusStack", "focusStack", "edofWarp", "edofParallax"):
        return "stack"
    if container.rendered("depthMap"):
        return "depth"
    return "calibration" if "files" in container.table else "empty"


def sidecar_documents(document: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the public and private metadata in a sidecar, wrapped in a table or not."""
    if "image" in document:
        return document, document
    entries = [find(document, f"{entry}.frame") for entry in _ENTRY]
    holder = next((e for e in [*entries, document] if typed(dict, e, "metadata")), {})
    return holder.get("metadata", {}), typed(dict, holder, "privateMetadata") or {}


def _described(pixels: Span, document: dict[str, Any], private: dict[str, Any]) -> Frame:
    metadata, own_private = sidecar_documents(document)
    private = own_private if find(own_private, "camera.serialNumber") else private
    capture = parse_capture(metadata, private, pixels)
    return Frame(metadata, private, capture, pixels, _role(find(document, *_ENTRY)))


def _role(entry: Any) -> str:
    vendor = typed(dict, entry, "parameters.vendorContent") or {}
    flags = vendor.get("com.lytro.tags") or find(entry, "assignedProperties")
    for role, key in (("dark", "darkFrame"), ("white", "modulationFrame")):
        if find(flags, key) in (True, "true"):
            return role
    return "picture"


def _why_no_frame(container: Container) -> str:
    kind = container_kind(container)
    if kind == "calibration":
        return "is a calibration volume, not a picture. Give it as the calibration."
    if kind == "empty":
        return "is damaged or cut short: it lacks the raw image section that its table names."
    name = container.span.path.name
    stem = re.sub(r"-(stk|dm)$", "", Path(name).stem, flags=re.IGNORECASE)
    original = f"{stem}.LFR" if stem == Path(name).stem else f"{stem}.lfp"
    if stem.lower() in ("stack", "stacklq", "dm"):
        original = "raw.lfp"
    what = "a focal stack" if kind == "stack" else "a depth map"
    return (
        f"is {what} that Lytro's software rendered, and holds no raw data. Decode the original "
        f"picture, {original}; load_stack opens this file."
    )
