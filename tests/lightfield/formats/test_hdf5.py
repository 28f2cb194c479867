import h5py
import numpy as np
import pytest

import lightfield as lf


@pytest.mark.parametrize("per_pixel", [True, False])
def test_nothing_is_lost(tmp_path, field, per_pixel):
    weights = field.weights if per_pixel else field.view_weights
    field = lf.LightField(field.views * 7 - 1, weights, field.metadata | {"é": [None, 1.5]})

    lf.save(field, tmp_path / "a.h5")
    again = lf.load(tmp_path / "a.h5")

    np.testing.assert_array_equal(again.views, field.views)
    np.testing.assert_array_equal(again.weights, field.weights)
    assert again.metadata == field.metadata


def version_1(path, version=1, **views):
    """The layout as documented. Every later release must read it."""
    with h5py.File(path, "w") as file:
        file.attrs.update(format="lightfield", version=version)
        file.create_dataset("views", dtype="f4", **(views or {"data": np.ones((1, 2, 3, 4, 1))}))
        file["weights"], file["metadata"] = [[1, 0.5]], '{"a": 1}'
    return path


def test_version_1_opens(tmp_path):
    field = lf.load(version_1(tmp_path / "a.h5"))

    assert field.shape == (1, 2, 3, 4, 1)
    assert (field.view_weights.tolist(), field.metadata) == ([[1, 0.5]], {"a": 1})


def test_a_later_version_is_refused(tmp_path):
    with pytest.raises(lf.InputError, match=r"version 99.*upgrade"):
        lf.load(version_1(tmp_path / "a.h5", version=99))


def test_an_absurd_size_is_refused(tmp_path):
    with pytest.raises(lf.InputError, match="limit"):
        lf.load(version_1(tmp_path / "a.h5", shape=(1, 2, 10**6, 10**6, 3), chunks=True))
