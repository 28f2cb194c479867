import numpy as np
import pytest

from liveness.cues.patterns import BLOCKS
from liveness.training import fit_model, held_out_hter, paper_splits, radial_learner
from liveness.training.fitting import fusion_weights


def test_independent_cues_share_the_weight_whatever_their_scale():
    rng, live = np.random.default_rng(0), np.arange(4000) % 4 == 0
    scores = (rng.normal(size=(4000, 4)) + np.outer(live, [2, 2, 0, -2])) * [1, 10, 1, 1]

    assert fusion_weights(scores, live) == pytest.approx([10 / 11, 1 / 11, 0, 0], abs=0.02)


def test_a_perfect_cue_is_not_diluted():
    rng, live = np.random.default_rng(0), np.arange(200) % 4 == 0
    scores = rng.normal(size=(200, 3)) + np.outer(live, [1, 20, 1])

    assert list(fusion_weights(scores, live)) == [0, 1, 0]


def test_labels_that_only_identity_explains_stay_at_chance():
    subjects = np.repeat(np.arange(100), 4)
    features = np.random.default_rng(0).normal(size=(100, 8))[subjects]
    live = subjects % 2 == 0

    errors = held_out_hter(
        features, live, subjects, paper_splits(subjects, live), learner=radial_learner
    )

    assert errors.mean() == pytest.approx(0.5, abs=0.12)


def test_test_rows_never_reach_the_model():
    subjects, live = np.repeat(np.arange(20), 2), np.arange(40) % 2 == 0
    features = np.random.default_rng(0).normal(size=(40, 30)) + live[:, None]
    [split] = paper_splits(subjects, live, repeats=1)
    poisoned = np.where(split.test[:, None], np.nan, features)

    clean, blind = (
        fit_model("lfhog", {"lfhog": x}, live, subjects, split=split) for x in (features, poisoned)
    )

    rows = {"lfhog": features}
    assert clean.opinions(rows, count=40) == blind.opinions(rows, count=40)


@pytest.mark.parametrize("unseen", [(0.4, 0), (-1, 0), (0, 1)], ids=["milder", "opposite", "other"])
def test_a_medium_that_training_never_met_is_refused_and_live_faces_are_not(unseen):
    rng, size = np.random.default_rng(0), sum(BLOCKS.values())
    live, directions = np.arange(80) % 2 == 0, 2.5 * rng.normal(size=(2, size))

    def faces(count, departure):
        people = rng.normal(size=(count, size)) + rng.normal(0, 0.03, (count, 1)) * directions[0]
        return {"texture": (people + np.dot(departure, directions)).astype(np.float32)}

    training = faces(80, np.outer(~live, [1, 0]))
    model = fit_model("combined", training, live, np.arange(80) // 2)

    accepted = [
        np.mean([own.score >= 0 for own in model.opinions(faces(50, departure), count=50)])
        for departure in ((0, 0), unseen)
    ]
    assert accepted[0] >= 0.94
    assert accepted[1] == 0
