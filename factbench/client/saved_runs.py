"""A run on a fixed set of claims: which saved answers are its own, and asking for the rest."""

import json
import logging
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from factbench.client.answers import USAGE, Claim, Json, is_answer
from factbench.client.calls import Caller, Job
from factbench.client.errors import ClientError, StopRun
from factbench.client.journal import Journal, question_hash, read_rows, write_rows, write_whole
from factbench.client.limits import Limits
from factbench.client.records import differences
from factbench.client.terminal import progress_bar

logger = logging.getLogger("factbench.client")


@dataclass(frozen=True)
class Reuse:
    """What the user has said of saved answers. By default, only the same system's are reused."""

    resume: bool = False  # take them up though the system has changed
    fresh: bool = False  # take none up

    def __post_init__(self) -> None:
        if self.resume and self.fresh:
            raise ClientError("A run cannot both resume and start afresh.")


class SavedRun:
    """A journal, and beside it a file with the run's `record`.

    That file also keeps the `other_rows`, which are no part of the predictions: those of claims
    that have left the test set, and of calls that were interrupted.
    """

    def __init__(self, journal: Journal, claims: Sequence[Claim], record: Json) -> None:
        self.journal = journal
        self.claims = claims
        self.record = dict(record)
        self._other_rows: list[Json] = []
        journal.author = {"system": record["system"], "version": record["version"]}

    @property
    def rows(self) -> list[Json]:
        """Give the row of each claim that has had its turn, in the claims' order."""
        rows = (self.journal.rows.get(claim.id) for claim in self.claims)
        return [row for row in rows if row and not row.get("interrupted")]

    @property
    def paid_rows(self) -> list[Json]:
        """Give every row that this run paid for, whether or not it is scored."""
        return [*self.journal.rows.values(), *self._other_rows]

    def ask(
        self,
        caller: Caller,
        function: Callable[[Claim], object],
        read: Callable[[object], Json],
        claims: Sequence[Claim],
    ) -> None:
        """Ask about those of these claims that have no answer yet."""
        journal = self.journal
        waiting = [claim for claim in claims if not journal.has_answer(claim.id)]
        if not waiting:
            logger.warning(
                "Every answer is in %s already, so this is the saved result. To run afresh, "
                "pass --fresh, or fresh=True to run.",
                journal.path,
            )
            return
        if saved := len(claims) - len(waiting):
            logger.warning("Resuming with %s answers saved in %s.", f"{saved:,}", journal.path)
        with progress_bar("Asking", len(waiting)) as bar:
            job = Job(function, read, journal, on_end=lambda row: bar.update())
            caller.ask(job, job.in_order(waiting))
            caller.wait()
        errors = [row["error"] for row in self.rows if "error" in row]
        if errors and len(errors) == len(self.rows):
            raise StopRun(f"Every call failed. {errors[0]}")

    def take_up(self, path: Path, reuse: Reuse, *, is_named: bool) -> None:
        """Fill the journal with the saved rows that are this run's own."""
        rows = self._own_rows(path, reuse, is_named=is_named)
        versions = Counter(row.get("version") or "unknown" for row in filter(is_answer, rows))
        del versions[self.record["version"]]
        if versions:
            self.record["inherited"] = dict(versions)
        matched, self._other_rows = _match(rows, self.claims)
        # The record goes first, with every row, so that a kill between the writes loses none.
        self._write_record(path, rows)
        self.journal.rows = matched
        self.journal.save()
        self._write_record(path, self._other_rows)

    def finish(self, path: Path) -> None:
        """Leave only predictions in the journal. An interrupted call is not a wrong answer."""
        interrupted = [row for row in self.journal.rows.values() if row.get("interrupted")]
        self._other_rows += interrupted
        self._write_record(path, self._other_rows)
        self.journal.forget(row["id"] for row in interrupted)

    def _own_rows(self, path: Path, reuse: Reuse, *, is_named: bool) -> list[Json]:
        """Read the rows that this run may keep, having moved any others aside or refused them."""
        rows, old_record = _read_run(path)
        version = self.record["version"]
        is_anothers = old_record.get("version", version) != version
        if is_anothers and not (any(map(is_answer, rows)) or is_named or reuse.fresh):
            _bring_back(path, version)  # as when a change that broke the agent is undone
            rows, old_record = _read_run(path)
        if not any(map(is_answer, rows)):
            # The cost of failures stays with the version that failed.
            return [] if reuse.fresh else [row for row in rows if row.get("version") == version]
        if reuse.fresh:
            _move_aside(path, f"Starting afresh, without the answers in {path}")
            return []
        if is_named and not _match(rows, self.claims)[0]:
            raise StopRun(
                f"{path} holds answers to another test set. Name another file, or pass --fresh."
            )
        foreign = _foreign_answers(rows, old_record, self.record)
        if reuse.resume or not foreign:
            return rows
        problem = _whose(path, foreign[0], old_record, self.record)
        if is_named or not old_record:
            raise StopRun(
                f"{problem}. Pass --fresh to start afresh, or --resume to keep them "
                "(fresh=True or resume=True to run), or name another file."
            )
        _move_aside(path, f"{problem}, so this run does not take them up")
        _bring_back(path, version)
        return _read_run(path)[0]

    def _write_record(self, path: Path, other_rows: list[Json]) -> None:
        content = {"record": self.record, "other_rows": other_rows}
        write_whole(record_path(path), json.dumps(content, indent=2, ensure_ascii=False) + "\n")


