"""Finding claims by any part of their words, through the database's full-text index.

The index holds trigrams, not words, so it needs no stemmer or segmenter and serves Chinese as it
does English. It narrows the search to a few claims, whose texts are then compared with the query.
"""

import re
import unicodedata
from typing import Any

from django.db import models
from django.db.models import Q

from claims.text import fold

MOST_TERMS = 20
FEW_MATCHES = 500
MOST_QUERY_TRIGRAMS = 30
# PostgreSQL indexes at most 1 MB for a row. A text with more trigrams is read by every search.
MOST_TRIGRAMS = 40_000
UNINDEXED = "unindexed"
FTS_TABLE = "claims_search"  # SQLite's

# Accents, Hebrew points, Arabic vowels and tatweel, soft hyphens, and apostrophes of every shape.
IGNORED = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u0640\xad'’‘ʼʻ`]")
STROKED = str.maketrans("øłđħı", "oldhi")
NOT_A_WORD = re.compile(r"[^\w\s%#&@]")
INDEXED = re.compile("[0-9a-z\x80-\U0010ffff]+")
PHRASE_OR_WORD = re.compile(r'["“„«「]([^"“”„«»「」]+)["”“»」]|((?:[^\s,、。]|,(?=\d))+)')


def plain(folded: str) -> str:
    """Reduce a folded text to what people type: no accents, apostrophes or punctuation."""
    bare = IGNORED.sub("", unicodedata.normalize("NFD", folded)).translate(STROKED)
    spaced = NOT_A_WORD.sub(_space_for_punctuation, unicodedata.normalize("NFC", bare))
    return " ".join(spaced.split())


def _space_for_punctuation(match: re.Match[str]) -> str:
    return " " if unicodedata.category(match[0]).startswith("P") else match[0]


def index_entry(folded: str) -> dict[str, str]:
    """The fields of a claim's `SearchEntry`. A word's last two trigrams are cut short."""
    text = plain(folded)
    words = set(INDEXED.findall(text))
    trigrams = {word[start : start + 3] for word in words for start in range(len(word))}
    few = len(trigrams) <= MOST_TRIGRAMS
    return {"text": text, "trigrams": " ".join(sorted(trigrams)) if few else UNINDEXED}


def matching(query: str) -> tuple[Q, Q]:
    """Two filters on search entries: a rough one that the index answers, and the exact one.

    A match has every word and quoted phrase, or every word letter for letter.
    """
    words = fold(query).split()[:MOST_TERMS]
    found = PHRASE_OR_WORD.findall(" ".join(words))
    terms = [term for phrase, word in found if (term := plain(phrase or word))][:MOST_TERMS]
    wanted = Q(*(Q(claim__folded__contains=word) for word in words))
    if terms:
        wanted = Q(*(Q(text__contains=term) for term in terms)) | wanted
    # A lone Latin letter or digit is in nearly every claim.
    runs = [run for run in INDEXED.findall(" ".join(terms)) if len(run) > 1 or not run.isascii()]
    if not runs:
        return Q(), wanted
    trigrams = [run[start : start + 3] for run in runs for start in range(max(len(run) - 2, 1))]
    distinct = list(dict.fromkeys(trigrams))
    return Q(InIndex(distinct[:MOST_QUERY_TRIGRAMS])), wanted


class InIndex(models.Func):
    """Whether an entry has all these trigrams. A shorter one stands for any that it begins."""

    output_field = models.BooleanField()

    def __init__(self, trigrams: list[str]) -> None:
        super().__init__("id", "trigrams")
        self.trigrams = trigrams

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        row, _params = compiler.compile(self.source_expressions[0])
        every = " AND ".join(
            f'"{term}"*' if len(term) < 3 else f'"{term}"' for term in self.trigrams
        )
        sql = f"{row} IN (SELECT rowid FROM {FTS_TABLE} WHERE {FTS_TABLE} MATCH %s)"
        return sql, [f"({every}) OR {UNINDEXED}"]

    def as_postgresql(self, compiler: Any, connection: Any, **_: Any) -> Any:
        held, _params = compiler.compile(self.source_expressions[1])
        every = " & ".join(
            f"'{term}':*" if len(term) < 3 else f"'{term}'" for term in self.trigrams
        )
        sql = f"array_to_tsvector(string_to_array({held}, ' ')) @@ %s::tsquery"
        return sql, [f"({every}) | {UNINDEXED}"]
