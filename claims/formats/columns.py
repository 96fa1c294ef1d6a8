"""The one way to read a table: recognise its format, then find the one column for each field."""

import logging
import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from itertools import chain, islice
from typing import Any, NoReturn

from claims.errors import InputError
from claims.formats.cells import Read, is_missing, only_item, scalar_text
from claims.formats.dates import ORDERS, find_order, read_date
from claims.formats.files import Source, open_source, suffix
from claims.formats.known import TABLE, Format
from claims.formats.problems import Report, quoted, refuse
from claims.formats.records import file_records
from claims.formats.tables import MOST_COLUMNS, SAMPLE_ROWS, Record, dig, find_column, paths
from claims.formats.verdicts import Meanings, class_name, holds_verdicts

log = logging.getLogger("claims.formats")  # commands print it

Cells = Sequence[str]
Reshape = Callable[[Iterable[Record]], Iterable[Record]]

SAMPLE = 10_000  # records that settle the columns
# One reader's name for a field is understood by the others.
SYNONYMS = (
    ("claim", "text"),
    ("verdict", "label", "value"),
    ("claimed_on", "created_at", "date"),
    ("sources", "url", "source"),
    ("organisation", "organization", "org"),
)
REFUSAL = re.compile(
    r"(?:reject(?:ed)?|declined|returned|discarded|invalid|failed|timed?[ _-]?out|ignored?|skipped"
    r"|cancell?ed|spam|deleted|excluded|withdrawn|rechazad[oa]|rejeitad[oa]|rejeté|abgelehnt)"
    r"(?: ?[-:(_].*)?"
)
YES, NO = {"true", "yes", "y", "1", "x"}, {"false", "no", "n", "0"}
SKIP_NAME = re.compile(
    r"(?i)(?:is|was)?[ _]?(?:reject(?:ed|ion.?(?:reason|time))?|cancell?ed|skipped|spam|deleted"
    r"|excluded?|tainted|failed.*)"
)
KEEP_NAME = re.compile(r"(?i)(?:is|was)?[ _]?(?:approved|accepted|valid|included?|passed.*)")
UNNAMED = re.compile(r"column \d+")
FRACTION, DIGITS = re.compile(r"-?\d\.\d+"), set("0123456789")


@dataclass(frozen=True)
class Field:
    """How to know a field's column. Names come in ranks, parted by `|`, and may hold a `*`."""

    names: str = ""
    loose: str = ""  # lower ranks, of names that often mean something else
    fits: Callable[[Cells], bool] = any  # whether a column's cells look like it
    must_fit: bool = False  # of its loose names if it has any, and otherwise of all
    by_content: Callable[[Cells], bool] | None = None  # which could be it, if no name matches
    # Whether a column of any name could be it too, given the cells of a loosely named one.
    rival: Callable[[str, Cells, Cells], bool] | None = None
    never: str = "(?!)"  # a pattern for names that are not it
    is_answer: bool = False  # a worker's or a system's own verdict
    is_key: bool = False  # two columns that group the rows alike are as good as each other
    is_list: bool = False
    is_several: bool = False  # the user names its columns, with commas between

    def allows(self, column: str, prefix: str) -> bool:
        return column.startswith(prefix) and not re.match(self.never, column, re.IGNORECASE)


# Rows count unless their `skip` cell says yes or "rejected", or their `keep` cell does not say yes.
STATUS = {"skip": Field(), "keep": Field()}


def is_key(cells: Cells) -> bool:
    """Whether each record has a value of its own."""
    return len(set(cells) - {""}) == len(cells)