@contextmanager
def open_run(
    path: Path | None, claims: Sequence[Claim], record: Json, reuse: Reuse, *, is_named: bool
) -> Iterator[SavedRun]:
    """Hold a run's files for as long as the block lasts.

    Args:
        path: The journal, or None to save nothing.
        claims: The whole set of claims.
        record: The record of the system that is about to answer.
        reuse: What the user has said of saved answers.
        is_named: Whether the user chose the path. If so, another system's answers there are an
            error. Otherwise they are moved aside.
    """
    if path and path.suffix.lower() != ".jsonl":
        raise ClientError(f"A run is saved as JSON Lines, so name it {path.with_suffix('.jsonl')}.")
    was_saved = path is not None and path.exists()
    with Journal(path) as journal:
        run = SavedRun(journal, claims, record)
        if path:
            if not was_saved:  # whoever deleted the journal meant to start afresh
                record_path(path).unlink(missing_ok=True)
            run.take_up(path, reuse, is_named=is_named)
        try:
            yield run
        except (KeyboardInterrupt, StopRun):
            if saved := len(journal.answers()):
                logger.warning(
                    "Stopped, with %s of %s answers saved in %s. Run it again to go on.",
                    f"{saved:,}",
                    f"{len(claims):,}",
                    path,
                )
            raise
        else:
            if path:
                run.finish(path)
        finally:
            if path:
                journal.save(claim.id for claim in claims)


def sample(claims: Sequence[Claim], limits: Limits) -> list[Claim]:
    """Choose the claims to ask about, in a fixed random order if the run may stop short."""
    order = list(claims)
    if limits.limit or limits.budget:
        random.Random(0).shuffle(order)  # files are often sorted by label or date
    return order[: limits.limit]


def spending(rows: Sequence[Json]) -> Json:
    """Add up the calls behind these rows, failed ones too, and what they are known to have used."""
    return {
        name: round(sum(row.get(name, 0) for row in rows), 12)
        for name in ("calls", "unpriced_calls", *USAGE)
        if any(name in row for row in rows)
    }


def warn_of_failures(rows: Sequence[Json]) -> None:
    if errors := [row["error"] for row in rows if "error" in row]:
        logger.warning(
            "Failed on %s of %s claims, which count as wrong; running again retries them. %s",
            f"{len(errors):,}",
            f"{len(rows):,}",
            errors[0],
        )


def record_path(path: Path) -> Path:
    return path.with_suffix(".record.json")


