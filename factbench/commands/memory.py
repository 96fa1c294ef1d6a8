import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """For a command that keeps its records to the end: looking among them for garbage is wasted."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
