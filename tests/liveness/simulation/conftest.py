import pytest

from liveness.demo import portraits


@pytest.fixture(scope="package")
def hopper():
    return portraits()[0]
