"""Checks that each audit kept to its seed, its referees and its answer windows."""

from collections import defaultdict

from claims.errors import InputError
from factbench.opendata.package import tables
from factbench.opendata.package.columns import texts
from factbench.opendata.package.manifest import spell_time
from factbench.opendata.package.reader import Package, place
from factbench.opendata.package.tables import Row
from scoring.engine.audit.draw import Sampling, commitment

Key = tuple[str, str]  # a benchmark's slug and a claim's id


class Audits:
    """An export's audited benchmarks, and the claims that they accepted."""

    def __init__(self, package: Package) -> None:
        self.benchmarks = {row["slug"]: row for row in package.rows(tables.BENCHMARKS)}
        claims = package.arrays(tables.CLAIMS, id=texts, replaces=texts)
        first_version: dict[str, str] = {}
        for claim, replaces in zip(claims["id"], claims["replaces"], strict=True):  # oldest first
            first_version[claim] = first_version.get(replaces, claim)

        self.house = {row["name"] for row in package.rows(tables.AGENTS) if row["kind"] == "house"}
        self.answer_by: dict[Key, str] = {}
        self.versions: dict[Key, list[str]] = {}  # those that the benchmark accepted, oldest first
        by_first: defaultdict[Key, list[str]] = defaultdict(list)
        rows = package.arrays(tables.ACCEPTANCES, benchmark=texts, claim=texts, answer_by=texts)
        for slug, claim, answer_by in zip(*rows.values(), strict=True):
            if answer_by:
                self.answer_by[slug, claim] = answer_by
                self.versions[slug, claim] = by_first[slug, first_version.get(claim, claim)]
                self.versions[slug, claim].append(claim)

    def is_seeded(self, slug: str) -> bool:
        return bool(self.benchmarks.get(slug, {}).get("audit_seed"))

    def lot(self, slug: str, claim: str) -> float | None:
        """What the seed gives a claim, by the id under which it was first accepted."""
        return self._sampling(slug).draw(self.versions[slug, claim][0])

    def possible_lots(self, slug: str, claim: str) -> set[float | None]:
        """Release 1.1.0 drew each correction afresh, by its own id."""
        return {self.lot(slug, claim), self._sampling(slug).draw(claim)}

    def _sampling(self, slug: str) -> Sampling:
        benchmark = self.benchmarks[slug]
        return Sampling(seed=benchmark["audit_seed"], rate=benchmark["audit_rate"] or 0)


def check_draws(package: Package, previous: Package | None) -> tuple[int, int]:
    """Check the audits, and that no commitment has changed since the `previous` export.

    Returns how many references were checked against a seed, and how many must wait for theirs.
    """
    audits = Audits(package)
    committed = _commitments(previous) if previous else {}
    for index, benchmark in enumerate(audits.benchmarks.values()):
        if fault := _benchmark_fault(benchmark, committed.get(benchmark["slug"])):
            raise InputError(f"{place(tables.BENCHMARKS, index)} ({benchmark['slug']}): {fault}.")
    if not package.lacking(tables.DRAWS):
        _check_sample(package, audits)
    seeded = []
    for index, row in enumerate(package.rows(tables.REFERENCES)):
        # A benchmark's own package also holds other benchmarks' references for its claims.
        if package.about.benchmark not in (None, row["benchmark"]):
            continue
        if fault := _reference_fault(row, audits):
            raise InputError(f"{place(tables.REFERENCES, index)} ({row['id']}): {fault}.")
        if not row["published_at"]:
            seeded.append(audits.is_seeded(row["benchmark"]))
    return sum(seeded), len(seeded) - sum(seeded)


def _check_sample(package: Package, audits: Audits) -> None:
    """Check that the table of draws holds just the claims that each public seed draws."""
    listed = set()
    for index, row in enumerate(package.rows(tables.DRAWS)):
        slug, claim = row["benchmark"], row["claim"]
        if (slug, claim) not in audits.answer_by:
            raise InputError(f"{place(tables.DRAWS, index)}: its claim has no answer window.")
        if audits.is_seeded(slug) and row["lot"] not in audits.possible_lots(slug, claim) - {None}:
            raise InputError(f"{place(tables.DRAWS, index)}: the seed gives another lot.")
        listed.add((slug, audits.versions[slug, claim][0]))
    as_of = spell_time(package.about.as_of)
    for (slug, claim), versions in audits.versions.items():
        is_due = audits.is_seeded(slug) and audits.answer_by[slug, claim] <= as_of
        if is_due and audits.lot(slug, claim) is not None and (slug, versions[0]) not in listed:
            raise InputError(f"{tables.DRAWS.file} lacks {claim}, which the seed of {slug} draws.")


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


def _reference_fault(row: Row, audits: Audits) -> str | None:
    slug, claim = row["benchmark"], row["claim"]
    if slug not in audits.benchmarks or (slug, claim) not in audits.answer_by:
        return f"its claim has no answer window in {slug}"
    if row["released_at"] < audits.answer_by[slug, claim]:
        return "it was released before its claim's answer window ended"
    if row["published_at"]:
        return _fact_check_fault(row, audits)
    if row["agent"] not in audits.benchmarks[slug]["referees"]:
        return f"{row['agent']} is not a referee of {slug}"
    if audits.is_seeded(slug):
        drawn = {lot is not None for lot in audits.possible_lots(slug, claim)}
        if row["drawn"] not in drawn:
            return f"drawn is {str(row['drawn']).lower()}, but the seed says otherwise"
    return None


def _fact_check_fault(row: Row, audits: Audits) -> str | None:
    if row["agent"] not in audits.house:
        return "only the house agent records a fact-check"
    if row["drawn"]:
        return "a fact-checker chose its claim, so it cannot be drawn"
    if row["published_at"] > row["created_at"]:
        return "it was recorded before it was published"
    return None
