from dataclasses import replace

import numpy as np
import pytest

import lightfield as lf
import liveness
from liveness import LFHoGDetector
from liveness.lfhog import overlap
from tests.liveness.sculpted import SHEETS, head, photograph


@pytest.fixture(scope="module")
def labelled():
    """Heads and prints, each beside a patch of texture that can serve as background."""
    scenes = []
    for width in (125, 140):
        for surface, verdict in ((head, "live"), (SHEETS["flat"], "spoof")):
            field, face = photograph(surface, width=width, views=(5, 5), noise=0.001)
            wider = lf.LightField(np.concatenate([field, field.views[:, :, ::-1]], axis=3))
            scenes.append((wider, [replace(face, verdict=verdict)]))
    return scenes


def test_a_fitted_detector_is_saved_with_its_settings(labelled, tmp_path):
    detector = LFHoGDetector(cell=16, block=2, dz="symmetric", C=10).fit(labelled)
    detector.save(tmp_path / "mine")
    field, _ = photograph(width=132, plane=-0.5, views=(5, 5), noise=0.001)

    (face,) = liveness.detect(field, model=tmp_path / "mine")

    assert LFHoGDetector.load(tmp_path / "mine").dz == "symmetric"
    assert face.verdict == "live"
    assert face.score == pytest.approx(detector.detect(field)[0].score)


def test_the_papers_one_step_scan_finds_the_face(labelled):
    field, face = photograph(width=132, views=(5, 5), noise=0.001)

    found = LFHoGDetector(dz="published", C=0.5).fit(labelled).scan(field, 0.3)

    assert overlap(face.box, np.array([found[0].box])) > 0.6
    assert (found[0].score >= 0) == (found[0].verdict == "live")


def test_the_shipped_weights_are_not_used_for_another_descriptor():
    with pytest.raises(ValueError, match="call fit"):
        LFHoGDetector(dz="published").detect(photograph(views=(3, 3))[0])


def test_one_class_cannot_be_learned(labelled):
    with pytest.raises(ValueError, match="both live and spoof"):
        LFHoGDetector().fit(labelled[:1])
