from benchmarks.models.benchmarks import Benchmark, Heartbeat
from benchmarks.models.boards import Board, BoardPart, Bulletin, Standing, TagStanding
from benchmarks.models.rows import Acceptance, Extension, Nomination, Void

__all__ = [
    "Acceptance",
    "Benchmark",
    "Board",
    "BoardPart",
    "Bulletin",
    "Extension",
    "Heartbeat",
    "Nomination",
    "Standing",
    "TagStanding",
    "Void",
]
