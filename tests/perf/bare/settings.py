"""The product's settings, with the peer's view beside its routes."""

from factbench.settings import *  # noqa: F403

ROOT_URLCONF = "tests.perf.bare.urls"
