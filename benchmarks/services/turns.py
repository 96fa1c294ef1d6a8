from benchmarks.models import Benchmark
from claims.locks import take_turn


def locked(benchmark: Benchmark) -> Benchmark:
    """Inside a transaction: the benchmark as stored, which nobody else changes until it ends."""
    take_turn(f"benchmark {benchmark.pk}")
    return Benchmark.objects.get(pk=benchmark.pk)
