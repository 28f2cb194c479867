"""Build the shipped defocus model from the training part of ``shipped.toml``.

python datasets/defocus.py ASSETS OUTPUT.npz
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import lightfield as lf
from liveness.defocus import VARIANTS, DefocusClassifier
from liveness.finding import face_in_box
from liveness.pairs import defocus_pair
from liveness.simulation import Corpus, Truth, read_recipe
from liveness.training import fit_model

SCENES = 520


def training_pairs(assets: Path) -> Iterator[tuple[np.ndarray, Truth]]:
    """Yield a pair of each face, through the open aperture and a smaller one, and the truth."""
    recipe = read_recipe(Path(__file__).with_name("shipped.toml"))[0]
    corpus = Corpus(replace(recipe, scenes=SCENES, faces=(1,), face_size=(120, 300)), assets)
    for scene in lf.terminal.progress(corpus, "Making pairs", len(corpus)):
        field, truth = scene.field.to_grey(), scene.truths[0]
        face = face_in_box(field, truth.face.box)
        for aperture in (1.0, 0.7):
            yield np.asarray(defocus_pair(field, face, aperture=aperture)), truth


def build(assets: Path, output: Path) -> None:
    """Train on the blur maps of simulated pairs and their mirror images, and write `output`."""
    classifier = DefocusClassifier(**VARIANTS["Blur map"])
    features, live, subjects = [], [], []
    for pair, truth in training_pairs(assets):
        features += list(classifier.describe([pair, pair[..., ::-1]]))
        live += [truth.label == "live"] * 2
        subjects += [truth.figure.portrait.name] * 2
    fit_model("defocus", {"blur": np.array(features)}, live, subjects).save(output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assets", type=Path, help="the folder of reference data")
    parser.add_argument("output", type=Path)
    build(**vars(parser.parse_args()))
