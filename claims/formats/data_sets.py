"""The published data sets, and fact-checkers' own records."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from claims.formats.cells import is_missing, read_id, read_text
from claims.formats.claim_reviews import find_reviews
from claims.formats.evidence import read_rationale_verdict
from claims.formats.known import Fields, Format, Records
from claims.formats.tables import Record, lookup
from claims.formats.verdicts import TRENDFACT_NUMBERS


def _holds_reviews(sample: Sequence[Record]) -> bool:
    return any(any(find_reviews(record.fields, "")) for record in sample)


def _reviews(records: Records) -> Iterator[Record]:
    for record in records:
        for review in find_reviews(record.fields, record.where):
            yield Record(record.where, review.as_fields())


def _by_claim(records: Records, evidence: Callable[[list[Fields]], Any]) -> Iterator[Record]:
    """Make one record for each claim, from a row for each piece of its evidence."""
    groups = defaultdict(list)
    for record in records:
        groups[str([lookup(record.fields, n) for n in ("id", "claim", "label")])].append(record)
    for rows in groups.values():
        first = rows[0].fields
        own = {name: first[name] for name in first if "evidence" not in name.lower()}
        yield Record(rows[0].where, own | {"evidence": evidence([row.fields for row in rows])})


def _fever_evidence(rows: list[Fields]) -> list[Any]:
    proofs = defaultdict(list)
    for row in rows:
        proof = read_id(lookup(row, "evidence_annotation_id")), read_id(lookup(row, "evidence_id"))
        line = read_id(lookup(row, "evidence_sentence_id"))
        if line.isdecimal():  # -1 where there is not enough information
            proofs[proof].append([read_text(lookup(row, "evidence_wiki_url")), int(line[:9])])
    return list(proofs.values())


def _scifact_evidence(rows: list[Fields]) -> Fields:
    documents = defaultdict(list)
    for row in rows:
        if not is_missing(label := lookup(row, "evidence_label")):
            rationale = {"label": label, "sentences": lookup(row, "evidence_sentences")}
            documents[read_id(lookup(row, "evidence_doc_id"))].append(rationale)
    return dict(documents)


def _scifact_rows(records: Records) -> Iterator[Record]:
    """Give each claim one `evidence_label`, from all its rows. None means not enough info."""
    for record in _by_claim(records, _scifact_evidence):
        record.fields["evidence_label"] = read_rationale_verdict(record.fields["evidence"])
        yield record


def _data_set(name: str, signature: str, licence: str, **given: Any) -> Format:
    """Make a data set's format. It reads only the columns given: others may give verdicts away."""
    details = dict.fromkeys(("speaker", "claimed_on", "tags", "sources"), "")
    columns = {"claim": "claim", **details, **given.pop("columns", {})}
    return Format(name, signature, columns, **{"language": "en", "licence": licence, **given})


NO_LICENCE, RESEARCH = "not stated", "research use only"
CLAIM_REVIEW = Format(
    "ClaimReview", _holds_reviews, {"review_url": "review_url"}, _reviews, is_feed=True
)
LIAR = _data_set(
    "LIAR",
    "pants_on_fire_counts statement",
    RESEARCH,
    columns={"claim": "statement", "speaker": "speaker", "tags": "subjects subject"},
)
TRENDFACT = _data_set(
    "TrendFact",
    "engagemen influence_score claim",
    NO_LICENCE,
    columns={"posts": "post"},
    language="zh",
    labels=TRENDFACT_NUMBERS,
)
DATA_SETS = (
    LIAR,
    TRENDFACT,
    _data_set(
        "AVeriTeC",
        "original_claim_url claim_date claim",
        "CC-BY-NC-4.0",
        columns={
            "speaker": "speaker",
            "claimed_on": "claim_date:dmy",
            "place": "location_ISO_code",
            "sources": "original_claim_url",
            "review_url": "fact_checking_article",
        },
    ),
    _data_set(
        "FEVER",
        "evidence_wiki_url evidence_sentence_id claim",
        "CC-BY-SA-3.0",
        rows=lambda records: _by_claim(records, _fever_evidence),
    ),
    _data_set("FEVER", "verifiable claim", "CC-BY-SA-3.0"),
    _data_set(
        "CFEVER",
        "domain id claim evidence",
        "Apache-2.0",
        columns={"tags": "domain"},
        language="zh-Hant",
    ),
    _data_set(
        "SciFact",
        "evidence_doc_id evidence_label claim",
        "CC-BY-4.0",
        rows=_scifact_rows,
    ),
    _data_set("SciFact", "cited_doc_ids claim", "CC-BY-4.0"),
    _data_set("Climate-FEVER", "claim_label evidences claim", NO_LICENCE),
    _data_set("PUBHEALTH", "main_text claim_id claim explanation", "MIT"),
    # The labels of these two say whether a sentence is worth checking, not whether it is true.
    _data_set(
        "CheckThat",
        "check_worthiness tweet_text",
        RESEARCH,
        columns={"claim": "tweet_text", "verdict": "", "sources": "tweet_url"},
        language="",
    ),
    _data_set(
        "ClaimBuster",
        "sentence_id text",
        NO_LICENCE,
        columns={
            "claim": "text",
            "verdict": "",
            "speaker": "speaker",
            "check_worthy": "label verdict",
        },
    ),
    CLAIM_REVIEW,
    Format(
        "fact-checks",  # ClaimReview's fields, or a checker's name, as columns
        "textualRating | reviewRating | reviewDate | fact_checker | checker | checked_by"
        " | publisher rating | publisher verdict",
        {"review_url": "review_url | fact_check_url | url | link"},
    ),
)
