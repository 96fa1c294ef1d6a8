"""What a run shows on a terminal: a progress bar, and its log above the bar."""

import logging
import sys
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm

logger = logging.getLogger("factbench.client")


def progress_bar(title: str, total: int) -> "tqdm[NoReturn]":
    """Make a bar that appears on a terminal only, once the work has taken a second."""
    from tqdm import tqdm  # slow to import

    return tqdm(desc=title, total=total, disable=None, delay=1, leave=False)


class _AboveTheBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(self.format(record), sys.stderr)


def log_to_the_terminal() -> None:
    """Show the client's log, unless the program has set up logging of its own."""
    if not logger.hasHandlers():
        handler = _AboveTheBar()
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
