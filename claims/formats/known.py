"""What a known format is: a signature to recognise it by, and its own rules for reading."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from claims.formats.tables import Record, plain_name

Fields = dict[str, Any]
Records = Iterable[Record]


@dataclass(frozen=True)
class Format:
    name: str
    # Columns that together identify it, the most telling first, with `|` between alternatives.
    signature: str | Callable[[Sequence[Record]], bool] = ""
    # Where a field is, written as `Field.names` is; "" if it has none. Others are sought.
    columns: Mapping[str, str] = field(default_factory=dict)
    rows: Callable[[Records], Records] = iter  # reshapes its records to one for each thing read
    inputs: str = ""  # how the names begin of the columns that a worker was shown,
    answers: str = ""  # and of those that the worker filled in
    void: Callable[[Fields], object] | None = None  # whether a row's answer does not count
    has_gaps: bool = False  # unanswered rows are normal, and are left out
    is_feed: bool = False  # other people's records: a bad one is passed over
    language: str = ""
    licence: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    heading: str = ""  # a name in its header, where the signature is a function

    def fits(self, sample: Sequence[Record]) -> bool:
        if callable(self.signature):
            return self.signature(sample)
        present = {plain_name(name) for record in sample for name in record.fields}
        options = (map(plain_name, option.split()) for option in self.signature.split("|"))
        return any(map(present.issuperset, options))

    def marks(self) -> list[str]:
        """Names that show a row to be this format's header."""
        if callable(self.signature):
            return self.heading.split()
        return [option.split()[0] for option in self.signature.split("|")]


def objects_in(value: Any) -> list[Fields]:
    """Return the objects of a JSON array, and none for any other value."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


LIST = Format("list", lambda sample: all(list(one.fields) == ["line"] for one in sample))
TABLE = Format("table")
