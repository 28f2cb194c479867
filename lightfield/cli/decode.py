"""``lightfield decode``"""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import click

from .. import batch, formats, terminal
from ..formats import SUFFIXES

_METHODS = {
    "picture": "without a white image, from the picture's own lens pattern",
    "metadata": "without a white image, from the metadata alone",
    "white image": "with a white image",
    "embedded white image": "with the white image embedded in the file",
}


@click.command()
@terminal.batch_options
@click.option("-o", "--output", required=True, type=terminal.FOLDER, help="Folder for the results.")
@click.option(
    "--format",
    type=click.Choice(list(SUFFIXES)),
    default="h5",
    help="h5 (default) is lossless, and compact a third of its size; "
    "views, hci, stanford and pleno are folders of pictures.",
)
@terminal.reading_options
@terminal.overwrite_option
def decode(
    paths: tuple[Path, ...],
    output: Path,
    calibration: Path | None,
    jobs: int,
    scheduler: str | None,
    overwrite: bool,
    **options: Any,
) -> None:
    """Decode camera files into light fields.

    SRC is a file or a folder: a memory card, a Lytro Desktop library, a data set. Each result
    keeps its input's path below SRC. Running the command again does only what is new or changed.
    """
    # With white images on offer, numbered pictures are lenslet images rather than views.
    others = ["image", "field"] if calibration else ["field", "stack", "image"]
    kinds = [{"picture", "empty"}, *({kind} for kind in others)]
    sources = batch.find_sources(paths, calibration=calibration, exclude=output, kinds=kinds)
    sources.sort(key=lambda source: source.white_image)  # So that each is loaded once.
    settings = {"command": f"decode {options['format']}", **options}
    task = partial(_decode, **options)
    outcomes = batch.run(
        task,
        sources,
        output=output,
        settings=settings,
        overwrite=overwrite,
        jobs=jobs,
        scheduler=scheduler,
    )
    methods: Counter[str] = Counter()
    for outcome in terminal.follow(outcomes, len(sources), "decoded"):
        if outcome.status == "done":
            terminal.show(f"{output / outcome.source.name}{SUFFIXES[options['format']]}")
            methods[outcome.result] += 1
    for method in filter(_METHODS.__contains__, methods):
        terminal.say(f"{methods[method]} calibrated {_METHODS[method]}.")


def _decode(source: batch.Source, stem: Path, *, format: str, **reading: Any) -> str | None:
    """Decode one input, and return how it was calibrated."""
    field = formats.load(source.path, source.calibration, **reading)
    formats.save(field, f"{stem}{SUFFIXES[format]}", format=format)
    return field.metadata.get("calibration", {}).get("method")
