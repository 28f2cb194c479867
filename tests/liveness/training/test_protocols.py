import numpy as np
import pytest

import lightfield as lf
from liveness.training import fold_splits, paper_splits

SUBJECTS, LIVE = np.repeat(np.arange(50), 3), np.arange(150) % 3 == 0


def test_paper_splits_part_people_30_30_40():
    splits = paper_splits(SUBJECTS, LIVE, repeats=4)

    for split in splits:
        people = [set(SUBJECTS[part]) for part in (split.train, split.dev, split.test)]
        assert [len(part) for part in people] == [15, 15, 20]
        assert len(set.union(*people)) == 50
    assert len({split.test.tobytes() for split in splits}) == 4


def test_people_seen_with_one_label_reach_every_part():
    live = np.arange(20) < 3

    for split in paper_splits(np.arange(20), live, repeats=10):
        assert [live[part].sum() for part in (split.train, split.dev, split.test)] == [1, 1, 1]


def test_folds_test_everyone_once_and_rehearse_without_them():
    splits = fold_splits(SUBJECTS, LIVE, folds=4)

    assert (sum(split.test for split in splits) == 1).all()
    for split in splits:
        for train, dev in split.inner_folds(SUBJECTS, LIVE):
            assert sum(len(set(SUBJECTS[part])) for part in (train, dev, split.test)) == 50


def test_too_few_people_are_refused():
    with pytest.raises(lf.InputError, match="2 people cannot be parted into 3 folds"):
        fold_splits(SUBJECTS[:6], LIVE[:6], folds=3)
    with pytest.raises(lf.InputError, match="more people are needed"):
        paper_splits(SUBJECTS[:3], LIVE[:3])[0].inner_folds(SUBJECTS[:3], LIVE[:3])
