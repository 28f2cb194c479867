"""``liveness simulate``."""

from pathlib import Path

import click

import lightfield as lf


@click.command()
@click.argument("recipe", type=lf.terminal.PATH)
@click.option(
    "-o",
    "--output",
    type=lf.terminal.FOLDER,
    required=True,
    help="Where the scenes and manifest.csv go. A scene takes about 100 MB.",
)
@click.option(
    "--assets",
    type=lf.terminal.FOLDER,
    envvar="LIGHTFIELD_DATA",
    help="The folder that holds the recipe's portraits and backdrops. "
    "By default $LIGHTFIELD_DATA, or else the recipe's own folder.",
)
@lf.terminal.overwrite_option
def simulate(recipe: Path, output: Path, assets: Path | None, overwrite: bool) -> None:
    """Render labelled scenes to train and evaluate on.

    RECIPE is a TOML file; see datasets/README.md. The path of the manifest is printed.
    """
    from ..simulation import Corpus, read_recipe
    from ..simulation.saving import save_corpus

    corpora = [Corpus(part, assets or recipe.parent) for part in read_recipe(recipe)]
    manifest = save_corpus(
        corpora, output, recipe=recipe, overwrite=overwrite, progress=lf.terminal.progress
    )
    lf.terminal.show(str(manifest))
