"""``lightfield depth``."""

from pathlib import Path
from typing import Any

import click

import lightfield as lf

from .options import Numbers, check_output, output_option, working_on


@click.command()
@lf.terminal.input_options
@output_option("A .png with a colour bar, a .pfm or .npy array, or a coloured .ply point cloud.")
@click.option(
    "--method",
    type=click.Choice(["accurate", "fast"]),
    default="accurate",
    show_default=True,
    help="'fast' is the one-pass structure tensor.",
)
@click.option(
    "--limits", type=Numbers("FAR,NEAR"), help="The range of disparity.  [default: found]"
)
@click.option(
    "--metres", "--meters", is_flag=True, help="Write distances, where the camera is known."
)
@click.option(
    "--confidence", type=lf.terminal.PATH, help="Also write the confidence, as .pfm or .npy."
)
def depth(
    source: Path,
    output: Path,
    method: str,
    limits: tuple[float, float] | None,
    metres: bool,
    confidence: Path | None,
    **reading: Any,
) -> None:
    """Estimate the depth of a light field.

    Disparity is in pixels per view step, and larger is nearer.
    """
    check_output(output, source, ".png", ".pfm", ".npy", ".ply")
    if confidence:
        check_output(confidence, source, ".pfm", ".npy", option="--confidence")
        if confidence.resolve() == output.resolve():
            raise click.UsageError("--confidence and --output name the same file.")
    field = lf.load(source, **reading)
    if metres and not field.optics:
        raise lf.InputError("--metres needs the camera's geometry, which this input lacks.", source)
    with working_on(source):
        result = lf.estimate_disparity(field, method=method, limits=limits)
    lf.depth.save_disparity(result, output, colors=field.center_view, metres=metres)
    if confidence:
        lf.depth.save_disparity(lf.DisparityMap(result.confidence, result.confidence), confidence)
    far, near = result.limits
    summary = f"Wrote {output}: disparity from {far:.2f} to {near:.2f} pixels per view"
    if field.optics:
        farthest, nearest = field.optics.distance([far, near])
        summary += f", about {nearest:.3g} to {farthest:.3g} m (+-{field.optics.uncertainty:.0%})"
    lf.terminal.say(summary + ".")
