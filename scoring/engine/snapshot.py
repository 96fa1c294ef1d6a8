"""Turns the ledger's plain columns, from the database or an export, into the engine's input.

Claims are numbered in order of (submission time, id), and agents and organisations in order of
name, so that a database and its export give the same arrays.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from claims.drafts import REACH, UNVERIFIABLE, VERDICTS, VOTES
from scoring.arrays import Flags, Floats, Ints
from scoring.engine.corrections import earliest, first_versions
from scoring.engine.duplicates import earliest_in_ruled_group
from scoring.engine.ledger import (
    REPORTED,
    Audit,
    Contest,
    Details,
    FactChecks,
    Ledger,
    OwnScores,
    joined,
    submissions,
)
from scoring.engine.ratings import NEVER, Ratings

Columns = dict[str, NDArray[Any]]
Converter = Callable[[Sequence[Any]], NDArray[Any]]

UNRANKED = ("house", "imported", "baseline")
LARGEST_REACH = 1e15


class Rules(NamedTuple):
    slug: str
    closes_at: int
    tick: int
    as_of: int  # the instant that its scores stand for: the source's, unless it is final
    referee_organisations: Sequence[Any]  # their keys; none without an audit
    entrants: Sequence[Any]  # the keys of the organisations that may take part; none if all may
    headline: str  # blank in an export from before there was a choice
    judge: str  # blank for none


class Numbering(dict[Any, int]):
    """Numbers keys from 0, in the order in which they are first looked up."""

    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return self[key]


class Source(Protocol):
    """A ledger's tables. A key is whatever one of them holds to refer to a row of another."""

    def agents(self) -> Iterable[tuple[str, Any, str]]:
        """List each agent's name, key and kind."""

    def benchmarks(self) -> Mapping[Any, Rules]:
        """Give each benchmark's rules, by its key."""

    def organisation_names(self, keys: Iterable[Any]) -> list[str]: ...

    def read(self, table: str, *plain: str, **converters: Converter) -> Columns:
        """Read whole columns of a table, as arrays by name.

        Args:
            table: The table's name in an export.
            *plain: Columns of ids, flags, fractions or times. A blank time is NEVER.
            **converters: Other columns, each with the function that makes its array.
        """


@dataclass(frozen=True)
class Snapshot:
    """The engine's input, and what its numbers stand for."""

    ledger: Ledger
    contests: dict[str, Contest]  # by slug. A final benchmark's is as it was finalised
    ruled_at: Ints  # for each of the ledger's rulings
    claim_ids: list[str]
    claims_numbered: Converter
    agents: list[str]
    agent_ids: NDArray[Any]  # the source's keys
    organisations: list[str]

    def until(self, moment: int) -> Self:
        """Without the responses and rulings released later. Numbers and contests stay the same."""
        ledger, details = self.ledger, self.ledger.details
        voted, ruled = ledger.votes.released_at <= moment, self.ruled_at <= moment
        earlier = replace(
            ledger,
            truth=ledger.truth.take(ledger.truth.released_at <= moment),
            votes=ledger.votes.take(voted),
            importance=ledger.importance[voted],
            better_option=ledger.better_option[voted],
            rulings=ledger.rulings[ruled],
            details=details and details.take(details.answers.released_at <= moment),
        )
        return replace(self, ledger=earlier, ruled_at=self.ruled_at[ruled])


