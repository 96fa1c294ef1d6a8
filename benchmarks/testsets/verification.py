"""Recomputing a task's package from its gold and its runs. No Django."""

import csv
import hashlib
import io
import json
import lzma
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from claims.errors import InputError
from claims.formats.items import GoldItem, Prediction
from scoring.metrics.catalogue import AVERITEC, JUDGED, TITLES
from scoring.metrics.evaluation import evaluate
from scoring.metrics.meteor import Meteor
from scoring.metrics.runs import summarise

MANIFEST = "datapackage.json"
FORMAT = "factbench_task"  # the manifest's key that tells it from an export's
TOLERANCE = 1e-6
LARGEST_FILE = 2 * 2**30
_DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError)
# Per-claim results that only a model could give again.
_FROM_MODELS = {*JUDGED, "bertscore", "credit", "judge"}

Json = dict[str, Any]


def is_task_package(path: Path) -> bool:
    try:
        return FORMAT in json.loads(_read(path, MANIFEST))
    except (ValueError, TypeError, OSError, zipfile.BadZipFile):
        return False


def verify_task(path: Path) -> Iterator[str]:
    """Check a package's ZIP file or folder, and yield a line for each thing that was checked.

    Raises:
        InputError: At the first disagreement.
    """
    try:
        manifest = json.loads(_read(path, MANIFEST))
        if manifest[FORMAT]["format"] not in (1, 2):
            raise InputError(f"This package needs factbench {manifest[FORMAT]['release']}.")
        files = {resource["path"]: resource["hash"] for resource in manifest["resources"]}
        for name, digest in files.items():
            if f"sha256:{hashlib.sha256(_read(path, name)).hexdigest()}" != digest:
                raise InputError(f"{name} does not match its hash in {MANIFEST}.")
        yield f"Hashes: {len(files)} files match {MANIFEST}."

        def listed(name: str) -> bytes:
            if name not in files:
                raise InputError(f"{MANIFEST} does not list {name}.")
            return _read(path, name)

        has_own_intervals = manifest[FORMAT]["format"] == 1
        for rules in manifest[FORMAT]["phases"]:
            yield from _verify_phase(listed, rules, has_own_intervals=has_own_intervals)
        if has_own_intervals:
            yield "The intervals are release 1.1.0's, by the bootstrap, and were taken as recorded."
        yield f"Verified {manifest['title']}, version {manifest['version']}."
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"The package is malformed: {type(error).__name__}: {error}") from None


def _verify_phase(
    read: Callable[[str], bytes], rules: Json, *, has_own_intervals: bool
) -> Iterator[str]:
    slug = rules["slug"]

    def lines(name: str) -> list[Json]:
        return [json.loads(line) for line in read(f"{slug}/{name}").splitlines()]

    gold = [GoldItem.from_json(row) for row in lines("gold.jsonl")]
    asked = {row["id"]: row["claim"] for row in lines("items.jsonl")}
    _agree(asked, {item.id: item.claim for item in gold}, f"{slug}/items.jsonl")
    board = json.loads(read(f"{slug}/board.json"))
    averitec, recorded = rules["averitec"], set(_FROM_MODELS)
    if averitec:
        try:
            Meteor()
        except InputError as error:
            yield str(error)
            averitec, recorded = False, recorded | set(AVERITEC)
    trusted = set[str]()
    for entry in board:
        name, report = f"{entry['run']}.jsonl", entry["report"]
        answers = [Prediction.from_json(row) for row in lines(f"runs/{name}")]
        results = lines(f"results/{name}")
        fresh = evaluate(gold, answers, trust_grades=False, averitec=averitec).claims
        absent = report["intervals"].keys() - TITLES.keys()  # plug-ins not installed
        _agree(len(results), len(gold), f"{slug}/results/{name}: the number of lines")
        for line, (stored, again) in enumerate(zip(results, fresh, strict=True), 1):
            keys = stored.keys() - recorded - absent
            where = f"{slug}/results/{name}, line {line}"
            _agree({key: stored[key] for key in keys}, {key: again.get(key) for key in keys}, where)
        summary = summarise(results, headline=report.get("headline", rules["headline"]))
        where = f"{slug}/board.json, run {entry['run']}"
        for key in absent:
            summary[key] = fmean(result[key] for result in results if key in result)
        for key in report.keys() & (TITLES.keys() | absent):
            _agree(report[key], summary[key], f"{where}: {key}")
            if not has_own_intervals and key not in absent:
                ends = report["intervals"].get(key), summary["intervals"].get(key)
                _agree(*ends, f"{where}: intervals: {key}")
        trusted |= report["intervals"].keys() & (recorded | absent)
    _check_ranks(board, rules["headline"], read(f"{slug}/leaderboard.csv"), slug)
    yield f"{slug}: {len(board)} runs on {len(gold):,} claims, and their ranks, agree to 1e-6."
    if trusted:
        titles = ", ".join(sorted(TITLES.get(key, key) for key in trusted))
        yield f"{slug}: each claim's {titles} was taken as recorded, and only averaged again."


def _check_ranks(board: list[Json], headline: str, table: bytes, slug: str) -> None:
    def score(entry: Json) -> float | None:
        return entry["report"].get(headline) if entry["ranked"] else None

    scores = [value for entry in board if (value := score(entry)) is not None]
    rows = list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"), newline="")))
    _agree([int(row["run"]) for row in rows], [one["run"] for one in board], f"{slug}: the runs")
    for entry, row in zip(board, rows, strict=True):
        own = score(entry)
        rank = None if own is None else 1 + sum(other > own for other in scores)
        _agree(entry["rank"], rank, f"{slug}/board.json, run {entry['run']}: rank")
        wanted = {key: entry["report"][key] for key in entry["report"]["intervals"] if key in row}
        shown = {key: float(row[key]) if row[key] else None for key in ("rank", *wanted)}
        _agree(shown, wanted | {"rank": rank}, f"{slug}/leaderboard.csv, run {entry['run']}")


def _agree(stored: Any, again: Any, where: str) -> None:
    if isinstance(stored, dict) and isinstance(again, dict):
        for key in sorted(stored.keys() | again.keys()):
            _agree(stored.get(key), again.get(key), f"{where}: {key}")
    elif isinstance(stored, list) and isinstance(again, list) and len(stored) == len(again):
        for one, other in zip(stored, again, strict=True):
            _agree(one, other, where)
    elif stored != again:
        numbers = isinstance(stored, float) and isinstance(again, float)
        if not numbers or not math.isclose(stored, again, abs_tol=TOLERANCE):
            raise InputError(f"{where} is {stored!r:.80}, but should be {again!r:.80}.")


def _read(path: Path, name: str) -> bytes:
    """A file of the package, from its folder or its ZIP file."""
    with suppress(OSError, KeyError, RuntimeError, EOFError, *_DAMAGED):
        if path.is_dir():
            if (file := (path / name).resolve()).is_relative_to(path.resolve()):
                return file.read_bytes()
        else:
            with zipfile.ZipFile(path) as archive:
                if archive.getinfo(name).file_size <= LARGEST_FILE:
                    return archive.read(name)
    raise InputError(f"{name} is missing, damaged or over 2 GiB.")
