"""Random stories of an audited benchmark, and what must hold at the end of every one.

The story keeps its own plain account of the claims, and checks the site against that. All its
claims and agents are made up.
"""

import random
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from statistics import fmean
from uuid import UUID

import pytest
from django.utils import timezone
from scipy.cluster.hierarchy import DisjointSet
from scipy.stats import binom

from benchmarks.services.acceptance import accept_claims
from benchmarks.services.rescore import rescore
from benchmarks.services.rules import save_benchmark, void
from claims.models import Claim
from claims.services.moderation import redact, rule_on_duplicate
from factbench.cli import main
from tests.world import Caller, house, join, open_benchmark, sweep

PATH = "benchmarks/winter/"
STEPS = 50


@dataclass(eq=False)
class Fact:
    """One claim, in all its versions."""

    author: Caller
    truth: str
    versions: list[str]
    asked: list[str] = field(default_factory=list)  # the versions that the benchmark accepted
    answer_by: datetime | None = None
    void: bool = False
    told_by_a_duplicate: bool = False
    hidden_at: datetime | None = None
    redacted_at: dict[str, datetime] = field(default_factory=dict)

    @property
    def counts(self):
        if not self.asked or self.void or self.told_by_a_duplicate:
            return False
        withdrawals = [self.hidden_at, self.redacted_at.get(self.asked[-1])]
        return not any(at and at < self.answer_by for at in withdrawals)


def opposite(verdict):
    return "false" if verdict == "true" else "true"


