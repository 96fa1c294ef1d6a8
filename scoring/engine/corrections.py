"""A claim and its corrections are one claim. The ledger has a row for each version of it."""

from dataclasses import replace

import numpy as np

from scoring.arrays import Flags, Ints
from scoring.engine.ledger import Audit, Contest, Details, Ledger
from scoring.engine.ratings import NEVER, Ratings


def first_versions(replaces: Ints) -> Ints:
    """For each claim, the number of its first version, given the claim that each replaces or -1."""
    first = np.where(replaces >= 0, replaces, np.arange(len(replaces)))
    for _ in range(len(first).bit_length()):  # each step doubles the corrections followed
        first = first[first]
    return first


def earliest(times: Ints, first: Ints) -> Ints:
    """For each claim, the earliest of its versions' times."""
    least = np.full(len(first), NEVER)
    np.minimum.at(least, first, times)
    return least[first]


def merged_versions(ledger: Ledger, contest: Contest) -> tuple[Ledger, Contest]:
    """The ledger and the contest with each claim's versions made one.

    The version that the benchmark took last stands for them all. It has the votes on those that
    were candidates, the answers to those that were accepted, and the first one's times.
    """
    if not np.any(ledger.replaces >= 0):
        return ledger, contest
    first = first_versions(ledger.replaces)
    number = np.arange(len(first))
    accepted, nominated = contest.accepted_at < NEVER, contest.nominated_at < NEVER
    # The version that got furthest stands, and of those the latest. One key sorts by both.
    stage = np.select([accepted & nominated, accepted, nominated], [3, 2, 1], default=0)
    best = np.full(len(first), -1)
    np.maximum.at(best, first, stage * len(first) + number)
    standing = best[first] % len(first)

    def moved(rows: Ratings, versions: Flags) -> Ratings:
        return replace(rows, claim=np.where(versions, standing, number)[rows.claim])

    def since(times: Ints) -> Ints:
        return np.where(standing == number, earliest(times, first), NEVER)

    def in_any_version(flags: Flags) -> Flags:
        return np.isin(first, first[flags])

    def merged_audit(audit: Audit) -> Audit:
        answer_by = np.where(accepted, contest.accepted_at + audit.answer_window, NEVER)
        checks = audit.fact_checks
        return replace(
            audit,
            fact_checks=checks and checks._replace(verdicts=moved(checks.verdicts, accepted)),
            references=moved(audit.references, accepted),
            drawn=in_any_version(audit.drawn),
            answer_window=since(answer_by) - since(contest.accepted_at),
        )

    details = ledger.details
    one_ledger = replace(
        ledger,
        truth=moved(ledger.truth, accepted),
        votes=moved(ledger.votes, accepted | nominated),
        submitted_at=ledger.submitted_at[first],
        details=details and Details(moved(details.answers, accepted), details.reported),
    )
    one_contest = replace(
        contest,
        nominated_at=since(contest.nominated_at),
        accepted_at=since(contest.accepted_at),
        void_claims=in_any_version(contest.void_claims),
        audit=contest.audit and merged_audit(contest.audit),
    )
    return one_ledger, one_contest
