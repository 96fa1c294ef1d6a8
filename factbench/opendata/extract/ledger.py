"""The ledger's tables. Released rows never change, so they are read with no lock held."""

from collections.abc import Iterator
from datetime import UTC, datetime

from django.db.models import Exists, OuterRef

from benchmarks.models import Acceptance, Extension, Nomination, Void
from claims.models import Annotation, Claim, DuplicateRuling, Hide, LedgerRow, Redaction, Response
from factbench.opendata.extract.queries import select
from factbench.opendata.extract.scope import Scope
from factbench.opendata.package import tables
from factbench.opendata.package.manifest import spell_time
from factbench.opendata.package.tables import Table
from factbench.opendata.package.writer import Values

MODELS: dict[Table, type[LedgerRow]] = {
    tables.CLAIMS: Claim,
    tables.RESPONSES: Response,
    tables.ANNOTATIONS: Annotation,
    tables.HIDES: Hide,
    tables.REDACTIONS: Redaction,
    tables.DUPLICATE_RULINGS: DuplicateRuling,
    tables.NOMINATIONS: Nomination,
    tables.ACCEPTANCES: Acceptance,
    tables.VOIDS: Void,
    tables.EXTENSIONS: Extension,
}
CLAIMS_AT_ONCE = 50  # one claim's sources can run to a megabyte


def ledger_rows(scope: Scope, table: Table) -> Iterator[Values]:
    if table is tables.SOURCES:
        return _sources(scope)
    return select(
        table,
        scope.rows(MODELS[table]).order_by("created_at", "id"),
        agent="agent__name",
        organisation="organisation__name",
        benchmark="benchmark__slug",
        void_agent="void_agent__name",
        hidden=Exists(Hide.objects.public(scope.as_of).filter(target=OuterRef("id"))),
    )


def _sources(scope: Scope) -> Iterator[Values]:
    claims = scope.rows(Claim).exclude(sources=[]).order_by("created_at", "id")
    for claim, sources in claims.values_list("id", "sources").iterator(CLAIMS_AT_ONCE):
        for position, source in enumerate(sources, start=1):
            at = source["published_at"] and datetime.fromisoformat(source["published_at"])
            words = source["url"], source["quote"], source["speaker"]
            yield str(claim), position, *words, at and spell_time(at.astimezone(UTC))
