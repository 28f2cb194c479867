"""``liveness evaluate``."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

import lightfield as lf

from .train import METHOD, check_blur_map, manifest_options


@click.command()
@click.option("--method", type=METHOD, help="Train this method in each split, and test it.")
@click.option("--model", type=lf.terminal.PATH, help="Score this model file as it is.")
@click.option(
    "--repeats",
    type=click.IntRange(min=1),
    help="Split people 30 / 30 / 40 % so many times.  [default: the manifest's split, or 5]",
)
@click.option("--folds", type=click.IntRange(min=2), help="Use so many folds of people instead.")
@click.option(
    "--leave-one-attack-out",
    is_flag=True,
    help="Test each type of attack on models that were trained without it.",
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Decides the splits."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with fractions.")
@click.option(
    "-o",
    "--output",
    type=lf.terminal.FOLDER,
    help="A folder for report.html, evaluation.json and scores.csv.",
)
@manifest_options
def evaluate(
    manifest: Path,
    method: str | None,
    model: Path | None,
    as_json: bool,
    output: Path | None,
    overwrite: bool,
    **options: Any,
) -> None:
    """Measure error rates on your own captures.

    MANIFEST is as for `liveness train`. With --method, no person is ever both trained and tested
    on. With neither --method nor --model, the detector that comes with the package is scored.
    """
    _check_options(method, model, options)
    from ..training import evaluation
    from ..training.evaluation import report

    with ExitStack() as stack:
        if output is not None:  # What may not be replaced is refused before the work.
            drafts = stack.enter_context(report.claimed(output, manifest, overwrite=overwrite))
        result = evaluation.evaluate(
            manifest, method, model=model, progress=lf.terminal.progress, **options
        )
        lf.terminal.show(json.dumps(result.summary) if as_json else str(result))
        for warning in result.warnings:
            lf.terminal.say(warning)
        if output is not None:
            report.write_files(result, *drafts)
    if output is not None:
        lf.terminal.say(f"Wrote {output / 'report.html'}")


def _check_options(method: str | None, model: Path | None, options: dict[str, Any]) -> None:
    """Refuse options that cannot apply."""
    training_options = {
        "--repeats": options["repeats"],
        "--folds": options["folds"],
        "--leave-one-attack-out": options["leave_one_attack_out"],
        "--no-blur-map": not options["blur_map"],
    }
    if options["repeats"] and options["folds"]:
        raise click.UsageError("Give --repeats or --folds, not both.")
    if method is not None and model is None:
        check_blur_map(method, options["blur_map"])
    elif given := [name for name, value in training_options.items() if value]:
        raise click.UsageError(f"{given[0]} applies only with a --method to train, and no --model.")
