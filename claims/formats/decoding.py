"""Bytes to text, in whichever encoding the file was saved."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import BinaryIO

import charset_normalizer

from claims.errors import InputError
from claims.formats.files import CHUNK, peek

LONGEST_LINE = 10 * 2**20
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
LATIN = ("cp1252", "cp1250", "mac_roman", "cp850")
OTHER_SCRIPTS = [
    *("gb18030", "big5", "cp932", "euc_jp", "cp949"),
    *("cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874"),
]
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Text:
    """A file's text, read from the start as often as is needed and never all at once."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.encoding = _find_encoding(file)

    def start(self, size: int = 2**16) -> str:
        return peek(self.file, size).decode(self.encoding, "ignore")

    def whole(self) -> str:
        return peek(self.file, -1).decode(self.encoding)

    def lines(self) -> Iterator[str]:
        """Lines with their ends, which are LF, CRLF or CR."""
        self.file.seek(0)
        decoder = codecs.getincrementaldecoder(self.encoding)()
        count, rest = 0, ""
        while chunk := self.file.read(CHUNK):
            lines = io.StringIO(rest + decoder.decode(chunk), newline="").readlines() or [""]
            if len(lines[0]) > LONGEST_LINE:
                raise InputError(
                    f"line {count + 1}: longer than the limit of {LONGEST_LINE:,} characters",
                    code="too_large",
                )
            rest = lines.pop()
            count += len(lines)
            yield from lines
        if rest:
            yield rest


def decode(content: bytes) -> str:
    return Text(io.BytesIO(content)).whole()


def unstorable(text: str) -> str:
    """What in the text no database can hold, if anything."""
    if found := UNSTORABLE.search(text):
        return "a NUL character" if found[0] == "\0" else "a lone surrogate"
    return ""


def _find_encoding(file: BinaryIO) -> str:
    marked = _marked_encoding(peek(file))
    encoding = marked or "utf-8"
    line = _first_bad_line(file, encoding)
    if line and not marked:
        encoding = _guess(_beyond_ascii(file))
        line = _first_bad_line(file, encoding)
    if line:
        raise InputError(
            f"line {line}: holds a lone surrogate or other bytes that are not {encoding} text; "
            "save the file as UTF-8"
        )
    return encoding


def _marked_encoding(start: bytes) -> str | None:
    for mark, encoding in MARKS.items():
        if start.startswith(mark):
            return encoding
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > max(2, len(start) / 16, 8 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _first_bad_line(file: BinaryIO, encoding: str) -> int | None:
    file.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    while True:
        chunk = file.read(CHUNK)
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].decode(encoding, "ignore").count("\n")
        if (nul := text.find("\0")) >= 0:
            line += text.count("\n", 0, nul)
            raise InputError(f"line {line}: holds a NUL character; is this a text file?")
        if not chunk:
            return None
        line += text.count("\n")


def _beyond_ascii(file: BinaryIO, size: int = 2**16) -> bytes:
    """A sample of the lines that say something about the encoding."""
    file.seek(0)
    sample = bytearray()
    while len(sample) < size and (line := file.readline(size)):
        if not line.isascii():
            sample += line
    return bytes(sample)


def _guess(sample: bytes) -> str:
    as_utf8 = sample.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    intact = len(re.findall("[^\0-\x7f\ufffd]", as_utf8))
    if intact >= broken or re.search(rb"[ -~]\xed[\xa0-\xbf][\x80-\xbf](?![\x80-\xff])", sample):
        return "utf-8"  # damaged, and reading it as anything else would garble the rest
    # Accents stand alone among plain letters; other scripts come in runs. Detection by
    # language statistics is unreliable on a few accents, so it is kept for the runs.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    latin = min(LATIN, key=lambda encoding: _oddities(sample.decode(encoding, "replace")))
    if sum(runs) < 1.8 * len(runs) and _oddities(sample.decode(latin, "replace")) <= len(runs) / 4:
        return latin
    if _is_simplified_chinese(sample):
        return "gb18030"
    best = charset_normalizer.from_bytes(sample, cp_isolation=OTHER_SCRIPTS).best()
    return best.encoding if best else latin


def _is_simplified_chinese(sample: bytes) -> bool:
    """Whether nearly all is GB 2312's common characters, with some from rows that Hangul lacks."""
    pairs = re.findall(rb"[\x80-\xff].", sample, re.DOTALL)
    rows = [
        row for row, cell in pairs if cell > 0xA0 and (0xB0 <= row <= 0xD7 or row in b"\xa1\xa3")
    ]
    return len(rows) > 0.9 * len(pairs) and sum(row > 0xC8 for row in rows) > 0.1 * len(rows)


def _oddities(text: str) -> int:
    """How many characters beyond ASCII stand where no writer would put them."""
    count = 0
    for found in re.finditer("[^\0-\x7f]", text):
        at, character = found.start(), found[0]
        before, after = text[at - 1 : at], text[at + 1 : at + 2]
        if character in "\ufffdƒˆ˜‡†‰¤¦¨¬¯¸" or "\u2500" <= character <= "\u25ff":
            count += 2
        elif character.isalpha():
            count += character.isupper() and before.islower()
        elif character not in "’–—…´·\xa0\xad":
            count += before.isalpha() and after.isalpha()
    return count
