"""The scorecard's rules, on made-up claims and agents."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from scoring.arrays import GRID
from scoring.engine.audit.predictor import predict
from scoring.engine.ratings import Ratings
from scoring.scorecard.board import Scorecard
from scoring.scorecard.card import scorecard
from scoring.scorecard.comparisons import compare, holm
from scoring.scorecard.sample import Answers, Forecast, References, on_claims
from scoring.scorecard.slices import gap
from tests.scoring.scorecard.test_coverage import World

SKIP, UNVERIFIABLE = -1.0, np.nan


def answers_of(*agents):
    table = np.array(agents, dtype=float)
    agent, claim = np.nonzero(table != SKIP)
    return Answers.of(claim=claim, agent=agent, rating=table[agent, claim], agent_count=len(table))


def references_of(gold, judged=None, **more):
    judged = np.arange(len(gold) if judged is None else judged)
    counted, gold = np.ones(len(gold), dtype=bool), np.array(gold, dtype=float)
    return References.of(counted=counted, claim=judged, rating=gold[judged], **more)


def rows(card):
    return {row["agent"]: row for row in card.rows()}


def test_each_figure_is_what_one_would_count_by_hand():
    gold = [1, 1, 1, 0.8, 0, 0, 0.2, 0.5, UNVERIFIABLE, UNVERIFIABLE]
    given = [1, 0.75, 0, SKIP, 0.25, 1, 0, 0.6, 0, UNVERIFIABLE]
    card = scorecard(answers_of(given), references_of(gold))
    expected = {
        "f1_macro": (4 / 7 + 4 / 7 + 1 + 2 / 3) / 4,
        "precision_macro": (2 / 3 + 2 / 4 + 1 + 1) / 4,
        "recall_macro": (2 / 4 + 2 / 3 + 1 + 1 / 2) / 4,
        "accuracy": 6 / 10,
        "accuracy_answered": 6 / 9,
        "false_alarm": 1 / 4,
        "false_pass": 1 / 3,
        "closeness": (1 + 0.75 + 0 + 0.75 + 0 + 0.8 + 0.9) / 7,
        "coverage": 0.9,
    }
    row = card.rows()[0]
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert row["overall"] == row["f1_macro"]
    assert card.confusion_of(0)["true"] == {
        "true": 2,
        "false": 1,
        "partial": 0,
        "unverifiable": 0,
        "no_answer": 1,
    }


def test_an_agent_that_never_reads_a_claim_loses_and_is_the_line_to_beat():
    gold = np.repeat([0.0, 1.0], [880, 120])
    checker = np.where(np.arange(1000) % 5, gold, 1 - gold)
    card = scorecard(answers_of(np.zeros(1000), checker), references_of(gold))
    idle, checking = rows(card)[0], rows(card)[1]
    assert idle["accuracy"] > checking["accuracy"]
    assert (checking["rank"], checking["rank_worst"], idle["rank_best"]) == (1, 1, 2)
    assert (card.about.constant_verdict, card.about.constant) == ("false", 0)
    assert card.about.constant_accuracy == idle["f1_macro"]


def test_forty_right_of_forty_leaves_room_for_error():
    gold = [0, 1] * 20
    row = scorecard(answers_of(gold), references_of(gold)).rows()[0]
    wilson = stats.binomtest(40, 40).proportion_ci(method="wilson")
    assert row["accuracy"] == row["accuracy_high"] == 1
    assert row["accuracy_low"] == pytest.approx(wilson.low, abs=0.01)
    assert row["false_alarm"] == 0 < 0.1 < row["false_alarm_high"]


def test_one_more_right_verdict_is_no_clear_lead_though_every_claim_is_judged():
    gold = np.arange(74) % 2
    second = np.where(np.arange(74) < 1, 1 - gold, gold)
    answers, references = answers_of(gold, second), references_of(gold)
    lead = compare(answers, references, first=0, second=1, figure="accuracy", lead=1 / 74)
    assert lead.low < 0 < lead.value < lead.high
    assert not lead.is_clear
    assert [row["rank_worst"] for row in scorecard(answers, references).rows()] == [2, 2]


def test_a_lead_is_clear_though_the_two_intervals_overlap():
    gold, claims = np.arange(200) % 2, np.arange(200)
    answers = answers_of(*(np.where(claims < wrong, 1 - gold, gold) for wrong in (60, 72)))
    first, second = scorecard(answers, references_of(gold)).rows()
    assert first["overall_low"] < second["overall_high"]
    assert (first["rank_worst"], second["rank_best"]) == (1, 2)


def test_two_judged_answers_against_one_name_no_winner():
    gold = [1, 0, 1, 0] * 10
    answers = answers_of([1, 0] + [SKIP] * 38, [0] + [SKIP] * 39)
    for judged in 2, 40:
        first, second = scorecard(answers, references_of(gold, judged)).rows()
        assert (first["rank_worst"], second["rank_best"]) == (2, 1)


def test_a_stored_sample_gives_the_same_comparison():
    answers, references = World().audit(0)
    pair = {"first": 0, "second": 3, "figure": "f1_macro", "lead": 0.2}
    stored = on_claims(answers, references, references.sampled)
    assert compare(*stored, **pair) == pytest.approx(compare(answers, references, **pair))


def test_a_rarely_judged_class_is_left_out_of_an_audit_and_counted_in_a_test_set():
    gold = [0.5] + [0, 1] * 30
    answers = answers_of([0] + [0, 1] * 30)
    audit, whole = (scorecard(answers, references_of(gold, judged)) for judged in (41, 61))
    assert (audit.about.classes_left_out, whole.about.classes_left_out) == (["partial"], [])
    assert audit.rows()[0]["f1_macro"] > 0.95 > 0.7 > whole.rows()[0]["f1_macro"]


def test_a_slice_of_one_class_has_an_accuracy_and_no_macro_f1():
    gold = np.array([0, 0, 0, 0, 1, 1])
    card = scorecard(answers_of([0, 0, 0, 1, 0, 0]), references_of(gold), within=gold == 0)
    row = card.rows()[0]
    assert (row["accuracy"], row["false_pass"]) == (0.75, 0.25)
    assert row["f1_macro"] is row["precision_macro"] is row["false_alarm"] is row["rank"] is None


def test_the_commonest_class_of_several_referees_stands():
    references = References.of(
        counted=np.ones(3, dtype=bool),
        claim=np.array([0, 0, 0, 1, 1, 2]),
        rating=np.array([0, 1, 0.8, UNVERIFIABLE, 0, 0.5]),
    )
    assert np.array(references.classes.names)[references.verdict].tolist() == [
        "true",
        "unverifiable",
        "partial",
    ]
    assert references.rating[0] == 0.9
    about = scorecard(answers_of([1, 1, 1]), references).about
    assert (about.judged_twice, about.agreement) == (2, pytest.approx(1 / 6))


def test_claims_passed_over_are_counted_and_widen_the_interval():
    gold, claims = np.arange(400) % 2, np.arange(400)
    answers = answers_of(gold)
    plain = scorecard(answers, references_of(gold, 80))
    passed = scorecard(answers, references_of(gold, 80, passed_over=claims < 100))
    assert passed.about.passed_over == 20
    assert passed.rows()[0]["accuracy_low"] < 0.8 < 0.9 < plain.rows()[0]["accuracy_low"]


def test_a_predictor_that_is_always_wrong_cannot_move_the_estimate_far():
    gold = np.random.default_rng(0).integers(2, size=2000)
    answers, references = answers_of(gold, 1 - gold), references_of(gold, 200)
    poisoned = Forecast(np.eye(4)[gold], np.eye(len(GRID))[10 - 10 * gold])
    honest, liar = scorecard(answers, replace(references, forecast=poisoned)).rows()
    assert (honest["agent"], honest["rank_worst"]) == (0, 1)
    assert honest["accuracy"] > 0.9 > 0.1 > liar["accuracy"]


def test_a_prediction_all_but_ignores_its_own_reference():
    answers, references = World().audit(1)
    zeros, judged = np.zeros_like(answers.claim), np.flatnonzero(references.judged)
    ratings = Ratings(answers.claim, answers.agent, zeros, answers.rating, zeros, zeros, 600, 4)
    mean, reference = np.bincount(answers.claim, answers.rating) / 4, references.rating[judged]
    before, moved = predict(ratings, mean, judged, reference).chances[judged, -1], []
    for place in range(20):
        flipped = np.where(np.arange(len(judged)) == place, 1 - reference, reference)
        after = predict(ratings, mean, judged, flipped).chances[judged[place], -1]
        moved.append((after - before[place]) * (flipped - reference)[place])
    assert abs(np.mean(moved)) < 0.01


def test_an_unranked_agent_is_listed_in_its_place_with_no_rank():
    gold = [0, 1] * 20
    answers = answers_of([0] * 40, gold, [SKIP] * 40)
    card = scorecard(answers, references_of(gold), unranked=np.array([False, True, False]))
    assert [(row["agent"], row["rank"]) for row in card.rows()] == [(1, None), (0, 1)]


@pytest.mark.parametrize("answers", [answers_of([0, 1, 1]), answers_of([SKIP] * 3)])
@pytest.mark.parametrize("headline", ["f1_macro", "closeness", "ecs"])
def test_with_nothing_judged_every_figure_is_withheld(answers, headline):
    card = scorecard(answers, references_of([0, 1, 1], 0), headline=headline)
    assert card.about.constant_accuracy is None
    assert all(row[figure.name] is None for row in card.rows() for figure in card.figures)


def test_a_stored_scorecard_opens_whatever_columns_it_has():
    card = scorecard(*World().audit(0))
    columns = {name: values for name, values in card.columns.items() if "closeness" not in name}
    stored = replace(card, columns=columns | {"withdrawn": columns["accuracy"]})
    opened = Scorecard.from_bytes(stored.to_bytes())
    assert (opened.about, opened.rows()) == (card.about, stored.rows())
    assert opened.interval(0, "closeness") is None


def test_holm_corrects_the_smallest_most():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_an_agent_that_the_sample_never_faults_scores_one():
    row = scorecard(*World(errors=(0, 0.2, 0.3, 0.3)).audit(0)).rows()[0]
    assert (row["agent"], row["f1_macro"], row["closeness"], row["false_alarm"]) == (0, 1, 1, 0)
    assert 0.9 < row["f1_macro_low"] < 0.99


def test_one_miss_on_a_slices_only_claim_of_a_class_is_no_gap():
    gold = [UNVERIFIABLE] + [0, 1] * 100 + [UNVERIFIABLE] * 10
    answers, first = answers_of([SKIP, *gold[1:]]), np.arange(len(gold)) < 61
    found = gap(answers, references_of(gold), first=first, second=~first, figure="f1_macro")
    assert found.value[0] == 0


def test_groups_keep_their_own_weights_within_each_period():
    claims = np.arange(240)
    group = claims % 2
    judged = claims[(claims % 4 == 1) | (claims % 8 == 0)]  # half of one, a quarter of the other
    references = References.of(
        counted=np.ones(240, dtype=bool),
        claim=judged,
        rating=np.ones(len(judged)),
        arrived_at=claims,
        stratum=group,
    )
    assert references.weight[judged] == pytest.approx(np.where(group[judged], 2, 4))
