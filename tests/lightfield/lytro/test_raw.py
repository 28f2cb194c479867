import json

import numpy as np
import pytest

import lightfield as lf
from tests.cameras import F01, ILLUM, write


def counts(rig):
    return np.random.default_rng(0).integers(2**rig.bits, size=rig.shape, dtype=np.uint16)


@pytest.mark.parametrize("rig", [ILLUM, F01])
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("inline", [False, True])
@pytest.mark.parametrize("table_last", [False, True])
def test_every_form_of_container_gives_the_same(tmp_path, rig, version, inline, table_last):
    data = rig.picture(counts(rig), version=version, inline=inline, table_last=table_last)

    raw = lf.read_raw(write(tmp_path, {"é b/A.LFR": data}))

    assert raw.mosaic.dtype == np.uint16
    assert np.array_equal(raw.mosaic, counts(rig))
    assert raw.metadata["image"]["width"] == 160
    assert (raw.capture.serial, raw.capture.gains) == (rig.serial, (1.5, 1, 1, 1.2))


PACKED, WIDE = F01.pack(counts(F01)), counts(F01).astype("<u2")
PUBLIC = json.dumps(F01.metadata("A")).encode()
PRIVATE = json.dumps({"camera": {"serialNumber": F01.serial}}).encode()


@pytest.mark.parametrize(
    "files",
    [
        {"a.RAW": PACKED, "a.TXT": F01.sidecar() + b"\0\xff stray }"},
        {"a.raw": PACKED, "a.txt": b"\xef\xbb\xbf" + F01.sidecar()},
        {
            "a__frame.raw": PACKED,
            "a__frame_metadata.json": PUBLIC,
            "a__frame_private_metadata.json": PRIVATE,
        },
        {
            "a_imageRef0.raw": WIDE.tobytes(),
            "a_metadataRef.json": PUBLIC,
            "a_privateMetadataRef.json": PRIVATE,
        },
        {"a.raw": (WIDE << 4).tobytes(), "a.json": F01.sidecar()},
    ],
)
def test_bare_frames(tmp_path, files):
    raw = lf.read_raw(write(tmp_path, files))

    assert np.array_equal(raw.mosaic, counts(F01))
    assert raw.capture.serial == F01.serial


GOOD = ILLUM.picture(counts(ILLUM))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"a.lfr": GOOD[:500] + bytes([GOOD[500] ^ 1]) + GOOD[501:]},
            "raw image is damaged.*sha1-",
        ),
        ({"a.lfr": GOOD[:5000]}, "cut short in section 1"),
        ({"a.lfr": GOOD[: 112 + 24000]}, "no table of contents"),
        ({"a.lfr": b""}, "not a Lytro file"),
        ({"a.lfr": ILLUM.picture(counts(ILLUM)[:100])}, "20000 bytes, but 160 x 120"),
        ({"a.lfr": ILLUM.but(shape=(10**5, 10**5)).picture(counts(ILLUM))}, "the limits are"),
        ({"a.lfr": ILLUM.but(black=1023).picture(counts(ILLUM))}, "impossible pixelFormat.white"),
        ({"a.RAW": PACKED}, "a.TXT is not beside it"),
    ],
)
def test_bad_files_are_named_with_their_cause(tmp_path, files, message):
    path = write(tmp_path, files)

    with pytest.raises(lf.InputError, match=message) as caught:
        lf.read_raw(path)

    assert caught.value.path == path


@pytest.mark.parametrize(("rig", "name"), [(ILLUM, "b.lfr"), (F01, "b.lfp"), (ILLUM, "b.RAW")])
def test_what_is_written_reads_back(tmp_path, rig, name):
    raw = lf.read_raw(write(tmp_path, {"a.lfp": rig.picture(counts(rig))}))

    lf.lytro.write_raw(raw, tmp_path / name)

    again = lf.read_raw(tmp_path / name)
    assert np.array_equal(again.mosaic, raw.mosaic)
    assert again.capture == raw.capture
