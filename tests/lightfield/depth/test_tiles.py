import numpy as np
import pytest

import lightfield as lf
from lightfield.depth import estimate
from lightfield.depth.tiles import in_tiles

from .scenes import card_before_wall


@pytest.mark.parametrize("shape", [(700, 530), (40, 5000), (3000, 33), (257, 257)])
def test_tiles_are_bounded_and_their_spoilt_margins_are_dropped(shape):
    picture = np.random.default_rng(0).random((2, *shape), np.float32)

    def spoil_cut_edges(window):
        part = picture[:, *window].copy()
        assert part[0].size < 1.3 * 65_000
        for lines, span, length in zip((part, part.swapaxes(1, 2)), window, shape, strict=True):
            lines[:, : 20 * (span.start > 0)] = 9
            lines[:, lines.shape[1] - 20 * (span.stop < length) :] = 9
        return part

    joined = in_tiles(spoil_cut_edges, shape, pixels=65_000, margin=20)
    np.testing.assert_allclose(joined, picture, atol=1e-6)


def test_a_tiled_estimate_has_no_seams(monkeypatch):
    views = card_before_wall(views=(5, 5))[0].views
    field = lf.LightField(np.tile(views, (1, 1, 1, 7, 1)))
    whole = lf.estimate_disparity(field).disparity
    monkeypatch.setattr(estimate, "_TILE_PIXELS", 64 * 320)
    difference = abs(lf.estimate_disparity(field).disparity - whole)
    assert difference.max() > 0
    assert np.percentile(difference, 99.9) < 0.02
