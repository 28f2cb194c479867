"""``lightfield view``"""

from pathlib import Path
from typing import Any

import click

from .. import formats, terminal
from ..formats.kinds import is_lytro


@click.command()
@terminal.input_options
@click.option("-o", "--output", required=True, type=terminal.PATH, help="The page to write.")
@click.option("--stack", is_flag=True, help="SRC is a folder of focal slices, not of views.")
def view(source: Path, output: Path, **reading: Any) -> None:
    """Write a page on which to refocus and look around.

    It is one HTML file that works offline and can be mailed.
    """
    from ..viewer import write_page

    terminal.refuse_overwriting(source, output)
    scene = formats.load_any(source, **reading)
    lytro_file = source if is_lytro(source) else None
    write_page(scene, output, title=source.resolve().name, lytro_file=lytro_file)
    terminal.show(str(output))
