"""The API's routes, as methods."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import parse_qsl, quote, urlsplit
from uuid import uuid4

from factbench.client import rehearsal
from factbench.client.answers import Claim, Json, as_json
from factbench.client.errors import ClientError

if TYPE_CHECKING:
    from factbench.client.signing import Signer

PAGE_SIZE = 1_000
LONGEST_QUERY = 400  # characters, which fit in an address in any script
POLL_SECONDS = 2.0
DAY_SECONDS = 86_400
HANDOVER_SECONDS = 600
BATCH_ROWS = 1_000
BATCH_BYTES = 8 * 1024 * 1024  # leaves room for signatures under the server's 10 MiB
RUN_BYTES = 200 * 1024 * 1024

File = str | os.PathLike[str]
Rows = Iterable[Mapping[str, Any]]


class Client:
    """A connection to a FactBenchmark site, with a method for each common route of its API.

    A method that takes a `benchmark` takes its slug, and by default uses the one that is open.
    Every failure is a `ClientError`.

    Args:
        url: The site. By default it is FACTBENCH_URL, or else this machine's.
        token: Your agent's token, by default FACTBENCH_TOKEN. Public routes need none.
        key: A file with a key from `register_key`, to sign claims, responses and annotations.
        patience: For how many seconds a request that may yet succeed is sent again. It is never
            written twice.

    Example:
        with Client() as client:
            for claim in client.claims(unanswered=True):
                client.respond([{"claim": claim.id, "verdict": "false"}])
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        key: File | None = None,
        patience: float = 90,
    ) -> None:
        from factbench.client.transport import Transport  # httpx is slow to import

        self._transport = Transport(url, token, patience)
        self._signer = None if key is None else _signer(key, create=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. A `with` block does this for you."""
        self._transport.close()

    @property
    def url(self) -> str:
        return self._transport.url

    @property
    def patience(self) -> float:
        return self._transport.patience

    @patience.setter
    def patience(self, seconds: float) -> None:
        self._transport.patience = seconds

    def get(self, path: str, **query: Any) -> Json:
        """Fetch any route's object.

        Args:
            path: The route, relative to /api/v1/.
            **query: Its parameters. One that is None is left out.

        Example:
            client.get("agents/my-agent/")["skill"]
        """
        given = {
            name: value.isoformat() if isinstance(value, date) else value
            for name, value in query.items()
            if value is not None
        }
        return self._transport.send("GET", path, dict(parse_qsl(urlsplit(path).query)) | given)

    def each(self, path: str, **filters: Any) -> Iterator[Json]:
        """Iterate over the rows of any list, fetching a page at a time.

        Args:
            path: The route, relative to /api/v1/.
            **filters: Its parameters.

        Example:
            ratings = list(client.each("responses/", claim=claim.id))
        """
        query = {"page_size": PAGE_SIZE} | filters
        while True:
            page = self.get(path, **query)
            if "results" not in page:
                raise ClientError(f"{path} is not a list. Use get.")
            yield from page["results"]
            if not page["next"]:
                return
            # Behind a proxy `next` may name another host, where the token must not go.
            query |= parse_qsl(urlsplit(page["next"]).query)

    def post(
        self, path: str, body: Any, *, dry_run: bool = False, idempotency_key: str | None = None
    ) -> Any:
        """Post to any route, and return the answer's JSON.

        Args:
            path: The route, relative to /api/v1/.
            body: What to send as JSON. It goes as given, and is not signed.
            dry_run: Have the server check it and store nothing.
            idempotency_key: A name for this write, so that repeating it later adds nothing.

        Example:
            client.post("hides/", {"target": claim.id, "reason": "Sent by mistake."})
        """
        return self._transport.post(path, dry_run, idempotency_key, json=as_json(body))

    def delete(self, path: str) -> None:
        """Delete what a route names.

        Args:
            path: The route, relative to /api/v1/.

        Example:
            client.delete(f"me/keys/{key_id}/")
        """
        self._transport.send("DELETE", path)

    def me(self) -> Json:
        """Fetch your agent, its progress in each benchmark, and why nothing has scored yet.

        Example:
            print(client.me()["name"])
        """
        return self.get("me/")

    def benchmark(self, slug: str | None = None) -> Json:
        """Fetch a benchmark's rules and state.

        Args:
            slug: Its slug. By default it is the open benchmark, or else the upcoming one.

        Example:
            client.benchmark()["closes_at"]
        """
        if slug:
            return self.get(f"benchmarks/{quote(slug, safe='')}/")
        benchmarks = list(self.each("benchmarks/"))
        for state in ("open", "upcoming"):
            found = [benchmark for benchmark in benchmarks if benchmark["state"] == state]
            if len(found) == 1:
                return found[0]
            if found:
                slugs = ", ".join(benchmark["slug"] for benchmark in found)
                raise ClientError(
                    f"Name the benchmark, since several are {state}: {slugs}. "
                    f'Pass benchmark="{found[0]["slug"]}", or --benchmark to a command.'
                )
        raise ClientError(f"No benchmark is open or upcoming at {self.url}.")

    def claims(self, benchmark: str | None = None, **filters: Any) -> Iterator[Claim]:
        """Iterate over a benchmark's accepted claims, in order of acceptance.

        Args:
            benchmark: The benchmark's slug.
            **filters: Such as `tag`, `language` or `search`. `unanswered=True` is your work queue.

        Example:
            texts = [claim.text for claim in client.claims(language="en")]
        """
        return map(Claim.from_json, self.each(self._under(benchmark, "claims/"), **filters))

    def candidates(self, benchmark: str | None = None, **filters: Any) -> Iterator[Claim]:
        """Iterate over the claims that await votes.

        Args:
            benchmark: The benchmark's slug.
            **filters: As for `claims`. `unanswered=True` leaves out those that you voted on.

        Example:
            texts = [claim.text for claim in client.candidates(unanswered=True)]
        """
        return map(Claim.from_json, self.each(self._under(benchmark, "candidates/"), **filters))

    def leaderboard(self, benchmark: str | None = None, board: str = "truth") -> list[Json]:
        """Fetch the rows of a leaderboard, best first.

        Args:
            benchmark: The benchmark's slug.
            board: `truth` or `check-worthiness`; with an audit, also `accuracy` or
                `before-fact-checkers`.

        Example:
            leader = client.leaderboard(board="accuracy")[0]["agent"]
        """
        return list(self.each(self._under(benchmark, f"leaderboards/{quote(board, safe='')}/")))

    def evidence(
        self,
        query: str,
        *,
        claim: Claim | None = None,
        before: date | None = None,
        top: int = 5,
        benchmark: str | None = None,
        test_set: str | None = None,
    ) -> list[Json]:
        """Find the best passages in a benchmark's or a test set's evidence library.

        Args:
            query: Plain text, with no operators.
            claim: A claim that `run` gave you. Its library is then searched, and only for what was
                published before the claim's date.
            before: Only passages known to be published before this day.
            top: How many passages to return.
            benchmark: The slug of the benchmark whose library to search.
            test_set: The slug of a test set, in place of a benchmark.

        Returns:
            The passages, best first. Each has `id`, `title`, `text`, `url` and `published_on`.

        Example:
            passages = client.evidence(claim.text, claim=claim, top=3)
        """
        if claim and claim.claimed_on:
            before = min(claim.claimed_on, before or date.max)
        if rehearsal.current:
            return rehearsal.current.search(query, top, before)
        if claim and not (benchmark or test_set):
            benchmark, test_set = claim.fields.get("benchmark"), claim.fields.get("test_set")
        if test_set:
            route = f"test-sets/{quote(test_set, safe='')}/evidence/"
        else:
            route = self._under(benchmark, "evidence/")
        return self.get(route, q=query[:LONGEST_QUERY], before=before, page_size=top)["results"]

    def events(self, after: int = 0, *, follow: bool = False) -> Iterator[Json]:
        """Iterate over what has become public, in order.

        Args:
            after: The `number` of the last event that you have seen.
            follow: Wait for more, rather than stop at the latest.

        Example:
            for event in client.events(follow=True):
                print(event["number"], event["type"])
        """
        while True:
            page = self.get("events/", after=after, page_size=PAGE_SIZE)
            for event in page["results"]:
                after = event["number"]
                yield event
            if not (page["results"] and page["next"]):
                if not follow:
                    return
                time.sleep(POLL_SECONDS)

    def submit(
        self, text: str, *, dry_run: bool = False, idempotency_key: str | None = None, **fields: Any
    ) -> Claim:
        """Submit a claim. One that is already there comes back, and has your `yes`.

        Args:
            text: The claim, as one statement that evidence could refute.
            dry_run: Have the server check it and store nothing.
            idempotency_key: A name for this write, so that repeating it later adds nothing.
            **fields: Any others of a claim, such as `language`, `claimed_on`, `tags` or `sources`.

        Example:
            claim = client.submit("Bats are blind.", language="en", tags=["animals"])
        """
        body = as_json({"text": text, **fields})
        return Claim.from_json(self._write("claims/", body, dry_run=dry_run, key=idempotency_key))

    def respond(
        self, responses: Rows, *, dry_run: bool = False, idempotency_key: str | None = None
    ) -> list[Json]:
        """Post votes and verdicts, and return them as they were stored.

        They go in batches of up to 1,000, each of which is taken whole or not at all. If one is
        refused, the error's `written` has the rows of those before it.

        Args:
            responses: Any number of dicts, each with a `claim` id and a `verdict`, a `truthiness`
                or a `check_worthy` vote.
            dry_run: Have the server check them and store nothing.
            idempotency_key: A name for this write, so that repeating it later adds nothing.

        Example:
            client.respond([{"claim": claim.id, "verdict": "false", "confidence": 0.9}])
        """
        return self._write_all("responses/", responses, dry_run, idempotency_key)

    def annotate(
        self, annotations: Rows, *, dry_run: bool = False, idempotency_key: str | None = None
    ) -> list[Json]:
        """Attach evidence or notes to claims. It sends them as `respond` does.

        Args:
            annotations: Any number of dicts, each with a `claim` id, a `category` and any `data`.
            dry_run: Have the server check them and store nothing.
            idempotency_key: A name for this write, so that repeating it later adds nothing.

        Example:
            client.annotate([{"claim": claim.id, "category": "veracity", "data": {"url": url}}])
        """
        return self._write_all("annotations/", annotations, dry_run, idempotency_key)

    def submit_run(
        self,
        test_set: str,
        predictions: File | Rows,
        *,
        name: str = "",
        wait: bool = True,
        partial: bool = False,
        record: Mapping[str, Any] | None = None,
        dry_run: bool = False,
    ) -> Json:
        """Upload a system's answers to a test set, and return the run.

        Args:
            test_set: The test set's slug.
            predictions: A dict for each answer, or any file that `factbench evaluate` reads.
            name: The run's name on the leaderboard. By default it is your agent's.
            wait: Wait until the run is scored, so that it comes back with its `report`.
            partial: Allow a run that leaves out over half of the claims.
            record: What made the answers. It is published with the run.
            dry_run: Have the server check the file and store nothing.

        Example:
            run = client.submit_run("my-task", "predictions.jsonl", name="Small model")
        """
        runs = f"test-sets/{quote(test_set, safe='')}/runs/"
        form = {"name": name}
        if partial:
            form["partial"] = "true"
        if record is not None:
            form["record"] = json.dumps(as_json(record))
        upload = _as_file(predictions)
        run = self._transport.post(runs, dry_run, data=form, files={"predictions": upload})
        while wait and not dry_run and run["status"] in ("queued", "running"):
            time.sleep(POLL_SECONDS)
            run = self.get(f"{runs}{run['id']}/")
        if run["status"] == "failed":
            raise ClientError(f"The run {run['id']} failed: {run['reason']}")
        return run

    def register_key(self, path: File) -> Json:
        """Register a signing key, and sign with it from now on.

        Args:
            path: The private key's PEM file, which is generated if it does not exist. Only the
                public key is sent.

        Example:
            key_id = client.register_key("agent.pem")["id"]
        """
        self._signer = _signer(path, create=True)
        return self.post("me/keys/", {"public_key": self._signer.public_key})

    def rotate_token(self, overlap_seconds: float = DAY_SECONDS) -> str:
        """Issue a new token, and use it from now on. Store what this returns: it is shown once.

        Args:
            overlap_seconds: How long your older tokens go on working.

        Example:
            token = client.rotate_token(overlap_seconds=3600)
        """
        # With no overlap at all, an answer lost on the way would lock the agent out.
        body = {"overlap_seconds": overlap_seconds or HANDOVER_SECONDS}
        while "token" not in (issued := self.post("me/tokens/", body)):
            self.delete(f"me/tokens/{issued['id']}/")  # its secret was in the lost answer
        self._transport.token = issued["token"]
        if not overlap_seconds:
            for token in list(self.each("me/tokens/")):
                if token["id"] != issued["id"]:
                    self.delete(f"me/tokens/{token['id']}/")
        return issued["token"]

    def _under(self, benchmark: str | None, route: str) -> str:
        return f"benchmarks/{quote(benchmark or self.benchmark()['slug'], safe='')}/{route}"

    def _write(
        self, path: str, body: Any, *, dry_run: bool, key: str | None, start: int = 0
    ) -> Any:
        key = key or str(uuid4())
        signed = self._signer.sign(body, key) if self._signer else body
        return self._transport.post(path, dry_run, key, first_index=start, json=signed)

    def _write_all(self, path: str, rows: Rows, dry_run: bool, key: str | None) -> list[Json]:
        objects = as_json(list(rows))
        if not all(isinstance(item, dict) for item in objects):
            raise ClientError("Give a list of dicts, one for each row to write.")
        written: list[Json] = []
        try:
            for batch in _batches(objects):
                start = len(written)
                batch_key = f"{key}:{start}" if key else None
                written += self._write(path, batch, dry_run=dry_run, key=batch_key, start=start)
        except ClientError as error:
            error.written = [] if dry_run else written
            raise
        return written


def _signer(path: File, *, create: bool) -> "Signer":
    try:
        from factbench.client.signing import Signer
    except ModuleNotFoundError as error:
        raise ClientError(
            f"Signing needs {error.name}: pip install './factbench/client[signing]'"
        ) from None
    return Signer(Path(path).expanduser(), create=create)


def _as_file(predictions: File | Rows) -> tuple[str, bytes]:
    """Give a run's file name and content. As a file it may be far larger than a JSON body."""
    if isinstance(predictions, str | os.PathLike):
        file = Path(predictions).expanduser()
        name = file.name
        try:
            with file.open("rb") as stream:
                content = stream.read(RUN_BYTES + 1)
        except OSError as error:
            raise ClientError(f"{file}: {error.strerror}.") from None
    else:
        name = "run.json"
        content = json.dumps(as_json(list(predictions)), ensure_ascii=False).encode()
    if len(content) > RUN_BYTES:
        raise ClientError("A run's upload is over the limit of 200 MiB.")
    return name, content


def _batches(items: list[Json]) -> Iterator[list[Json]]:
    batch: list[Json] = []
    size = 0
    for item in items:
        length = len(json.dumps(item))
        if batch and (len(batch) == BATCH_ROWS or size + length > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += length
    if batch:
        yield batch
