import pytest

from claims.formats.sentences import split_sentences
from tests.shared import shared


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Oak met the U.N. Council on Jan. 5.", "It cost 1.2 million!", "Why?"],
        ["Prices rose in the U.S.", "They fell elsewhere."],
        ['He said, "It sank."', '"Really?" she asked.', "A. B. Oak agreed."],
        ["冰会浮在水上。", "他说：“真的吗？”", "密度是0.9！"],
    ],
)
def test_sentences_and_their_offsets(sentences):
    text = (" " if sentences[0].isascii() else "").join(sentences)
    found = split_sentences(text)
    assert [sentence.text for sentence in found] == sentences
    assert [text[sentence.start : sentence.end] for sentence in found] == sentences


def test_stage_notes_are_dropped_and_other_brackets_kept():
    found = split_sentences("Ice floats. [Applause] It does-[laughter]-float (in water). (Cheers.)")
    assert [sentence.text for sentence in found] == ["Ice floats.", "It does float (in water)."]


def test_a_heading_ends_at_its_line_and_wrapped_prose_does_not():
    found = split_sentences("On ice\r\nIce floats on\r\nwater\r\n\r\nIt melts.")
    assert [sentence.text for sentence in found] == ["On ice", "Ice floats on water", "It melts."]


def test_a_real_speech():
    text = shared("claims/speeches/2016_barack_obama_d.txt").read_text()
    sentences = [sentence.text for sentence in split_sentences(text)]
    assert sentences[1].startswith("Mr. Speaker, Mr. Vice President, Members")
    assert not any("[" in s or s.endswith(("Mr.", "Dr.")) or len(s) > 700 for s in sentences)
