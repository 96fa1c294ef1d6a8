"""Uploads and per-claim results, as the database keeps them."""

import hashlib
import json
import re
import zlib
from dataclasses import dataclass
from functools import partial
from typing import IO

from benchmarks.testsets.models import ClaimResults, Run
from scoring.metrics.claim_results import Result

_PART = 2**20


@dataclass(frozen=True)
class Upload:
    parts: list[bytes]
    size: int
    digest: str
    suffix: str

    def content(self) -> bytes:
        return b"".join(map(zlib.decompress, self.parts))


def pack_upload(file: IO[bytes], name: str = "") -> Upload:
    """Compressed before any transaction opens, so that writing it holds up others briefly."""
    parts, size, digest = [], 0, hashlib.sha256()
    for chunk in iter(partial(file.read, _PART), b""):
        size += len(chunk)
        digest.update(chunk)
        parts.append(zlib.compress(chunk, 1))
    suffix = re.search(r"\.[a-z]{1,9}\Z", name.lower())
    return Upload(parts, size, digest.hexdigest(), suffix[0] if suffix else "")


def stored_upload(run: Run) -> bytes:
    parts = run.upload.order_by("number").values_list("data", flat=True)
    return b"".join(map(zlib.decompress, parts))


def pack_results(results: list[Result]) -> bytes:
    """Without the claims' words, which a redaction must be able to reach."""
    return zlib.compress(json.dumps([result | {"claim": ""} for result in results]).encode())


def stored_results(run: Run) -> list[Result]:
    data = ClaimResults.objects.filter(run=run).values_list("data", flat=True).first()
    return json.loads(zlib.decompress(data)) if data else []