def read_snapshot(source: Source) -> Snapshot:
    """Read the engine's input from the database (`benchmarks.snapshot`) or from an export."""
    # Sorted here, not by the database, whose collation an export's reader would not share.
    agents = sorted(source.agents())
    agent_ids = [key for _, key, _ in agents]
    listed = source.read("claims", "id", "created_at")
    order = np.lexsort((listed["id"].astype(str), listed["created_at"]))
    ids = listed["id"][order].tolist()
    claim = _numbering(ids)
    any_claim = _numbering(ids, blank=True)
    agent = _numbering(agent_ids)
    seen = Numbering()  # the organisations, until they can be numbered by name
    author = {"agent": agent, "organisation": _looked_up_in(seen)}

    claims = source.read(
        "claims", "created_at", **author, id=claim, replaces=any_claim, reach=_reach
    )
    order = np.argsort(claims["id"])
    is_audited = any(rules.referee_organisations for rules in source.benchmarks().values())
    plain = ["created_at", "released_at", "truthiness", "importance"]
    converters = dict(author)
    if is_audited:
        plain += REPORTED
        converters["verdict"] = _numbering(VERDICTS, blank=True)
    responses = source.read(
        "responses",
        *plain,
        **converters,
        claim=claim,
        check_worthy=_numbering(VOTES, blank=True),
        better_option=any_claim,
    )
    organisations = source.organisation_names(seen)
    by_name = np.argsort(np.argsort(np.array(organisations, dtype=object)))

    def ratings(which: Flags, value: Floats) -> Ratings:
        return Ratings(
            claim=responses["claim"],
            agent=responses["agent"],
            organisation=by_name[responses["organisation"]],
            value=value,
            made_at=responses["created_at"],
            released_at=responses["released_at"],
            claim_count=len(ids),
            agent_count=len(agents),
        ).take(which)

    voted = responses["check_worthy"] >= 0
    rulings = source.read(
        "duplicate_rulings", "duplicate", "released_at", claim=claim, original=claim
    )
    ledger = Ledger(
        truth=ratings(~np.isnan(responses["truthiness"]), responses["truthiness"]),
        votes=ratings(voted, (responses["check_worthy"] != VOTES.index("decline")).astype(float)),
        importance=responses["importance"][voted],
        better_option=responses["better_option"][voted],
        submitter=claims["agent"][order],
        submitter_organisation=by_name[claims["organisation"][order]],
        submitted_at=claims["created_at"][order],
        replaces=claims["replaces"][order],
        reach=claims["reach"][order],
        rulings=np.column_stack([rulings["claim"], rulings["original"], rulings["duplicate"]]),
    )
    if is_audited:
        detailed = _is_detailed(responses)
        reported = {name: responses[name][detailed] for name in REPORTED}
        details = Details(ratings(detailed, responses["truthiness"]), reported)
        ledger = replace(ledger, details=details)
    unranked = np.array([kind in UNRANKED for _, _, kind in agents], dtype=bool)
    numbers = dict(zip(seen, by_name.tolist(), strict=True))
    house = np.array([kind == "house" for _, _, kind in agents], dtype=bool)
    contests = _read_contests(
        source, ledger, claims=ids, agents=agent_ids, organisations=numbers, unranked=unranked
    )
    if is_audited:
        withdrawn_at = _withdrawals(source, ledger, claims=ids, agent=agent, house=house)
        for rules in source.benchmarks().values():
            if audit := contests[rules.slug].audit:
                known = np.where(withdrawn_at <= rules.as_of, withdrawn_at, NEVER)
                contest = replace(contests[rules.slug], audit=replace(audit, withdrawn_at=known))
                ruled = ledger.rulings[rulings["released_at"] <= rules.as_of]
                contests[rules.slug] = _told_by_duplicates(replace(ledger, rulings=ruled), contest)
    return Snapshot(
        ledger=ledger,
        contests=contests,
        ruled_at=rulings["released_at"],
        claim_ids=ids,
        claims_numbered=claim,
        agents=[name for name, _, _ in agents],
        agent_ids=np.array(agent_ids),
        organisations=sorted(organisations),
    )


def _is_detailed(responses: Columns) -> Flags:
    """For each response: whether it is an answer that says more than its rating."""
    says_more = responses["verdict"] == VERDICTS.index(UNVERIFIABLE)
    for name in REPORTED:
        says_more |= ~np.isnan(responses[name])
    return says_more & (responses["verdict"] >= 0)


def _withdrawals(
    source: Source, ledger: Ledger, *, claims: list[str], agent: Converter, house: Flags
) -> Ints:
    """For each claim: when staff hid any version of it or redacted this one, or NEVER."""
    target = _looked_up_in(defaultdict(lambda: -1, zip(claims, count())))
    hides = source.read("hides", "released_at", target=target, agent=agent)
    redactions = source.read("redactions", "released_at", target=target)

    def first_release(rows: Columns) -> Ints:
        of_claims = _where(rows, rows["target"] >= 0)
        times = np.full(len(claims), NEVER)
        np.minimum.at(times, of_claims["target"], of_claims["released_at"])
        return times

    hidden_at = first_release(_where(hides, house[hides["agent"]]))
    hidden_at = earliest(hidden_at, first_versions(ledger.replaces))
    return np.minimum(hidden_at, first_release(redactions))


