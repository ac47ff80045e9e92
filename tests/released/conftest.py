"""What each release promised. Add to these tests, and never weaken them."""

from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def release():
    return Path(__file__).parent / "v0_1_0"
