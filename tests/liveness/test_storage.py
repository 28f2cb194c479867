import numpy as np
import pytest

import lightfield as lf
from liveness import storage
from liveness.storage import SHIPPED, ModelFile


def test_a_model_comes_back_as_it_was_saved(tmp_path):
    ModelFile("test", {"size": 3}, {"weights": np.arange(3.0)}).save(tmp_path / "model.bin")

    model = ModelFile.load(tmp_path / "model.bin", "test")

    assert (model.settings, model.arrays["weights"].tolist()) == ({"size": 3}, [0, 1, 2])


def test_a_pickle_is_never_loaded(tmp_path):
    ModelFile("test", {}, {"weights": np.array([{}])}).save(tmp_path / "model.npz")

    with pytest.raises(lf.InputError, match=r"model\.npz.*not a liveness model"):
        ModelFile.load(tmp_path / "model.npz")


@pytest.mark.parametrize("length", [0, 10, 2000])
def test_a_cut_file_is_named(tmp_path, length):
    (tmp_path / "cut.npz").write_bytes((SHIPPED / "head.npz").read_bytes()[:length])

    with pytest.raises(lf.InputError, match=r"cut\.npz.*damaged"):
        ModelFile.load(tmp_path / "cut.npz")


def test_a_newer_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 99)
        ModelFile("test", {}, {}).save(tmp_path / "new.npz")

    with pytest.raises(lf.InputError, match="newer"):
        ModelFile.load(tmp_path / "new.npz")


def test_the_shipped_models_total_under_5_mb():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5e6
