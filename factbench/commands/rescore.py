import argparse

from benchmarks.services.acceptance import accept_claims
from benchmarks.services.rescore import rescore
from scoring.models import Publication


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rebuild", action="store_true", help="refit everything that is not final, changed or not"
    )


def run(options: argparse.Namespace) -> None:
    accepted = accept_claims(wait=True)
    published = rescore(wait=True, rebuild=options.rebuild)
    outcome = "Published" if published else "Nothing new to score; the site has"
    print(f"Accepted {accepted:,} claims. {outcome} {Publication.objects.get()} UTC.")
