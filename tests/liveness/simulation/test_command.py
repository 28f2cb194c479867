import pytest
import skimage.data
from click.testing import CliRunner
from PIL import Image

from liveness.cli import main
from liveness.manifests import read_manifest

RECIPE = 'scenes = 2\nfaces = 1\nface_size = 40\nviews = 3\ndecoded = 0\nportraits = "."\n'


@pytest.fixture
def simulate(tmp_path):
    Image.fromarray(skimage.data.astronaut()[:220, 120:340]).save(tmp_path / "astronaut.png")

    def run(seed, *options):
        recipe = tmp_path / f"{seed}.toml"
        recipe.write_text(f'{RECIPE}backdrops = ""\nseed = {seed}')
        places = [str(recipe), "-o", str(tmp_path / "out"), "--assets", str(tmp_path)]
        return CliRunner().invoke(main, ["simulate", *places, *options])

    return run


def test_the_manifest_says_that_it_is_simulated_and_what_each_face_is_like(simulate, tmp_path):
    assert simulate(1).exit_code == 0

    rows = read_manifest(tmp_path / "out/manifest.csv")

    assert [row.extra["simulated"] for row in rows] == ["yes", "yes"]
    assert 0.05 <= float(rows[0].extra["skin"]) <= 0.45


def test_another_recipes_corpus_is_replaced_only_when_asked(simulate, tmp_path):
    def contents():
        return [path.read_bytes() for path in sorted(tmp_path.glob("out/[!.]*"))]

    assert simulate(1).exit_code == simulate(1).exit_code == 0
    first = contents()

    refused = simulate(2)

    assert "--overwrite" in refused.output
    assert contents() == first
    assert simulate(2, "--overwrite").exit_code == 0
    assert contents() != first
