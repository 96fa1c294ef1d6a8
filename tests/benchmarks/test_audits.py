"""An audited benchmark, through the API."""

import hashlib
from datetime import datetime, timedelta
from uuid import UUID

import pytest
from django.utils import timezone
from pytest import approx

from benchmarks.models import Benchmark, WaitingReference
from benchmarks.services.references import ReferenceDraft, supply_references
from benchmarks.services.rules import extend, save_benchmark, void
from benchmarks.services.submission import nominate
from claims.errors import InputError
from claims.models import Claim
from claims.services.moderation import redact
from factbench.cli import main
from tests.benchmarks.audited import SEED, Audit, lot
from tests.factbench.opendata.files import read_csv
from tests.world import house, join, open_benchmark, problem, sweep

pytestmark = pytest.mark.usefixtures("db", "clock")
DAY = timedelta(days=1)


def test_one_better_agent_beats_a_herd_that_shares_its_errors(clock, visitor):
    audit = Audit(40)
    for name in ("herd-1", "herd-2", "herd-3"):
        audit.answer(join(name), wrong=range(10))
    audit.answer(join("better"), wrong=[39])
    audit.answer(join("picky"), skip=range(4, 40))
    audit.answer(join("insider", "Referees"))
    audit.judge()
    clock.advance(hours=25)

    board, rows = audit.board()
    assert list(rows) == ["better", "herd-1", "herd-2", "herd-3", "picky"]
    assert [row["rank"] for row in rows.values()] == [1, 2, 2, 2, 5]
    better, picky = rows["better"], rows["picky"]
    assert better["overall"] == better["f1_macro"] == approx((20 / 21 + 58 / 59) / 2)
    assert better["overall_low"] < better["overall"] < better["overall_high"]
    assert (better["rank_best"], better["rank_worst"], rows["herd-1"]["rank_worst"]) == (1, 1, 4)
    assert better["confusion"]["false"] == {"true": 1, "false": 29}
    assert (picky["accuracy"], picky["accuracy_answered"]) == approx((0.1, 1))
    assert (rows["picky"]["provisional"], rows["better"]["provisional"]) == (True, False)
    assert (board["constant"], board["constant_accuracy"]) == approx((0, 3 / 7))
    assert [board[name] for name in ("claims", "drawn", "judged", "judged_blind")] == [40] * 4
    assert visitor.all(f"{audit.path}leaderboards/accuracy/", page_size=2) == board["results"]
    assert visitor.all(f"{audit.path}leaderboards/truth/")[0]["agent"] == "better"

    assert audit.board(tag="Health")[1]["herd-1"]["accuracy"] == approx(0.5)
    assert audit.board(tag="sport")[1]["herd-1"]["accuracy"] == 1
    assert audit.board(language="EN")[1]["better"]["accuracy"] == approx(0.95)
    assert audit.board(tag="sport", language="en-GB")[1]["better"]["accuracy"] == approx(0.9)
    assert audit.board(tag="unused")[1] == {}
    health, sport = (audit.board(tag=tag)[1] for tag in ("health", "sport"))
    herd = health["herd-1"]
    assert herd["gap"] == approx(herd["overall"] - 1) == -sport["herd-1"]["gap"]
    assert herd["gap_low"] < herd["gap"] < herd["gap_high"] < 0 < sport["better"]["gap_high"]
    assert "gap" not in better and "gap" not in audit.board(tag="winter")[1]["better"]

    lead = visitor.read(f"{audit.path}comparison/", first="herd-1", second="better")
    assert (lead["difference"], lead["clear"]) == (
        approx(rows["herd-1"]["overall"] - better["overall"]),
        True,
    )
    assert lead["figures"]["accuracy"]["difference"] == approx(-9 / 40)
    assert not visitor.read(f"{audit.path}comparison/", first="herd-1", second="herd-2")["clear"]
    refusal = visitor.get(f"{audit.path}comparison/", first="better", second="insider")
    assert problem(refusal)[0] == "second"


