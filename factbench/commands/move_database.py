import argparse

from factbench.moving import move_database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "url", metavar="URL", help="an empty PostgreSQL database; stop `serve` first"
    )


def run(options: argparse.Namespace) -> None:
    rows = move_database(options.url)
    print(f"Copied {rows:,} rows. Set DATABASE_URL to that address, and keep the same home folder.")
