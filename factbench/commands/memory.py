import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Turn the collector off for a command that keeps its records to the end, to save its time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