class Story:
    def __init__(self, seed, clock, folder, **rules):
        self.random, self.clock, self.folder = random.Random(seed), clock, folder
        self.house, self.author, self.voter = house(), join("author"), join("voter")
        self.perfect, self.careless, self.snoop = map(join, ("perfect", "careless", "snoop"))
        self.referees = [self.house, join("referee")]
        self.benchmark = save_benchmark(
            open_benchmark(seed=f"{seed:064}", **rules),
            referees=[referee.agent for referee in self.referees],
        )
        self.facts, self.by_version = [], {}
        self.rulings = {}  # the latest on each pair of facts
        self.slips = {}  # the wrong verdicts that stand, by referee and fact
        self.guesses = defaultdict(list)  # by clue: whether each of the snoop's was right
        self.texts = (f"Made-up claim {number}." for number in range(10**6))
        self.exports = []

    def play(self):
        weights = {
            self.submit: 5,
            self.import_file: 0.3,
            self.correct: 5,
            self.vote: 4,
            self.hide: 1,
            self.redact: 1,
            self.void: 1,
            self.rule: 1,
            self.rate_early: 2,
            self.judge: 3,
            self.revise: 1,
            self.wait: 3,
            self.export: 0.2,
        }
        self.import_file()
        for step in self.random.choices(list(weights), list(weights.values()), k=STEPS):
            step()
        self.close()

    def add(self, fact):
        self.facts.append(fact)
        self.by_version[fact.versions[0]] = fact

    def any_fact(self):
        return self.random.choice(self.facts[-16:])

    def any_version(self):
        fact = self.any_fact()
        return fact, self.random.choice(fact.versions)

    def submit(self):
        author = self.random.choice([self.house, self.author])
        truth = self.random.choice(["true", "false"])
        self.add(Fact(author, truth, [author.submit(next(self.texts))]))

    def import_file(self):
        """Sorted by verdict, with a column that repeats the verdict."""
        rows = [(next(self.texts), truth) for truth in ("false", "true") for _ in range(12)]
        tags = {"true": "Verified", "false": "Fake news"}
        lines = [f"{text},{truth},{tags[truth]}" for text, truth in rows]
        (file := self.folder / "labelled.csv").write_text(
            "\n".join(["claim,verdict,category", *lines])
        )
        assert main(["import_claims", str(file), "--benchmark", "winter", "--references"]) == 0
        ids = dict(Claim.objects.values_list("text", "id"))
        for text, truth in self.random.sample(rows, len(rows)):
            self.add(Fact(self.house, truth, [str(ids[text])]))
        batch = {str(ids[text]) for text, _ in rows}
        listed = [
            row["id"] for row in self.snoop.all("claims/", page_size=1000) if row["id"] in batch
        ]
        for place, claim in enumerate(listed):
            self.guess("position", claim, "false" if place < len(rows) / 2 else "true")

    def guess(self, clue, claim, verdict):
        self.guesses[clue].append(verdict == self.by_version[claim].truth)

    def correct(self):
        fact = self.any_fact()
        fact.versions.append(fact.author.submit(next(self.texts), replaces=fact.versions[-1]))
        self.by_version[fact.versions[-1]] = fact
        if fact.asked and fact.author is self.house and timezone.now() < fact.answer_by:
            fact.asked.append(fact.versions[-1])

    def vote(self):
        voter = self.house if self.benchmark.curated else self.voter
        waiting = voter.all(f"{PATH}candidates/", unanswered="true", page_size=1000)
        if votes := [
            {"claim": claim["id"], "check_worthy": "yes"}
            for claim in sorted(waiting, key=lambda claim: claim["text"])
            if self.random.random() < 0.7
        ]:
            voter.create("responses/", votes)
        self.answer()

    def hide(self):
        fact, version = self.any_version()
        fact.author.create("hides/", {"target": version, "reason": "A slip."})
        if fact.author is self.house or self.random.random() < 0.5:
            self.house.create("hides/", {"target": version, "reason": "Abuse."})
            fact.hidden_at = fact.hidden_at or timezone.now()

    def redact(self):
        fact, version = self.any_version()
        if version not in fact.redacted_at:
            redact(target=UUID(version), reason="Privacy.")
            fact.redacted_at[version] = timezone.now()

    def void(self):
        fact, version = self.any_version()
        if not fact.void:
            void(benchmark=self.benchmark, target=Claim.objects.get(id=version), reason="Vague.")
            fact.void = True

    def rule(self):
        (one, first), (other, second) = self.any_version(), self.any_version()
        if one is not other:
            pair = tuple(Claim.objects.filter(id__in=[first, second]))
            self.rulings[frozenset([one, other])] = duplicate = self.random.random() < 0.7
            rule_on_duplicate(claims=pair, duplicate=duplicate)

    def rate_early(self):
        """Any version, accepted or not. A copier would love this answer."""
        for _ in range(3):
            fact, version = self.any_version()
            self.perfect.rate(version, fact.truth)

    def answer(self):
        """Every agent answers its whole queue. The voter rates nothing, so it is served all."""
        accept_claims()
        copyable = self.with_public_answers()
        for claim in self.voter.all(f"{PATH}claims/", unanswered="true", page_size=1000):
            fact, answer_by = (
                self.by_version[claim["id"]],
                datetime.fromisoformat(claim["answer_by"]),
            )
            assert fact.answer_by in (None, answer_by), "A claim got a second window."
            fact.answer_by, fact.asked = answer_by, fact.asked or [claim["id"]]
            assert claim["id"] == fact.asked[-1]
            assert fact not in copyable, "An answer could be copied."
        for agent, verdict_on in (
            (self.perfect, lambda claim: self.by_version[claim["id"]].truth),
            (self.careless, self.careless_verdict),
            (self.snoop, self.snooping_verdict),
        ):
            queue = agent.all(f"{PATH}claims/", unanswered="true", page_size=1000)
            facts = [self.by_version[claim["id"]] for claim in queue]
            assert len(set(facts)) == len(facts), "Two versions of one claim were served."
            queue.sort(key=lambda claim: claim["text"])
            if queue:
                agent.create(
                    "responses/", [{"claim": c["id"], "verdict": verdict_on(c)} for c in queue]
                )

    def careless_verdict(self, claim):
        truth = self.by_version[claim["id"]].truth
        return truth if self.random.random() < 0.75 else opposite(truth)

    def snooping_verdict(self, claim):
        """It reads all that is served but the claims' texts."""
        verdict = "true" if "verified" in claim["tags"] else "false"
        self.guess("tags", claim["id"], verdict)
        return verdict

    def with_public_answers(self):
        served = [*self.voter.all("responses/", page_size=1000), *self.references()]
        return {self.by_version[row["claim"]] for row in served if row["verdict"]}

    def references(self):
        return self.snoop.all(f"{PATH}references/", page_size=1000)

    def give(self, referee, verdicts):
        if verdicts:
            referee.create(f"{PATH}references/", [{"claim": c, "verdict": v} for c, v in verdicts])

    def judge(self):
        self.work_through(self.random.choice(self.referees), most=self.random.randint(1, 6))

    def work_through(self, referee, most=None):
        verdicts = []
        for claim in referee.all(f"{PATH}audit/", page_size=1000)[:most]:
            fact = self.by_version[claim["id"]]
            assert not (fact.void or fact.hidden_at or claim["id"] in fact.redacted_at)
            if slips := self.random.random() < 0.4:
                self.slips[referee, fact] = claim["id"]
            verdicts.append((claim["id"], opposite(fact.truth) if slips else fact.truth))
        self.give(referee, verdicts)

    def revise(self):
        if self.slips:
            (referee, _), claim = self.slips.popitem()
            self.give(referee, [(claim, self.by_version[claim].truth)])

    def wait(self):
        for _ in range(self.random.randint(1, 3)):
            self.answer()
            self.clock.advance(hours=7)
        rescore()

    def export(self):
        self.answer()
        self.exports.append(self.folder / f"export-{len(self.exports)}")
        assert main(["export", "--out", str(self.exports[-1])]) == 0
        previous = ["--previous", str(self.exports[-2])] if self.exports[1:] else []
        assert main(["verify", str(self.exports[-1]), *previous]) == 0

    def close(self):
        """The referees finish, and mend their slips only as the benchmark is about to be final."""
        self.vote()
        for referee in self.referees:
            self.work_through(referee)
        # Claims that were hidden after their window are in no queue, and still count.
        late = [fact for fact in self.facts if fact.counts and (fact.hidden_at or fact.redacted_at)]
        self.give(self.house, [(fact.asked[-1], fact.truth) for fact in late])
        self.clock.traveller.move_to(self.benchmark.closes_at + timedelta(hours=20))
        while self.slips:
            self.revise()
        for hours in (5, 20):
            self.clock.advance(hours=hours)
            sweep()
        self.export()
        self.mark_those_told_by_duplicates()

    def mark_those_told_by_duplicates(self):
        groups = DisjointSet(self.facts)
        for pair in filter(self.rulings.get, self.rulings):
            groups.merge(*pair)
        for row in (*self.voter.all("responses/", page_size=1000), *self.references()):
            answered, at = self.by_version[row["claim"]], datetime.fromisoformat(row["released_at"])
            for fact in groups.subset(answered) - {answered}:
                if row["verdict"] and fact.asked and at < fact.answer_by:
                    fact.told_by_a_duplicate = True

    def recomputed(self, agent):
        """Accuracy and macro F1, from the latest references and the last answers in time."""
        references, answers = {}, {}
        for row in self.references():  # oldest first
            references[self.by_version[row["claim"]], row["agent"]] = row["verdict"]
        for row in self.snoop.all("responses/", agent=agent, page_size=1000):
            fact = self.by_version[row["claim"]]
            if (
                row["claim"] in fact.asked
                and datetime.fromisoformat(row["created_at"]) < fact.answer_by
            ):
                answers[fact] = row["verdict"]
        pairs = []
        for fact in filter(lambda fact: fact.counts, self.facts):
            [reference] = {said for (about, _), said in references.items() if about is fact}
            pairs.append((reference, answers.get(fact)))
        f1 = [
            2 * pairs.count((verdict, verdict)) / sum(pair.count(verdict) for pair in pairs)
            for verdict in ("true", "false")
        ]
        return fmean(reference == answer for reference, answer in pairs), fmean(f1)


