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


@pytest.mark.parametrize("name", ["a.h5", "a.mat"])
@pytest.mark.parametrize("way", ["link", "soft link", "storage", "virtual"])
def test_no_other_file_is_read(tmp_path, name, way):
    other, shape = str(version_1(tmp_path / "other.h5")), (1, 2, 3, 4, 1)
    with h5py.File(tmp_path / name, "w") as file:
        if way == "storage":
            file.create_dataset("LF", shape, "u1", external=other)
        elif way == "virtual":
            layout = h5py.VirtualLayout(shape, "f4")
            layout[...] = h5py.VirtualSource(other, "views", shape)
            file.create_virtual_dataset("LF", layout)
        elif way == "link":
            file["LF"] = h5py.ExternalLink(other, "views")
        else:
            file["a/b/c/d"] = h5py.ExternalLink(other, "views")
            file["LF"] = h5py.SoftLink("/a/b/c/d")

    with pytest.raises(lf.InputError, match=r"other file|no array"):
        lf.load(tmp_path / name)


def test_our_own_layout_may_not_link_either(tmp_path):
    with h5py.File(version_1(tmp_path / "a.h5"), "a") as file:
        del file["weights"]
        file["weights"] = h5py.ExternalLink(str(version_1(tmp_path / "other.h5")), "weights")

    with pytest.raises(lf.InputError, match="another file"):
        lf.load(tmp_path / "a.h5")


@pytest.mark.parametrize("channels", [1, 3])
def test_a_compact_file_is_small_and_errs_far_less_than_photon_noise(tmp_path, channels):
    random = np.random.default_rng(0)
    views = 1.8 * random.random((3, 3, 70, 130, channels)) ** 3
    field = lf.LightField(views, random.random(views.shape[:4]), {"camera": {"iso": 80}})
    lf.save(field, tmp_path / "whole.h5")
    lf.save(field, tmp_path / "compact.h5", format="compact")

    again = lf.load(tmp_path / "compact.h5")

    whole, compact = ((tmp_path / name).stat().st_size for name in ("whole.h5", "compact.h5"))
    assert compact < 0.4 * whole
    # Lytro's 1.4 micrometre pixels hold several times fewer electrons than this.
    noise = np.sqrt(np.maximum(views * 30_000, 1)) / 30_000
    assert (np.abs(again.views - views) / noise).max() < 0.15
    np.testing.assert_allclose(again.weights, field.weights, atol=5e-4)
    assert again.metadata == field.metadata


def test_other_programs_can_read_a_compact_stack(tmp_path):
    stack = lf.FocalStack(np.random.default_rng(0).uniform(-0.1, 2, (2, 5, 6, 3)), [0.25, 1])
    lf.save(stack, tmp_path / "a.h5", format="compact")

    with h5py.File(tmp_path / "a.h5") as file:
        images = file["images"]
        light = images.attrs["offset"] + (images.attrs["gain"] * images[()]) ** 2
        assert file.attrs["version"] == 2

    np.testing.assert_allclose(light, stack.images, atol=1.1e-3)
    np.testing.assert_array_equal(lf.load_stack(tmp_path / "a.h5").disparities, [0.25, 1])


@pytest.mark.parametrize("source", ["/home/user/a b/MOD_0.RAW", r"C:\Users\user\MOD_0.RAW"])
def test_the_white_image_is_stored_by_name(tmp_path, source):
    record = {"method": "picture", "source": source, "note": f"{source} is another camera's."}
    field = lf.LightField(np.zeros((1, 1, 2, 2)), metadata={"calibration": record})

    lf.save(field, tmp_path / "a.h5")

    assert b"user" not in (tmp_path / "a.h5").read_bytes()
    assert lf.load(tmp_path / "a.h5").metadata["calibration"]["source"] == "MOD_0.RAW"
    assert field.metadata["calibration"]["source"] == source
