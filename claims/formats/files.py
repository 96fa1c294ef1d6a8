"""Opening what a user gave, a path or an upload's bytes, and reading its text in any encoding."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import chardet

from claims.errors import InputError
from claims.formats.problems import refuse

Source = Path | bytes

LARGEST_FILE = 2 * 2**30
CHUNK = 2**20
GZIP = b"\x1f\x8b"


@contextmanager
def open_source(source: Source) -> Iterator[BinaryIO]:
    """Open the source as a binary file that can be read more than once."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(_open(source))
            _check_size(file.seek(0, io.SEEK_END))
            # An upload stays packed, or it could slip past the lower limits on uploads.
            if peek(file, 2) == GZIP and not isinstance(source, bytes):
                packed, file = file, stack.enter_context(TemporaryFile())
                try:
                    _copy_within_limit(stack.enter_context(gzip.open(packed)), file)
                except (gzip.BadGzipFile, EOFError, zlib.error):
                    raise InputError("the gzip file is damaged or cut short") from None
            file.seek(0)
            yield file
    except MemoryError:
        raise InputError(
            "the file is too large for this machine's memory; split it", code="too_large"
        ) from None


def peek(file: BinaryIO, size: int = 4096) -> bytes:
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start


def suffix(source: Source, name: str) -> str:
    path = name or ("" if isinstance(source, bytes) else str(source))
    return Path(path.lower().removesuffix(".gz")).suffix


def file_name(source: Source, name: str, otherwise: str) -> str:
    return name or (otherwise if isinstance(source, bytes) else str(Path(source)))


def _open(source: Source) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        file = Path(source).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from None
    if file.seekable():
        return file
    with file:  # a pipe
        copy = io.BytesIO()
        _copy_within_limit(file, copy)
        return copy


def _copy_within_limit(file: io.BufferedIOBase, copy: BinaryIO) -> None:
    while chunk := file.read(CHUNK):
        copy.write(chunk)
        _check_size(copy.tell())


def _check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise InputError("the file is larger than the limit of 2 GiB", code="too_large")


LONGEST_LINE = 10 * 2**20
# What spreadsheets and web servers write. Among all that chardet knows, rare ones win by chance.
ENCODINGS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "mac-roman",
    "cp850",
    "gb18030",
    "big5hkscs",
    "cp932",
    "euc_jis_2004",
    "cp949",
    "cp874",
    "koi8-r",
    "cp866",
    *(f"cp{page}" for page in range(1250, 1259)),
    *(f"iso8859-{part}" for part in (1, 2, 5, 7, 9, 13, 15)),
]


class Text:
    """A file's text, read from the start as often as is needed and never all at once."""

    def __init__(self, file: BinaryIO, charset: str = "") -> None:
        """Detect the file's encoding.

        `charset` is the one that a web server named. It may be wrong, so UTF-8 is tried too.
        """
        self.file = file
        file.seek(0)
        # Lines of plain ASCII would outvote the few that tell encodings apart.
        lines = iter(partial(file.readline, 4096), b"")
        telling = (line for line in lines if not line.isascii() or b"\0" in line)
        found = chardet.detect(
            b"".join(islice(telling, 500)),
            include_encodings=["utf-8", charset] if charset in ENCODINGS else ENCODINGS,
            prefer_superset=True,
            compat_names=False,
        )
        self.encoding = found["encoding"] or "utf-8"  # with none, `lines` says what is wrong
        if b"\n" in peek(file) and "\n" not in self.start() and self.encoding.startswith("utf-16-"):
            self.encoding = "utf-8"  # a stray NUL made it look like UTF-16, in one long line

    def start(self, size: int = 2**16) -> str:
        return peek(self.file, size).decode(self.encoding, "ignore")

    def whole(self) -> str:
        return "".join(self.lines(longest=2**31))

    def lines(self, longest: int = LONGEST_LINE) -> Iterator[str]:
        """Yield the lines with their ends, which are LF, CRLF or CR."""
        self.file.seek(0)
        text, number = io.TextIOWrapper(self.file, self.encoding, newline=""), 0
        try:
            for number, line in enumerate(iter(partial(text.readline, longest + 2), ""), 1):
                if "\0" in line:
                    refuse(f"line {number}", "holds a NUL character; is this a text file?")
                if len(line) > longest:
                    message = f"line {number}: longer than the limit of {longest:,} characters"
                    raise InputError(message, code="too_large")
                yield line
        except UnicodeDecodeError as error:
            number += 1 + error.object.count(b"\n", 0, error.start)
            refuse(
                f"line {number}",
                f"holds a lone surrogate or other bytes that are not {self.encoding} text; "
                "save the file as UTF-8",
            )
        finally:
            if not text.closed:
                text.detach()  # or it would close the file


def decode(content: bytes, charset: str = "") -> str:
    return Text(io.BytesIO(content), charset).whole()
