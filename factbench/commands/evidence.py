"""Index passages, search them, and write a retrieval run for a test set."""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict
from datetime import date
from functools import partial
from pathlib import Path

from claims.errors import InputError
from claims.formats.dates import read_date
from claims.formats.evidence import PASSAGE_COLUMNS, read_passages
from claims.formats.gold import GOLD_COLUMNS, read_gold
from claims.formats.items import GoldItem
from claims.formats.outputs import check_outputs, write_rows
from factbench.commands.file_options import add_column_option, add_library_option
from scoring.evidence.embeddings import DEFAULT_MODEL
from scoring.evidence.library import METHODS, Library
from scoring.metrics.progress import progress


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="{index,search,run,attach}")

    def action(name: str, work: Callable[[Namespace], None], summary: str) -> ArgumentParser:
        child = actions.add_parser(name, help=summary, description=summary)
        child.set_defaults(work=work)
        add_library_option(child, "the library's folder")
        child.add_argument("--json", action="store_true", help="print one JSON object")
        return child

    index = action("index", _index, "Add files of passages to a library, making it if need be")
    index.add_argument("files", type=Path, nargs="*", metavar="FILE")
    add_column_option(index, "--column", PASSAGE_COLUMNS)

    index.add_argument(
        "--embed",
        nargs="?",
        const=True,
        metavar="MODEL",
        help="embed them too, for dense and hybrid search (needs the ml extra); MODEL is any "
        "sentence-transformers model, and a multilingual one unless given",
    )

    attach = action("attach", _attach, "Serve a copy of a library on this machine's site")
    owner = attach.add_mutually_exclusive_group(required=True)
    owner.add_argument("--benchmark", metavar="SLUG")
    owner.add_argument("--test-set", metavar="SLUG")

    search = action("search", _search, "Find the passages that best match a text")
    search.add_argument("query", nargs="+")

    baseline = action("run", _run, "Search for each claim of a test set, and write the rankings")
    add = baseline.add_argument
    add_file = partial(add, type=Path, required=True, metavar="FILE")
    add_file("--gold", help="the test set")
    add_file("--out", help="for `factbench evaluate --retrieval`")
    add(
        "--before-claim",
        action="store_true",
        help="only passages published before each claim's date",
    )
    add_column_option(baseline, "--gold-column", GOLD_COLUMNS)

    for add in (search.add_argument, baseline.add_argument):
        add("--top", type=int, default=5, metavar="N", help="passages (default: 5)")
        add("--before", metavar="DATE", help="only passages published before this day")
        add("--method", choices=METHODS, help="hybrid if the library has embeddings, else bm25")


def run(options: Namespace) -> None:
    options.work(options)


def _index(options: Namespace) -> None:
    if not (options.files or options.embed):
        raise InputError("Give the files of passages, or --embed for those that are there.")
    library = Library(options.library, create=bool(options.files))
    columns = dict(options.column)
    passages = (item for path in options.files for item in read_passages(path, columns=columns))
    counts = asdict(library.add(progress(passages, "Indexing")))
    model = options.embed if isinstance(options.embed, str) else library.embeddings.model
    if model or options.embed:
        library.embed(model or DEFAULT_MODEL)
    if options.json:
        print(json.dumps(counts | {"passages": len(library)}))
        return
    words = {
        "repeated": "already there",
        "empty": "with no text, skipped",
        "undated": "with no clear date",
    }
    told = [f"{n:,} {words.get(kind, kind)}" for kind, n in counts.items() if n or kind == "added"]
    print(f"{'; '.join(told)}. Passages in {options.library}: {len(library):,}.")


def _attach(options: Namespace) -> None:
    from factbench.runtime import startup

    library = Library(options.library)
    with startup.database():
        from benchmarks.libraries import attach_library
        from benchmarks.models import Benchmark
        from benchmarks.testsets.models import TestSet

        kind, slug = (
            (TestSet, options.test_set) if options.test_set else (Benchmark, options.benchmark)
        )
        if not (owner := kind.objects.filter(slug=slug).first()):
            raise InputError(f"There is no {kind._meta.verbose_name} {slug}.")
        attach_library(owner, library)
    route = f"/api/v1/{'test-sets' if options.test_set else 'benchmarks'}/{slug}/evidence/"
    if options.json:
        print(json.dumps({"passages": len(library), "route": route}))
    else:
        print(f"Anyone can now search its {len(library):,} passages at {route}?q=…")


def _search(options: Namespace) -> None:
    library = Library(options.library)
    query, before = " ".join(options.query), _before(options)
    hits = library.search(query, top=options.top, before=before, method=options.method)
    if options.json:
        print(json.dumps({"results": [hit.to_json() for hit in hits]}, indent=2))
        return
    excerpt = textwrap.TextWrapper(96, initial_indent="   ", subsequent_indent="   ", max_lines=4)
    for rank, (passage, score) in enumerate(hits, 1):
        about = (f"id {passage.id}", f"score {score:.2f}", passage.published_on, passage.url)
        print(f"{rank}. {_one_line(' | '.join(map(str, filter(None, about))))}")
        print(excerpt.fill(_one_line(passage.text)))
    if not hits:
        limit = " --before also leaves out passages with no date." if options.before else ""
        print(f"No passage matches.{limit}")


def _run(options: Namespace) -> None:
    check_outputs([options.out], [options.gold])
    library, before = Library(options.library), _before(options)
    gold = read_gold(options.gold, columns=dict(options.gold_column))
    limits = [_claim_day(item, before) if options.before_claim else before for item in gold]
    rows = []
    for item, limit in zip(progress(gold, "Searching"), limits, strict=True):
        hits = library.search(item.claim, top=options.top, before=limit, method=options.method)
        evidence = [hit.to_json() for hit in hits]
        rows.append({"id": item.id or None, "claim": item.claim, "evidence": evidence})
    write_rows(options.out, rows)
    if options.json:
        print(json.dumps({"claims": len(rows), "out": str(options.out)}))
    else:
        print(f"Wrote {options.out}. Score it with:")
        print(f"  factbench evaluate --gold {options.gold} --retrieval {options.out}")


def _before(options: Namespace) -> date | None:
    return None if options.before is None else read_date(options.before)


def _claim_day(item: GoldItem, otherwise: date | None) -> date:
    if item.claimed_on:
        return min(date.fromisoformat(item.claimed_on), otherwise or date.max)
    if otherwise is None:
        raise InputError(
            f"The claim {item.claim[:60]!r} has no clear date; add --before for such claims."
        )
    return otherwise


def _one_line(text: str) -> str:
    """Replace with spaces the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
