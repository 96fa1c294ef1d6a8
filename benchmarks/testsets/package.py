"""Publishing a finished task as one citable ZIP file. `verification` reads it back."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from django.db import transaction
from django.utils import timezone

from benchmarks.downloads import FORMATS, latex_text
from benchmarks.testsets import standings
from benchmarks.testsets.grading import refresh_reports
from benchmarks.testsets.models import Package, TestSet
from benchmarks.testsets.runs import (
    WAITING,
    awaiting_staff,
    matched_answers,
    stored_results,
    stored_upload,
    take_turn_on,
)
from benchmarks.testsets.verification import FORMAT, MANIFEST
from claims.errors import InputError

README = """# {title}

The claims, gold, official runs and results of this task. Each phase has a folder:

| File | Holds |
| --- | --- |
| `items.jsonl` | The claims, as teams got them |
| `gold.jsonl` | The claims with their gold, in the order of the organisers' file |
| `runs/N.jsonl` | The answers of run number N |
| `results/N.jsonl` | Its result on each claim |
| `board.json` | Each run's rank, description and full report |
| `leaderboard.csv`, `.tex`, `.svg` | The leaderboard as a table and as a figure |

`factbench verify` on this ZIP file, or its folder, checks each file's hash and recomputes the
results and the leaderboard.

{phases}

## Citation

```bibtex
{citation}
```
"""


def obstacle(test_set: TestSet) -> str:
    """Say why a test set cannot have a package yet, or return a blank if it can."""
    if test_set.benchmark_id:
        return "Its claims can still be redacted, so cite its benchmark's package instead."
    if test_set.state != TestSet.State.CLOSED:
        return "It has not closed."
    if test_set.hidden_gold:
        return "Its gold is still hidden."
    if test_set.runs.filter(status__in=WAITING, created_at__lt=test_set.ends_at).exists():
        return "Some of its runs are still waiting to be scored."
    if failed := awaiting_staff(test_set):
        names = ", ".join(sorted(map(str, failed)))
        return f"Valid runs that would have a rank failed to be scored. Score them again: {names}."
    return ""


def phases_of(test_set: TestSet) -> list[TestSet]:
    """List the test sets in its package: itself, after its development phase if that is over."""
    earlier = test_set.development_set
    return [earlier, test_set] if earlier and not obstacle(earlier) else [test_set]


def publish_package(test_set: TestSet, *, publisher: str, url: str) -> Package:
    """Store a new version of a finished task's package.

    Args:
        test_set: The task, or its test phase.
        publisher: The site's name, for the citation.
        url: The address of the test set's page.
    """
    if reason := obstacle(test_set):
        raise InputError(reason)
    refresh_reports()
    number = test_set.packages.count() + 1
    package = Package(test_set=test_set, version=number, created_at=timezone.now())
    authors = [name.strip() for name in test_set.organisers.splitlines() if name.strip()]
    package.citation = _bibtex(package, authors, publisher, url)
    phases = phases_of(test_set)
    about = "\n\n".join(
        f"## {phase.slug}: {phase.title}\n\n{phase.description}\n\n"
        f"Licence: {phase.licence or 'not stated'}."
        for phase in phases
    )
    manifest: dict[str, Any] = {
        "$schema": "https://datapackage.org/profiles/2.0/datapackage.json",
        "name": test_set.slug.lower(),
        "title": test_set.title,
        "version": str(number),
        "created": package.created_at.isoformat(),
        "homepage": url,
        "contributors": [{"title": name} for name in authors or [publisher]],
        FORMAT: {"format": 2, "release": version("factbench"), "phases": list(map(_rules, phases))},
        "resources": [],
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:

        def add(path: str, text: str) -> None:
            data = text.encode()
            archive.writestr(path, data)
            name = path.lower().replace("/", "-")
            digest = hashlib.sha256(data).hexdigest()
            resource = {"name": name, "path": path, "bytes": len(data), "hash": f"sha256:{digest}"}
            manifest["resources"].append(resource)

        add("README.md", README.format(title=test_set, phases=about, citation=package.citation))
        add("CITATION.bib", package.citation + "\n")
        for phase in phases:
            for path, text in _files(phase):
                add(f"{phase.slug}/{path}", text)
        archive.writestr(MANIFEST, json.dumps(manifest, ensure_ascii=False, indent=2))
    package.data = content.getvalue()
    package.sha256 = hashlib.sha256(package.data).hexdigest()
    with transaction.atomic():
        take_turn_on(test_set)
        if test_set.packages.count() >= number:
            raise InputError("Somebody else has just published it.")
        package.save()
    return package


def _rules(test_set: TestSet) -> dict[str, Any]:
    names = "slug", "title", "licence", "headline", "averitec", "ev2r", "judge", "bertscore"
    rules = {name: getattr(test_set, name) for name in names}
    times = {"opens_at": test_set.opens_at, "ends_at": test_set.ends_at}
    return rules | {name: at.isoformat() if at else None for name, at in times.items()}


def _files(test_set: TestSet) -> Iterator[tuple[str, str]]:
    yield "items.jsonl", _lines(item.asked() for item in test_set.items.with_words().defer("gold"))
    yield "gold.jsonl", _lines(item.to_json() for item in test_set.gold())
    board = [row for row in standings.leaderboard(test_set) if row.is_entry]
    for run in (row.run for row in board):
        answers, _ = matched_answers(test_set, stored_upload(run), run.suffix, run.choices)
        yield f"runs/{run.number}.jsonl", _lines(_without(asdict(one), "where") for one in answers)
        results = (_without(result, "claim") for result in stored_results(run))
        yield f"results/{run.number}.jsonl", _lines(results)
    entries = [standings.about_run(row) | {"report": row.report} for row in board]
    yield "board.json", json.dumps(entries, ensure_ascii=False, indent=1)
    table = standings.table(test_set, board, test_set.headline)
    for suffix, (write, _) in FORMATS.items():
        yield f"leaderboard.{suffix}", write(table)


def _without(row: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name != key}


def _lines(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _bibtex(package: Package, authors: list[str], publisher: str, url: str) -> str:
    fields = {
        "author": " and ".join(map(latex_text, authors)) or f"{{{latex_text(publisher)}}}",
        "title": f"{{{latex_text(package.test_set.title)}}}",
        "year": package.created_at.year,
        "howpublished": latex_text(publisher),
        "note": f"Claims, gold, official runs and results. Version {package.version}",
        "url": url,
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@misc{{{package.test_set.slug}-v{package.version},\n{lines}}}"