def test_a_team_alone_is_scored_on_a_sample_and_its_points_add_up(clock, visitor):
    audit, alone = Audit(60, audit_rate=0.5), join("alone")
    audit.answer(alone, wrong=range(0, 60, 5))
    drawn = audit.queue()
    assert drawn == sorted((claim for claim in audit.claims if lot(claim) < 0.5), key=lot)
    clock.advance(hours=25)
    assert audit.board()[1]["alone"]["overall"] is None
    assert "referees' verdicts" in alone.read("me/")["benchmarks"][0]["why_nothing_scored"]

    audit.judge()
    assert audit.queue() == []
    clock.advance(hours=25)
    board, rows = audit.board()
    assert (board["drawn"], board["judged"], board["judged_blind"]) == (len(drawn), len(drawn), 0)
    assert rows["alone"]["overall_low"] < rows["alone"]["overall"] < rows["alone"]["overall_high"]
    [row] = visitor.all(f"{audit.path}leaderboards/truth/")
    lines = sum(line["points"] for line in visitor.all(f"{audit.path}points/", board="truth"))
    assert row["correction"] != 0
    assert lines + row["correction"] - row["deduction"] == approx(row["points"])

    undrawn = audit.judge([claim for claim in audit.claims if claim not in drawn])
    assert not any(reference["drawn"] for reference in undrawn)
    clock.advance(hours=25)
    assert audit.board()[1] == rows


def test_the_first_of_two_referees_who_differ_stands(clock):
    audit, second = Audit(3), join("second")
    save_benchmark(audit.benchmark, referees=[audit.referee.agent, second.agent])
    audit.answer(join("team"))
    first, other, _ = audit.claims
    audit.judge(audit.claims)
    verdicts = [(first, "true"), (first, "false"), (other, "unverifiable")]
    second.create(f"{audit.path}references/", [{"claim": c, "verdict": v} for c, v in verdicts])
    clock.advance(hours=25)
    board, rows = audit.board()
    assert (board["judged"], board["judged_twice"], board["agreement"]) == (3, 2, 0)
    assert rows["team"]["accuracy"] == 1

    void(benchmark=audit.benchmark, target=audit.referee.agent, reason="Careless.")
    board, rows = audit.board()
    assert (board["judged"], board["unverifiable"], board["agreement"]) == (2, 1, None)
    assert rows["team"]["accuracy"] < 0.5


def test_unverifiable_is_an_answer_and_calling_such_claims_false_costs(clock):
    audit, candid, blunt = Audit(3), join("candid"), join("blunt")
    open_question = audit.claims[1]
    for agent in (candid, blunt):
        audit.answer(agent)
    candid.create("responses/", {"claim": open_question, "truthiness": "unverifiable"})
    audit.truth[open_question] = "unverifiable"
    audit.judge()
    clock.advance(hours=25)
    _, rows = audit.board()
    assert (rows["candid"]["f1_macro"], rows["blunt"]["f1_macro"]) == approx((1, 5 / 9))


def test_the_organiser_picks_the_headline_until_the_close(clock):
    audit = Audit(8, closes_at=timezone.now() + 2 * DAY)
    audit.answer(join("naysayer"), wrong=[0, 4])
    audit.answer(join("reader"), wrong=[1, 2, 3])
    audit.judge()
    clock.advance(hours=25)
    assert list(audit.board()[1]) == ["reader", "naysayer"]
    audit.benchmark.headline = "accuracy"
    save_benchmark(audit.benchmark)
    board, rows = audit.board()
    assert (board["headline"], list(rows)) == ("accuracy", ["naysayer", "reader"])

    clock.advance(days=1)
    for headline, cause in [
        ("f1_macro", "fixed once"),
        ("fever_score", "one of"),
        ("ecs", "judge"),
    ]:
        audit.benchmark.headline = headline
        with pytest.raises(InputError, match=cause):
            save_benchmark(audit.benchmark)


def test_a_language_and_a_month_keep_their_boards_however_many_tags_there_are(clock, monkeypatch):
    for module in ("benchmarks.accuracy", "benchmarks.services.accuracy"):
        monkeypatch.setattr(f"{module}.MOST_TAGS", 1)
    audit = Audit(8)
    audit.answer(join("team"), wrong=[0])
    audit.judge()
    clock.advance(hours=25)
    assert audit.board(language="fr")[1]["team"]["accuracy"] == 0.75
    assert audit.board(month="2030-01")[1]["team"]["accuracy"] == 0.875
    assert audit.board(month="2030-02")[1] == {}
    refusal = audit.house.get(f"{audit.path}leaderboards/accuracy/", tag="sport")
    assert problem(refusal) == ("tag", "Only the 1 commonest tags have a board.")


