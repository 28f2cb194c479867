"""Feed random patches of light fields to PyTorch. Only each patch is read from disk.

python examples/load_patches.py liveness-demo/scene fields
"""

import sys
from pathlib import Path

import torch
from torch.utils.data import DataLoader, Dataset

import lightfield as lf


class Patches(Dataset):
    """Patches of shape (view_row, view_col, row, col, channel), in linear light."""

    def __init__(self, folder, views=5, side=64, patches_each=16):
        self.files = [(path, lf.formats.describe(path)) for path in sorted(folder.rglob("*.h5"))]
        self.views, self.side, self.patches_each = views, side, patches_each

    def __len__(self):
        return len(self.files) * self.patches_each

    def __getitem__(self, index):
        path, facts = self.files[index % len(self.files)]
        x, y = (int(torch.randint(facts[key] - self.side + 1, ())) for key in ("width", "height"))
        patch = lf.load(path, views=self.views, region=(x, y, self.side, self.side))
        return torch.from_numpy(patch.views)


def save_as_hdf5(source, stem):
    lf.save(source.load(), f"{stem}.h5")


if __name__ == "__main__":
    inputs, folder = map(Path, sys.argv[1:])
    # Decode once; later runs skip what is done.
    for outcome in lf.batch.run(save_as_hdf5, lf.batch.find_sources([inputs]), output=folder):
        print(outcome.source.path, outcome.error or outcome.status)

    for batch in DataLoader(Patches(folder), batch_size=8, shuffle=True, num_workers=2):
        print(tuple(batch.shape), f"mean {batch.mean():.3f}")
