"""A folder of passages, searched with BM25, with embeddings, or with both."""

import hashlib
import json
import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tantivy import (
    DocAddress,
    Document,
    FieldType,
    Filter,
    Index,
    IndexWriter,
    Occur,
    Query,
    SchemaBuilder,
    Searcher,
    TextAnalyzer,
    TextAnalyzerBuilder,
    Tokenizer,
)

from claims.errors import Busy, InputError
from claims.formats.evidence import Passage
from scoring.evidence.embeddings import Embeddings
from scoring.metrics.progress import progress

METHODS = ("bm25", "dense", "hybrid")

_ANALYZER = "factbench_1"  # a change to the terms needs a new name, and so a new library
_WRITER_MEMORY = 256_000_000
_MOST_TERMS = 1000
_ROOM_FOR_TIES = 20
_CANDIDATES = 100  # from each method, for hybrid search
_EMBED_AT_ONCE = 5_000  # passages; a stopped command loses no more
# Thai, kana, Han and Hangul. Pairs need no dictionary, so a new name is found like any word.
_UNSPACED = re.compile("[\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3]+")


class Hit(NamedTuple):
    passage: Passage
    score: float

    def to_json(self) -> dict[str, Any]:
        return _to_json(self.passage) | {"score": round(self.score, 4)}


@dataclass
class Additions:
    added: int = 0
    replaced: int = 0  # the id was there, with other content
    repeated: int = 0  # there already, and left alone
    empty: int = 0
    undated: int = 0  # of those added or replaced


class Library:
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder = Path(folder)
        if not (folder / "meta.json").is_file():
            if not create:
                raise InputError(
                    f"{folder} holds no library; `factbench evidence index` makes one."
                )
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise InputError(f"{folder} holds other files; give the library its own folder.")
            folder.mkdir(parents=True, exist_ok=True)
        schema = SchemaBuilder()
        schema.add_text_field("terms", tokenizer_name=_ANALYZER, index_option="freq")
        for name in ("id", "digest"):
            schema.add_text_field(name, tokenizer_name="raw", index_option="basic")
        schema.add_unsigned_field("row", fast=True)
        schema.add_integer_field("day", fast=True)
        schema.add_bytes_field("passage", stored=True)
        self._schema, self._analyzer = schema.build(), analyzer()
        try:
            self._index = Index(self._schema, str(folder))
        except ValueError as error:
            raise InputError(f"{folder} cannot be opened as a library: {error}") from None
        self._index.register_tokenizer(_ANALYZER, self._analyzer)
        self.embeddings = Embeddings(folder)

    def __len__(self) -> int:
        return self._index.searcher().num_docs

    def add(self, passages: Iterable[Passage]) -> Additions:
        """Add all of the passages or, on an error, none. One with no id takes its row's number."""
        try:
            writer = self._index.writer(_WRITER_MEMORY, num_threads=2)
        except ValueError as error:
            if "LockBusy" in str(error):
                raise Busy(f"{self.folder} is being added to; try again afterwards.") from None
            raise InputError(f"{self.folder} cannot be written to: {error}") from None
        try:
            self._index.reload()
            additions = self._write(writer, passages)
            writer.commit()
        except BaseException:
            writer.rollback()
            writer.garbage_collect_files()
            raise
        finally:
            writer.wait_merging_threads()
        self._index.reload()
        return additions

    def embed(self, model: str) -> None:
        """Give a vector to each passage that lacks one. Another model starts afresh."""
        self.embeddings.use(model)
        searcher = self._index.searcher()
        everything = searcher.search(Query.all_query(), searcher.num_docs + 1, count=False).hits
        places = _by_row(searcher, [address for _, address in everything])
        lacking = sorted(places.keys() - self.embeddings.rows())
        for start in progress(range(0, len(lacking), _EMBED_AT_ONCE), "Embedding"):
            rows = lacking[start : start + _EMBED_AT_ONCE]
            passages = {row: _passage(searcher, places[row]) for row in rows}
            new = {row: (titled(p), p.published_on) for row, p in passages.items()}
            self.embeddings.update(new, keep=set(places))

    def search(
        self, query: str, *, top: int = 5, before: date | None = None, method: str | None = None
    ) -> list[Hit]:
        """Find the passages that best match a query, best first.

        Args:
            query: Plain text, with no operators.
            top: The most passages to return.
            before: Return only passages known to have been published on an earlier day.
            method: One of `METHODS`. By default, hybrid if the library has embeddings, else bm25.
        """
        if top < 1:
            raise InputError("The number of passages must be at least 1.")
        method = method or ("hybrid" if self.embeddings.model else "bm25")
        if method != "bm25" and not self.embeddings.model:
            raise InputError(f"{method.title()} search needs a library indexed with --embed.")
        query = query.encode(errors="replace").decode()  # without any lone surrogates
        searcher = self._index.searcher()
        depth = max(top + _ROOM_FOR_TIES, _CANDIDATES if method == "hybrid" else 0)
        scores: dict[int, float] = {}
        places: dict[int, DocAddress] = {}
        if method != "dense":
            scores, places = self._bm25(searcher, query, depth, before)
        if method != "bm25" and query.strip():
            cosines = self.embeddings.nearest(query, depth, before)
            scores = cosines if method == "dense" else _fused(scores, cosines, depth)
        ranked = sorted(scores, key=lambda row: (-scores[row], row))
        # A vector may outlive a passage that was replaced.
        found = ((places.get(row) or self._find(searcher, row), scores[row]) for row in ranked)
        hits = (Hit(_passage(searcher, place), score) for place, score in found if place)
        return list(islice(hits, top))

    def _find(self, searcher: Searcher, row: int) -> DocAddress | None:
        wanted = Query.range_query(self._schema, "row", FieldType.Unsigned, row, row)
        return next((address for _, address in searcher.search(wanted, 1).hits), None)

    def _bm25(
        self, searcher: Searcher, query: str, depth: int, before: date | None
    ) -> tuple[dict[int, float], dict[int, DocAddress]]:
        """The score and the place of each of the best rows."""
        terms = Counter(self._analyzer.analyze(spaced(query))).most_common(_MOST_TERMS)
        boosted = (Query.boost_query(self._term("terms", term), count) for term, count in terms)
        wanted = Query.boolean_query([(Occur.Should, term) for term in boosted])
        if before:
            last = before.toordinal() - 1
            days = Query.range_query(self._schema, "day", FieldType.Integer, 0, last)
            in_time = Query.const_score_query(days, 0.0)
            wanted = Query.boolean_query([(Occur.Must, wanted), (Occur.Must, in_time)])
        hits = searcher.search(wanted, min(depth, searcher.num_docs + 1), count=False).hits
        places = _by_row(searcher, [address for _, address in hits])
        return dict(zip(places, (score for score, _ in hits), strict=True)), places

    def _write(self, writer: IndexWriter, passages: Iterable[Passage]) -> Additions:
        earlier, additions = self._index.searcher(), Additions()
        last = earlier.search(Query.all_query(), 1, count=False, order_by_field="row").hits
        written: dict[str, str] = {}  # id to digest, in this call
        next_row = max((row + 1 for row, _ in last), default=0)
        for row, passage in enumerate(passages, next_row):
            if not passage.text.strip():
                additions.empty += 1
                continue
            fields = _to_json(passage)
            digest = hashlib.blake2b(repr(fields).encode(), digest_size=12).hexdigest()
            name = passage.id or str(row)
            is_stored = name not in written and self._holds(earlier, "digest", digest)
            if is_stored or written.get(name) == digest:
                additions.repeated += 1
                continue
            taken = name in written or self._holds(earlier, "id", name)
            if taken and passage.id:
                writer.delete_documents_by_term("id", name)
                additions.replaced += 1
            else:
                name = f"{row}-{digest[:8]}" if taken else name
                additions.added += 1
            if passage.published_on is None:
                additions.undated += 1
            written[name] = digest
            writer.add_document(_document(passage, fields | {"id": name}, digest, row))
        return additions

    def _holds(self, searcher: Searcher, field: str, value: str) -> bool:
        return bool(searcher.num_docs and searcher.search(self._term(field, value), 1).hits)

    def _term(self, field: str, value: str) -> Query:
        return Query.term_query(self._schema, field, value, index_option="freq")


