"""The released ledger as arrays: what the server, `verify` and `practice` hand to the engine."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from claims.drafts import EFFORT
from scoring.arrays import Flags, Floats, Ints
from scoring.engine.ratings import COLUMNS, NEVER, Ratings
from scoring.scorecard.figures import DEFAULT_HEADLINE

REPORTED = ("confidence", *EFFORT)


@dataclass(frozen=True)
class Details:
    """The answers that say more than a rating does: `unverifiable`, a confidence or an effort.

    Only the scorecard reads them. Those with a value are in `Ledger.truth` as well.
    """

    answers: Ratings  # the value is NaN for unverifiable
    reported: dict[str, Floats]  # each of REPORTED, for each answer; NaN where it gave none

    def take(self, which: Flags) -> "Details":
        reported = {name: values[which] for name, values in self.reported.items()}
        return Details(self.answers.take(which), reported)


@dataclass(frozen=True)
class Ledger:
    """The released claims, ratings and votes. Claims are numbered from 0, oldest first."""

    truth: Ratings  # `unverifiable` is no rating, and is left out
    votes: Ratings  # from responses: 1 or 0. The engine adds each submitter's own `yes`
    importance: Floats  # for each vote; NaN where none was given
    better_option: Ints  # for each vote: the claim that it names, or -1
    submitter: Ints  # for each claim, as are the next four
    submitter_organisation: Ints
    submitted_at: Ints
    replaces: Ints  # the claim that it corrects, or -1
    reach: Floats  # claims × `claims.drafts.REACH`; NaN where unknown
    rulings: Ints  # staff's, oldest first: rows of (claim, older claim, 1 if duplicates else 0)
    details: Details | None = None  # read only where a benchmark is audited


class OwnScores(NamedTuple):
    """Scores of answers' evidence and explanations: one entry for each scoring, oldest first."""

    claim: Ints
    agent: Ints  # -1 for what a skipped claim scores
    is_graded: Flags  # whether the benchmark's judge gave them
    scores: NDArray[Any]  # a dict for each, by the name of the figure


class FactChecks(NamedTuple):
    """Verdicts that fact-checkers published after the benchmark had accepted the claims."""

    verdicts: Ratings  # NaN for unverifiable
    published_at: Ints  # for each verdict


@dataclass(frozen=True)
class Audit:
    """What an audited benchmark adds to its contest."""

    references: Ratings  # its referees' released verdicts, revisions included; NaN: unverifiable
    drawn: Flags  # for each claim whose answer window has ended
    revealed_at: Ints  # for each claim: when a rating or reference of it was first public, or NEVER
    answer_window: Ints | int  # for each claim, or one for all
    referee_organisations: Ints
    as_of: int  # a claim counts if its answer window has ended by then
    headline: str = DEFAULT_HEADLINE  # the figure that ranks the accuracy board
    withdrawn_at: Ints | int = NEVER  # for each claim: when staff hid or redacted it
    passed_over_by: Ints | int = -1  # for each claim: a referee who left it and went on, or -1
    own_scores: OwnScores | None = None
    fact_checks: FactChecks | None = None  # which are not among `references`


@dataclass(frozen=True)
class Contest:
    """One benchmark's part of the ledger, and the rules that its scores depend on."""

    closes_at: int  # a response counts if it was made strictly before this
    tick: int
    nominated_at: Ints  # for each claim: when it became a candidate, or NEVER
    accepted_at: Ints  # for each claim, or NEVER
    void_claims: Flags  # for each claim
    void_agents: Flags  # for each agent
    unranked: Flags  # for each agent: the house, imported and baseline agents
    audit: Audit | None = None
    voided_at: int = 0  # when an agent was last voided
    uninvited: tuple[int, ...] = ()  # organisations that have no part in it


def submissions(ledger: Ledger) -> Ratings:
    """Each claim's submission as its submitter's `yes`, public at once."""
    return replace(
        ledger.votes,
        claim=np.arange(len(ledger.submitter)),
        agent=ledger.submitter,
        organisation=ledger.submitter_organisation,
        value=np.ones(len(ledger.submitter)),
        made_at=ledger.submitted_at,
        released_at=ledger.submitted_at,
    )


def joined(*parts: Ratings) -> Ratings:
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in COLUMNS
    }
    return replace(parts[0], **columns)


def unseconded(submitted: Ratings, votes: Ratings) -> Flags:
    """For each claim: whether its submission is the only vote of the submitter's organisation."""
    organisation = np.full(votes.claim_count, -1)
    organisation[submitted.claim] = submitted.organisation
    alone = organisation >= 0
    alone[votes.claim[votes.organisation == organisation[votes.claim]]] = False
    return alone
