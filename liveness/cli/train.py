"""``liveness train``."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import lightfield as lf

from ..methods import METHODS, TRAINABLE

METHOD = click.Choice(TRAINABLE, case_sensitive=False)


def manifest_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the manifest, and the options that say how to measure the files that it lists."""
    for option in (
        click.option(
            "--calibration",
            type=click.Path(exists=True, path_type=Path),
            help="White images for camera files, if they are not found beside them.",
        ),
        click.option(
            "--stack", is_flag=True, help="Folders hold focal slices, where a row gives no kind."
        ),
        click.option(
            "--blur-map/--no-blur-map",
            default=True,
            help="Weigh our blur map beside the defocus paper's features (the default), or not.",
        ),
        click.option(
            "--cache/--no-cache",
            default=True,
            help="Keep the features in your cache folder for the next run (the default), or not.",
        ),
        lf.terminal.overwrite_option,
        click.argument("manifest", type=lf.terminal.PATH),
    ):
        command = option(command)
    return command


def check_blur_map(method: str, blur_map: bool) -> None:
    """Refuse ``--no-blur-map`` for a method that has none."""
    if not blur_map and "blur" not in METHODS[method].cues:
        raise click.UsageError(f"--method {method} has no blur map; leave out --no-blur-map.")


@click.command()
@click.option(
    "--method",
    type=METHOD,
    default="combined",
    show_default=True,
    help="One depth method, or both with colour texture.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The model file to write, such as lab.npz.",
)
@manifest_options
def train(manifest: Path, method: str, output: Path, overwrite: bool, **reading: Any) -> None:
    """Train a model on your own captures.

    MANIFEST is a CSV file with the columns path, label (live, spoof or none) and subject, and
    perhaps attack, split, kind, ear_path, a box or eye positions. Rows whose split is test are
    left out. `liveness manifest` makes one from file names. Use the model
    with `liveness detect --model`.
    """
    check_blur_map(method, reading["blur_map"])
    from .. import training

    with lf.terminal.writing(
        output, manifest, reading["calibration"], overwrite=overwrite
    ) as draft:
        model = training.train(manifest, method, progress=lf.terminal.progress, **reading)
        model.save(draft)
    weights = ", ".join(f"{cue} {weight:.2f}" for cue, weight in model.weights.items())
    lf.terminal.say(f"Wrote {output}: {len(model.people)} people; weights: {weights}.")
    if model.demand.least_margin is None:
        lf.terminal.say(
            "Most of the live faces had no measurable relief, so the model does not ask for one."
        )
