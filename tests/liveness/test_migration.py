"""Models that release 0.1.0 wrote. ``head.npz`` has its features and scores of one head."""

from pathlib import Path

import numpy as np
import pytest

import lightfield as lf
import liveness
from liveness.model import describe
from liveness.presentation import Presentation
from tests.liveness.sculpted import SHEETS, photograph

RELEASED = Path(__file__).with_name("release-0.1.0")
MODELS = [f"model-{name}" for name in ("classifier", "combined", "defocus", "detector", "lfhog")]


@pytest.fixture(scope="module")
def then():
    with np.load(RELEASED / "head.npz") as archive:
        return {name: values.astype(np.float32) for name, values in archive.items()}


@pytest.fixture(scope="module")
def faces():
    return Presentation(*photograph()), Presentation(*photograph(SHEETS["flat"]))


@pytest.mark.parametrize("name", MODELS)
def test_it_gives_the_scores_that_it_gave_also_when_saved_again(name, then, tmp_path):
    liveness.load_model(RELEASED / f"{name}.npz").save(tmp_path / "again.npz")

    for path in (RELEASED / f"{name}.npz", tmp_path / "again.npz"):
        (opinion,) = liveness.load_model(path).opinions(then, count=1)
        assert opinion.score == pytest.approx(then[name], abs=1e-4)


def test_features_mean_what_they_meant(then, faces):
    now = describe(faces[0], liveness.load_model(RELEASED / "model-combined.npz").descriptors)

    for cue in ("lfhog", "defocus", "blur"):
        assert np.linalg.norm(now[cue] - then[cue]) < 0.35 * np.linalg.norm(then[cue]), cue


@pytest.mark.parametrize("name", ["model-combined", "model-detector", "model-lfhog"])
def test_it_still_tells_a_head_from_a_print(name, faces):
    model = liveness.load_model(RELEASED / f"{name}.npz")

    assert [model.judge_presentation(shown).verdict for shown in faces] == ["live", "spoof"]


def test_each_class_opens_its_own_file_and_names_another():
    assert liveness.DefocusClassifier.load(RELEASED / "model-classifier.npz").patch == 75
    assert liveness.LFHoGDetector.load(RELEASED / "model-detector.npz").dz == "parallax"
    for owner in (liveness.DefocusClassifier, liveness.LFHoGDetector):
        with pytest.raises(lf.InputError, match="load_model"):
            owner.load(RELEASED / "model-combined.npz")
