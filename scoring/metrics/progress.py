from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Step = TypeVar("Step")


def progress(steps: Iterable[Step], title: str, total: int | None = None) -> Iterable[Step]:
    """A bar that appears on a terminal only, once the work has taken a second."""
    return tqdm(steps, desc=title, total=total, disable=None, delay=1, leave=False)
