"""Model files: NumPy archives of plain arrays with a JSON header, and never a pickle."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import lightfield as lf

FORMAT_VERSION = 1
MAX_BYTES = 2**31
SHIPPED = Path(__file__).with_name("models")


@dataclass(frozen=True)
class ModelFile:
    """What a model is (`kind`), how it was set up, and what it learned."""

    kind: str
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]

    @classmethod
    def compact(cls, kind: str, arrays: dict[str, np.ndarray]) -> "ModelFile":
        """Return a model without settings, in half precision."""
        return cls(kind, {}, {name: array.astype(np.float16) for name, array in arrays.items()})

    def save(self, path: lf.files.PathLike) -> None:
        """Write the model to exactly `path`."""
        header = {"format_version": FORMAT_VERSION, "kind": self.kind, "settings": self.settings}
        contents: dict[str, Any] = {"header": np.array(json.dumps(header)), **self.arrays}
        with lf.files.atomic(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, **contents)

    @classmethod
    def load(cls, path: lf.files.PathLike, *kinds: str) -> "ModelFile":
        """Read a model, which must be one of `kinds` if any are given."""
        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
                assert archive.zip is not None
                if sum(member.file_size for member in archive.zip.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to more than {MAX_BYTES} bytes")
                arrays = dict(archive)
            header = json.loads(str(arrays.pop("header")))
            version = int(header["format_version"])
            model = cls(header["kind"], header["settings"], arrays)
        except OSError as error:
            raise lf.InputError(error.strerror or str(error), path) from error
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise lf.InputError(f"not a liveness model, or damaged ({error}).", path) from error
        if version > FORMAT_VERSION:
            raise lf.InputError(f"model format {version} needs a newer lightfield-liveness.", path)
        if kinds and model.kind not in kinds:
            raise lf.InputError(f"a {model.kind} model; expected {' or '.join(kinds)}.", path)
        return model


def shipped_arrays(kind: str) -> dict[str, np.ndarray]:
    """Return the arrays of one of the package's compact models, as float32."""
    arrays = ModelFile.load(SHIPPED / f"{kind}.npz", kind).arrays
    return {name: array.astype(np.float32) for name, array in arrays.items()}
