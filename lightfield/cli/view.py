"""``lightfield view``"""

from pathlib import Path
from typing import Any

import click

from .. import formats, terminal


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
    write_page(formats.load_any(source, **reading), output, title=source.resolve().name)
    terminal.show(str(output))
