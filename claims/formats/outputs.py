"""Result files, written whole or not at all."""

import csv
import io
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from claims.errors import InputError
from claims.formats.cells import escape_cell


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any long work, a path that cannot be written or is needed for another file."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is already used by this command; choose another file.")
        if path.is_dir():
            raise InputError(f"{path} is a folder; give a file's name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        taken.add(path.resolve())


def write_rows(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Write rows as CSV if the name ends in .csv, and otherwise as JSON Lines."""
    if path.suffix.lower() != ".csv":
        write_text(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
        return
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    write_text(path, "\ufeff" + text.getvalue())  # Excel needs the mark to show Chinese


def write_text(path: Path, text: str) -> None:
    if path.exists() and not path.is_file():  # a pipe or a device cannot be swapped
        path.write_bytes(text.encode())
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return escape_cell(value) if isinstance(value, str) else value
