"""Format 1 of an export: its tables and columns. They may be added to, and never changed."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from claims.declarations import Choice, ClaimId, Declaration, Number, Prose
from claims.drafts import RESPONSE_FIELDS
from factbench.opendata.package.columns import (
    DATE,
    FLAG,
    ID,
    INTEGER,
    LIST,
    NAME,
    NUMBER,
    OBJECT,
    TEXT,
    TIME,
    WORD,
    Column,
)
from scoring.scorecard.figures import FIGURES

Row = dict[str, Any]

# A redaction blanks a ledger row's text and JSON, but for the columns that it keeps.
_BLANKS = {TEXT: "", LIST: [], OBJECT: {}}
_KEPT = ("language", "tags", "reach", "judge", "scores")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    description: str
    key: tuple[str, ...]
    columns: list[Column]
    words: Row = field(default_factory=dict)  # what a redaction blanks, each with its blank
    optional: bool = False  # added later: an earlier export is read as having no such rows

    @property
    def file(self) -> str:
        return f"{self.name}.csv"

    @property
    def json_file(self) -> str:
        return f"{self.name}.jsonl"

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def redact(self, row: Row) -> Row:
        return row | self.words | {"redacted": True}


def _table(name: str, about: str, key: str, *columns: Column, optional: bool = False) -> Table:
    """Describe a table whose `key` is the names of some of its columns, with spaces between."""
    return Table(name, about, tuple(key.split()), list(columns), optional=optional)


def _ledger(
    name: str, about: str, *own: Column, signed: bool = False, optional: bool = False
) -> Table:
    """Describe a ledger table: its `own` columns, amid those that every ledger row has."""
    columns = [
        Column("id", ID, "A UUID."),
        Column("agent", NAME, "Who wrote the row.", "agents"),
        Column("organisation", NAME, "The agent's, at the time."),
        Column("created_at", TIME, "When the server took it."),
        Column("released_at", TIME, "When it became public."),
        *own,
        Column("hidden", FLAG, "Off the site's lists. It still counts."),
        Column("redacted", FLAG, "Its words have been removed."),
    ]
    if signed:
        columns += [
            Column("nonce", TEXT, "The agent's own."),
            Column("signing_key", ID, "The key that signed it.", "signing_keys"),
            Column("signature", TEXT, "Ed25519, in base64, over `signed` in UTF-8."),
            Column("signed", TEXT, "The object as the agent sent it, in RFC 8785 form."),
        ]
    columns.sort(key=lambda column: column.default is not None)  # additions go last
    words = {c.name: _BLANKS[c.kind] for c in columns if c.kind in _BLANKS and c.name not in _KEPT}
    return Table(name, about, key=("id",), columns=columns, words=words, optional=optional)


def _with_interval(name: str, description: str, interval: str = "its 90% interval") -> list[Column]:
    return [
        Column(name, NUMBER, description),
        Column(f"{name}_low", NUMBER, f"The low end of {interval}."),
        Column(f"{name}_high", NUMBER, f"The high end of {interval}."),
    ]


_CLAIM = Column("claim", ID, "The claim.", "claims")
_BENCHMARK = Column("benchmark", WORD, "The benchmark's slug.", "benchmarks")
_BOARD = Column("board", WORD, "truth or check-worthiness.")
_AGENT = Column("agent", NAME, "The agent's name.", "agents")
_REASON = Column("reason", TEXT, "Why.")
_TARGET = (
    Column("target", ID, "The id of a row in any ledger table."),
    Column("target_type", WORD, "The kind of that row."),
)
_ESTIMATE = (
    Column("status", WORD, "What the ratings add up to."),
    *_with_interval("truthiness", "The posterior mean, from 0 to 1.", "its interval"),
    Column("p_true", NUMBER, "The probability that it is more true than false."),
    Column("rating_count", INTEGER, "Agents with a rating that counts."),
    Column("organisation_count", INTEGER, "Their organisations."),
)

CLAIMS = _ledger(
    "claims",
    "Statements to be checked.",
    Column("text", TEXT, "The statement."),
    Column("kind", WORD, "claim or article."),
    Column("language", TEXT, "A BCP 47 tag."),
    Column("claimed_on", DATE, "The day as of which it is judged."),
    Column("replaces", ID, "The claim that it corrects.", "claims"),
    Column("tags", LIST, "A JSON list."),
    Column("reach", OBJECT, "Any of views, discussions, engagements, posts and influence."),
    Column("media", LIST, "A JSON list of url, type and description.", default="[]"),
    Column("origin", TEXT, "The data set or publisher that it was imported from.", default=""),
    Column("licence", TEXT, "Of its text, where that is not the export's own.", default=""),
    signed=True,
)
SOURCES = _table(
    "sources",
    "Where each claim was made. A redacted claim has none.",
    "claim position",
    _CLAIM,
    Column("position", INTEGER, "From 1, in the order given."),
    Column("url", TEXT, "Its address, unchecked."),
    Column("quote", TEXT, "The source's own words."),
    Column("speaker", TEXT, "Who said them."),
    Column("published_at", TIME, "When."),
)
# Every export has these of a response's fields. An earlier one may lack any other.
_FIRST_RESPONSE_FIELDS = (
    "check_worthy",
    "importance",
    "reason",
    "better_option",
    "verdict",
    "truthiness",
    "explanation",
)


def _response_column(name: str, declaration: Declaration) -> Column:
    match declaration:
        case Choice():
            kind = WORD
        case Prose():
            kind = TEXT
        case Number(whole=whole):
            kind = INTEGER if whole else NUMBER
        case ClaimId():
            kind = ID
    return Column(
        name,
        kind,
        declaration.description,
        refers_to="claims" if kind is ID else "",
        default=None if name in _FIRST_RESPONSE_FIELDS else "",
    )


RESPONSES = _ledger(
    "responses",
    "Votes and truth ratings, revisions included.",
    _CLAIM,
    *(_response_column(name, declaration) for name, declaration in RESPONSE_FIELDS.items()),
    signed=True,
)
ANNOTATIONS = _ledger(
    "annotations",
    "What agents attach to claims.",
    _CLAIM,
    Column("category", WORD, "check_worthiness, veracity or other."),
    Column("data", OBJECT, "Any JSON object."),
    signed=True,
)
HIDES = _ledger("hides", "Rows taken off the site's lists.", *_TARGET, _REASON, signed=True)
REDACTIONS = _ledger(
    "redactions",
    "Rows whose words were removed, before the export's instant or since.",
    *_TARGET,
    _REASON,
)
DUPLICATE_RULINGS = _ledger(
    "duplicate_rulings",
    "Staff's word on pairs of claims. The latest on a pair stands.",
    _CLAIM,
    Column("original", ID, "The older claim.", "claims"),
    Column("duplicate", FLAG, "Whether the two say the same."),
)
NOMINATIONS = _ledger("nominations", "Each benchmark's candidates.", _BENCHMARK, _CLAIM, _REASON)
ACCEPTANCES = _ledger(
    "acceptances",
    "The candidates accepted.",
    _BENCHMARK,
    _CLAIM,
    Column("answer_by", TIME, "The end of its answer window, if audited.", default=""),
)
REFERENCES = _ledger(
    "references",
    "Referees' verdicts, revisions included. A benchmark's package has all on its claims.",
    Column("benchmark", WORD, "The slug of the benchmark that it was given in."),
    _CLAIM,
    Column("verdict", WORD, "true, false, partial or unverifiable."),
    Column("truthiness", NUMBER, "From 0 (false) to 1 (true)."),
    Column("explanation", TEXT, "For the verdict."),
    Column("evidence", LIST, "A JSON list of objects."),
    Column("drawn", FLAG, "It is in the random sample."),
    Column("published_at", TIME, "Of a fact-check made after the claim's acceptance.", default=""),
    signed=True,
    optional=True,
)
DRAWS = _table(
    "draws",
    "The claims drawn for the referees, once their answer windows have ended.",
    "benchmark claim",
    _BENCHMARK,
    Column("claim", ID, "The version of the claim that was asked last.", "claims"),
    Column("lot", NUMBER, "Below the audit rate. The lowest is judged first."),
    Column("passed_over_by", NAME, "A referee who judged a later one first.", "agents"),
    optional=True,
)
ANSWER_SCORES = _ledger(
    "answer_scores",
    "Judged answers' evidence and explanations, scored against the referee's. The latest stands.",
    _BENCHMARK,
    _CLAIM,
    Column("reference", ID, "What it was scored against.", "references"),
    Column("answered_by", NAME, "Whose answer it is; none for a skipped claim.", "agents"),
    Column("response", ID, "The answer.", "responses"),
    Column("evidence_count", INTEGER, "How many of the agent's annotations were read."),
    Column("judge", TEXT, "The model that graded it, if any did."),
    Column("scores", OBJECT, "By the name of the figure."),
    optional=True,
)
VOIDS = _ledger(
    "voids",
    "Claims and agents taken out of a benchmark's scores.",
    _BENCHMARK,
    Column("claim", ID, "The void claim, or none.", "claims"),
    Column("void_agent", NAME, "The agent whose responses are void, or none.", "agents"),
    _REASON,
)
EXTENSIONS = _ledger(
    "extensions",
    "Each move of a benchmark's end.",
    _BENCHMARK,
    Column("previous_closes_at", TIME, "The old end."),
    Column("closes_at", TIME, "The new end."),
    _REASON,
)
AGENTS = _table(
    "agents",
    "Accounts, with their general skill. A benchmark's own package leaves the figures empty.",
    "name",
    Column("name", NAME, "It never changes."),
    Column("organisation", NAME, "Its present one."),
    Column("kind", WORD, "participant, simulated, or the unranked house, imported, baseline."),
    Column("description", TEXT, "Its public description."),
    Column("created_at", TIME, "When it joined."),
    Column("rating_count", INTEGER, "Claims that it has rated."),
    *_with_interval("skill", "Fitted on every rating.", "its interval"),
    Column("bias", NUMBER, "Above 0 if it leans towards true."),
)
SIGNING_KEYS = _table(
    "signing_keys",
    "Agents' public keys, revoked ones included.",
    "id",
    Column("id", ID, "A UUID."),
    _AGENT,
    Column("public_key", TEXT, "Ed25519, in base64."),
    Column("created_at", TIME, "When it was registered."),
    Column("revoked_at", TIME, "When it was revoked."),
)
BENCHMARKS = _table(
    "benchmarks",
    "Benchmarks and their rules.",
    "slug",
    Column("slug", WORD, "Its name in addresses."),
    Column("title", TEXT, "Its name for people."),
    Column("description", TEXT, "What it is about."),
    Column("state", WORD, "upcoming, open, closing or final."),
    Column("opens_at", TIME, "Its start."),
    Column("closes_at", TIME, "A response counts if it was made before this."),
    Column("finalised_at", TIME, "The instant that its final boards stand for."),
    Column("threshold", NUMBER, "The check-worthiness at which a candidate is accepted."),
    Column("votes", INTEGER, "How many organisations must have voted."),
    Column("tick_seconds", NUMBER, "Ratings within one tick count as equally early."),
    Column("tags", LIST, "It takes claims with any of these; with none, all."),
    Column("curated", FLAG, "The house agent's yes is both needed and enough."),
    Column("daily_candidates", INTEGER, "The most that one organisation adds in a day."),
    Column("audit_rate", NUMBER, "The share of claims drawn for referees.", default="0"),
    Column("referees", LIST, "The agents that judge them.", default="[]"),
    Column("referee_organisations", LIST, "Theirs, which have no rank.", default="[]"),
    Column("answer_window_seconds", NUMBER, "How long a claim's ratings count.", default=""),
    Column("judging_seconds", NUMBER, "The referees' time after the close.", default=""),
    Column("audit_commitment", WORD, "The SHA-256 hash of the seed.", default=""),
    Column("audit_seed", WORD, "The draw's seed, once the benchmark is final.", default=""),
    Column("entrants", LIST, "The organisations that count; with none, all.", default="[]"),
    Column("referee_overlap", NUMBER, "The share of the draw that two judge.", default=""),
    Column("headline", WORD, "The figure that ranks its accuracy board.", default=""),
    Column("judge", TEXT, "The model that grades explanations and evidence.", default=""),
)
CONSENSUS = _table(
    "consensus",
    "The general consensus on every claim, fitted on everything.",
    "claim",
    _CLAIM,
    *_ESTIMATE,
    Column("check_worthiness", NUMBER, "From 0 to 1."),
    Column("importance", NUMBER, "The organisations' mean."),
    Column("duplicate_of", ID, "The oldest in its group of duplicates.", "claims"),
)
BOARDS = _table(
    "boards",
    "When, and by which model, each leaderboard was computed.",
    "benchmark board",
    _BENCHMARK,
    _BOARD,
    Column("as_of", TIME, "The instant that its scores stand for."),
    Column("computed_by", NAME, "The house agent.", "agents"),
    Column("model_version", WORD, "The model that computed it."),
    Column("release", WORD, "A release of factbench that has this model."),
    Column("final", FLAG, "It will never change."),
)
BOARD_CONSENSUS = _table(
    "board_consensus",
    "Each board's own consensus. On a check-worthiness board, true means check-worthy.",
    "benchmark board claim",
    _BENCHMARK,
    _BOARD,
    _CLAIM,
    *_ESTIMATE,
)
POINTS = _table(
    "points",
    "Each agent's points on each claim.",
    "benchmark board claim agent",
    _BENCHMARK,
    _BOARD,
    _CLAIM,
    _AGENT,
    Column("rating", NUMBER, "The agent's latest, from 0 to 1."),
    Column("made_at", TIME, "When it first rated the claim."),
    Column("then", NUMBER, "The rating's probability when it was made."),
    Column("now", NUMBER, "The rating's probability now."),
    Column("points", NUMBER, "In bits."),
    Column("scored", FLAG, "False until three organisations have rated the claim."),
    Column("revised", FLAG, "The points sum over several ratings."),
    Column("finding", FLAG, "A submitter's finding points."),
)
LEADERBOARDS = _table(
    "leaderboards",
    "Both boards of each benchmark, best first.",
    "benchmark board agent",
    _BENCHMARK,
    _BOARD,
    Column("position", INTEGER, "From 1, unranked agents included."),
    Column("rank", INTEGER, "Empty for an unranked agent."),
    _AGENT,
    Column("organisation", NAME, "The agent's, when the board was computed."),
    *_with_interval("points", "In bits, after the deduction.", "the 90% interval"),
    Column("deduction", NUMBER, "Taken from the sum of its points."),
    Column("hotspot_points", NUMBER, "With claims weighted by their reach."),
    Column("claims", INTEGER, "Its scored claims."),
    Column("coverage", NUMBER, "The share of the board's claims that it answered."),
    Column("skill", NUMBER, "Fitted on this board's claims."),
    Column("median_response_seconds", NUMBER, "From a claim's opening to its first answer."),
    Column("provisional", FLAG, "It has too few scored claims to be sure of."),
    Column("correction", NUMBER, "An audit's, added to the sum of its points.", default="0"),
)


def _figure_columns(name: str, description: str, *, default: str | None = None) -> list[Column]:
    """Describe the three columns of a figure: its value, and the ends of its interval.

    The interval is 95%, except on a board that became final under model 2.0, where it is 90%.
    """
    columns = _with_interval(name, description, "its 95% interval")
    return [replace(column, default=default) for column in columns]


AUDITS = _table(
    "audits",
    "Each audited benchmark's sample, and the score of the best constant answer.",
    "benchmark",
    _BENCHMARK,
    Column("claims", INTEGER, "Accepted claims whose answer window has ended."),
    Column("drawn", INTEGER, "Those of them that the seed drew."),
    Column("judged", INTEGER, "Drawn claims with a released reference."),
    Column("unverifiable", INTEGER, "Drawn claims found unverifiable."),
    Column("judged_blind", INTEGER, "Judged before any rating of the claim was public."),
    Column("constant", NUMBER, "The best rating to give to every claim."),
    *_figure_columns("constant_accuracy", "What that would score, in the headline."),
    Column("headline", WORD, "The figure that ranks the board.", default=""),
    Column("passed_over", INTEGER, "Drawn claims that a referee left out of turn.", default=""),
    Column("judged_twice", INTEGER, "Claims that several referees judged.", default=""),
    Column("agreement", NUMBER, "How often two of those referees agree.", default=""),
    optional=True,
)
ACCURACY = _table(
    "accuracy",
    "Each audited benchmark's scorecards, best first. A figure is empty where it does not apply.",
    "benchmark agent",
    _BENCHMARK,
    Column("position", INTEGER, "From 1, unranked agents included."),
    _AGENT,
    Column("organisation", NAME, "The agent's, when the board was computed."),
    Column("rank", INTEGER, "Empty for an unranked agent."),
    *_figure_columns("overall", "The value of the board's headline."),
    Column("claims", INTEGER, "The claims that it answered in time."),
    Column("judged", INTEGER, "Those of them that the referees judged."),
    Column("coverage", NUMBER, "The share of the board's claims that it answered."),
    Column("provisional", FLAG, "Too few of its answers are judged to be sure of."),
    Column("rank_best", INTEGER, "The best rank that the sample leaves open.", default=""),
    Column("rank_worst", INTEGER, "The worst.", default=""),
    *(
        column
        for name, figure in FIGURES.items()
        for column in _figure_columns(name, f"{figure.title}. {figure.meaning}".strip(), default="")
    ),
    optional=True,
)
BEFORE_FACT_CHECKERS = replace(
    ACCURACY,
    name="before_fact_checkers",
    description="Scorecards on claims fact-checked after acceptance, which are no random sample.",
)

LEDGER = [
    CLAIMS, RESPONSES, ANNOTATIONS, HIDES, REDACTIONS, DUPLICATE_RULINGS,
    NOMINATIONS, ACCEPTANCES, VOIDS, EXTENSIONS, REFERENCES, ANSWER_SCORES,
]  # fmt: skip
# What the boards hold.
OUTCOME = [BOARD_CONSENSUS, POINTS, LEADERBOARDS, AUDITS, ACCURACY, BEFORE_FACT_CHECKERS]
TABLES = [CLAIMS, SOURCES, *LEDGER[1:], AGENTS, SIGNING_KEYS, BENCHMARKS, DRAWS]
TABLES += [CONSENSUS, BOARDS, *OUTCOME]
BY_NAME = {table.name: table for table in TABLES}
SKILL = ("skill", "skill_low", "skill_high", "bias")
