"""An error in an agent's own code, told in one line."""

import sysconfig
import traceback
from pathlib import Path

from claims.errors import InputError

_NOT_THE_AGENTS = (
    "<",
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *(str(Path(__file__).parents[2] / name) + "/" for name in ("factbench", "scoring", "claims")),
)
LONGEST = 300


def describe(error: BaseException) -> str:
    """The error, after the last line of the agent's that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames]
    what = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
        what = f"{type(error).__name__}: {error.msg}"
    what = one_line(what.removesuffix(": "), LONGEST)
    for file, line in reversed(places):
        if not file.startswith(_NOT_THE_AGENTS):
            return f"{Path(file).name}, line {line}: {what}"
    return what


def one_line(text: str, width: int) -> str:
    """Without the control characters that a terminal would obey."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * width]).split())
    return line if len(line) <= width else line[: width - 1] + "…"
