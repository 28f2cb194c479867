"""Finding the inputs of a batch, and a distinct output name for each."""

import dataclasses
import logging
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import decoding, formats
from ..errors import InputError
from ..files import PathLike, as_text
from ..formats.kinds import ARRAY_SUFFIXES
from ..formats.naming import is_hidden, natural_order

if TYPE_CHECKING:
    from ..field import FocalStack, LightField

SCENES = ({"picture", "empty", "field", "stack"},)


@dataclass(frozen=True)
class Source:
    """One input of a batch."""

    path: Path
    """As the user would write it."""
    name: Path
    """Its path below the folder that was searched, without suffix; no two are alike."""
    kind: str | None = None
    """What `formats.kind_of` says, where it was asked."""
    stack: bool = False
    """Whether a folder holds slices."""
    calibration: "decoding.Choice | None" = None
    """The white image chosen for a camera's picture."""
    problem: InputError | None = None
    """Why it is bound to fail, where that is known already."""
    request: Any = None
    """What the task is to do with this input alone; a change of its ``repr`` redoes the outputs."""
    root: Path | None = None
    """The file or folder that the user gave, in which it was found."""

    @property
    def public_path(self) -> str:
        """Its path for files that get passed on: it tells nothing of the folders above `root`."""
        if not (self.path.is_absolute() or ".." in self.path.parts):
            return as_text(self.path.as_posix())
        above = _absolute(self.root or self.path).parent
        return as_text(_absolute(self.path).relative_to(above).as_posix())

    @property
    def reads(self) -> list[Path]:
        """The input, and the file of its white image."""
        white = self.calibration.white if self.calibration else None
        return [self.path, white.path] if white else [self.path]

    @property
    def white_image(self) -> str:
        """A text that changes when the chosen white image does."""
        return self.calibration.identity if self.calibration else ""

    def load(self, **options: Any) -> "LightField | FocalStack":
        """Open the input. The options are those of `formats.load_any`."""
        return formats.load_any(self.path, self.calibration, stack=self.stack, **options)


def find_sources(
    paths: Iterable[PathLike],
    *,
    calibration: PathLike | None = None,
    stack: bool = False,
    exclude: PathLike | None = None,
    kinds: Sequence[Collection[str]] = SCENES,
    calibrate: bool = True,
) -> list[Source]:
    """Return the files in `paths`, and the inputs at any depth in the folders among them.

    Parameters
    ----------
    paths : iterable of paths
    calibration : path, optional
        Where the white images are. By default they are looked for in and beside each path.
    stack : bool
        Whether folders of pictures hold focal slices rather than views.
    exclude : path, optional
        A folder not to search: the one for the outputs.
    kinds : sequence of sets of str
        What to take from a folder, as `formats.kind_of` names it. Each set applies only if
        the folder holds nothing of the earlier ones.
    calibrate : bool
        Whether to choose each camera picture's white image.
    """
    found: dict[Path, Source] = {}
    searches: dict[tuple[Path, bool], decoding.WhiteImages] = {}
    given = None if calibration is None else decoding.WhiteImages.at(Path(calibration).absolute())
    for root in map(Path, paths):
        sources = _search(root, stack, exclude, kinds)
        if calibrate and root.exists() and any(s.kind in ("picture", "image") for s in sources):
            place = (root, True) if root.is_dir() else (root.parent, False)
            if place not in searches:  # The files of one folder share a search.
                searches[place] = given or decoding.WhiteImages.near(root)
            sources = _calibrated(sources, root, searches[place], is_given=given is not None)
        for source in sources:
            found.setdefault(_absolute(source.path), source)
    return _named_apart(list(found.values()))


def _search(
    root: Path, stack: bool, exclude: PathLike | None, kinds: Sequence[Collection[str]]
) -> list[Source]:
    def source(path: Path, kind: str | None, problem: InputError | None = None) -> Source:
        name = Path(_absolute(root).name or "root") if path == root else path.relative_to(root)
        name = name if path.is_dir() else name.with_suffix("")
        return Source(path, name, kind, stack, problem=problem, root=root)

    if not root.is_dir():
        return [source(root, _kind(root, stack))]
    seen = set() if exclude is None else {Path(exclude).resolve()}
    entries = list(_walk(root, stack, seen))
    for wanted in kinds:
        if chosen := [source(path, kind) for path, kind in entries if kind in wanted]:
            left = [path for path, kind in entries if kind in {"field", "stack"}.difference(wanted)]
            if left:
                message = "%s: left out %d already decoded or rendered, such as %s."
                logging.getLogger(__name__).info(message, root, len(left), left[0].name)
            return chosen
    if any(kind == "image" and path.parent == root for path, kind in entries):
        return [source(root, None)]  # Its reader says what is wrong with the pictures' names.
    return [source(root, None, InputError("there is no light field in this folder.", root))]


def _walk(folder: Path, stack: bool, seen: set[Path]) -> Iterator[tuple[Path, str | None]]:
    """Yield `folder` and all below it, each with its kind. Links are followed, but not in rings."""
    seen.add(folder.resolve())
    try:
        entries = sorted((p for p in folder.iterdir() if not is_hidden(p)), key=natural_order)
    except OSError:
        yield folder, "picture"  # So that it is reported, as a damaged picture would be.
        return
    files = [(path, _kind(path, stack)) for path in entries if path.is_file()]
    # The camera and its software keep previews and rendered stacks beside each raw picture.
    has_raw = any(kind == "picture" for _, kind in files)
    yield folder, None if has_raw else _kind(folder, stack)
    for path, kind in files:
        is_preview = has_raw and kind == "stack" and path.suffix.lower() == ".lfp"
        yield path, "preview" if is_preview else kind
    for path in entries:
        if path.is_dir() and path.resolve() not in seen:
            yield from _walk(path, stack, seen)


def _kind(path: Path, stack: bool) -> str | None:
    """Return the kind of `path`; for a damaged file, the likeliest, so that it is not lost."""
    try:
        return formats.kind_of(path, stack=stack)
    except (InputError, OSError):
        return "field" if path.is_dir() or path.suffix.lower() in ARRAY_SUFFIXES else "picture"


def _calibrated(sources: list[Source], root: Path, whites: Any, *, is_given: bool) -> list[Source]:
    """Choose each picture's white image, and leave the white images out of the inputs."""
    kept = []
    for source in sources:
        if source.path != root and whites.holds(source.path):
            continue
        if source.kind == "picture" or (source.kind == "image" and is_given):
            try:
                source = dataclasses.replace(source, calibration=whites.choose(source.path))
            except InputError as error:
                source = dataclasses.replace(source, problem=error)
        kept.append(source)
    return kept


def _named_apart(sources: list[Source]) -> list[Source]:
    """Lengthen the names that clash: by the folders above, then the suffix, then a number.

    Letter case does not count as a difference, as on many disks it is none.
    """
    for remedy in ("folders", "suffix", "number"):
        groups = defaultdict(list)
        for index, source in enumerate(sources):
            groups[str(source.name).casefold()].append(index)
        for group in (group for group in groups.values() if len(group) > 1):
            paths = [_absolute(sources[index].path) for index in group]
            shared = os.path.commonpath([path.parent for path in paths])
            for number, (index, path) in enumerate(zip(group, paths, strict=True), 1):
                name = sources[index].name
                if remedy == "suffix":
                    name = name.with_name(path.name)
                elif remedy == "number":
                    name = name.with_name(f"{name.name}-{number}")
                elif len({path.parent for path in paths}) > 1:
                    name = path.parent.relative_to(shared) / name.name
                sources[index] = dataclasses.replace(sources[index], name=name)
    return sources


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
