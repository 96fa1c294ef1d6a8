"""The `factbench` command. Each subcommand is a module in `factbench.commands`."""

import argparse
import errno
import io
import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib import import_module
from importlib.metadata import version
from typing import NamedTuple, NoReturn

from claims.errors import Busy, InputError
from factbench.client import ClientError

OUT_OF_MEMORY = 4  # an exit status of its own, since 1 from `verify` says that the data is wrong


class Command(NamedTuple):
    summary: str
    needs_database: bool = False


COMMANDS = {
    "serve": Command("Run the site, admin, API, worker and scheduler in one process"),
    "score": Command("Infer truth and skill from a file of ratings"),
    "evaluate": Command("Score an agent, a model or their predictions against a gold test set"),
    "create_agent": Command("Create an agent and print its token", needs_database=True),
    "create_benchmark": Command("Create a benchmark", needs_database=True),
    "import_claims": Command("Submit a file's claims", needs_database=True),
    "discover": Command(
        "Put leads from a file, feed or page on the curation desk", needs_database=True
    ),
    "rescore": Command("Run acceptance and scoring now", needs_database=True),
    "export": Command("Write all released data as an open data package", needs_database=True),
    "verify": Command("Check an export's hashes and recompute its scores"),
    "practice": Command("Try an agent offline and see the points it would have earned"),
    "mcp": Command("Let a tool-using assistant take part, over the Model Context Protocol"),
    "baseline": Command("Run a baseline agent"),
    "evidence": Command("Index and search an evidence library"),
    "move_database": Command("Copy the embedded database to PostgreSQL", needs_database=True),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def main(arguments: Sequence[str] | None = None) -> int:
    # The engine's matrices are narrow, so further BLAS threads only spin, and slow the rest.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Redirected output is in a legacy code page on Windows, which lacks most of the world's text.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    name, *rest = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help") or (name == "help" and not rest):
        print(_help())
        return 0
    if name == "--version":
        print(version("factbench"))
        return 0
    complain = partial(print, f"factbench {name}:", file=sys.stderr)
    try:
        return _run(name, rest)
    except (InputError, Busy, ClientError) as error:
        complain(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (MemoryError, ImportError, OSError, RuntimeError) as error:
        if _is_out_of_memory(error):
            complain("out of memory. Free some, or use a larger machine.")
            return OUT_OF_MEMORY
        if not isinstance(error, OSError):
            raise
        where = f"{error.filename}: " if error.filename else ""
        complain(f"{where}{error.strerror or error}")
    except KeyboardInterrupt:
        return 130
    return 1


def _is_out_of_memory(error: Exception) -> bool:
    """Whether an error comes of too little memory, even in a library, a thread or a child."""
    no_memory = isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
    signs = "failed to map segment|can't start new thread|terminated abruptly"
    return no_memory or bool(re.search(signs, str(error)))


def _run(name: str, arguments: list[str]) -> int:
    if name == "help" and arguments[0] in COMMANDS:
        name, arguments = arguments[0], ["--help"]
    if name in COMMANDS and not COMMANDS[name].needs_database:
        return _run_product_command(name, arguments)

    # Imported late, so that commands with no database start without Django.
    from factbench.runtime import startup

    if name not in COMMANDS:
        return startup.run_django_command(name, arguments, list(COMMANDS))
    with startup.database(migrate=not {"-h", "--help"} & set(arguments)):
        return _run_product_command(name, arguments)


def _run_product_command(name: str, arguments: list[str]) -> int:
    module = import_module(f"factbench.commands.{name}")
    parser = Parser(prog=f"factbench {name}", description=COMMANDS[name].summary + ".")
    module.add_arguments(parser)
    options = parser.parse_args(arguments)
    with nullcontext() if name == "serve" else _saying_what_is_read():
        return module.run(options) or 0


@contextmanager
def _saying_what_is_read() -> Iterator[None]:
    """Print the readers' log, which gives each file's format and columns, and any warnings."""
    log, handler = logging.getLogger("claims.formats"), logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
        log.propagate = True


def _help() -> str:
    commands = "\n".join(f"  {name:18}{command.summary}" for name, command in COMMANDS.items())
    return (
        f"usage: factbench COMMAND [options]\n\nCommands:\n{commands}\n\n"
        "`factbench COMMAND --help` gives a command's options. Django's own commands work too:\n"
        "migrate, createsuperuser, changepassword, check, shell and the rest."
    )
