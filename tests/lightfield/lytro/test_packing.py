import numpy as np
import pytest

from lightfield.lytro.packing import pack, unpack


@pytest.mark.parametrize(
    ("bits", "data", "counts"),
    [
        (12, "123456 0A8FFF", [291, 1110, 168, 4095]),
        (10, "12345678E4 10FF00809C", [72, 209, 346, 483, 64, 1023, 1, 514]),
        (16, "0100 FF03 0000 0010", [1, 1023, 0, 4096]),
    ],
)
def test_known_bytes(bits, data, counts):
    assert unpack(bytes.fromhex(data), bits).tolist() == counts
    assert pack(np.array(counts, np.uint16), bits) == bytes.fromhex(data)
