"""Folders whose names alone do not give the grid, or that hold no light field at all."""

import cv2
import numpy as np
import pytest

import lightfield as lf

from .scenes import assert_shows, light, save_pictures, scene, slices


def counted(r, c, index):
    return f"{index:03}.png"


def named(r, c, index):
    return f"{r:02}_{c:02}.png"


@pytest.mark.parametrize("y_step", [-9, 9])
@pytest.mark.parametrize("x_step", [-9, 9])
def test_a_gantry_may_run_either_way(tmp_path, y_step, x_step):
    views = scene()[:: np.sign(y_step), :: np.sign(x_step)]

    def name(r, c, index):
        return f"out_{r:02}_{c:02}_{-300 + y_step * r:.6f}_{900 + x_step * c:.6f}_.png"

    save_pictures(tmp_path, views, name)

    assert_shows(lf.load(tmp_path), scene())


def test_a_gantry_that_falls_both_ways_needs_no_parallax(tmp_path):
    views = scene(near=0.02, far=0.02)
    save_pictures(tmp_path, views[::-1, ::-1], lambda r, c, i: f"out_{r}_{c}_{-r}.5_{9 - c}.5.png")

    assert_shows(lf.load(tmp_path), views)
    assert_shows(lf.load(tmp_path, view_order="flip-rows"), views)


@pytest.mark.parametrize(
    "shape", [(1, 9), (9, 1), (4, 9), (9, 4), (2, 8), (3, 3), (2, 2), (3, 12), (8, 3), (5, 6)]
)
def test_parallax_gives_the_grid_of_views_with_one_index(tmp_path, shape):
    save_pictures(tmp_path, scene(*shape), counted)

    assert_shows(lf.load(tmp_path), scene(*shape))


@pytest.mark.parametrize("shape", [(5, 5), (4, 6)])
def test_an_index_may_snake(tmp_path, shape):
    snaking = scene(*shape).copy()
    snaking[1::2] = snaking[1::2, ::-1]
    save_pictures(tmp_path, snaking, counted)

    assert_shows(lf.load(tmp_path), scene(*shape))


def test_without_parallax_the_grid_is_asked_for(tmp_path):
    views = scene(2, 8, near=0, far=0)
    save_pictures(tmp_path, views, counted)

    with pytest.raises(lf.InputError, match="--grid"):
        lf.load(tmp_path)
    with pytest.raises(lf.InputError, match="no 3 x 3 grid"):
        lf.load(tmp_path, grid=(3, 3))
    assert_shows(lf.load(tmp_path, grid=(2, 8)), views)


@pytest.mark.parametrize("count", [4, 8, 9])
def test_numbered_slices_are_no_grid(tmp_path, count):
    save_pictures(tmp_path, slices(count)[None], counted)

    with pytest.raises(lf.InputError, match="--stack"):
        lf.load(tmp_path)
    assert lf.formats.kind_of(tmp_path) == "pictures"
    assert len(lf.formats.load_any(tmp_path, stack=True)) == count


@pytest.mark.parametrize("index", [0, 7, 24])
def test_parallax_does_not_hide_a_missing_view(tmp_path, index):
    save_pictures(tmp_path, scene(), lambda r, c, i: i != index and counted(r, c, i))

    with pytest.raises(lf.InputError, match=f"missing: .*{index:03}.png"):
        lf.load(tmp_path)


PATTERNS = {
    "cross": lambda r, c: 4 in (r, c),
    "star": lambda r, c: 4 in (r, c) or abs(r - 4) == abs(c - 4),
    "disc": lambda r, c: np.hypot(r - 4, c - 4) < 4.2,
}


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("name", [named, lambda r, c, i: f"input_Cam{i:03}.png"])
def test_views_left_out_on_purpose_get_no_weight(tmp_path, pattern, name):
    present = np.fromfunction(np.vectorize(PATTERNS[pattern]), (9, 9))
    save_pictures(tmp_path / "a", scene(9, 9), lambda r, c, i: present[r, c] and name(r, c, i))

    field = lf.load(tmp_path / "a")
    lf.save(field, tmp_path / "a.npy")

    np.testing.assert_array_equal(field.view_weights, present)
    np.testing.assert_allclose(field.views[present], light(scene(9, 9)[present]), atol=1e-5)
    np.testing.assert_array_equal(lf.load(tmp_path / "a.npy").view_weights, present)


def test_a_gap_in_a_cross_is_named(tmp_path):
    save_pictures(tmp_path, scene(), lambda r, c, i: 2 in (r, c) and i != 11 and named(r, c, i))

    with pytest.raises(lf.InputError, match=r"missing: 02_01\.png\.$"):
        lf.load(tmp_path)


@pytest.mark.parametrize(
    "name",
    ["u{}_v{}", "{}_{}", "r{}c{}", "view-{}-{}", "cam{:+}{:+}", "v_{:03}_{:03}", "({},{})"],
)
def test_names_may_hold_negative_numbers(tmp_path, name):
    save_pictures(tmp_path, scene(), lambda r, c, i: name.format(r - 2, c - 2) + ".png")

    assert_shows(lf.load(tmp_path, view_order="stored"), scene())


def test_names_may_hold_positions(tmp_path):
    save_pictures(tmp_path, scene(), lambda r, c, i: f"y{r / 3 - 0.67:.2f}_x{c / 4 - 0.5}.png")

    assert_shows(lf.load(tmp_path, view_order="stored"), scene())


