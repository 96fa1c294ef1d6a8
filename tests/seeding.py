"""The system's randomness, made to repeat.

Claims' ids set the order of queues, and a benchmark's secret seed sets its audit's sample. Both
come from the system, so a test that only seeds its own agents would still play a new game each run.
"""

import os
from contextlib import contextmanager
from random import Random
from unittest.mock import patch

SEED = os.environ.get("TEST_SEED", "0")


@contextmanager
def seeded(name):
    """Give `uuid4` and `secrets` the same values whenever the name and `TEST_SEED` are the same."""
    random_bytes = Random(f"{SEED} {name}").randbytes
    with patch("os.urandom", random_bytes), patch("random._urandom", random_bytes):
        yield
