"""METEOR as NLTK computes it, with each text tokenised once and each word looked up once."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

from claims.errors import InputError

ALPHA, BETA, GAMMA = 0.9, 3.0, 0.5
PARTS = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}

Words = dict[int, str]  # by their place in the text


class Meteor:
    def __init__(self) -> None:
        try:
            from nltk.stem import PorterStemmer
            from nltk.tokenize import NLTKWordTokenizer

            self._parts = [_PartOfSpeech(*part) for part in PARTS.items()]
            self._sentences = sentence_splitter().tokenize
        except ImportError:
            raise InputError('The AVeriTeC score needs: pip install ".[averitec]"') from None
        except LookupError:
            raise InputError(
                "The AVeriTeC score needs NLTK's data: python -m nltk.downloader punkt_tab wordnet"
            ) from None
        self._tokens = NLTKWordTokenizer().tokenize
        self._stem = cache(PorterStemmer().stem)
        self._synonyms = cache(self._look_up)
        self._words = lru_cache(maxsize=256)(self._split)

    def __call__(self, reference: str, candidate: str) -> float:
        """Words are aligned if they are equal, then by their stems, then as synonyms."""
        wanted, given = self._words(reference), self._words(candidate)
        aligned: dict[int, int] = {}
        wanted_left, given_left = _align(dict(wanted), dict(given), aligned)
        wanted_left, given_left = _align(self._stems(wanted_left), self._stems(given_left), aligned)
        _align(wanted_left, given_left, aligned, self._synonyms)
        if not aligned:
            return 0.0
        precision, recall = len(aligned) / len(given), len(aligned) / len(wanted)
        chunks = sum(aligned.get(place - 1) != target - 1 for place, target in aligned.items())
        mean = precision * recall / (ALPHA * precision + (1 - ALPHA) * recall)
        return mean * (1 - GAMMA * (chunks / len(aligned)) ** BETA)

    def _stems(self, words: Words) -> Words:
        return {place: self._stem(word) for place, word in words.items()}

    def _split(self, text: str) -> Words:
        tokens = (token for part in self._sentences(text) for token in self._tokens(part))
        return dict(enumerate(map(str.lower, tokens)))

    def _look_up(self, word: str) -> set[str]:
        return {name for part in self._parts for name in part.synonyms(word) if "_" not in name}


class _PartOfSpeech:
    """Its WordNet files, parsed a line at a time. NLTK's reader takes longer than the scoring."""

    def __init__(self, name: str, letter: str) -> None:
        from nltk.corpus.reader import WordNetCorpusReader
        from nltk.data import find

        def read(file_name: str) -> bytes:
            with find(f"corpora/wordnet/{file_name}").open() as file:
                return file.read()

        def by_first_word(file_name: str) -> dict[str, str]:
            return dict(line.partition(" ")[::2] for line in read(file_name).decode().splitlines())

        self._index, self._irregular = by_first_word(f"index.{name}"), by_first_word(f"{name}.exc")
        self._synsets = read(f"data.{name}")
        self._endings = WordNetCorpusReader.MORPHOLOGICAL_SUBSTITUTIONS[letter]

    def synonyms(self, word: str) -> Iterator[str]:
        regular = [word[: -len(old)] + new for old, new in self._endings if word.endswith(old)]
        for form in (word, *(self._irregular.get(word, "").split() or regular)):
            if not form or form not in self._index:
                continue
            # An entry of the index ends with the offset of each of its synsets in the data file.
            entry = self._index[form].split()
            synset_count = int(entry[1])
            for offset in map(int, entry[-synset_count:]):
                line = self._synsets[offset : self._synsets.index(b"|", offset)].decode()
                # A synset gives its number of words in hex, and then each word followed by an id.
                _, _, _, word_count, *rest = line.split()
                for name in rest[: 2 * int(word_count, 16) : 2]:
                    yield name.partition("(")[0]


def _align(
    wanted: Words,
    given: Words,
    aligned: dict[int, int],
    alternatives: Callable[[str], Iterable[str]] = lambda word: (word,),
) -> tuple[Words, Words]:
    """From the end, each given word takes the last free match. Returns the words left over."""
    free = defaultdict(list)
    for place, word in wanted.items():
        free[word].append(place)
    for place, word in reversed(list(given.items())):
        if not wanted:
            break
        if matches := [places for other in alternatives(word) if (places := free.get(other))]:
            aligned[place] = max(matches, key=lambda places: places[-1]).pop()
            del given[place], wanted[aligned[place]]
    return wanted, given


def sentence_splitter() -> Any:
    """NLTK's data has held the same model in two forms, and conda's copy has only the older."""
    from nltk.data import find
    from nltk.tokenize import PunktTokenizer

    try:
        return PunktTokenizer()
    except LookupError:
        with find("tokenizers/punkt/PY3/english.pickle").open() as file:
            return pickle.load(file)
