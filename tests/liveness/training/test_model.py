import zipfile
from dataclasses import replace

import numpy as np
import pytest

import lightfield as lf
from liveness.defocus import DefocusClassifier
from liveness.storage import ModelFile
from liveness.training import load_model, train

from .conftest import FACE, capture, rewritten


@pytest.mark.parametrize(
    ("kind", "method"), [("field", "defocus"), ("stack", "combined"), ("pair", "lfhog")]
)
def test_a_saved_model_judges_as_before(lab, kind, method, tmp_path):
    model = train(lab[kind], method)
    model.save(tmp_path / "model.npz")
    source = capture(99, live=True)
    source = lf.focal_stack(source, np.linspace(-0.6, 0.9, 7)) if kind == "stack" else source

    loaded = load_model(tmp_path / "model.npz")

    assert (loaded.method, loaded.kinds) == (method, (kind,))
    assert loaded.judge(source, FACE) == model.judge(source, FACE)
    with zipfile.ZipFile(tmp_path / "model.npz") as archive:
        assert not any(b"sklearn" in archive.read(name) for name in archive.namelist())


def test_a_model_keeps_how_its_pairs_were_made(lab, tmp_path):
    columns = {"extra": {"aperture": "0,5", "rule": "offset"}}

    model = train(rewritten(lab["pair"], tmp_path / "m.csv", lambda _: columns), "defocus")

    assert model.pair_options == {"aperture": 0.5, "rule": "offset"}


def test_without_the_blur_map_the_defocus_method_is_the_papers(lab):
    model = train(lab["pair"], "defocus", blur_map=False)

    assert model.weights == {"defocus": 1}
    assert model.classifiers["defocus"].blur_map is None


def test_new_faces_are_told_apart(field_model):
    faces = [field_model.judge(capture(50, live=live), FACE) for live in (True, False)]

    assert [(face.verdict, face.score > 0) for face in faces] == [("live", True), ("spoof", False)]


def test_a_model_of_fields_refuses_a_stack(field_model):
    with pytest.raises(lf.InputError, match="trained on fields, and cannot judge a stack"):
        field_model.judge(lf.focal_stack(capture(0, live=True), [0, 0.5]), FACE)


def test_a_bare_classifier_is_a_model(tmp_path):
    pairs = np.random.default_rng(0).random((4, 2, 150, 150))
    DefocusClassifier(patch=None).fit(pairs, [0, 1, 0, 1]).save(tmp_path / "model.npz")

    face = load_model(tmp_path / "model.npz").judge(capture(0, live=True), FACE)

    assert list(face.evidence["scores"]) == ["defocus"]


def test_a_model_that_lacks_an_array_is_damaged(field_model, tmp_path):
    field_model.save(tmp_path / "model.npz")
    replace(ModelFile.load(tmp_path / "model.npz"), arrays={}).save(tmp_path / "model.npz")

    with pytest.raises(lf.InputError, match="damaged"):
        load_model(tmp_path / "model.npz")