def titled(passage: Passage) -> str:
    """Put a passage's title before its text, which may not name its subject otherwise."""
    return f"{passage.title}: {passage.text}" if passage.title else passage.text


def _fused(bm25: dict[int, float], cosines: dict[int, float], depth: int) -> dict[int, float]:
    """The mean of the two scores, each scaled from its last candidate (0) to its first (1)."""
    fused = dict.fromkeys(bm25 | cosines, 0.0)
    for scores in filter(None, (bm25, cosines)):
        # Where BM25 found fewer than were asked for, every other passage scored 0.
        low = 0 if scores is bm25 and len(bm25) < depth else min(scores.values())
        spread = max(scores.values()) - low
        for row, score in scores.items():
            fused[row] += ((score - low) / spread if spread else 1) / 2
    return fused


def _by_row(searcher: Searcher, places: list[DocAddress]) -> dict[int, DocAddress]:
    rows: list[Any] = searcher.fast_field_values("row", places)
    return dict(zip(rows, places, strict=True))


def _passage(searcher: Searcher, place: DocAddress) -> Passage:
    fields = json.loads(searcher.doc(place)["passage"][0])
    day = fields.pop("published_on")
    return Passage(**fields, published_on=date.fromisoformat(day) if day else None)


def _document(passage: Passage, fields: dict[str, Any], digest: str, row: int) -> Document:
    document = Document()
    document.add_text("terms", spaced(f"{passage.title} {passage.text}"))
    document.add_text("id", fields["id"])
    document.add_text("digest", digest)
    document.add_unsigned("row", row)
    if passage.published_on:
        document.add_integer("day", passage.published_on.toordinal())
    document.add_bytes("passage", json.dumps(fields, ensure_ascii=False).encode())
    return document


def _to_json(passage: Passage) -> dict[str, Any]:
    day = passage.published_on
    return vars(passage) | {"published_on": day.isoformat() if day else None}


def spaced(text: str) -> str:
    """Put spaces into scripts that have none, so that `analyzer` can split the text."""
    return _UNSPACED.sub(_characters_and_pairs, unicodedata.normalize("NFKC", text))


def analyzer() -> TextAnalyzer:
    return (
        TextAnalyzerBuilder(Tokenizer.simple())
        .filter(Filter.remove_long(80))
        .filter(Filter.lowercase())
        .filter(Filter.ascii_fold())
        .filter(Filter.stopword("english"))
        .filter(Filter.stemmer("english"))
        .build()
    )


def _characters_and_pairs(found: re.Match[str]) -> str:
    run = found[0]
    return f" {' '.join(run)} {' '.join(map(operator.add, run, run[1:]))} "
