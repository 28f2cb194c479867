"""``liveness evaluate``."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

import lightfield as lf

from .train import METHOD, manifest_options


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
    method: Any,
    model: Path | None,
    as_json: bool,
    output: Path | None,
    **options: Any,
) -> None:
    """Measure error rates on your own captures.

    MANIFEST is as for `liveness train`. With --method, no person is ever both trained and tested
    on. With neither --method nor --model, the detector that comes with the package is scored.
    """
    from .. import training
    from ..detection import detect, open_judge

    protocols = [name for name in ("repeats", "folds") if options[name] is not None]
    if len(protocols) > 1:
        raise click.UsageError("Give --repeats or --folds, not both.")
    if method is not None and model is None:
        options["method"] = method
    elif isinstance(judge := open_judge(method, model), training.Model):
        options["model"] = judge
    else:
        options["detector"] = partial(detect, method=method, model=model)
    if protocols and "method" not in options:
        lf.terminal.say(f"Nothing is being trained, so --{protocols[0]} has no effect.")
        options[protocols[0]] = None

    evaluation = training.evaluate(manifest, progress=lf.terminal.progress, **options)
    lf.terminal.show(json.dumps(evaluation.summary) if as_json else str(evaluation))
    for warning in evaluation.warnings:
        lf.terminal.say(warning)
    if output is not None:
        training.write_report(evaluation, output)
        lf.terminal.say(f"Wrote {output / 'report.html'}")
