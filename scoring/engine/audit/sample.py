"""What an audited benchmark hands the scorecard: the answers that count, and the references."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import Flags, Floats, Ints
from scoring.engine.audit.own_scores import with_own_scores
from scoring.engine.ledger import Audit, Contest, Details, Ledger, joined
from scoring.engine.ratings import NEVER, Ratings, latest
from scoring.engine.sorted_runs import run_ends, run_starts
from scoring.scorecard.classes import classify
from scoring.scorecard.sample import Answers, References

# Beside claims that came with a verdict, fewer than this would each carry too much of the board.
JUDGED_TO_STAND_FOR_OTHERS = 15


class Sample(NamedTuple):
    answers: Answers
    references: References


@dataclass(frozen=True)
class SampleRecord:
    """How a live sample came about. All but the first have an entry for each claim."""

    answered_at: Ints  # for each answer
    accepted_at: Ints
    answer_by: Ints
    judged_at: Ints  # when the latest reference in its standing class was made
    drawn: Flags
    blind: Flags  # it was judged before any rating of it was public

    def months(self, counted: Flags) -> NDArray[np.datetime64]:
        """The month, in UTC, in which each of the claims that count was accepted."""
        accepted_at = np.where(counted, self.accepted_at, 0).astype("datetime64[us]")
        return accepted_at.astype("datetime64[M]")

    def counts(self, claims: Flags) -> dict[str, int]:
        """What is published about the draw of these claims."""
        return {
            "drawn": int(np.sum(self.drawn & claims)),
            "judged_blind": int(np.sum(self.blind & claims)),
        }


def select(ledger: Ledger, contest: Contest) -> tuple[Ratings, Sample, SampleRecord]:
    """Give the ratings that count, revisions included, and the sample.

    Args:
        ledger: With each claim's versions made one, as `merged_versions` gives it.
        contest: The same, of an audited benchmark.
    """
    audit = contest.audit
    assert audit
    counted, answer_by = counted_claims(contest)
    ratings, answers, answered_at = answers_in_time(
        ledger, contest, counted=counted, until=answer_by
    )
    references, judged_at = _references(contest, audit, counted)
    if audit.own_scores:
        answers = with_own_scores(answers, references, audit.own_scores, ledger.reach)
        answered_at = np.pad(answered_at, (0, len(answers) - len(answered_at)))
    record = SampleRecord(
        answered_at=answered_at,
        accepted_at=contest.accepted_at,
        answer_by=answer_by,
        judged_at=judged_at,
        drawn=audit.drawn,
        blind=references.judged & _judged_blind(ledger.truth, audit.references, contest.closes_at),
    )
    return ratings, Sample(answers, references), record


def counted_claims(contest: Contest) -> tuple[Flags, Ints]:
    """For each claim of an audited benchmark: whether it counts, and when its window ends.

    A claim counts once its answer window has ended. One that staff withdrew in its window, or whose
    answer was already public, does not count.
    """
    audit = contest.audit
    assert audit
    accepted = (contest.accepted_at < NEVER) & ~contest.void_claims
    answer_by = np.minimum(contest.accepted_at + audit.answer_window, contest.closes_at)
    counted = accepted & (answer_by <= audit.as_of)
    counted &= (audit.withdrawn_at >= answer_by) & (audit.revealed_at > contest.accepted_at)
    return counted, answer_by


def answers_in_time(
    ledger: Ledger, contest: Contest, *, counted: Flags, until: Ints
) -> tuple[Ratings, Answers, Ints]:
    """The ratings that count, each agent's last answer to each claim, and when it gave that.

    Args:
        ledger: As for `select`.
        contest: The same.
        counted: For each claim, whether it is wanted.
        until: For each claim, the instant before which an answer must have been made.
    """
    audit = contest.audit
    assert audit

    def counts(rows: Ratings) -> Flags:
        in_time = rows.made_at < np.minimum(until, audit.revealed_at)[rows.claim]
        barred = np.isin(rows.organisation, [*audit.referee_organisations, *contest.uninvited])
        return counted[rows.claim] & in_time & ~barred & ~contest.void_agents[rows.agent]

    ratings = ledger.truth.take(counts(ledger.truth))
    details = ledger.details and ledger.details.take(counts(ledger.details.answers))
    return ratings, *_last_answers(ratings, details)


def _last_answers(ratings: Ratings, details: Details | None) -> tuple[Answers, Ints]:
    """Each agent's last word on each claim, which may be `unverifiable`, and when it was given."""
    last = latest(ratings)
    scores: dict[str, Floats] = {}
    if details and len(details.answers):
        last, scores = _with_details(last, details)
    answers = Answers.of(
        claim=last.claim,
        agent=last.agent,
        rating=last.value,
        agent_count=last.agent_count,
        scores=scores,
    )
    return answers, last.made_at


def _with_details(last: Ratings, details: Details) -> tuple[Ratings, dict[str, Floats]]:
    both = joined(last, details.answers)
    # Of two rows made at one instant the later one stands, and that is the one with the details.
    pair = both.claim * both.agent_count + both.agent
    order = np.lexsort((both.made_at, pair))
    standing = order[run_ends(run_starts(pair[order]))]
    scores = {}
    for name, values in details.reported.items():
        stated = np.append(np.full(len(last), np.nan), values)[standing]
        if not np.isnan(stated).all():
            scores[name] = stated
    return both.take(standing), scores


def _references(contest: Contest, audit: Audit, counted: Flags) -> tuple[References, Ints]:
    given = audit.references
    given = given.take(counted[given.claim] & ~contest.void_agents[given.agent])
    # Claims that came with a verdict, from a file or a feed, are judged whatever the referees do.
    # So they are no sample of the others, and each kind is weighted by itself.
    supplied = np.zeros(len(counted), dtype=bool)
    supplied[given.claim[given.made_at <= contest.accepted_at[given.claim]]] = True
    standing = latest(given.take(audit.drawn[given.claim]))
    standing = standing.take(np.argsort(standing.made_at, stable=True))
    passed_over = np.asarray(audit.passed_over_by) >= 0
    others_judged = np.unique(standing.claim[~supplied[standing.claim]])
    if supplied.any() and len(others_judged) < JUDGED_TO_STAND_FOR_OTHERS:
        passed_over = audit.drawn
    references = References.of(
        counted=counted,
        claim=standing.claim,
        rating=standing.value,
        passed_over=counted & passed_over & (audit.withdrawn_at == NEVER),
        arrived_at=contest.accepted_at,
        stratum=supplied.astype(np.int64),
    )
    agreeing = standing.take(classify(standing.value) == references.verdict[standing.claim])
    judged_at = np.zeros(len(counted), dtype=np.int64)
    np.maximum.at(judged_at, agreeing.claim, agreeing.made_at)
    return references, judged_at


def _judged_blind(truth: Ratings, given: Ratings, closes_at: int) -> Flags:
    """For each claim: whether no reference was made after a rating of it became public."""
    truth = truth.take(truth.made_at < closes_at)
    first_public = np.full(truth.claim_count, NEVER)
    np.minimum.at(first_public, truth.claim, truth.released_at)
    late = given.made_at >= first_public[given.claim]
    return np.bincount(given.claim[late], minlength=truth.claim_count) == 0
