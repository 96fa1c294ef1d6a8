"""`datapackage.json`: what an export stands for, and each file's schema and hash."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any, NamedTuple

from claims.text import is_web_address
from factbench.opendata.package.columns import ID
from factbench.opendata.package.tables import BY_NAME, CONSENSUS, TABLES, Table

MANIFEST = "datapackage.json"
ARCHIVE = "factbench-csv.zip"
DATABASE = "factbench.sqlite"
COPIES = [*(table.json_file for table in TABLES), DATABASE]
CARD, CROISSANT, PARQUET = "README.md", "croissant.json", "verdicts.parquet"
EVALUATION = "evaluation.zip"
# The files derived from the tables. See `dataset` and `evaluation`.
DATASET = ["verdicts.csv", "verdicts.jsonl", PARQUET, CARD, CROISSANT, EVALUATION]
FILES = [MANIFEST, *(table.file for table in TABLES), *COPIES, *DATASET]
FORMAT_VERSION = 1
# Declared, so that no reader has to guess it from a sample.
DIALECT = {"delimiter": ",", "quoteChar": '"', "doubleQuote": True, "skipInitialSpace": False}
_IDENTIFIER = re.compile(r"[A-Za-z0-9.+-]+")

Credits = Counter[tuple[str, str]]  # claims, by licence and origin


class Digest(NamedTuple):
    bytes: int
    sha256: str

    @classmethod
    def of(cls, file: IO[Any]) -> "Digest":
        sha256, size = hashlib.sha256(), 0
        while block := file.read(2**20):
            sha256.update(block)
            size += len(block)
        return cls(size, sha256.hexdigest())


@dataclass(frozen=True)
class About:
    as_of: datetime
    model_version: str
    release: str  # of factbench, with that model
    licence: str  # an SPDX identifier
    homepage: str = ""
    benchmark: str | None = None  # the slug, in a final benchmark's own package

    @property
    def tables(self) -> list[Table]:
        return [table for table in TABLES if not (self.benchmark and table is CONSENSUS)]

    @property
    def name(self) -> str:
        label = f"final-{self.benchmark}" if self.benchmark else f"{self.as_of:%Y-%m-%d-%H%M%S}"
        return f"factbench-{label}"

    @property
    def title(self) -> str:
        if self.benchmark:
            return f"FactBenchmark: the final outcome of {self.benchmark}"
        return f"FactBenchmark open data as of {self.as_of:%Y-%m-%d %H:%M:%S} UTC"

    @property
    def citation(self) -> str:
        return (
            f"FactBenchmark contributors ({self.as_of.year}). {self.title} [Data set]. "
            f"Model version {self.model_version}. {self.homepage}"
        ).strip()


def licences(about: About, credits: Credits) -> list[str]:
    """List the licences in an export, with the site's own first."""
    return list(dict.fromkeys([about.licence, *sorted(name for name, _ in credits)]))


def licence_url(licence: str) -> str:
    """Give a licence's address, or a blank if it is neither one nor like an SPDX identifier."""
    if is_web_address(licence):
        return licence
    if licence == "CC-BY-4.0":
        return "https://creativecommons.org/licenses/by/4.0/"
    return f"https://spdx.org/licenses/{licence}.html" if _IDENTIFIER.fullmatch(licence) else ""


def spell_time(moment: datetime) -> str:
    """Spell a time in UTC, always at the same width, so that the texts sort as the times do."""
    return moment.replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"


def describe(about: About, digests: Mapping[str, Digest], credits: Credits) -> dict[str, Any]:
    """Build the manifest. It holds no time of writing, so the same data gives the same bytes."""

    def located(name: str) -> dict[str, Any]:
        size, sha256 = digests[name]
        return {"path": name, "bytes": size, "hash": f"sha256:{sha256}"}

    resources = {table.file: _resource(table) for table in about.tables}
    return {
        "$schema": "https://datapackage.org/profiles/2.0/datapackage.json",
        "name": about.name,
        "title": about.title,
        **({"homepage": about.homepage} if about.homepage else {}),
        "licenses": list(map(_licence, licences(about, credits))),
        "citation": about.citation,
        "format_version": FORMAT_VERSION,
        "as_of": spell_time(about.as_of),
        "model_version": about.model_version,
        "release": about.release,
        "benchmark": about.benchmark,
        "resources": [located(name) | resource for name, resource in resources.items()],
        "copies": [located(name) for name in digests if name not in resources],
    }


def read_about(manifest: Mapping[str, Any]) -> About:
    own_licence = manifest["licenses"][0]
    about = About(
        as_of=datetime.fromisoformat(manifest["as_of"]),
        model_version=str(manifest["model_version"]),
        release=str(manifest["release"]),
        licence=own_licence.get("title", own_licence["name"]),
        homepage=manifest.get("homepage", ""),
        benchmark=manifest["benchmark"],
    )
    if about.as_of.utcoffset() is None:
        raise ValueError("as_of has no time zone")
    return about


def read_digests(entries: list[dict[str, Any]]) -> dict[str, Digest]:
    return {
        entry["path"]: Digest(int(entry["bytes"]), entry["hash"].removeprefix("sha256:"))
        for entry in entries
    }


def _licence(licence: str) -> dict[str, str]:
    named = {"name": licence}
    if not _IDENTIFIER.fullmatch(licence):
        named = {"name": "other", "title": licence}
    return named | ({"path": url} if (url := licence_url(licence)) else {})


def _resource(table: Table) -> dict[str, Any]:
    fields = [
        {"name": column.name, "type": column.kind.schema_type, "description": column.description}
        | ({"format": "uuid"} if column.kind is ID else {})
        for column in table.columns
    ]
    schema: dict[str, Any] = {"fields": fields, "primaryKey": list(table.key)}
    for column in table.columns:
        if other := BY_NAME.get(column.refers_to):
            reference = {"resource": "" if other is table else other.name, "fields": other.key}
            link = {"fields": [column.name], "reference": reference}
            schema.setdefault("foreignKeys", []).append(link)
    return {
        "name": table.name,
        "type": "table",
        "description": table.description,
        "format": "csv",
        "mediatype": "text/csv",
        "encoding": "utf-8",
        "dialect": DIALECT,
        "schema": schema,
    }
