"""``liveness detect``."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

import lightfield as lf

if TYPE_CHECKING:
    from ..detection import Method


@click.command()
@lf.terminal.batch_options
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each input.")
@click.option(
    "-o",
    "--output",
    type=lf.terminal.FOLDER,
    help="Write annotated pictures, report.html and detections.jsonl here.",
)
@click.option(
    "--method",
    type=click.Choice(["lfhog", "defocus", "combined"]),
    help="Use one method alone. By default LFHoG and the relief test must agree.",
)
@click.option("--model", type=lf.terminal.PATH, metavar="FILE", help="Made by `liveness train`.")
@click.option("--stack", is_flag=True, help="Folders hold focal slices, not views.")
def detect(
    paths: tuple[Path, ...],
    calibration: Path | None,
    jobs: int,
    scheduler: str | None,
    as_json: bool,
    output: Path | None,
    method: "Method | None",
    model: Path | None,
    stack: bool,
) -> None:
    """Find faces and call each live, spoof or undecided.

    SRC is a camera file, a light field, a focal stack, or a folder of them.
    """
    from .. import reports
    from ..detection import open_judge
    from ..examine import examine

    if method == "combined" and model is None:
        raise click.UsageError("--method combined needs a --model made by `liveness train`.")
    open_judge(method, model)  # A bad model is one error, not one for each input.
    model = model and model.absolute()
    task = partial(examine, method=method, model=model)
    settings = {
        "command": "detect",
        "method": method,
        "model": model and lf.batch.fingerprint(model),
    }
    sources = lf.batch.find_sources(paths, calibration=calibration, stack=stack, exclude=output)
    run = lf.batch.run(
        task, sources, output=output, settings=settings, jobs=jobs, scheduler=scheduler
    )
    outcomes = []
    for outcome in lf.terminal.follow(run, len(sources), "examined"):
        outcomes.append(outcome)
        if as_json:
            lf.terminal.show(reports.detection_line(outcome))
        elif not outcome.error:
            show_faces(outcome)
    if output:
        reports.write_detections(output, outcomes)
        lf.terminal.say(f"The evidence is in {output / 'report.html'}")


def show_faces(outcome: "lf.batch.Outcome") -> None:
    """Print an input's faces, a line each."""
    faces = outcome.result["faces"]
    lf.terminal.show(f"{outcome.source.path}: {len(faces) or 'no'} face{'s' * (len(faces) != 1)}")
    for face in faces:
        x, y, width, height = face["box"]
        place = f"{width:.0f} px at ({x + width / 2:.0f}, {y + height / 2:.0f})"
        lf.terminal.show(f"  {face['verdict']:<9}  {place}: {face['reason']}")
