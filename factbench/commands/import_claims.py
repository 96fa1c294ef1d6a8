import argparse
import json
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

from benchmarks.models import Benchmark
from claims import limits
from claims.errors import InputError
from claims.formats.claim_files import CLAIM_COLUMNS, ClaimFile, read_claims
from claims.formats.problems import summarise
from claims.models import HOUSE, Agent
from factbench.commands.file_options import add_column_option, add_label_options, labels_of
from factbench.commands.memory import no_garbage_collection
from factbench.desk.importing import Options, as_published, import_claims


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="a published data set, ClaimReview, or any table")
    add("--agent", metavar="NAME", default=HOUSE, help="who submits them (the house agent)")
    add("--benchmark", metavar="SLUG", help="nominate them for this benchmark")
    add("--per-day", metavar="N", type=int, help="hold them as leads, and submit N each day")
    add("--ratings-as", metavar="NAME", default="", help="keep the file's verdicts as this agent's")
    add("--references", action="store_true", help="keep the verdicts as the benchmark's references")
    add_column_option(parser, "--column", CLAIM_COLUMNS, bare="claim")
    add_label_options(parser)
    add("--origin", metavar="NAME", default="", help="the data set or publisher to credit")
    add("--licence", metavar="ID", default="", help="the claims' licence, such as CC-BY-NC-4.0")
    add("--dry-run", action="store_true", help="show what would be stored, and store nothing")
    add("--json", action="store_true", help="print read, created, duplicates and refused")


@no_garbage_collection()
def run(options: argparse.Namespace) -> None:
    asked = _options(options)
    asked.check()
    columns, labels = dict(options.column), labels_of(options)
    file = read_claims(options.file, columns=columns, labels=labels, preview=options.dry_run)
    file = file.credited(options.origin, options.licence)
    with tqdm(total=len(file.claims), unit=" claims", disable=None, leave=False, delay=1) as bar:
        outcome = import_claims(
            file, options.file.name, asked, dry_run=options.dry_run, progress=bar.update
        )
    if options.dry_run:
        file, _ = as_published(file, asked)
    if options.json:
        unknown = [problem._asdict() for problem in outcome.unknown_verdicts]
        problems = [problem._asdict() for problem in file.problems]
        report = asdict(outcome) | {"unknown_verdicts": unknown, "problems": problems}
        print(json.dumps(report | (_preview(file) if options.dry_run else {})))
    elif options.dry_run:
        _show(file)
    if file.problems:
        raise InputError(f"nothing was imported. {summarise(file.problems, len(file.problems))}")
    if not options.json:
        print(f"{outcome} Nothing was stored." if options.dry_run else outcome)
    if outcome.unknown_verdicts:
        print(f"Left unrated: {summarise(outcome.unknown_verdicts)}", file=sys.stderr)
    for note in outcome.notes:
        print(note, file=sys.stderr)


def _preview(file: ClaimFile) -> dict[str, Any]:
    claims = [
        {
            "where": claim.where,
            "text": claim.text,
            **claim.details(),
            "dropped": dict(claim.dropped),
        }
        for claim in file.claims
    ]
    return {"claims": claims, "unusual": [row._asdict() for row in file.unusual()]}


def _show(file: ClaimFile) -> None:
    """Print each claim, and then the summaries, so that those stay on the screen."""
    lines = []
    for claim in file.claims:
        lines.append(f"{claim.where}: {claim.text}")
        lines += [f"    {name}: {value}" for name, value in claim.details().items()]
        lines += [f"    dropped {name}: {cell}" for name, cell in claim.dropped]
    if dropped := file.dropped():
        lines.append(f"Cells dropped: {', '.join(f'{n:,} of {c}' for c, n in dropped.items())}.")
    lines += [f"Unlike the rest: {row}" for row in file.unusual()]
    for line in lines:  # without the control characters that a terminal would obey
        print(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line))


def _options(options: argparse.Namespace) -> Options:
    for name in ("agent", "benchmark", "ratings_as"):
        limits.check_text(getattr(options, name) or "", f"--{name.replace('_', '-')}", 64)
    agent = Agent.objects.filter(name__iexact=options.agent).first()
    if agent is None:
        raise InputError(f"there is no agent called {options.agent}", field="--agent")
    benchmark = Benchmark.objects.filter(slug=options.benchmark).first()
    if options.benchmark is not None and benchmark is None:
        raise InputError(f"there is no benchmark called {options.benchmark}", field="--benchmark")
    return Options(
        agent=agent,
        benchmark=benchmark,
        per_day=options.per_day,
        ratings_as=options.ratings_as,
        references=options.references,
    )
