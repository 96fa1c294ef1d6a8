"""Each audit kept to its seed, its referees and its answer windows."""

from claims.errors import InputError
from factbench.opendata.package import tables
from factbench.opendata.package.columns import texts
from factbench.opendata.package.reader import Package, place
from factbench.opendata.package.tables import Row
from scoring.engine.audit.draw import Sampling, commitment


def check_draws(package: Package, previous: Package | None) -> tuple[int, int]:
    """How many references were checked against a seed, and how many must wait for theirs."""
    benchmarks = {row["slug"]: row for row in package.rows(tables.BENCHMARKS)}
    committed = _commitments(previous) if previous else {}
    for index, benchmark in enumerate(benchmarks.values()):
        if fault := _benchmark_fault(benchmark, committed.get(benchmark["slug"])):
            raise InputError(f"{place(tables.BENCHMARKS, index)} ({benchmark['slug']}): {fault}.")
    accepted = package.arrays(tables.ACCEPTANCES, benchmark=texts, claim=texts, answer_by=texts)
    answer_by = {(slug, claim): end for slug, claim, end in zip(*accepted.values(), strict=True)}
    seeded = []
    for index, row in enumerate(package.rows(tables.REFERENCES)):
        # A benchmark's own package also holds other benchmarks' references for its claims.
        if package.about.benchmark not in (None, row["benchmark"]):
            continue
        window_ends = answer_by.get((row["benchmark"], row["claim"]))
        if fault := _reference_fault(row, benchmarks.get(row["benchmark"]), window_ends):
            raise InputError(f"{place(tables.REFERENCES, index)} ({row['id']}): {fault}.")
        seeded.append(bool(benchmarks[row["benchmark"]]["audit_seed"]))
    return sum(seeded), len(seeded) - sum(seeded)


def is_drawn(benchmark: Row, claim: str) -> bool:
    return Sampling(benchmark["audit_seed"], benchmark["audit_rate"] or 0).draw(claim) is not None


def _commitments(package: Package) -> dict[str, Row]:
    """The benchmarks whose rules were fixed, by a first acceptance."""
    fixed = {row["benchmark"] for row in package.rows(tables.ACCEPTANCES)}
    return {row["slug"]: row for row in package.rows(tables.BENCHMARKS) if row["slug"] in fixed}


def _benchmark_fault(benchmark: Row, earlier: Row | None) -> str | None:
    for name in ("audit_rate", "audit_commitment"):
        if earlier and earlier[name] != benchmark[name]:
            return f"{name} has changed from {earlier[name]} to {benchmark[name]}"
    if bool(benchmark["audit_rate"]) != bool(benchmark["referee_organisations"]):
        return "it has an audit_rate or referees, and not both"
    seed = benchmark["audit_seed"]
    if benchmark["audit_rate"] and benchmark["finalised_at"] and not seed:
        return "it is final, but gives no audit_seed"
    if seed and commitment(seed) != benchmark["audit_commitment"]:
        return "the hash of its audit_seed is not its audit_commitment"
    return None


def _reference_fault(row: Row, benchmark: Row | None, answer_by: str | None) -> str | None:
    if not (benchmark and answer_by):
        return f"its claim has no answer window in {row['benchmark']}"
    if row["agent"] not in benchmark["referees"]:
        return f"{row['agent']} is not a referee of {row['benchmark']}"
    if row["released_at"] < answer_by:
        return "it was released before its claim's answer window ended"
    if benchmark["audit_seed"] and row["drawn"] != is_drawn(benchmark, row["claim"]):
        return f"drawn is {str(row['drawn']).lower()}, but the seed says otherwise"
    return None