@pytest.mark.parametrize("side", [3, 5, 9])
def test_a_small_disparity_shows_that_the_column_comes_first(tmp_path, side):
    views = scene(side, side, near=0.2, far=0.2)
    save_pictures(tmp_path, views, lambda r, c, i: named(c, r, i))

    assert_shows(lf.load(tmp_path), views)


@pytest.mark.parametrize(
    "name",
    [
        lambda r, c, i: f"IMG_{i + 1:04}.jpg",
        lambda r, c, i: f"person{r + 1}_take{c + 1}.jpg",
        lambda r, c, i: i not in (4, 5) and f"{r:02}_{c:02}.jpg",
    ],
)
@pytest.mark.parametrize("same_room", [False, True])
def test_photographs_are_no_light_field(tmp_path, name, same_room):
    people = np.array([scene(1, 1, seed=seed)[0, 0] for seed in range(3)])
    if same_room:
        people[:, :, :20], people[:, :, 44:] = people[0, :, :20], people[0, :, 44:]
    save_pictures(tmp_path, people[:, None].repeat(3, axis=1), name)

    with pytest.raises(lf.InputError, match=r"no light field|no grid"):
        lf.load(tmp_path)
    assert lf.formats.kind_of(tmp_path) == "pictures"


def test_real_portraits_are_no_light_field(tmp_path, data):
    portraits = sorted((data / "portraits/congress").glob("*.jpg"))
    small = [cv2.resize(cv2.imread(str(path)), (90, 110)) for path in portraits[:16]]
    save_pictures(tmp_path, np.reshape(small, (4, 4, 110, 90, 3)), named)

    assert lf.formats.kind_of(tmp_path) == "pictures"


@pytest.mark.parametrize("name", ["IMG_{:04}-stk_{:02}.png", "{}x_{}.png"])
@pytest.mark.parametrize("seeds", [(1, 2), (1, 1)])
def test_several_stacks_in_a_folder_are_never_merged(tmp_path, name, seeds):
    stacks = np.array([slices(4, seed) for seed in seeds])
    labels = "ab" if "x" in name else (2, 3)
    save_pictures(tmp_path, stacks, lambda r, c, i: name.format(labels[r], c))

    firsts = lf.formats.stacks_in(tmp_path)

    assert [path.name for path in firsts] == [name.format(label, 0) for label in labels]
    for first, stack in zip(firsts, stacks, strict=True):
        np.testing.assert_allclose(lf.load_stack(first).images, light(stack), atol=1e-5)
        assert len(lf.formats.members(first, stack=True)) == 4
    with pytest.raises(lf.InputError, match=f"2 focal stacks.*{firsts[0].name}, {firsts[1].name}"):
        lf.load_stack(tmp_path)
    with pytest.raises(lf.InputError, match="--stack"):
        lf.load(tmp_path)


@pytest.mark.parametrize(
    "names",
    [["12-00-58", "12-00-59", "12-01-00", "12-01-01"], ["s0_f-1", "s1_f0", "s2_f1", "s3_f2"]],
)
def test_one_stack_may_have_two_numbers_in_its_names(tmp_path, names):
    save_pictures(tmp_path, slices(4)[None], lambda r, c, i: f"{names[i]}.png")

    assert len(lf.load_stack(tmp_path)) == 4


def test_a_second_series_of_views_is_named(tmp_path, caplog):
    save_pictures(tmp_path, scene(3, 3), lambda r, c, i: f"left_{r}_{c}.png")
    save_pictures(tmp_path, scene(3, 3, seed=1), lambda r, c, i: f"right_{r}_{c}.png")

    assert_shows(lf.load(tmp_path), scene(3, 3))
    assert "left out that of right_0_0.png" in caplog.text


@pytest.mark.parametrize("read", [lf.load, lf.load_stack])
def test_desktops_perspective_views_are_refused_by_name(tmp_path, read):
    save_pictures(tmp_path, scene(1, 7), lambda r, c, i: f"stack.image_{i:02}.tif")
    cv2.imwrite(str(tmp_path / "stack.depthmap.png"), np.zeros((4, 4), np.uint8))

    with pytest.raises(lf.InputError, match="Lytro Desktop's export of seven perspective views"):
        read(tmp_path)


def test_jpeg_pleno_names_have_the_column_first(tmp_path):
    views = scene(3, 5, near=0, far=0).copy()
    views[..., 0, 0, 0] = np.arange(15).reshape(3, 5)
    save_pictures(tmp_path / "theirs", views, lambda r, c, i: f"{c:03}_{r:03}.ppm")

    field = lf.load(tmp_path / "theirs")
    lf.save(field, tmp_path / "ours", format="pleno")

    assert_shows(field, views)
    written = cv2.imread(str(tmp_path / "ours/004_001.ppm"), cv2.IMREAD_UNCHANGED)
    np.testing.assert_allclose(written[..., ::-1] / 1023, views[1, 4] / 255, atol=1e-3)


def test_our_views_keep_their_tone_when_another_program_saves_them_again(tmp_path, field, caplog):
    lf.save(field, tmp_path)
    for path in tmp_path.glob("*.png"):
        cv2.imwrite(str(path), cv2.imread(str(path), cv2.IMREAD_UNCHANGED))

    np.testing.assert_allclose(lf.load(tmp_path).views, field.views, atol=3e-5)
    assert not caplog.text

    (tmp_path / "lightfield.json").unlink()
    np.testing.assert_allclose(lf.load(tmp_path, tone="srgb").views, field.views, atol=3e-5)
    lf.load(tmp_path)
    assert caplog.text.count("--tone srgb") == 1
