"""``lightfield info``"""

import json
from pathlib import Path
from typing import Any

import click

from .. import batch, formats, terminal

_KINDS = (
    {"picture", "preview", "stack", "depth", "empty", "field"},
    {"calibration", "sidecar", "image"},
)


@click.command()
@terminal.sources_argument
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each file.")
def info(paths: tuple[Path, ...], as_json: bool) -> None:
    """Say what files hold, without reading their pixels.

    Folders are searched at any depth.
    """
    sources = batch.find_sources(paths, kinds=_KINDS, calibrate=False)
    outcomes = batch.run(lambda source, _: formats.describe(source.path), sources)
    for outcome in terminal.follow(outcomes, len(sources), None):
        if outcome.error is None:
            path, facts = str(outcome.source.path), outcome.result
            terminal.show(json.dumps({"path": path, **facts}) if as_json else _table(path, facts))


def _table(title: str, facts: dict[str, Any]) -> str:
    width = max(map(len, facts))
    rows = (f"  {key.replace('_', ' '):{width}}  {_text(value)}" for key, value in facts.items())
    return "\n".join([title, *rows])


def _text(value: Any) -> str:
    if isinstance(value, list):
        separator = " x " if [type(item) for item in value] == [int, int] else ", "
        return separator.join(map(_text, value))
    return f"{value:.6g}" if isinstance(value, float) else str(value)