class Table:
    """A file's records, and the column that holds each field."""

    def __init__(
        self,
        records: Iterator[Record],
        formats: Sequence[Format],
        *,
        option: str,
        kind: str,
        wanted: Collection[str],
    ) -> None:
        """Hold a file's records. The user named the `wanted` columns, so no rule drops them."""
        self.option, self.kind = option, kind
        self.fields: dict[str, Field] = {}
        self.chosen: dict[str, str] = {}  # by the user
        self.columns: dict[str, str] = {}
        self.lists: dict[str, list[str]] = {}  # for the fields that have several columns
        self.present: dict[str, None] = {}
        self.orders: dict[str, str | None] = {}  # of day, month and year, by field
        self.left_out: Counter[str] = Counter()
        self.head = list(islice(records, SAMPLE_ROWS))  # as the file has them
        if len(self.head) > 1 and _is_blank_heading(self.head[0]):
            del self.head[0]
        self.format = next((one for one in formats if self.head and one.fits(self.head)), TABLE)
        self.sample: list[Record] = []
        self._rest: Iterator[Record] = chain(self.head, records)
        is_plain = self.format.rows is iter or not wanted
        self.reshape(self.format.rows if is_plain else _keeping(wanted, self.format.rows))

    def reshape(self, rows: Reshape) -> None:
        """Go on with the records that `rows` makes of the present ones."""
        self._rest = iter(rows(chain(self.sample, self._rest)))
        self.present = {}
        self.sample = [self._respelled(record) for record in islice(self._rest, SAMPLE)]
        self.is_all_sampled = len(self.sample) < SAMPLE

    def name_columns(
        self, chosen: Mapping[str, str], fields: Mapping[str, Field], *, may_lack: bool
    ) -> None:
        """Take the user's `FIELD=COLUMN` choices. An empty COLUMN says that there is none."""
        for given, column in chosen.items():
            same = next((names for names in SYNONYMS if given in names), ())
            name = next((name for name in (given, *same) if name in fields), None)
            if name is None:
                raise InputError(f"{given!r} is not a field; choose from {', '.join(fields)}")
            is_several = fields[name].is_several
            wanted = [one.strip() for one in column.split(",")] if is_several else [column]
            found = {one: self._find(name, one) for one in wanted if one}
            if lacking := [one for one in found if not found[one]]:
                if self.sample and not may_lack:
                    raise InputError(f"it has no column {lacking[0]!r}; it has {self.listed()}")
                continue
            self.chosen[name] = column
            if found and is_several:
                self.lists[name] = list(found.values())
            elif found:
                self.columns[name] = found[column]

    def choose(self, fields: Mapping[str, Field], *required: str) -> None:
        """Take each field's column if exactly one could be it, and refuse if several could."""
        for name, field in fields.items():
            self.fields[name] = field
            if name in self.chosen or name in self.columns:
                continue
            found = self._candidates(name, field)
            found[1:] = [other for other in found[1:] if not self._same(field, found[0], other)]
            if len(found) > 1:
                self.refuse_rivals(name, found[:6])
            if found:
                self.columns[name] = found[0]
        for name in required:
            if self.sample and name not in self.columns:
                self.lacks(name)

    def refuse_rivals(self, name: str, columns: Sequence[str]) -> NoReturn:
        raise InputError(
            f"{' and '.join(columns)} could each be the {name}; choose one, as in "
            f"{self.advice(name, columns[-1])}"
            + "".join(f"\n  {self.shown(column)}" for column in columns)
        )

    def choose_unnamed(self, verdict: str, meanings: Meanings) -> None:
        """In a file with no header, find a column of verdicts beside one of ids or claims."""
        if self.chosen or not all(map(UNNAMED.fullmatch, self.present)):
            return
        cells = {column: self.cells(column) for column in self.present}
        answers = [
            column
            for column, values in cells.items()
            if holds_verdicts([meanings.of(value) for value in values])
        ]
        if not answers:
            answers = [
                column
                for column, values in cells.items()
                if set(values) <= DIGITS and not is_key(values)
            ]
        scores = [
            column for column, values in cells.items() if any(map(FRACTION.fullmatch, values))
        ]
        keys = [
            column
            for column, values in cells.items()
            if is_key(values) and column not in answers + scores
        ]
        if len(answers) == 1 and len(keys) == 1:
            is_text = any(" " in cell for cell in cells[keys[0]])
            self.columns |= {verdict: answers[0], "claim" if is_text else "id": keys[0]}

    def lacks(self, name: str, advice: str = "") -> NoReturn:
        if {"column 2", "line"} & self.present.keys():
            advice = (
                "It needs a header row whose names are known; if it has one, give the name from "
                "that row."
            )
        raise InputError(
            f"it has no column of {name}s; name one of {self.listed()} as {name}, with "
            f"{self.option} {name}=COLUMN. {advice}".rstrip()
            + "".join(f"\n  {self.shown(column)}" for column in self._paths(self.present)[:8])
        )

    def refuse_ignored_status(self, besides: Collection[str] = ()) -> None:
        """Refuse to pass over a column that seems to mark rows as rejected."""
        if {"skip", "keep"} & self.chosen.keys() or self.format.void:
            return
        for column in (column for column in self.unused() if column not in besides):
            cells = {cell.casefold() for cell in set(self.cells(column))}
            keeps = KEEP_NAME.fullmatch(column) and cells & NO
            if keeps or (len(cells) < 10 and any(_skips(column, cell, set()) for cell in cells)):
                name = "keep" if keeps else "skip"
                raise InputError(
                    f"{column} seems to mark rows that should not count. Leave those out with "
                    f"{self.advice(name, column)}, or count every row with "
                    f"{self.option} {name}=\n  {self.shown(column)}"
                )

    def records(self, *required: str) -> Iterator[Record]:
        """Yield the records that count.

        In a format with gaps, a record that lacks a `required` field is left out.
        """
        nested = [column for column in self.columns.values() if column not in self.present]
        is_plain = not (nested or self.format.has_gaps or {"skip", "keep"} & self.columns.keys())
        for record in chain(self.sample[:], self._rest):
            if not record.fields.keys() <= self.present.keys():  # a key that JSON brings late
                self.sample = [self._respelled(record)]
                self.choose({name: f for name, f in self.fields.items() if not f.by_content})
            if is_plain:
                yield record
                continue
            record.fields |= {path: dig(record.fields, path) for path in nested}
            if why := self._why_left_out(record, required):
                self.left_out[why] += 1
            else:
                yield record

    def read(self, record: Record, name: str, parse: Callable[[Any], Read]) -> Read:
        """Read one field of a record. A list of one value is taken as that value."""
        column = self.columns.get(name, "")
        cell = record.fields.get(column) if column else None
        try:
            is_list = isinstance(cell, list) and self.fields.get(name, Field()).is_list
            return parse(cell if is_list else only_item(cell))
        except InputError as error:
            message = error.message
            if isinstance(cell, dict) and message.startswith("expected text"):
                message += f"; name a part of it, as in {self.advice(name, paths(column, cell)[0])}"
            raise InputError(message, field=column or name, code=error.code) from None

    def date_reader(self, name: str, records: Iterable[Record]) -> Callable[[Any], date]:
        order = self.order(name, (self.read(record, name, str) for record in records))
        advice = self.advice(name, self.columns.get(name, ""))
        return lambda cell: read_date(cell, order=order, advice=advice)

    def order(self, name: str, cells: Iterable[str]) -> str | None:
        return self.orders.get(name) or (find_order(cells) if name in self.columns else None)

    def advice(self, name: str, column: str) -> str:
        """Write the option that names the column, as it is typed in a shell."""
        return f"{self.option} {name}={shlex.quote(column[:80])}"

    def cells(self, column: str) -> list[str]:
        return [scalar_text(dig(record.fields, column)) for record in self.sample]

    def find(self, *names: str) -> str | None:
        return find_column(self.present, *names)

    def unused(self) -> list[str]:
        used = set(self.columns.values()).union(*self.lists.values())
        return [column for column in self.present if column not in used]

    def unused_paths(self) -> list[str]:
        return [path for path in self._paths(self.unused()) if path not in self.columns.values()]

    def listed(self) -> str:
        columns = self._paths(self.present)
        return ", ".join(map(quoted, columns[:15])) + (" and more" if len(columns) > 15 else "")

    def shown(self, column: str) -> str:
        values = (only_item(dig(record.fields, column)) for record in self.sample[:200])
        cells = dict.fromkeys(map(str, values))
        return f"{column[:60]}: {', '.join(map(quoted, list(cells)[:3]))}"

    def summary(self) -> str:
        named = self.columns | {name: ",".join(columns) for name, columns in self.lists.items()}
        columns = ", ".join(f"{name}={column}" for name, column in named.items())
        left_out = ", ".join(f"{count:,} {why}" for why, count in self.left_out.most_common(8))
        if len(self.left_out) > 8:
            left_out += f" and others, {self.left_out.total():,} in all"
        read = f"{self.format.name} ({self.kind}): {columns}."
        return f"{read} Rows left out: {left_out}." if left_out else read

    def _find(self, name: str, column: str) -> str:
        """Find a column or a dotted path as the file spells it. A date's may end in ":dmy"."""
        before, colon, order = column.rpartition(":")
        if colon and order in ORDERS:
            column = before
            self.orders[name] = order
        is_path = "." in column and any(dig(r.fields, column) is not None for r in self.sample)
        return column if is_path or column in self.present else self.find(column) or ""

    def _candidates(self, name: str, field: Field) -> list[str]:
        """List the columns that could be a field's: by the format, by name, or else by content."""
        if (own := self.format.columns.get(name)) is not None:
            named = (self._own_columns(name, rank) for rank in own.split("|"))
            found = next(filter(None, named), [])
            if found or not own:
                return found
        prefix = self.format.answers if field.is_answer else self.format.inputs
        prefix = prefix if any(column.startswith(prefix) for column in self.present) else ""
        pool = [column for column in self.unused() if field.allows(column, prefix)]

        def fitting(columns: list[str]) -> list[str]:
            return [column for column in columns if field.fits(self.cells(column))]

        ranks = [_named(rank, prefix, pool) for rank in f"{field.names}|{field.loose}".split("|")]
        # Go down the ranks for columns whose cells fit too, and then again for names alone.
        for number, found in chain(enumerate(map(fitting, ranks)), enumerate(ranks)):
            is_loose = number > field.names.count("|")
            must_fit = field.must_fit and (is_loose or not field.loose)
            if found and (not must_fit or fitting(found)):
                cells = self.cells(found[0])
                if field.rival and (is_loose or (field.by_content and _is_constant(cells))):
                    unused = self.unused() if field.by_content else self.unused_paths()
                    others = (c for c in unused if field.allows(c, prefix) and c not in found)
                    found = [*found, *(c for c in others if field.rival(c, self.cells(c), cells))]
                return found
        if prefix and field.is_answer:
            return fitting(pool) or pool
        # With no names, the first row may be a header that we do not know.
        headed = (column for column in pool if not UNNAMED.fullmatch(column))
        return [c for c in headed if field.by_content(self.cells(c))] if field.by_content else []

    def _own_columns(self, name: str, rank: str) -> list[str]:
        if "*" in rank:
            return _named(rank, "", list(self.present))
        return [column for one in rank.split() if (column := self._find(name, one))]

    def _same(self, field: Field, one: str, other: str) -> bool:
        cells, others = self.cells(one), self.cells(other)
        pairs = set(zip(cells, others, strict=True))
        if field.is_key:
            # Each value of one column goes with just one value of the other, and the reverse.
            return len(pairs) == len(set(cells)) and len(pairs) == len(set(others))
        if field.is_answer:  # one row agrees by chance
            return len(cells) > 1 and all(class_name(a) == class_name(b) for a, b in pairs)
        return cells == others

    def _why_left_out(self, record: Record, required: Sequence[str]) -> str:
        skip, keep = (self.read(record, name, scalar_text).casefold() for name in ("skip", "keep"))
        if _skips(self.columns.get("skip", ""), skip, YES):
            return "marked to skip"
        if "keep" in self.columns and keep not in YES | {"approved", "accepted", "passed"}:
            return "not marked to keep"
        is_void = self.format.void and self.format.void(record.fields)
        if is_void:
            for column in self.columns.values():
                was_shown_to_worker = self.format.inputs and column.startswith(self.format.inputs)
                if not was_shown_to_worker:
                    record.fields[column] = None
        if self.format.has_gaps and any(self.read(record, name, is_missing) for name in required):
            return "rejected or skipped" if is_void else "empty"
        return ""

    def _respelled(self, record: Record) -> Record:
        """Give a record's keys their usual spelling, since JSON records may each have their own."""
        for key in [key for key in record.fields if key not in self.present]:
            if (usual := self.find(key)) and usual not in record.fields:
                record.fields[usual] = record.fields.pop(key)
            else:
                self.present[key] = None
            if len(self.present) > MOST_COLUMNS:
                raise InputError(f"it has more than the limit of {MOST_COLUMNS:,} columns")
        return record

    def _paths(self, columns: Iterable[str]) -> list[str]:
        first = self.sample[0].fields if self.sample else {}
        return [path for column in columns for path in paths(column, first.get(column))]


