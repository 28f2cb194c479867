import numpy as np
import pytest

import lightfield as lf
from tests.scenes import textured_plane

pytestmark = pytest.mark.usefixtures("plenpy")


def test_a_field_comes_back_as_a_copy(plenpy, field):
    theirs = lf.to_plenpy(field)
    again = lf.from_plenpy(theirs)

    assert isinstance(theirs, plenpy.LightField)
    assert not np.shares_memory(theirs, field.views)
    np.testing.assert_array_equal(again.views, field.views)
    assert again.metadata == field.metadata


def test_plenpy_sees_the_same_disparity():
    field = textured_plane(0.5, views=(9, 9), channels=3)

    disparity, _ = lf.to_plenpy(field).get_disparity(fusion_method="average")

    assert np.median(disparity) == pytest.approx(0.5, abs=0.1)
