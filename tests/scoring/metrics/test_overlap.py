import pytest

from factbench.metrics import text_overlap
from scoring.metrics.overlap import variants_for
from scoring.metrics.words import chinese_words


def test_a_clause_without_end_is_cut_and_loses_nothing():
    assert chinese_words("说法" * 2500 + "，对") == ["说法"] * 2500 + ["，", "对"]


def test_english_counts_repeats():
    scores = text_overlap("the cat sat on the mat", "The the cat")
    assert scores[1:] == pytest.approx((2 / 3, 2 / 7, 4 / 9))


def test_chinese_counts_distinct_words():
    assert text_overlap("苹果，香蕉", "香蕉香蕉").rouge_1 == pytest.approx(0.5)


@pytest.mark.parametrize("text", ["Это заявление не соответствует фактам", "यह दावा पूरी तरह गलत है"])
def test_other_scripts_are_not_scored_as_empty(text):
    assert text_overlap(text, text) == pytest.approx((1, 1, 1, 1))


@pytest.mark.parametrize("candidate", ["", " ", ".", "..."])
def test_an_empty_answer_scores_nothing(candidate):
    assert text_overlap("该说法是错误的。", candidate) == (0, 0, 0, 0)


def test_a_very_long_sentence_is_scored():
    assert text_overlap("说法，" * 2000, "说法，" * 3000).rouge_l == pytest.approx(1)


def test_a_chinese_test_set_is_scored_one_way():
    assert set(variants_for(["该说法是错误的。"] * 9 + ["False."])) == {"trendfact"}
    assert variants_for(["该说法是错误的。", "False."]) == ["trendfact", "standard"]
