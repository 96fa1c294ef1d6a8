"""Reads a large page or feed in a process of its own, which is stopped if it takes too long.

The parsers take quadratic time over some markup, such as a tag with a million attributes, and a
thread cannot be interrupted inside them.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

from claims.errors import InputError

Result = TypeVar("Result")

SMALL = 100_000  # bytes, which even at their worst are read in seconds
SECONDS = 10.0
SECONDS_A_MEGABYTE = 5.0


def in_time(read: Callable[[bytes], Result], content: bytes) -> Result:
    """Call `read(content)`, in a child process with a time limit unless the content is small.

    It must be possible to pickle `read` and its result.
    """
    if len(content) <= SMALL:
        return read(content)
    seconds = SECONDS + SECONDS_A_MEGABYTE * len(content) / 1e6
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((read, content)),
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            timeout=seconds,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"the markup is too tangled to read in {seconds:.0f} s") from None
    result: Result | InputError = pickle.loads(child.stdout)
    if isinstance(result, InputError):
        raise result
    return result


if __name__ == "__main__":  # the child, which answers its parent
    read, content = pickle.load(sys.stdin.buffer)
    try:
        result = read(content)
    except InputError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)
