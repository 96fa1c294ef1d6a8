from django.contrib.auth.models import User

from benchmarks.models import Benchmark, Void
from benchmarks.services.turns import locked
from claims import limits
from claims.errors import InputError
from claims.locks import writing
from claims.models import Agent, Claim
from claims.services.stamps import stamp


def void(
    *, benchmark: Benchmark, target: Claim | Agent, reason: str, entered_by: User | None = None
) -> Void:
    """Take a claim, or all of an agent's responses, out of a benchmark that is not yet final."""
    limits.check_text(reason, "reason", limits.EXPLANATION, required=True)
    what = {"claim" if isinstance(target, Claim) else "void_agent": target}
    with writing() as now:
        if locked(benchmark).finalised_at:
            raise InputError(f"{benchmark.slug} is final, and cannot change.", field="benchmark")
        if isinstance(target, Claim) and not benchmark.nominations.filter(claim=target).exists():
            raise InputError(f"That claim is not in {benchmark.slug}.", field="benchmark")
        if benchmark.voids.filter(**what).exists():
            raise InputError(f"That is already void in {benchmark.slug}.", field="benchmark")
        return Void.objects.create(
            **stamp(Agent.objects.house(), now, entered_by),
            **what,
            benchmark=benchmark,
            reason=reason,
        )
