"""BLEU and ROUGE against jieba, nltk and the rouge package: python -m tests.perf.text_metrics"""

import logging
import random
import sys
import time
from itertools import accumulate

import jieba

from scoring.metrics.overlap import text_overlap

PAIRS = 2500


class MadeUpChinese:
    """Clauses of words drawn by their real frequency. None repeats, so no cache is flattered."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        with jieba.get_dict_file() as file:
            cells = file.read().decode().split()
        self.words, self.totals = cells[0::3], list(accumulate(map(int, cells[1::3])))

    def draw(self, count):
        words = self.random.choices(self.words, cum_weights=self.totals, k=count)
        for place in range(7, count, 8):
            words[place] = self.random.choice(
                ("，", "，", "。", f"{self.random.random() * 99:.0f}")
            )
        return words

    def pair(self):
        """A reference, and a longer candidate that keeps about half of its words."""
        reference = self.draw(self.random.randint(40, 90))
        candidate = self.draw(len(reference) + self.random.randint(0, 40))
        for place, word in enumerate(reference):
            if self.random.random() < 0.55:
                candidate[place] = word
        return "".join(reference), "".join(candidate)


def peer(pairs):
    from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
    from rouge import Rouge

    rouge, smoothing = Rouge(), SmoothingFunction().method1
    for reference, candidate in pairs:
        wanted, given = jieba.lcut(reference), jieba.lcut(candidate)
        scores = rouge.get_scores(" ".join(given), " ".join(wanted))[0]
        bleu = sentence_bleu([wanted], given, smoothing_function=smoothing)
        yield bleu, *(scores[f"rouge-{order}"]["f"] for order in "12l")


def timed(scores):
    start = time.process_time()
    return list(scores), time.process_time() - start


def main(count=PAIRS):
    import nltk  # noqa: F401  (so that importing it is not timed)

    jieba.setLogLevel(logging.ERROR)
    text = MadeUpChinese(seed=1)
    pairs = [text.pair() for _ in range(count)]
    ours, our_time = timed(text_overlap(*pair) for pair in pairs)
    theirs, their_time = timed(peer(pairs))
    gap = max(
        abs(a - b) for rows in zip(ours, theirs, strict=True) for a, b in zip(*rows, strict=True)
    )
    length = sum(len(reference + candidate) for reference, candidate in pairs) / count / 2
    print(f"BLEU and ROUGE on {count:,} made-up Chinese pairs, {length:.0f} characters a text")
    print(f"  CPU, with loading the dictionary: {our_time:.1f} s, the peer {their_time:.1f} s")
    print(f"  {their_time / our_time:.1f} times as fast (target: above 1)")
    print(f"  largest difference in any score: {gap:.1e} (target: 1e-06)")
    return int(gap > 1e-6)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
