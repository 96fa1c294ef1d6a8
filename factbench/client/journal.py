"""An agent's answers, saved as they come, so that none is lost and no claim is paid for twice."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import Self

from platformdirs import user_cache_path

from factbench.client.answers import EFFORT, USAGE, Claim, Json, is_answer
from factbench.client.errors import StopRun

LOCK_SECONDS = 1.0  # long enough for a killed process to let go
NEVER_ENDED = {
    "verdict": None,
    "error": "The run was stopped during this call.",
    "interrupted": True,
    "seconds": 0,
}

logger = logging.getLogger("factbench.client")


def cache_folder() -> Path:
    home = os.environ.get("FACTBENCH_HOME")
    return Path(home).expanduser() if home else user_cache_path("factbench")


def cached_path(*identity: object, formerly: tuple[object, ...] = ()) -> Path | None:
    """Name a journal in the cache folder after its identity, or None if none can be kept there.

    One that an earlier release saved under the identity that it had `formerly` is renamed.
    """
    folder = cache_folder() / "runs"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # answers may be sealed
        folder.touch()
    except OSError as error:
        logger.warning("Answers cannot be saved in %s: %s.", folder, error.strerror)
        return None
    path, former_path = (
        folder / f"{hashlib.sha256(repr(parts).encode()).hexdigest()[:16]}.jsonl"
        for parts in (identity, formerly)
    )
    if former_path.exists() and not path.exists():
        former_path.replace(path)
    return path


def question_hash(claim: Claim) -> str:
    """Hash all that an agent is shown of a claim but its id, which may be only a row's number."""
    shown = json.dumps(vars(replace(claim, id="", fields={})), sort_keys=True, default=str)
    return hashlib.sha256(shown.encode()).hexdigest()[:12]


class Journal:
    """JSON Lines with a row for each claim, held by one process from `with` to its end.

    A row's `calls`, `tokens`, `cost` and `seconds` add up every call about its claim, and
    `unpriced_calls` counts those that gave neither tokens nor a cost. Rows are appended, so a
    claim's last row stands. Each call is noted in a second file before it starts, so that one
    which a kill cuts short is counted too. With no path, the journal is only in memory.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.rows: dict[str, Json] = {}  # by the claim's id
        self.author: Json = {}  # fields for every new row, which say whose answer it is
        self._begun: dict[str, Json] = {}  # the row that stands if a call under way never ends
        self._lock = RLock()

    def __enter__(self) -> Self:
        from filelock import FileLock, Timeout  # slow to import

        if not self.path:
            return self
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._file_lock = FileLock(_beside(self.path, "lock"))
        try:
            self._file_lock.acquire(timeout=LOCK_SECONDS)
        except Timeout:
            raise StopRun(
                f"Another process is running this already, and holds {self.path}. "
                "Wait for it, or stop it."
            ) from None
        try:
            self._load(self.path)
            self.save()
        except BaseException:
            self._file_lock.release()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            if self.path:
                self._file_lock.release()
            self.path = None  # a call that was given up on may yet end

    def answers(self) -> list[Json]:
        with self._lock:
            return [row for row in self.rows.values() if is_answer(row)]

    def has_answer(self, claim_id: str) -> bool:
        return is_answer(self.rows.get(claim_id, {}))

    def has_failed(self, claim_id: str) -> bool:
        """Say whether a call about this claim ran its course and gave no answer."""
        row = self.rows.get(claim_id)
        return row is not None and not is_answer(row) and not row.get("interrupted")

    def begin(self, claim: Claim) -> None:
        """Note a call that is about to start."""
        with self._lock:
            self._begun[claim.id] = self._row_after(claim, NEVER_ENDED)
            if self.path:
                _append(_beside(self.path, "calls"), self._begun[claim.id])

    def add(self, claim: Claim, outcome: Json) -> Json:
        """Save a call's outcome, and return its claim's row."""
        with self._lock:
            row = self._row_after(claim, outcome)
            self._put(row)
            self._begun.pop(claim.id, None)
            return row

    def add_late(self, claim: Claim, outcome: Json) -> None:
        """Save what came of a call after it was counted as timed out."""
        with self._lock:
            if earlier := self.rows.get(claim.id):
                row = self._row_after(claim, outcome) if is_answer(outcome) else earlier
                row = row | _sums(earlier, outcome) | {"calls": earlier["calls"]}
                # The call was counted as unpriced when it timed out.
                row["unpriced_calls"] = earlier["unpriced_calls"]
                if _is_priced(outcome) and row["unpriced_calls"]:
                    row["unpriced_calls"] -= 1
                self._put(row)

    def reject(self, claim_id: str, error: str) -> None:
        """Turn an answer that the server refused into a failure. What it cost stays counted."""
        with self._lock:
            kept = ("id", "claim", "calls", "unpriced_calls", *EFFORT)
            row = {name: value for name, value in self.rows[claim_id].items() if name in kept}
            self._put(row | {"verdict": None, "error": error})

    def forget(self, claim_ids: Iterable[str]) -> None:
        with self._lock:
            for claim_id in list(claim_ids):
                self.rows.pop(claim_id, None)
            self.save()

    def save(self, order: Iterable[str] = ()) -> None:
        """Write the file afresh with one row for each claim, those in `order` first."""
        with self._lock:
            ordered = {claim_id: self.rows[claim_id] for claim_id in order if claim_id in self.rows}
            self.rows = ordered | self.rows
            if not self.path:
                return
            write_rows(self.path, self.rows.values())
            if self._begun:
                write_rows(_beside(self.path, "calls"), self._begun.values())
            else:
                _beside(self.path, "calls").unlink(missing_ok=True)

    def _row_after(self, claim: Claim, outcome: Json) -> Json:
        """Work out a claim's row after one more call. An answer that it has already stands."""
        earlier = self.rows.get(claim.id, {})
        asked = {"id": claim.id, "claim": claim.text}
        row = asked | outcome | self.author | {"question_hash": question_hash(claim)}
        counts = {
            "calls": earlier.get("calls", 0) + 1,
            "unpriced_calls": earlier.get("unpriced_calls", 0) + (0 if _is_priced(outcome) else 1),
        }
        return (earlier if is_answer(earlier) else row) | _sums(earlier, outcome) | counts

    def _put(self, row: Json) -> None:
        self.rows[row["id"]] = row
        if self.path:
            _append(self.path, row)

    def _load(self, path: Path) -> None:
        if not path.exists():
            return
        self.rows = read_rows(path)
        for claim_id, begun in read_rows(_beside(path, "calls")).items():
            if begun["calls"] > self.rows.get(claim_id, {}).get("calls", 0):
                self.rows[claim_id] = begun


