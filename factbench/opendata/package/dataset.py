"""An export as machine-learning tools take it: one flat table, a data set card, and Croissant.

All of it is derived from the export's CSV files.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from claims.formats.verdicts import Verdict, verdict_at
from factbench.opendata.package import tables
from factbench.opendata.package.columns import DATE, ID, INTEGER, NUMBER, TEXT, WORD, Column, Kind
from factbench.opendata.package.formats import Values, batches, write_table
from factbench.opendata.package.manifest import (
    CARD,
    CROISSANT,
    PARQUET,
    About,
    Credits,
    Digest,
    licence_url,
    licences,
)
from factbench.opendata.package.reader import csv_blocks
from factbench.opendata.package.tables import Table
from scoring.scorecard.sample import References

VERDICTS = Table(
    "verdicts",
    "One row for each claim that is neither hidden nor redacted, with what was made of it.",
    ("id",),
    [
        Column("id", ID, "The claim's id in the other tables."),
        Column("claim", TEXT, "The statement."),
        Column("speaker", TEXT, "Who made it, by its first source that says."),
        Column("date", DATE, "The day on which it was made."),
        Column("language", TEXT, "A BCP 47 tag."),
        Column("verdict", WORD, "The agents' consensus, which can be wrong."),
        Column("truthiness", NUMBER, "The consensus, from 0 (false) to 1 (true)."),
        Column("rating_count", INTEGER, "The agents behind the consensus."),
        Column("reference", WORD, "The referees' verdict: true, false, partial or unverifiable."),
        Column("reference_truthiness", NUMBER, "The mean of the referees who agree, from 0 to 1."),
        Column("origin", TEXT, "The data set or publisher that the claim was imported from."),
        Column("licence", TEXT, "Of the claim's text."),
    ],
)


class Types(NamedTuple):
    arrow: str  # which Hugging Face uses too
    croissant: str


_TYPES: dict[Kind, Types] = {
    DATE: Types("date32", "sc:Date"),
    NUMBER: Types("float64", "sc:Float"),
    INTEGER: Types("int64", "sc:Integer"),
}
_TEXT = Types("string", "sc:Text")  # for every other kind
ROW_GROUP = 4 * 2**20  # bytes of JSON Lines
_CROISSANT_TERMS = (
    "citeAs", "column", "data", "equivalentProperty", "examples", "extract", "field",
    "fileObject", "fileProperty", "fileSet", "format", "includes", "isLiveDataset", "jsonPath",
    "key", "md5", "parentField", "path", "recordSet", "references", "regex", "repeated",
    "replace", "samplingRate", "separator", "source", "subField", "transform",
)  # fmt: skip

_CARD_TEXT = """\
---
{header}
---

# {about.title}

People and programs rated these claims without seeing each other's answers. `verdict` is their \
consensus, and no ground truth. `reference` is the verdict of referees, where they judged the \
claim. Claims are whatever was submitted, and many are false.

```python
from datasets import load_dataset

verdicts = load_dataset("path/to/this/folder", split="train")
```

## Columns

{description}

| Column | Meaning |
| --- | --- |
{columns}

`datapackage.json` describes the other tables, which hold every rating and score. \
`factbench verify` on this folder recomputes the scores.

## Licences

The data is under {about.licence}, except that an imported claim keeps its own licence.

| Origin | Licence | Claims |
| --- | --- | --- |
{sources}
## Citation

