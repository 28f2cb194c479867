import numpy as np
import pytest
from scipy.ndimage import gaussian_filter


@pytest.fixture(scope="session")
def labelled_pairs():
    """Heads are sharp in the middle of one image and the sides of the other; prints throughout."""
    rng = np.random.default_rng(0)
    middle = np.exp(-(np.linspace(-2, 2, 150) ** 2))
    pairs = []
    for index in range(40):
        sharp = 0.5 + gaussian_filter(rng.normal(0, 0.3, (150, 150)), 1)
        soft = gaussian_filter(sharp, rng.uniform(0.8, 1.2))
        share = middle if index % 2 else rng.uniform(0.45, 0.6)
        pairs.append([share * sharp + (1 - share) * soft, share * soft + (1 - share) * sharp])
    return np.array(pairs, np.float32), np.arange(40) % 2
