import pytest
from hypothesis import given
from hypothesis import strategies as st

from factbench.metrics import text_overlap
from scoring.metrics.overlap import _jieba, segment, variants_for

PIECES = [
    *"研究生命起源的了和是在岚汐禾，。. \n5%-a",
    "\r\n",
    "说法",
    "南京市长江大桥",
    "C++",
    "🎉",
]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_segmentation_is_jiebas(text):
    assert segment(text) == _jieba().lcut(text)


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