{about.citation}
"""


def write_dataset(folder: Path, about: About) -> tuple[list[str], Credits]:
    """Add the data set's files to a folder of tables.

    Returns the names of the files, and a count of the claims by licence and origin.
    """
    credits = Credits()
    write_table(folder, VERDICTS, batches(VERDICTS, _verdicts(folder, about, credits)))
    (folder / CARD).write_bytes(_card(about, credits).encode())
    with (folder / VERDICTS.json_file).open("rb") as file:
        described = _croissant(about, credits, Digest.of(file))
    (folder / CROISSANT).write_bytes(json.dumps(described, ensure_ascii=False, indent=2).encode())
    names = [VERDICTS.file, VERDICTS.json_file, CARD, CROISSANT]
    if find_spec("pyarrow"):
        _write_parquet(folder)
        names.append(PARQUET)
    return names, credits


def _write_parquet(folder: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema((column.name, _types(column).arrow) for column in VERDICTS.columns)
    spelt = schema.set(schema.get_field_index("date"), pyarrow.field("date", "string"))
    with (
        (folder / VERDICTS.json_file).open("rb") as lines,
        pyarrow.parquet.ParquetWriter(folder / PARQUET, schema) as parquet,
    ):
        while some := lines.readlines(ROW_GROUP):
            rows = list(map(json.loads, some))
            parquet.write_table(pyarrow.Table.from_pylist(rows, spelt).cast(schema))


def _verdicts(folder: Path, about: About, credits: Credits) -> Iterator[Values]:
    """Yield the rows of VERDICTS, and count every claim in `credits` on the way."""
    speakers: dict[str, str] = {}
    for claim, speaker in _columns(folder, tables.SOURCES, "claim", "speaker"):
        speakers[claim] = speakers.get(claim) or speaker
    figures = "claim", "status", "truthiness", "rating_count"
    if about.benchmark:
        rows = _columns(folder, tables.BOARD_CONSENSUS, "board", *figures)
        consensus = {claim: rest for board, claim, *rest in rows if board == "truth"}
    else:
        consensus = {claim: rest for claim, *rest in _columns(folder, tables.CONSENSUS, *figures)}
    first: dict[str, str] = {}
    for claim, replaces in _columns(folder, tables.CLAIMS, "id", "replaces"):  # oldest first
        first[claim] = first.get(replaces, claim)
    references, hidden_by_staff = _references(folder, first), _hidden_by_staff(folder, first)
    names = "id", "text", "claimed_on", "language", "origin", "licence", "hidden", "redacted"
    claims = _columns(folder, tables.CLAIMS, *names)
    for claim, text, day, language, origin, own_licence, hidden, redacted in claims:
        licence = own_licence or about.licence
        credits[licence, origin] += 1
        if hidden or redacted or first[claim] in hidden_by_staff:
            continue
        speaker = speakers.get(claim, "")
        estimate = consensus.get(claim, ("not_yet_evaluated", None, 0))
        reference = references.get(claim, (None, None))
        yield claim, text, speaker, day, language, *estimate, *reference, origin, licence


def _hidden_by_staff(folder: Path, first: dict[str, str]) -> set[str]:
    """The first versions of the claims of which staff have hidden any."""
    kinds = dict(_columns(folder, tables.AGENTS, "name", "kind"))
    hides = _columns(folder, tables.HIDES, "agent", "target")
    return {first[target] for agent, target in hides if kinds[agent] == "house" and target in first}


def _references(folder: Path, first: dict[str, str]) -> dict[str, Verdict]:
    """The verdict that stands, by an audit's rule, on each version that a benchmark accepted."""
    void = set(_columns(folder, tables.VOIDS, "benchmark", "void_agent"))
    accepted = defaultdict(list)
    for benchmark, claim in _columns(folder, tables.ACCEPTANCES, "benchmark", "claim"):
        accepted[benchmark, first[claim]].append(claim)
    latest: dict[tuple[str, str], float | None] = {}  # oldest first, as the rows are
    names = "benchmark", "agent", "claim", "truthiness"
    for benchmark, agent, claim, value in _columns(folder, tables.REFERENCES, *names):
        if (benchmark, agent) not in void:
            for version in accepted.get((benchmark, first[claim]), [claim]):
                latest.pop((version, agent), None)
                latest[version, agent] = value
    if not latest:
        return {}
    claims, numbers = np.unique([claim for claim, _ in latest], return_inverse=True)
    ratings = np.array(list(latest.values()), dtype=float)
    standing = References.of(
        counted=np.ones(len(claims), dtype=bool), claim=numbers, rating=ratings
    )
    return {
        claim: verdict_at(None if np.isnan(rating) else rating)
        for claim, rating in zip(claims.tolist(), standing.rating.tolist(), strict=True)
    }


def _columns(folder: Path, table: Table, *names: str) -> Iterator[tuple[Any, ...]]:
    readers = {column.name: column.kind.read for column in table.columns}
    with (folder / table.file).open(encoding="utf-8", newline="") as text:
        for block in csv_blocks(text, table):
            yield from zip(*(map(readers[name], block[name]) for name in names), strict=True)


def _types(column: Column) -> Types:
    return _TYPES.get(column.kind, _TEXT)


def _card(about: About, credits: Credits) -> str:
    """Write the data set card. JSON is YAML too, so the header's values are written as JSON."""
    names = licences(about, credits)
    features = [{"name": column.name, "dtype": _types(column).arrow} for column in VERDICTS.columns]
    header = {
        "pretty_name": about.title,
        "license": about.licence.lower() if len(names) == 1 else "other",
        "task_categories": ["text-classification"],
        "tags": ["fact-checking"],
        "configs": [{"config_name": "default", "data_files": VERDICTS.json_file}],
        "dataset_info": {"features": features},
    }
    sources = [
        f"| {_plain(origin) or 'Not stated'} | {_plain(licence)} | {count:,} |\n"
        for (licence, origin), count in sorted(credits.items())
    ]
    columns = [f"| `{column.name}` | {column.description} |" for column in VERDICTS.columns]
    return _CARD_TEXT.format(
        about=about,
        header="\n".join(f"{key}: {json.dumps(value)}" for key, value in header.items()),
        description=VERDICTS.description,
        columns="\n".join(columns),
        sources="".join(sources),
    )


def _plain(text: str) -> str:
    """Escape text for a cell of a Markdown table."""
    return "".join(
        f"\\{sign}" if sign in "\\`*_[]<>|&" else sign for sign in " ".join(text.split())
    )


def _croissant(about: About, credits: Credits, digest: Digest) -> dict[str, Any]:
    file = VERDICTS.json_file
    context = {
        "@language": "en",
        "@vocab": "https://schema.org/",
        "sc": "https://schema.org/",
        "cr": "http://mlcommons.org/croissant/",
        "rai": "http://mlcommons.org/croissant/RAI/",
        "dct": "http://purl.org/dc/terms/",
        "conformsTo": "dct:conformsTo",
        **{term: f"cr:{term}" for term in _CROISSANT_TERMS},
        "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    }
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{VERDICTS.name}/{column.name}",
            "name": column.name,
            "description": column.description,
            "dataType": _types(column).croissant,
            "source": {"fileObject": {"@id": file}, "extract": {"column": column.name}},
        }
        for column in VERDICTS.columns
    ]
    return {
        "@context": context,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": about.name,
        "description": f"{about.title}. {VERDICTS.description}",
        "license": [licence_url(name) or name for name in licences(about, credits)],
        **({"url": about.homepage} if about.homepage else {}),
        "citeAs": about.citation,
        "datePublished": f"{about.as_of:%Y-%m-%d}",
        "version": f"{about.as_of.year}.{about.as_of.month}.{about.as_of.day}",
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": file,
                "name": file,
                "contentUrl": file,
                "encodingFormat": "application/jsonlines",
                "sha256": digest.sha256,
            }
        ],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": VERDICTS.name,
                "name": VERDICTS.name,
                "key": {"@id": f"{VERDICTS.name}/id"},
                "field": fields,
            }
        ],
    }
