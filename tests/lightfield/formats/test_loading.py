import os
import tracemalloc

import numpy as np
import pytest
import scipy.io
from click.testing import CliRunner

import lightfield as lf
from lightfield.cli import main
from tests.scenes import textured_plane


@pytest.mark.parametrize("read", [lf.load, lf.load_stack, lf.formats.load_any, lf.formats.describe])
@pytest.mark.parametrize("name", ["absent.h5", "absent", "absent.LFR", "absent.mp4", "absent.png"])
def test_a_missing_input_is_named(tmp_path, read, name):
    with pytest.raises(lf.InputError, match=name):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "slices"),
    [("IMG_0001-stk.lfp", 12), ("IMG_0002-stk.lfp", 11), ("IMG_0002-dm.lfp", 11), ("demo.LFP", 10)],
)
def test_real_stack_files_open_as_stacks_only(data, name, slices):
    assert len(lf.load_stack(data / "containers" / name)) == slices
    with pytest.raises(lf.InputError, match=name):
        lf.load(data / "containers" / name)


def test_a_view_order_can_be_given(tmp_path, field):
    lf.save(field, tmp_path / "a.h5")

    turned = lf.load(tmp_path / "a.h5", view_order="transpose,flip-rows")

    assert (turned.views[0, 1] == field.views[1, 4]).all()
    assert (turned.weights[0, 1] == field.weights[1, 4]).all()


@pytest.mark.parametrize("form", lf.formats.SUFFIXES)
def test_a_patch_is_the_crop_of_the_whole_field(tmp_path, field, form):
    path = tmp_path / f"a{lf.formats.SUFFIXES[form]}"
    lf.save(field, path, format=form)

    patch, whole = lf.load(path, views=3, region=(2, 1, 4, 3)), lf.load(path)

    np.testing.assert_array_equal(patch.views, whole.views[:3, 1:4, 1:4, 2:6])
    np.testing.assert_array_equal(patch.weights, whole.weights[:3, 1:4, 1:4, 2:6])
    assert patch.metadata == whole.crop(views=3, region=(2, 1, 4, 3)).metadata
    with pytest.raises(lf.InputError, match=r"a.*: the region .* 7 x 6 pixels"):
        lf.load(path, region=(4, 0, 4, 3))


@pytest.mark.parametrize("form", ["h5", "compact", "npy"])
def test_a_patch_takes_the_memory_of_a_patch(tmp_path, form):
    field = lf.LightField(np.zeros((7, 7, 128, 128, 3), np.float32))
    path = tmp_path / f"a{lf.formats.SUFFIXES[form]}"
    lf.save(field, path, format=form)
    lf.load(path, views=1)

    tracemalloc.start()
    lf.load(path, views=3, region=(50, 60, 16, 16))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < field.views.nbytes / 50


def test_a_stack_can_be_cropped_on_loading(tmp_path):
    stack = lf.FocalStack(np.random.default_rng(0).random((3, 6, 7, 3)), [0, 1, 2])
    lf.save(stack, tmp_path / "a.h5")

    part = lf.formats.load_any(tmp_path / "a.h5", region=(2, 1, 4, 3))

    np.testing.assert_array_equal(part.images, stack.images[:, 1:4, 2:6])
    np.testing.assert_array_equal(part.images, stack.crop(region=(2, 1, 4, 3)).images)


def test_geometry_can_be_given_to_the_commands(tmp_path):
    lf.save(textured_plane(1.0), tmp_path / "a.npy")
    command = ["convert", str(tmp_path / "a.npy"), str(tmp_path / "a.h5")]

    result = CliRunner().invoke(
        main, [*command, "--optics", "50,10,0.4,2", "--region", "0,0,32,24"]
    )

    field = lf.load(tmp_path / "a.h5")
    assert (result.exit_code, field.shape[2:4]) == (0, (24, 32))
    assert field.optics.distance(1.0) == pytest.approx(1.0)  # 1 / (1 / 2 m + 1 px / 2 px m)


@pytest.mark.parametrize("name", [b"caf\xe9.h5", b" a.mat", b"caf\xe9.npy", b"caf\xe9", b" a.png"])
def test_odd_names_work(tmp_path, field, name):
    try:
        lf.save(field, tmp_path / os.fsdecode(name))
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only valid Unicode")

    assert lf.load(tmp_path / os.fsdecode(name)).shape == field.shape


def test_a_damaged_mat_file_does_not_stop_a_batch(tmp_path):
    (tmp_path / "set").mkdir()
    for name in ("a.mat", "b.mat"):
        scipy.io.savemat(tmp_path / "set" / name, {"LF": np.ones((2, 2, 4, 4, 3), np.uint16)})
    damaged = bytearray((tmp_path / "set/a.mat").read_bytes())
    damaged[damaged.index(b"LF") + 5] ^= 1  # The type of its samples; SciPy's reader crashes.
    (tmp_path / "set/a.mat").write_bytes(damaged)

    result = CliRunner().invoke(
        main, ["decode", str(tmp_path / "set"), "-o", str(tmp_path / "out")]
    )

    assert result.exit_code == 1
    assert "a.mat: damaged" in result.stderr
    assert [path.name for path in (tmp_path / "out").glob("*.h5")] == ["b.h5"]


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_our_lenslet_export_is_read_with_its_tone(tmp_path, name):
    light = np.random.default_rng(0).random((64, 80, 3))
    lf.formats.write_image(tmp_path / name, light, bits=16)  # As export_lenslet writes it.

    raw = lf.formats.load_undecoded(tmp_path / name)

    np.testing.assert_allclose(raw.mosaic / 65535, light, atol=1e-4)
