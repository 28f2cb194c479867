from dataclasses import replace

import pytest

import lightfield as lf
from liveness.simulation import HELD_OUT_ATTACKS, HELD_OUT_HEADS, Corpus, Recipe, read_recipe
from liveness.simulation.lighting import with_skin


def test_nobody_in_the_small_corpus_trained_a_shipped_model():
    (small,) = read_recipe("datasets/small.toml")
    seen = [part for part in read_recipe("datasets/shipped.toml") if part.split != "test"]

    assert all(part.people[1] <= small.people[0] for part in seen)


@pytest.mark.parametrize(("live", "label"), [(0, "spoof"), (1, "live")])
def test_a_recipe_chooses_its_families(data, live, label):
    recipe = Recipe(scenes=4, live=live, attacks=("worn", "cone"), heads=("sculpted",), glasses=1)
    recipe = replace(recipe, faces=(1,), face_size=(60, 60), views=(1,), decoded=0)

    truths = [scene.truths[0] for scene in Corpus(recipe, data)]

    assert {(t.label, t.traits["head"], t.traits["glasses"]) for t in truths} == {
        (label, "sculpted", True)
    }
    assert [t.figure.attack for t in truths] == ([None] * 4 if live else ["worn", "cone"] * 2)
    assert len({t.figure.portrait.name for t in truths}) == 4


@pytest.mark.parametrize("skin", [0.05, 0.15, 0.45])
def test_skin_reflects_what_was_asked(hopper, skin):
    assert with_skin(hopper, skin).face_luminance == pytest.approx(skin, rel=0.15)


def test_twins_swap_labels_and_splits_share_nobody(data):
    parts = read_recipe("datasets/shipped.toml")
    corpora = [Corpus(replace(part, views=(1,), decoded=0, faces=(3,)), data) for part in parts]

    first, second = corpora[0][4].truths, corpora[0][5].truths

    assert [a.face.box for a in first] == [b.face.box for b in second]
    assert all(a.label != b.label for a, b in zip(first, second, strict=True))
    people = [path for corpus in corpora for path in corpus.people]
    assert len(people) == len(set(people)) == 671
    held_out = {*HELD_OUT_ATTACKS, *HELD_OUT_HEADS}
    train, dev, test = ({*part.attacks, *part.heads} for part in parts)
    assert held_out <= test - train - dev


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scenes = ", "line 1|end of document"),
        ("scene = 3", "unknown setting 'scene'"),
        ("scenes = 2.5", "whole numbers"),
        ('attacks = ["mask"]', "expected print"),
        ("face_size = [200, 100]", "least, most"),
        ("[train]\n[test]", "splits share people"),
    ],
)
def test_a_bad_recipe_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)

    with pytest.raises(lf.InputError, match=rf"bad\.toml.*({cause})"):
        read_recipe(tmp_path / "bad.toml")


def test_one_value_stands_for_a_list_or_a_range(tmp_path):
    (tmp_path / "one.toml").write_text('views = 5\nnoise = 0.01\ncameras = "f01"', "utf-8-sig")

    expected = Recipe(views=(5,), noise=(0.01, 0.01), cameras=("f01",))
    assert read_recipe(tmp_path / "one.toml") == [expected]