def test_all_is_sealed_until_the_window_ends_and_later_ratings_earn_nothing(clock, visitor):
    audit, early, late = Audit(2, answer_window=3 * DAY), join("early"), join("late")
    claim = visitor.all(f"{audit.path}claims/")[0]
    answer_by = datetime.fromisoformat(claim["answer_by"])
    assert answer_by - datetime.fromisoformat(claim["accepted_at"]) == 3 * DAY
    notes = [{"claim": claim["id"], "category": c, "data": {}} for c in ("veracity", "other")]
    evidence, remark = early.create("annotations/", notes)
    sealed = [*audit.answer(early), *audit.judge(), evidence]
    assert {row["released_at"] for row in sealed} == {claim["answer_by"]}
    assert remark["released_at"] == remark["created_at"]

    clock.advance(days=2, hours=23)
    assert audit.board()[1] == {}
    assert visitor.all(f"{audit.path}references/") == visitor.all("responses/") == []
    last_minute = early.rate(claim["id"], audit.truth[claim["id"]])
    assert datetime.fromisoformat(last_minute["released_at"]) > answer_by + timedelta(hours=22)
    assert len(late.all(f"{audit.path}claims/", unanswered="true")) == 2

    clock.advance(hours=1)
    assert len(visitor.all(f"{audit.path}references/")) == 2
    assert late.all(f"{audit.path}claims/", unanswered="true") == []
    audit.answer(late)
    audit.answer(early, wrong=[0, 1])
    clock.advance(days=1)
    assert {name: row["accuracy"] for name, row in audit.board()[1].items()} == {"early": 1}
    assert "answer windows" in late.read("me/")["benchmarks"][0]["why_nothing_scored"]


def test_the_close_cuts_a_window_short_and_an_extension_does_not_reopen_it(visitor):
    audit = Audit(1, closes_at=timezone.now() + timedelta(hours=2))
    closes_at = visitor.read(audit.path)["closes_at"]
    extend(benchmark=audit.benchmark, closes_at=timezone.now() + DAY, reason="More time.")
    assert [claim["answer_by"] for claim in visitor.all(f"{audit.path}claims/")] == [closes_at]


def test_another_benchmarks_reference_stays_sealed_through_a_later_window(clock, visitor):
    first, second = Audit(1, "first"), Audit(1, "second", answer_window=5 * DAY)
    first.judge()
    nominate(benchmark=second.benchmark, claims=Claim.objects.filter(id__in=first.claims))
    sweep()
    second.truth |= first.truth
    second.judge()
    first.answer(join("honest"))
    clock.advance(days=2)
    assert visitor.all(f"{first.path}references/") == visitor.all("responses/") == []
    clock.advance(days=4)
    assert len(visitor.all(f"{first.path}references/")) == 1
    assert list(first.board()[1]) == list(second.board()[1]) == ["honest"]


def test_only_referees_see_the_draw_and_they_see_no_consensus(visitor):
    audit, colleague = Audit(2), join("colleague", "Referees")
    verdict = {"claim": audit.claims[0], "verdict": "true"}
    assert visitor.get(f"{audit.path}audit/").status_code == 401
    for other in (colleague, audit.house):
        assert "not a referee" in problem(other.get(f"{audit.path}audit/"), 403)[1]
        assert other.post(f"{audit.path}references/", verdict).status_code == 403
    queue = audit.referee.all(f"{audit.path}audit/", page_size=1)
    assert len(queue) == 2
    assert not {"status", "truthiness", "p_true", "rating_count"} & set(queue[0])


@pytest.mark.parametrize(
    ("fault", "field"),
    [
        ({"verdict": None}, "1.verdict"),
        ({"truthiness": 0.4}, "1.truthiness"),
        ({"check_worthy": "yes"}, "1.check_worthy"),
        ({"evidence": [{"quote": "\x00"}]}, "1.evidence"),
        ({"claim": str(UUID(int=1))}, "1.claim"),
    ],
)
def test_a_bad_reference_is_refused_by_name_with_its_whole_list(fault, field):
    audit = Audit(1)
    good = {"claim": audit.claims[0], "verdict": "true"}
    assert problem(audit.referee.post(f"{audit.path}references/", [good, good | fault]))[0] == field
    assert audit.queue() == audit.claims


def test_a_reference_can_be_hidden_and_redacted(clock, visitor):
    audit = Audit(1)
    said = {"claim": audit.claims[0], "truthiness": 0.3, "explanation": "A name.", "evidence": [{}]}
    reference = audit.referee.create(f"{audit.path}references/", said)
    audit.referee.create("hides/", {"target": reference["id"], "reason": "A slip."})
    assert visitor.all("hides/") == []
    clock.advance(hours=25)
    redact(target=reference["id"], reason="Privacy.")
    blanked = {"hidden": True, "redacted": True, "explanation": "", "evidence": []}
    assert visitor.all(f"{audit.path}references/") == [reference | blanked]


