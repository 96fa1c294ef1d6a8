"""Each audit as `factbench evaluate` takes it: a gold file, and a run for each agent.

They are derived from the export's CSV files, by the engine's own rules of what counts.
"""

import json
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from claims.formats.citations import citations_in, cited_evidence, review_urls
from claims.times import to_datetime
from factbench.opendata.package import tables
from factbench.opendata.package.manifest import EVALUATION, About, spell_time
from factbench.opendata.package.reader import Package, parse
from factbench.opendata.package.tables import Row, Table
from factbench.opendata.replay import Files
from scoring.engine.audit.sample import select
from scoring.engine.corrections import first_versions, merged_versions
from scoring.engine.ledger import REPORTED
from scoring.engine.snapshot import Snapshot, read_snapshot
from scoring.scorecard.classes import NAMES, NO_VERDICT

BLANKS: tuple[object, ...] = (None, "", [])


def write_evaluation(folder: Path, about: About) -> list[str]:
    """Add the archive to a folder of tables, if any claim is judged. Gives the names written."""
    package = Package.unfinished(folder, about)
    if not any(row["judged"] or row["unverifiable"] for row in package.rows(tables.AUDITS)):
        return []
    snapshot = read_snapshot(Files(package))
    with zipfile.ZipFile(folder / EVALUATION, "w") as archive:
        for slug, contest in snapshot.contests.items():
            if contest.audit:
                for name, rows in AuditFiles(package, snapshot, slug).files():
                    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
                    member = zipfile.ZipInfo(f"{slug}/{name}")  # undated, so the bytes repeat
                    archive.writestr(member, lines, zipfile.ZIP_DEFLATED)
    return [EVALUATION]


class AuditFiles:
    """One benchmark's judged claims and the answers to them, with their words put back."""

    def __init__(self, package: Package, snapshot: Snapshot, slug: str) -> None:
        self.package, self.snapshot, self.slug = package, snapshot, slug
        contest = snapshot.contests[slug]
        assert contest.audit
        ledger = snapshot.until(contest.audit.as_of).ledger
        _, sample, self.record = select(*merged_versions(ledger, contest))
        self.answers, self.references = sample
        # The id of each version of a judged claim, with the number of the version that stands.
        first = first_versions(ledger.replaces).tolist()
        standing = {first[n]: n for n in np.flatnonzero(self.references.judged).tolist()}
        versions = zip(snapshot.claim_ids, first, strict=True)
        self.numbers = {id_: standing[number] for id_, number in versions if number in standing}

    def files(self) -> Iterator[tuple[str, list[Row]]]:
        if self.numbers:
            yield "gold.jsonl", list(self._gold())
            for agent, run in sorted(self._runs().items()):
                yield f"runs/{agent}.jsonl", run

    def _gold(self) -> Iterator[Row]:
        given, reviews = {}, defaultdict[int, list[str]](list)
        for number, row in self._rows(tables.REFERENCES):
            if row["benchmark"] == self.slug:
                given[number, row["created_at"]] = row
                reviews[number] += review_urls(row["evidence"])
        for number, claim in self._rows(tables.CLAIMS, column="id"):
            if claim["id"] == self.snapshot.claim_ids[number]:
                reference = given[number, _spelt(self.record.judged_at[number])]
                yield {
                    "id": claim["id"],
                    "claim": claim["text"],
                    "label": NAMES[self.references.verdict[number]],
                    "truthiness": _plain(self.references.rating[number]),
                    "explanation": reference["explanation"],
                    "evidence": _passages(reference["evidence"]),
                    "review_url": " ".join(dict.fromkeys(reviews[number])),
                    "claimed_on": claim["claimed_on"],
                    "language": claim["language"],
                    "tags": claim["tags"],
                    **claim["reach"],
                }

    def _runs(self) -> dict[str, list[Row]]:
        responses = {
            (number, row["agent"], row["created_at"]): row
            for number, row in self._rows(tables.RESPONSES)
            if row["verdict"]
        }
        evidence = defaultdict(list)
        for number, row in self._rows(tables.ANNOTATIONS):
            in_time = row["created_at"] < _spelt(self.record.answer_by[number])
            if row["category"] == "veracity" and in_time:
                evidence[number, row["agent"]].append(row["data"])

        runs, answers = defaultdict(list), self.answers
        is_wanted = self.references.judged[answers.claim] & (answers.verdict != NO_VERDICT)
        for place in np.flatnonzero(is_wanted):
            number, agent = int(answers.claim[place]), self.snapshot.agents[answers.agent[place]]
            response = responses[number, agent, _spelt(self.record.answered_at[place])]
            said = {
                "id": self.snapshot.claim_ids[number],
                "verdict": NAMES[answers.verdict[place]],
                "truthiness": response["truthiness"],
                "explanation": response["explanation"],
                "evidence": _passages(evidence[number, agent]),
                "citations": list(map(asdict, citations_in(evidence[number, agent]))),
                **{name: response[name] for name in REPORTED},
            }
            runs[agent].append({name: value for name, value in said.items() if value not in BLANKS})
        return runs

    def _rows(self, table: Table, column: str = "claim") -> Iterator[tuple[int, Row]]:
        """The table's rows about judged claims, each with its claim's number."""
        position = table.names.index(column)
        for index, cells in enumerate(self.package.cells(table)):
            if cells[position] in self.numbers:
                yield self.numbers[cells[position]], parse(table, index, cells)


def _passages(pieces: Iterable[Row]) -> list[Row]:
    return [asdict(passage) for passage in cited_evidence(pieces)]


def _plain(rating: float) -> float | None:
    return None if np.isnan(rating) else float(rating)


def _spelt(instant: int) -> str:
    return spell_time(to_datetime(instant))
