import pytest

import lightfield as lf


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