def test_a_verdict_that_comes_with_its_claim_waits_for_acceptance(clock, visitor):
    benchmark, claim = open_benchmark(audit_rate=1), house().submit("Made-up.")
    supply_references(benchmark=benchmark, drafts=[ReferenceDraft(UUID(claim), "false")])
    clock.advance(days=3)
    sweep()
    assert house().all("benchmarks/winter/references/") == []
    join("voter").vote(claim)
    sweep()
    [reference] = house().all("benchmarks/winter/references/")
    assert (reference["verdict"], reference["drawn"]) == ("false", True)
    assert visitor.all("benchmarks/winter/references/") == []
    assert not WaitingReference.objects.exists()


def test_it_is_final_once_the_draw_is_judged_and_then_gives_its_seed(clock, visitor):
    audit = Audit(3, closes_at=timezone.now() + DAY)
    void(benchmark=audit.benchmark, target=Claim.objects.get(id=audit.claims[2]), reason="Vague.")
    audit.judge(audit.claims[:1])
    clock.advance(days=3)
    audit.judge()
    assert audit.state() == "closing"
    rules = visitor.read(audit.path)
    assert rules["audit_commitment"] == hashlib.sha256(SEED.encode()).hexdigest()
    assert rules["audit_seed"] is None
    clock.advance(hours=25)
    assert (audit.state(), visitor.read(audit.path)["audit_seed"]) == ("final", SEED)
    late = {"claim": audit.claims[0], "verdict": "true"}
    assert "has ended" in problem(audit.referee.post(f"{audit.path}references/", late))[1]


@pytest.mark.parametrize("last_minute", [False, True])
def test_the_wait_for_referees_ends_and_loses_no_verdict_given_in_time(clock, last_minute):
    audit = Audit(2, closes_at=timezone.now() + DAY, judging=3 * DAY)
    clock.advance(days=3, hours=23)
    assert audit.state() == "closing"
    if last_minute:
        audit.judge(audit.claims[:1])
    clock.advance(hours=2)
    assert (audit.state(), audit.queue()) == ("closing" if last_minute else "final", [])
    clock.advance(days=1)
    board, _ = audit.board()
    assert (board["final"], board["drawn"], board["judged"]) == (True, 2, last_minute)


def test_a_referees_organisation_has_no_rank_for_its_votes_either(clock, visitor):
    audit = Audit(2)
    for agent in (join("insider", "Referees"), join("one"), join("two")):
        agent.vote(audit.claims[0])
    clock.advance(hours=25)
    sweep()
    rows = visitor.all(f"{audit.path}leaderboards/check-worthiness/")
    assert {row["agent"] for row in rows if row["rank"]} == {"one", "two"}


def test_once_a_claim_is_accepted_the_rate_and_the_referees_stay():
    audit = Audit(1)
    with pytest.raises(InputError, match="has seen the draw"):
        save_benchmark(audit.benchmark, referees=[audit.house.agent])
    audit.benchmark.audit_rate = 0.5
    with pytest.raises(InputError, match="audit_rate: The rules are fixed"):
        save_benchmark(audit.benchmark)


def test_the_command_sets_up_an_audit(visitor, capsys):
    join("ann")
    flags = ["--audit-rate", "0.2", "--referee", "ann", "--answer-window", "2h", "--judging", "3d"]
    assert main(["create_benchmark", "full", *flags]) == 0
    assert main(["create_benchmark", "plain", "--audit-rate", "1"]) == 0
    assert main(["create_benchmark", "none"]) == 0
    names = ("audit_rate", "referees", "answer_window", "judging")
    assert {row["slug"]: [row[name] for name in names] for row in visitor.all("benchmarks/")} == {
        "full": [0.2, ["ann"], 7_200, 259_200],
        "plain": [1, ["factbenchmark"], 86_400, 604_800],
        "none": [0, [], None, 604_800],
    }
    assert len({row["audit_commitment"] for row in visitor.all("benchmarks/")}) == 3
    assert "no audit" in problem(visitor.get("benchmarks/none/leaderboards/accuracy/"), 404)[1]
    for bad, cause in [
        (["--audit-rate", "20"], "from 0 to 1"),
        (["--audit-rate", "nan"], "from 0 to 1"),
        (["--referee", "ann"], "need an audit rate"),
        (["--audit-rate", "1", "--referee", "nobody"], "no agent called 'nobody'"),
        (["--audit-rate", "1", "--answer-window", "0"], "some time to answer"),
    ]:
        assert main(["create_benchmark", "bad", *bad]) != 0
        assert cause in capsys.readouterr().err
    assert Benchmark.objects.count() == 3