def _revelations(ledger: Ledger, references: Columns) -> Ints:
    """For each claim: when anyone could first copy an answer to any version of it, or NEVER."""
    times = np.full(len(ledger.replaces), NEVER)
    np.minimum.at(times, references["claim"], references["released_at"])
    np.minimum.at(times, ledger.truth.claim, ledger.truth.released_at)
    if ledger.details:
        np.minimum.at(times, ledger.details.answers.claim, ledger.details.answers.released_at)
    return earliest(times, first_versions(ledger.replaces))


def _told_by_duplicates(ledger: Ledger, contest: Contest) -> Contest:
    """Take a claim as revealed from the start if a duplicate's answer was public in its window.

    Only staff's rulings count, or agents could vote away the claims that they got wrong.
    """
    audit = contest.audit
    if not (audit and len(ledger.rulings)):
        return contest
    answer_by = contest.accepted_at + audit.answer_window
    is_told = earliest_in_ruled_group(ledger, audit.revealed_at) < answer_by
    revealed_at = np.where(is_told, 0, audit.revealed_at)
    return replace(contest, audit=replace(audit, revealed_at=revealed_at))


def _read_contests(
    source: Source,
    ledger: Ledger,
    *,
    claims: list[str],
    agents: list[Any],
    organisations: dict[Any, int],
    unranked: Flags,
) -> dict[str, Contest]:
    """Read each benchmark's contest. `claims` and `agents` are keys, in the engine's order."""
    claim_count = len(claims)
    claim, any_claim = _numbering(claims), _numbering(claims, blank=True)

    def moments(rows: Columns, name: str = "released_at") -> Ints:
        """For each claim, the earliest such time among the rows about it, or NEVER."""
        result = np.full(claim_count, NEVER)
        np.minimum.at(result, rows["claim"], rows[name])
        return result

    def read(table: str, *plain: str, **converters: Converter) -> Columns:
        return source.read(table, "released_at", *plain, **converters)

    benchmarks = source.benchmarks()
    benchmark, any_agent = _numbering(benchmarks), _numbering(agents, blank=True)
    tables = [
        read("nominations", benchmark=benchmark, claim=claim),
        read("acceptances", "answer_by", benchmark=benchmark, claim=claim),
        read("voids", benchmark=benchmark, claim=any_claim, void_agent=any_agent),
    ]
    # Any benchmark's reference gives its claim away, so those of others come too, as -1.
    any_benchmark = _looked_up_in(defaultdict(lambda: -1, zip(benchmarks, count())))
    references = read(
        "references",
        "created_at",
        "published_at",
        "truthiness",
        benchmark=any_benchmark,
        claim=claim,
        agent=_numbering(agents),
    )
    draws = source.read("draws", benchmark=benchmark, claim=claim, passed_over_by=any_agent)
    scored = read(
        "answer_scores",
        benchmark=benchmark,
        claim=claim,
        answered_by=any_agent,
        judge=_as_it_is,
        scores=_scores,
    )
    contests = {}
    for number, rules in enumerate(benchmarks.values()):
        nominations, acceptances, voids, own = (
            _where(rows, (rows["benchmark"] == number) & (rows["released_at"] <= rules.as_of))
            for rows in (*tables, references)
        )
        contest = Contest(
            closes_at=rules.closes_at,
            tick=rules.tick,
            nominated_at=moments(nominations),
            accepted_at=moments(acceptances),
            void_claims=np.isin(np.arange(claim_count), voids["claim"]),
            void_agents=np.isin(np.arange(len(agents)), voids["void_agent"]),
            unranked=unranked,
            voided_at=int(voids["released_at"][voids["void_agent"] >= 0].max(initial=0)),
        )
        if rules.entrants:
            others = organisations.keys() - rules.entrants
            contest = replace(contest, uninvited=tuple(organisations[key] for key in others))
        if rules.referee_organisations:
            referees = [organisations.get(key, -1) for key in rules.referee_organisations]
            drawn = _where(draws, draws["benchmark"] == number)
            passed_over_by = np.full(claim_count, -1)
            passed_over_by[drawn["claim"]] = drawn["passed_over_by"]
            audit = Audit(
                references=_verdicts(ledger, _where(own, own["published_at"] == NEVER)),
                fact_checks=_fact_checks(ledger, _where(own, own["published_at"] < NEVER)),
                drawn=np.isin(np.arange(claim_count), drawn["claim"]),
                passed_over_by=passed_over_by,
                revealed_at=_revelations(ledger, references),
                answer_window=moments(acceptances, "answer_by") - contest.accepted_at,
                referee_organisations=np.array(referees),
                as_of=rules.as_of,
                headline=rules.headline or Audit.headline,
                own_scores=_own_scores(_where(scored, scored["benchmark"] == number), rules),
            )
            refereeing = _with_referees(ledger, contest, referees)
            contest = replace(contest, audit=audit, unranked=unranked | refereeing)
        contests[rules.slug] = contest
    return contests


