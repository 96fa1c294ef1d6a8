import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from signal import SIG_DFL, SIGINT, signal

from tqdm import tqdm

from benchmarks.testsets.verification import is_task_package, verify_task
from claims.errors import InputError
from factbench.commands.memory import no_garbage_collection
from factbench.opendata.checks.draw import check_draws
from factbench.opendata.checks.history import check_history
from factbench.opendata.checks.ledger import check_ledger
from factbench.opendata.checks.scores import check_scores
from factbench.opendata.checks.signatures import check_signatures
from factbench.opendata.package.reader import Package

OTHER_MODEL = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "export", type=Path, metavar="DIR", help="the folder or ZIP file of an export or a task"
    )
    parser.add_argument(
        "--previous",
        type=Path,
        metavar="DIR",
        help="an earlier export, none of whose rows may have been changed or dropped",
    )


@no_garbage_collection()
def run(options: argparse.Namespace) -> int:
    if is_task_package(path := options.export.expanduser()):
        if options.previous:
            raise InputError("--previous is for exports, and this is a task's package.")
        for finding in verify_task(path):
            print(finding)
        return 0
    package = Package(path)
    previous = Package(options.previous.expanduser()) if options.previous else None
    with (
        ProcessPoolExecutor(1, initializer=signal, initargs=(SIGINT, SIG_DFL)) as pool,
        tqdm(desc="Checking", total=1, leave=False, disable=None, bar_format="{desc}…"),
    ):
        records = pool.submit(_check_records, package, previous)
        try:
            compared, other_models = check_scores(package)
        except Exception:  # a fault in the records explains one in the scores, so it comes first
            tqdm.write(records.result())
            raise
    print(records.result())
    print(f"Scores: {compared:,} rows agree with the recomputation to 1e-6.")
    for advice in other_models:
        print(f"factbench verify: {advice}", file=sys.stderr)
    if other_models:
        return OTHER_MODEL
    print(f"Verified {package.about.title}.")
    return 0


@no_garbage_collection()
def _check_records(package: Package, previous: Package | None) -> str:
    """Check all but the scores. This runs in a process of its own, beside their check."""
    findings = [f"Hashes: {package.check_hashes()} files match datapackage.json."]
    rows, signed = check_ledger(package)
    findings.append(f"Ledger: {rows:,} rows are released and rightly marked.")
    findings.append(f"Signatures: {check_signatures(package, signed):,} hold.")
    if previous:
        kept = check_history(package, previous)
        findings.append(f"History: {kept:,} earlier rows are unchanged, listed redactions aside.")
    checked, waiting = check_draws(package, previous)
    findings.append(
        f"Draw: {checked:,} references agree with their seeds; {waiting:,} await theirs."
    )
    return "\n".join(findings)
