"""What the gold and prediction readers share: choosing columns, and naming a faulty record."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from claims.errors import InputError
from claims.formats.columns import find_column
from claims.formats.files import Source
from claims.formats.records import Record
from claims.formats.values import read_text

Read = TypeVar("Read")
Names = Mapping[str, Sequence[str]]  # each field, and the columns that usually hold it

IDS = ("claim_id", "id", "item_id", "uid")
CLAIMS = ("claim", "claim_text", "statement", "text")


class Columns:
    """Which of a file's columns holds each field."""

    def __init__(self, records: Sequence[Record], usual: Names, chosen: Mapping[str, str]) -> None:
        if not records:
            raise InputError("it holds no records")
        self.present = list(dict.fromkeys(name for record in records for name in record.fields))
        self.names = {field: self.find(*names) for field, names in usual.items()}
        for field, name in chosen.items():
            if field not in usual:
                raise InputError(f"{field!r} is not a field; choose from {', '.join(usual)}")
            self.names[field] = self.find(name)
            if self.names[field] is None:
                raise InputError(f"it has no column {name!r}; it has {self.listed()}")

    def find(self, *names: str) -> str | None:
        return find_column(self.present, *names)

    def listed(self) -> str:
        shown = ", ".join(repr(name[:30]) for name in self.present[:15])
        return shown + (" and more" if len(self.present) > 15 else "")

    def read(self, record: Record, field: str, reader: Callable[[Any], Read]) -> Read:
        name = self.names[field]
        with naming(f"{record.where}: {name}"):
            return reader(record.fields.get(name) if name else None)

    def text(self, record: Record, field: str) -> str:
        return self.read(record, field, read_text)

    def prose(self, record: Record, field: str) -> str:
        """Text with its outer spaces, which count in TrendFact's BLEU."""
        return self.read(record, field, lambda v: v if isinstance(v, str) else read_text(v))


def header_names(usual: Names, chosen: Mapping[str, str]) -> Iterable[str]:
    return [*(name for names in usual.values() for name in names), *chosen.values()]


def file_name(source: Source, name: str, otherwise: str) -> str:
    return name or (otherwise if isinstance(source, bytes) else str(Path(source)))


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Say where an InputError arose."""
    try:
        yield
    except InputError as error:
        message = str(error) if str(error).startswith(f"{place}:") else f"{place}: {error}"
        raise InputError(message, code=error.code) from None
