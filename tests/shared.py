"""Public data sets live outside the project; tests that read them skip where they are absent."""

import os
from pathlib import Path

import pytest

DATA = Path(
    os.environ.get("FACTBENCH_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data")
)


def shared(relative):
    path = DATA / relative
    if not path.exists():
        pytest.skip(f"public data {relative} is absent; FACTBENCH_TEST_DATA names its folder")
    return path
