"""The published layouts of claim files, known by their columns, and the layout of any other."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from claims.formats.columns import plain_name

Names = tuple[str, ...]

TEXT_COLUMNS = (
    *("claim", "claim_text", "claimReviewed", "statement", "text", "tweet_text", "sentence"),
    *("claims", "headline", "title", "content", "tweet", "声明", "说法"),
)
REACH_COLUMNS = {
    "views": ("views",),
    "discussions": ("discussions", "discussion"),
    "engagements": ("engagements", "engagement", "engagemen"),  # TrendFact's spelling
    "posts": ("posts", "post_count"),
    "influence": ("influence", "influence_score"),
}
LIAR_COLUMNS = ("id", "label", "statement", "subjects", "speaker")  # the counts after them leak


@dataclass(frozen=True)
class Layout:
    """Which columns hold what. Evidence and explanations give the answer away, so none is read."""

    name: str
    marks: Names = ()  # columns that together identify it
    text: Names = ("claim",)
    verdict: Names = ("label",)
    speaker: Names = ()
    claimed_on: Names = ()
    tags: Names = ()
    url: Names = ()
    review_url: Names = ()
    truthiness: Names = ()
    check_worthy: Names = ()
    reach: Mapping[str, Names] = field(default_factory=dict)
    language: str = "en"  # unless a column says
    day_first: bool | None = None
    verdict_codes: Mapping[str, str] = field(default_factory=dict)


LIAR = Layout("LIAR", text=("statement",), speaker=("speaker",), tags=("subjects",))
SCIFACT = Layout("SciFact", ("claim", "cited_doc_ids"))
TRENDFACT = Layout(
    "TrendFact",
    ("claim", "influence_score", "engagemen"),
    reach=REACH_COLUMNS | {"posts": ("post",)},
    language="zh",
    verdict_codes={"0": "supported", "1": "refuted", "2": "NEI"},
)
PUBLISHED = (
    Layout(
        "AVeriTeC",
        ("claim", "claim_date", "original_claim_url"),
        speaker=("speaker",),
        claimed_on=("claim_date",),
        url=("original_claim_url",),
        review_url=("fact_checking_article",),
        day_first=True,
    ),
    Layout("FEVER", ("claim", "verifiable")),
    Layout("CFEVER", ("id", "claim", "evidence", "domain"), tags=("domain",), language="zh-Hant"),
    SCIFACT,
    Layout("Climate-FEVER", ("claim", "claim_label", "evidences"), verdict=("claim_label",)),
    Layout("PUBHEALTH", ("claim_id", "claim", "main_text", "explanation")),
    Layout(
        "CheckThat",
        ("tweet_text", "check_worthiness"),
        text=("tweet_text",),
        verdict=(),
        url=("tweet_url",),
        check_worthy=("check_worthiness",),
        language="",
    ),
    Layout(
        "ClaimBuster",
        ("sentence_id", "text"),
        text=("text",),
        verdict=(),  # its labels say whether a sentence is worth checking
        speaker=("speaker",),
        check_worthy=("label", "verdict"),
    ),
    TRENDFACT,
)
TABLE = Layout(
    "table",
    text=TEXT_COLUMNS,
    verdict=("verdict", "label", "rating", "veracity", "claim_label", "gold_label"),
    speaker=("speaker", "claimant", "author"),
    claimed_on=("claimed_on", "claim_date", "statement_date", "date"),
    tags=("tags", "tag", "topics", "topic", "subjects", "subject", "category"),
    url=("url", "source_url", "link", "sources", "source", "tweet_url"),
    truthiness=("truthiness",),
    check_worthy=("check_worthy",),
    reach=REACH_COLUMNS,
    language="",
)
LIST = Layout("list", text=("text",), language="")


def recognise(columns: Iterable[str]) -> Layout:
    present = set(map(plain_name, columns))
    fitting = (layout for layout in PUBLISHED if present.issuperset(map(plain_name, layout.marks)))
    return next(fitting, TABLE)