def read_rows(path: Path) -> dict[str, Json]:
    """Read each claim's last row, if the file exists. A line that a kill cut short is left out."""
    lines = path.read_text("utf-8-sig", errors="replace").split("\n") if path.exists() else []
    rows = {}
    for number, line in enumerate(lines, 1):
        try:
            row = json.loads(line)
        except ValueError:
            is_cut_short = number == len(lines) and '{"id":'.startswith(line[:6])
            if is_cut_short or not line.strip():
                continue
            row = None
        if not (isinstance(row, dict) and isinstance(row.get("id"), str) and "seconds" in row):
            raise StopRun(
                f"{path}, line {number}, was not written by a run, so this is no run to "
                "resume. Name another file, or delete this one."
            )
        row.setdefault("calls", 1)  # release 1.1.0 kept no counts
        row.setdefault("unpriced_calls", 0 if _is_priced(row) else 1)
        rows[row["id"]] = row
    return rows


def write_rows(path: Path, rows: Iterable[Json]) -> None:
    write_whole(path, "".join(map(_line, rows)))


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a kill leaves either the old one or the new."""
    draft = _beside(path, "draft")
    draft.write_bytes(text.encode())
    draft.replace(path.resolve())


def _sums(earlier: Json, outcome: Json) -> Json:
    return {
        unit: round(earlier.get(unit, 0) + outcome.get(unit, 0), 12)
        for unit in EFFORT
        if unit in earlier or unit in outcome
    }


def _is_priced(outcome: Json) -> bool:
    return any(unit in outcome for unit in USAGE)


def _beside(path: Path, purpose: str) -> Path:
    real = path.resolve()
    return real.with_name(f".{real.name}.{purpose}")


def _append(path: Path, row: Json) -> None:
    with path.open("ab") as file:
        file.write(_line(row).encode())


def _line(row: Json) -> str:
    return json.dumps(row, ensure_ascii=False) + "\n"
