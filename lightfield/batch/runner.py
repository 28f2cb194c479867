"""Running a task on each input: in turn, on threads, or on a Dask cluster."""

import dataclasses
import functools
import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..errors import InputError
from ..files import PathLike
from ..formats.notes import to_json
from .ledger import Record, fingerprint
from .sources import Source

Task = Callable[[Source, Any], Any]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """What became of one input."""

    source: Source
    status: Literal["done", "skipped", "failed"]
    result: Any = None
    """What the task returned, now or in the run that made the outputs."""
    error: str | None = None
    """One line that names the input and the cause of a failure."""


def run(
    task: Task,
    sources: Sequence[Source],
    *,
    output: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Iterator[Outcome]:
    """Call ``task(source, stem)`` for each source, and yield the outcomes in the same order.

    A failure is reported in its outcome, and the rest go on.

    Parameters
    ----------
    task : callable
        Returns anything that JSON can hold. `stem` is a path in an empty scratch folder, or None
        without `output`. What the task writes beside it moves to ``output / source.name.parent``
        once it has returned. Nothing that an earlier run did not write is replaced.
    sources : sequence of Source
    output : path, optional
        The folder for the outputs. An input whose outputs are there and current is skipped.
    settings : mapping, optional
        Whatever else decides the outputs; a change redoes them. Batches with different values
        of ``settings["command"]`` can share a folder.
    jobs : int
        How many inputs to work on at once, on threads. Memory grows with it.
    scheduler : str, optional
        The address of a Dask scheduler whose workers see the same files at the same paths.
    """
    folder = None if output is None else Path(output)
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        folder = folder.absolute() if scheduler else folder
    handle = functools.partial(_handle, task, folder, dict(settings or {}))
    if scheduler:
        yield from _on_cluster(handle, sources, scheduler)
    elif jobs == 1:
        yield from map(handle, sources)
    else:
        with ThreadPoolExecutor(jobs) as pool:
            yield from pool.map(handle, sources)


def _handle(task: Task, output: Path | None, settings: dict[str, Any], source: Source) -> Outcome:
    try:
        if source.problem:
            return _failure(source, source.problem)
        source.path.stat()
        if output is None:
            return Outcome(source, "done", task(source, None))
        return _produce(task, output, settings, source)
    except Exception as error:
        return _failure(source, error)


def _produce(task: Task, output: Path, settings: dict[str, Any], source: Source) -> Outcome:
    record = Record(output, settings.get("command", ""), source.name)
    origin = {"path": str(source.path.resolve()), "mark": fingerprint(source.path)}
    marks = [fingerprint(path, strict=True) for path in (source.path, *_sidecars(source.path))]
    recipe = json.loads(to_json([marks, source.white_image, source.stack, settings]))
    if record.entries.get("recipe") == recipe and record.is_whole():
        return Outcome(source, "skipped", record.entries["result"])
    before = record.entries.get("origin", origin)
    if all(before[key] != origin[key] for key in origin) and (owned := record.owned()):
        cause = (
            f"it was made from {before['path']}, so it is not overwritten; choose another folder."
        )
        raise InputError(cause, record.folder / min(owned))
    with record.scratch() as scratch:
        result = task(source, scratch / source.name.name)
        record.publish(scratch, origin=origin, recipe=recipe, result=result)
    return Outcome(source, "done", result)


def _sidecars(path: Path) -> list[Path]:
    """Return the metadata files without which a bare frame cannot be read."""
    endings = (".TXT", ".txt", ".json", "_metadata.json") if path.suffix.lower() == ".raw" else ()
    return [p for ending in endings if (p := path.with_name(path.stem + ending)).exists()]


def _failure(source: Source, error: BaseException) -> Outcome:
    if isinstance(error, InputError):
        is_about_source = error.path is None or Path(error.path) == source.path
        cause = error.cause if is_about_source else str(error)
    elif isinstance(error, OSError) and error.strerror:
        cause = f"{error.strerror.lower()}."
    elif isinstance(error, MemoryError):
        cause = "out of memory; try fewer --jobs or --views."
    else:
        _log.debug("Failed on %s", source.path, exc_info=error)
        cause = f"{type(error).__name__}: {error}"
    return Outcome(source, "failed", error=f"{source.path}: {cause}")


def _on_cluster(
    handle: Callable[[Source], Outcome], sources: Sequence[Source], address: str
) -> Iterator[Outcome]:
    try:
        from distributed import Client, comm
    except ImportError:
        raise InputError("a cluster needs: pip install 'lightfield-liveness[cluster]'") from None
    try:
        comm.normalize_address(address)  # A client with a malformed address hangs at exit.
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error}).") from None
    with client:
        if not any(client.nthreads().values()):
            _log.info("The scheduler has no workers yet; waiting for one.")
        remote = [dataclasses.replace(source, path=source.path.absolute()) for source in sources]
        for source, future in zip(sources, client.map(handle, remote, pure=False), strict=True):
            try:
                yield dataclasses.replace(future.result(), source=source)
            except Exception as error:  # The scheduler gave up: the input kills every worker.
                yield _failure(source, error)
