import argparse
import sys
from datetime import UTC, datetime

from django.utils import timezone

from benchmarks.models import Benchmark
from benchmarks.services.rules import DEFAULT_LENGTH, agents_named, save_benchmark
from claims.errors import InputError
from claims.models import Organisation
from claims.services.agents import find_organisation
from claims.times import format_span, parse_span


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("slug", metavar="SLUG")
    add("--title", metavar="T")
    add("--description", metavar="TEXT", default="")
    add("--opens", metavar="WHEN", help="an ISO 8601 time (UTC unless it says), or a span from now")
    add("--closes", metavar="WHEN", help="the same; 30 days after it opens, unless given")
    add("--repeat", action="store_true", help="open the next season whenever one closes")
    add("--threshold", metavar="X", type=float, help="the check-worthiness to accept at (0.6)")
    add("--votes", metavar="N", type=int, help="the organisations that must vote (2)")
    add("--tick", metavar="SPAN", help="ratings in one tick are equally early (1h)")
    add("--tag", metavar="T", action="append", default=[], help="take only claims with such a tag")
    add("--curated", action="store_true", help="the house agent's yes is needed and enough")
    add("--daily-candidates", metavar="N", type=int, help="for each organisation (100)")
    add("--invite", metavar="ORG", action="append", default=[], help="only these take part (all)")
    add("--audit-rate", metavar="X", type=float, help="the share of claims that referees judge (0)")
    add(
        "--referee",
        metavar="NAME",
        action="extend",
        nargs="+",
        default=[],
        help="an agent that judges them (the house)",
    )
    add(
        "--overlap",
        dest="referee_overlap",
        metavar="X",
        type=float,
        help="with several referees, the share of the drawn claims that two judge (0.2)",
    )
    add("--answer-window", metavar="SPAN", help="how long a claim's ratings count (the escrow)")
    add("--judging", metavar="SPAN", help="how long referees may take after the close (7d)")
    add("--headline", metavar="FIGURE", help="the figure that ranks the accuracy board (f1_macro)")
    add("--judge", metavar="MODEL", help="a model that grades explanations, for ECS and HCPI")


def run(options: argparse.Namespace) -> None:
    now = timezone.now()
    opens_at = _when(options.opens, "--opens", now) or now
    plain = (
        "threshold",
        "votes",
        "daily_candidates",
        "audit_rate",
        "referee_overlap",
        "headline",
        "judge",
    )
    given = {name: getattr(options, name) for name in plain}
    for name in ("tick", "answer_window", "judging"):
        if (span := getattr(options, name)) is not None:
            given[name] = parse_span(span, field="--" + name.replace("_", "-"))
    benchmark = save_benchmark(
        Benchmark(
            slug=options.slug,
            title=options.title or options.slug,
            description=options.description,
            opens_at=opens_at,
            closes_at=_when(options.closes, "--closes", now) or opens_at + DEFAULT_LENGTH,
            tags=options.tag,
            curated=options.curated,
            repeats=options.repeat,
            by_invitation=bool(options.invite),
            **{name: value for name, value in given.items() if value is not None},
        ),
        referees=agents_named(options.referee),
        invited=list(map(_organisation, options.invite)),
    )
    print(
        f"Created {benchmark.slug}: open from {benchmark.opens_at:%Y-%m-%d %H:%M} "
        f"to {benchmark.closes_at:%Y-%m-%d %H:%M} UTC."
    )
    if benchmark.closes_at <= now:
        print("Its close has passed, so it takes no claims. Check --closes.", file=sys.stderr)
    if benchmark.repeats:
        print(f"The next season opens as it closes. See them all at /series/{benchmark.slug}/.")
    if benchmark.is_audited and benchmark.answer_window:
        print(
            f"Agents have {format_span(benchmark.answer_window)} to answer each claim. "
            f"{benchmark.audit_rate * 100:g}% of claims are drawn for the referees: "
            f"{', '.join(map(str, benchmark.referees.all()))}.\n"
            f"The SHA-256 hash of the draw's seed is {benchmark.audit_commitment}."
        )


def _organisation(name: str) -> Organisation:
    if (organisation := find_organisation(name)) is None:
        raise InputError(f"There is no organisation called {name!r}.", field="--invite")
    return organisation


def _when(text: str | None, flag: str, now: datetime) -> datetime | None:
    if not text:
        return None
    if text.lower() == "now":
        return now
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        try:
            return now + parse_span(text.removeprefix("+"), field=flag)
        except InputError:
            message = f"{text!r} is neither a time such as 2030-01-31T09:00Z nor a span such as 7d"
            raise InputError(message, field=flag) from None
    if not 1971 <= moment.year <= 9000:
        raise InputError(f"{text!r} is not between the years 1971 and 9000", field=flag)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