def _read_run(path: Path) -> tuple[list[Json], Json]:
    """Read all of a run's rows, and its record if it has one."""
    rows = list(read_rows(path).values())
    if not record_path(path).exists():
        return rows, {}
    try:
        content = json.loads(record_path(path).read_bytes())
        known = set(map(json.dumps, rows))
        others = [row for row in content["other_rows"] if json.dumps(row) not in known]
        return rows + others, content["record"]
    except (ValueError, LookupError, TypeError):
        raise StopRun(f"{record_path(path)} is not a run's record. Delete it.") from None


def _made_by(row: Json, record: Json) -> bool:
    if "question_hash" in row:
        return row.get("version") == record["version"]
    # Release 1.1.0 noted only a model's name, or an agent's name and the hash of its one file.
    hashes = [digest[:8] for digest in record.get("code", {}).values()] or [None]
    has_more = record.get("params") or record.get("settings")
    return row.get("system") == record["system"] and hashes == [row.get("version")] and not has_more


def _foreign_answers(rows: list[Json], old_record: Json, record: Json) -> list[Json]:
    """Find the answers of other systems, apart from those that this one was told to inherit."""
    is_unchanged = old_record.get("version") == record["version"]
    inherited = old_record.get("inherited", {}) if is_unchanged else {}
    return [
        row
        for row in filter(is_answer, rows)
        if not _made_by(row, record) and (row.get("version") or "unknown") not in inherited
    ]


def _whose(path: Path, answer: Json, old_record: Json, record: Json) -> str:
    system = answer.get("system")
    if system != record["system"]:
        return f"{path} holds the answers of {system or 'a system that left no record'}"
    changed = ", ".join(differences(old_record, record)[:5]) if old_record else ""
    detail = f", which differs in {changed}" if changed else ""
    return f"{path} holds the answers of another version of {system}{detail}"


def _match(rows: list[Json], claims: Sequence[Claim]) -> tuple[dict[str, Json], list[Json]]:
    """Give each claim the row that answers the same question, under the claim's present id.

    Returns those rows by id, and the rows that are left.
    """
    by_question: dict[str, list[Json]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: not is_answer(row)):
        by_question[_question(row)].append(row)
    by_id = {row["id"]: row for row in reversed(rows)}
    matched: dict[str, Json] = {}
    # The same question may be asked twice, so rows that still have their claim's id go first.
    for needs_same_id in (True, False):
        for claim in (claim for claim in claims if claim.id not in matched):
            candidates = by_question[question_hash(claim)] or by_question[claim.text]
            if not claim.text and claim.id in by_id:  # the claim has been redacted
                candidates = by_question[_question(by_id[claim.id])]
            for row in candidates:
                if row["id"] == claim.id or not needs_same_id:
                    matched[claim.id] = row | {"id": claim.id}
                    candidates.remove(row)
                    break
    return matched, [row for left in by_question.values() for row in left]


def _question(row: Json) -> str:
    """Say what a row answers. Release 1.1.0 noted only the claim's text."""
    return row.get("question_hash") or row.get("claim", "")


def _move_aside(path: Path, reason: str) -> None:
    """Keep a run's files under a name that has its version, and leave its journal empty."""
    version = _read_run(path)[1].get("version", "earlier")
    suffixes = (f".{version}.jsonl" if n == 1 else f".{version}-{n}.jsonl" for n in count(1))
    aside = next(name for name in map(path.with_suffix, suffixes) if not name.exists())
    _move(path, aside)
    write_rows(path, [])
    logger.warning(
        "%s. They are kept in %s; to go on from them, pass it as --out, with --resume.",
        reason,
        aside,
    )


def _bring_back(path: Path, version: str) -> None:
    """Take up the run of this very version that was last moved aside, if there is one."""
    earlier = [
        file
        for file in path.parent.glob(f"*.{version}*.jsonl")
        if file.name.startswith(f"{path.stem}.{version}")
    ]
    if earlier:
        _move(max(earlier, key=lambda file: file.stat().st_mtime), path)


def _move(source: Path, target: Path) -> None:
    source.replace(target)
    if record_path(source).exists():
        record_path(source).replace(record_path(target))