@contextmanager
def open_table(
    source: Source,
    name: str,
    fields: Mapping[str, Field],
    chosen: Mapping[str, str] | None,
    *,
    formats: Sequence[Format] = (),
    option: str = "--column",
    header: Iterable[str] = (),
    report: Report = refuse,
    may_lack_chosen: bool = False,
) -> Iterator[Table]:
    """Open a file as a Table, and log what was read when it is closed.

    Args:
        source: The file's path, or its bytes.
        name: What to call the file. Its extension is a hint to the format.
        fields: The fields that the reader knows, by name.
        chosen: The column of each field that the user has named.
        formats: The known formats to try, in order.
        option: The option with which a user names a column, for advice in refusals.
        header: The fields whose names tell the header from title rows. By default, all of them.
        report: Called as `report(where, message)` for each bad record.
        may_lack_chosen: Whether to pass over a chosen column that the file does not have.
    """
    chosen = chosen or {}
    usual = (f"{fields[one].names} {fields[one].loose}" for one in header or fields)
    expected = [word for names in usual for word in names.split() if word[0] not in "|*"]
    expected = [word for word in expected if word != "line"]  # our own name for a list's lines
    expected += [mark for one in formats for mark in one.marks()]
    wanted = [re.sub(r":[dmy]{3}$", "", column) for column in chosen.values() if column]
    with open_source(source) as file:
        kind, records = file_records(file, suffix(source, name), expected + wanted, report)
        table = Table(records, formats, option=option, kind=kind, wanted=wanted)
        table.name_columns(chosen, fields, may_lack=may_lack_chosen)
        yield table
    if table.sample:
        title = name or ("the file" if isinstance(source, bytes) else source)
        log.info("Read %s as %s", title, table.summary())


