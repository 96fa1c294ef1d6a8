"""Asks an agent's file about a replay's claims, and reports on each board."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from uuid import UUID

from claims.drafts import AnnotationDraft, Judgement
from claims.errors import InputError
from factbench.client.answers import Json, read_rating, read_vote, response_fields
from factbench.client.calls import Caller
from factbench.client.errors import ClientError
from factbench.client.journal import cached_path
from factbench.client.saved_runs import open_run
from factbench.practice.agent_files import RunSettings, open_agent
from factbench.practice.replays import CHECK_WORTHINESS, TRUTH, Export, Labels, Race

ANY_CLAIM = UUID(int=0)


def ask_agent(
    file: Path, replay: Labels | Export, settings: RunSettings
) -> dict[str, tuple[Race, list[Json]]]:
    """Give each board that the agent can enter, with its race and the row of each claim asked."""
    with open_agent(file, settings) as agent, ExitStack() as files:
        entries = []
        for board, function, read in [
            (TRUTH, agent.check, read_rating),
            (CHECK_WORTHINESS, agent.vote, read_vote),
        ]:
            if function and (race := replay.race(board, agent.limits.limit)):
                in_1_1_0 = file.resolve(), file.read_bytes(), replay.title, settings.library, board
                path = cached_path(file.resolve(), replay.title, board, formerly=in_1_1_0)
                claims = list(race.claims.values())
                opened = open_run(path, claims, agent.record, agent.reuse, is_named=False)
                entries.append((board, race, function, read, files.enter_context(opened)))
        if not entries:
            raise InputError(
                "there are no claims with a truth to rate here. Votes need run(check, vote)."
                if agent.check
                else "there are no candidates to vote on here. Ratings need run(check)."
            )
        with Caller(agent.limits, may_be_thread_bound=False) as caller:
            for _, _, function, read, saved in entries:
                saved.ask(caller, function, _by_the_servers_rules(read), saved.claims)
        return {board: (race, saved.rows) for board, race, *_, saved in entries}


def _by_the_servers_rules(read: Callable[[object], Json]) -> Callable[[object], Json]:
    """Refuse in practice what a server would refuse."""

    def read_and_check(result: object) -> Json:
        row = read(result)
        try:
            judgement = Judgement(ANY_CLAIM, **response_fields(row))
            if "better_option" in row:
                judgement = replace(judgement, better_option=_claim_id(row["better_option"]))
            judgement.check()
            for data in row.get("evidence", ()):
                AnnotationDraft(ANY_CLAIM, "veracity", data).check()
        except InputError as error:
            raise ClientError(str(error)) from None
        return row

    return read_and_check


def _claim_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise InputError("This must be a claim's id.", field="better_option") from None
