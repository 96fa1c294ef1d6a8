from benchmarks.models.answer_scores import AnswerScore, ScoringProgress
from benchmarks.models.audits import Draw, Referee, RefereesVerdict, Reference, WaitingReference
from benchmarks.models.benchmarks import (
    Acceptance,
    Benchmark,
    Extension,
    Heartbeat,
    Nomination,
    Void,
)
from benchmarks.models.boards import (
    AccuracyBoard,
    Board,
    BoardPart,
    Bulletin,
    DecisionReport,
    EarlyBoard,
    PackedLedger,
    Standing,
    StoredScorecard,
    TagStanding,
)