def _verdicts(ledger: Ledger, references: Columns) -> Ratings:
    return replace(
        ledger.truth,
        claim=references["claim"],
        agent=references["agent"],
        organisation=references["agent"],  # each referee counts alone
        value=references["truthiness"],
        made_at=references["created_at"],
        released_at=references["released_at"],
    )


def _fact_checks(ledger: Ledger, references: Columns) -> FactChecks | None:
    if not len(references["claim"]):
        return None
    return FactChecks(_verdicts(ledger, references), references["published_at"])


def _own_scores(rows: Columns, rules: Rules) -> OwnScores | None:
    """Collect the answers' scores, without grades from a judge that the benchmark has dropped."""
    is_current = (rows["judge"] == "") | (rows["judge"] == rules.judge)
    rows = _where(rows, is_current & (rows["released_at"] <= rules.as_of))
    if not len(rows["claim"]):
        return None
    order = np.argsort(rows["released_at"], stable=True)
    return OwnScores(
        claim=rows["claim"][order],
        agent=rows["answered_by"][order],
        is_graded=rows["judge"][order] != "",
        scores=rows["scores"][order],
    )


def _with_referees(ledger: Ledger, contest: Contest, organisations: list[int]) -> Flags:
    """The agents that submitted or voted for a referee's organisation, which has no rank."""
    votes = joined(submissions(ledger), ledger.votes)
    here = (contest.nominated_at[votes.claim] < NEVER) & (votes.made_at < contest.closes_at)
    agents = votes.agent[here & np.isin(votes.organisation, organisations)]
    return np.bincount(agents, minlength=votes.agent_count) > 0


def _where(rows: Columns, which: Flags) -> Columns:
    return {name: column[which] for name, column in rows.items()}


def _numbering(keys: Iterable[Any], *, blank: bool = False) -> Converter:
    """Make a converter from keys to their positions among these. A blank, if allowed, is -1."""
    numbers: dict[Any, int] = {None: -1, "": -1} if blank else {}
    numbers.update(zip(keys, count()))
    return _looked_up_in(numbers)


def _looked_up_in(numbers: Mapping[Any, int]) -> Converter:
    return lambda keys: np.array([numbers[key] for key in keys], np.int64)


def _as_it_is(cells: Sequence[str]) -> NDArray[Any]:
    return np.array(cells, dtype=object)


def _scores(cells: Sequence[str]) -> NDArray[Any]:
    parsed = [{name: float(score) for name, score in json.loads(cell).items()} for cell in cells]
    return np.array(parsed, dtype=object)


def _reach(cells: Sequence[str]) -> Floats:
    reach = np.full((len(cells), len(REACH)), np.nan)
    for row, cell in enumerate(cells):
        if cell != "{}":
            counts = json.loads(cell)
            if not all(0 <= value <= LARGEST_REACH for value in counts.values()):
                raise ValueError("an impossible reach")
            reach[row] = [counts.get(name, np.nan) for name in REACH]
    return reach
