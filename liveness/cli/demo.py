"""``liveness demo``."""

from pathlib import Path

import click

import lightfield as lf

from .detect import show_faces


@click.command()
@click.option(
    "-o",
    "--output",
    type=lf.terminal.FOLDER,
    default="liveness-demo",
    show_default=True,
    help="Where the scene, report.html and detections.jsonl go.",
)
@lf.terminal.overwrite_option
def demo(output: Path, overwrite: bool) -> None:
    """Simulate a Lytro picture of a head and a print, and judge it."""
    from ..demo import run_demo

    show_faces(run_demo(output, overwrite=overwrite))
    lf.terminal.say(f"Open {output / 'report.html'} to see each stage.")
