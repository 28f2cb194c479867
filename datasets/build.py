"""Rebuild the shipped models from shipped.toml: ``python datasets/build.py ASSETS``."""

import logging
import time
from pathlib import Path

import click
import defocus

import lightfield as lf
from liveness.detector import LFHoGDetector
from liveness.finding.learning import learn_finder
from liveness.simulation import Corpus, derive_head_shapes, read_recipe
from liveness.simulation.pictures import finder_examples
from liveness.storage import SHIPPED

TRAIN = read_recipe(Path(__file__).with_name("shipped.toml"))[0]


def head(assets: Path) -> None:
    derive_head_shapes(assets / "heads/ict_model.npz").to_file().save(SHIPPED / "head.npz")


def finder(assets: Path) -> None:
    learn_finder(list(finder_examples(TRAIN, assets, 2400))).to_file().save(SHIPPED / "finder.npz")


def lfhog(assets: Path) -> None:
    scenes = lf.terminal.progress(Corpus(TRAIN, assets), "LFHoG")
    LFHoGDetector().fit((scene.field, scene.faces) for scene in scenes).save(SHIPPED / "lfhog.npz")


def pairs(assets: Path) -> None:
    defocus.build(assets, SHIPPED / "defocus.npz")


STEPS = {"head": head, "finder": finder, "lfhog": lfhog, "defocus": pairs}


@click.command()
@click.argument("assets", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("models", nargs=-1, type=click.Choice(list(STEPS)))
def main(assets: Path, models: tuple[str, ...]) -> None:
    """Replace the installed package's MODELS, by default all: each is used by those after it."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    for name in models or STEPS:
        start, busy = time.perf_counter(), time.process_time()
        STEPS[name](assets)
        seconds = time.perf_counter() - start, time.process_time() - busy
        logging.info("%s: %.0f s, %.0f s of processor time", name, *seconds)


if __name__ == "__main__":
    main()