def parse_choice(text: str, bare: str = "") -> tuple[str, str]:
    """Split `FIELD=COLUMN`. A COLUMN alone is the `bare` field's, if there is one."""
    name, sign, column = text.partition("=")
    if not (name.strip() and (sign or bare)):
        raise InputError(f"{quoted(text)} needs a name on each side of an = sign: FIELD=COLUMN")
    return (name.strip().lower(), column.strip()) if sign else (bare, name.strip())


def parse_label(text: str) -> tuple[str, str]:
    label, _, meaning = map(str.strip, text.rpartition("="))
    if not (label and meaning):
        raise InputError(f"{quoted(text)} needs a name on each side of an = sign: LABEL=VERDICT")
    return label, meaning


def _is_blank_heading(record: Record) -> bool:
    """Whether a record only names the fields, as the first of FEVEROUS does."""
    is_blank = all(cell in ("", None, [], {}) for cell in record.fields.values())
    return is_blank and bool(find_column(record.fields, "id", "claim"))


def _keeping(columns: Collection[str], rows: Reshape) -> Reshape:
    """Make a format's rules keep some of the file's own columns, which they might leave out."""
    kept: dict[str, dict[str, Any]] = {}

    def noted(record: Record) -> Record:
        cells = {one: dig(record.fields, one) for one in columns}
        kept[record.where] = {one: cell for one, cell in cells.items() if cell is not None}
        return record

    def reshaped(records: Iterable[Record]) -> Iterator[Record]:
        for record in rows(map(noted, records)):
            yield Record(record.where, kept[record.where] | record.fields, record.label_names)

    return reshaped


def _skips(column: str, cell: str, yes: set[str]) -> bool:
    if SKIP_NAME.fullmatch(column):
        return cell not in NO and not is_missing(cell)
    return cell in yes or bool(REFUSAL.fullmatch(cell))


def _is_constant(cells: Cells) -> bool:
    """Whether every one of several rows has the same cell, such as a task's instructions."""
    return len(cells) > 1 and len(set(cells)) == 1


def _named(rank: str, prefix: str, columns: list[str]) -> list[str]:
    found: list[str | None] = []
    for name in rank.split():
        if "*" in name:
            found += (c for c in columns if fnmatchcase(re.sub("[ -]", "_", c.lower()), name))
        else:
            found.append(find_column(columns, prefix + name))
    return list(dict.fromkeys(filter(None, found)))