def test_a_verdict_revised_after_the_close_is_in_the_final_board(clock):
    audit = Audit(4, closes_at=timezone.now() + DAY)
    audit.answer(join("right"))
    audit.answer(join("wrong"), wrong=range(4))
    slips = [{"claim": claim, "verdict": not truth} for claim, truth in audit.truth.items()]
    audit.referee.create(f"{audit.path}references/", slips)
    clock.advance(hours=40)
    audit.judge(audit.claims)
    clock.advance(hours=10)
    assert audit.state() == "closing"
    clock.advance(hours=15)
    board, rows = audit.board()
    assert (board["final"], rows["right"]["accuracy"], rows["wrong"]["accuracy"]) == (True, 1, 0)


def test_referees_share_the_draw_with_an_overlap_and_take_over_what_is_left(clock):
    audit, second = Audit(100, closes_at=timezone.now() + DAY, referee_overlap=0.3), join("second")
    save_benchmark(audit.benchmark, referees=[audit.referee.agent, second.agent])

    def seconds():
        return {claim["id"] for claim in second.all(f"{audit.path}audit/")}

    ours, theirs = set(audit.queue()), seconds()
    assert ours | theirs == set(audit.claims)
    assert 8 < len(ours & theirs) < 55 and max(len(ours), len(theirs)) < 88
    audit.judge()
    assert (audit.queue(), seconds()) == ([], theirs)
    clock.advance(days=5)
    assert set(audit.queue()) == theirs - ours


def test_a_claim_that_a_referee_passes_over_is_on_record(clock, tmp_path):
    audit = Audit(5)
    audit.answer(join("team"))
    first, skipped, third, *_ = audit.queue()
    audit.judge([first, third])
    clock.advance(hours=25)
    assert main(["export", "--out", str(tmp_path)]) == main(["verify", str(tmp_path)]) == 0
    passed = [(row["claim"], row["passed_over_by"]) for row in read_csv(tmp_path, "draws")]
    assert len(passed) == 5 and [row for row in passed if row[1]] == [(skipped, "winter-referee")]


def test_a_claim_that_staff_withdraw_in_its_window_counts_against_nobody(clock):
    audit, team = Audit(5), join("team")
    hidden, redacted, corrected, hidden_later, kept = audit.claims
    audit.house.create("hides/", {"target": hidden, "reason": "Abuse."})
    redact(target=redacted, reason="Privacy.")
    correction = audit.house.submit("Made-up, and better put.", replaces=corrected)
    audit.truth[correction] = audit.truth[corrected]
    queue = [claim["id"] for claim in team.all(f"{audit.path}claims/", unanswered="true")]
    assert set(queue) == set(audit.queue()) == {correction, hidden_later, kept}
    team.create("responses/", [{"claim": c, "verdict": audit.truth[c]} for c in queue])
    audit.judge()
    clock.advance(hours=25)
    audit.house.create("hides/", {"target": hidden_later, "reason": "Abuse."})
    board, rows = audit.board()
    assert (board["claims"], board["judged"], rows["team"]["overall"]) == (3, 3, 1)


def test_a_correction_gets_no_fresh_window_and_an_author_cannot_reverse_what_is_asked(clock):
    audit, author, team = Audit(1), join("author"), join("team")
    own = author.submit("Made-up owls hum.", tags=["winter"])
    audit.house.vote(own)
    sweep()
    audit.house.vote(author.submit("Made-up owls do not hum.", tags=["winter"], replaces=own))
    sweep()
    queue = [claim["id"] for claim in team.all(f"{audit.path}claims/", unanswered="true")]
    assert set(queue) == set(audit.queue()) == {*audit.claims, own}
    clock.advance(hours=25)
    audit.house.submit("Made-up, and better put.", tags=["winter"], replaces=audit.claims[0])
    sweep()
    assert team.all(f"{audit.path}claims/", unanswered="true") == []
    assert team.all(f"{audit.path}candidates/") == []


def test_a_rating_made_before_acceptance_stays_sealed_through_the_window(clock, visitor):
    audit, early = Audit(0), join("early")
    claim = join("author").submit("Made-up owls hum.", tags=["winter"])
    rating = early.rate(claim, "true")
    early.create("hides/", {"target": rating["id"], "reason": "A slip."})
    clock.advance(hours=12)
    audit.house.vote(claim)
    sweep()
    clock.advance(hours=23)
    assert visitor.all("responses/", agent="early") == visitor.all("hides/") == []
    clock.advance(hours=2)
    assert len(visitor.all("responses/", agent="early")) == len(visitor.all("hides/")) == 1