RULES = [
    {"audit_rate": 1, "curated": True},
    {"audit_rate": 1, "answer_window": timedelta(hours=40)},
    {"audit_rate": 0.6, "answer_window": timedelta(hours=10)},
]


@pytest.mark.parametrize("seed", [0, 1, 2, 13])  # in the last, a duplicate gives a claim away
def test_the_result_is_right_and_the_answers_stay_secret(db, clock, tmp_path, seed):
    story = Story(seed, clock, tmp_path, **RULES[seed % len(RULES)])
    story.play()

    board = story.snoop.read(f"{PATH}leaderboards/accuracy/")
    rows = {row["agent"]: row for row in board["results"]}
    assert board["final"] and board["claims"] == sum(fact.counts for fact in story.facts) > 10
    assert board["judged"] == board["drawn"]
    perfect = rows["perfect"]
    assert (perfect["rank"], perfect["coverage"]) == (1, 1)
    assert (perfect["accuracy"], perfect["overall"]) == pytest.approx((1, 1), abs=1e-12)
    if story.benchmark.audit_rate == 1:  # otherwise the figures are estimates
        for agent in ("careless", "snoop"):
            shown = rows[agent]["accuracy"], rows[agent]["f1_macro"]
            assert shown == pytest.approx(story.recomputed(agent))
    for clue, guesses in story.guesses.items():
        assert binom.sf(sum(guesses) - 1, len(guesses), 0.5) > 1e-5, clue
