"""A survey has a row for each respondent and a column for each claim that it asked about."""

import re
from collections.abc import Iterable, Iterator

from claims.errors import InputError
from claims.formats.cells import NUMBER, is_missing
from claims.formats.columns import Table
from claims.formats.tables import Record, dig
from claims.formats.verdicts import Meanings, read_verdict

# Qualtrics' own ids for closed questions, without free text, timings and display orders.
QUESTION_ID = re.compile(r"(?:\d+_)?Q(?:ID)?\d+(?:[._#]\d+)*")
DURATION = "Duration (in seconds)"
ITS_OWN_COLUMNS = {"Status", "Progress", "Finished", DURATION}


def spread_questions(table: Table, meanings: Meanings) -> None:
    """Give a Qualtrics export a row for each answer, with the question's wording as the claim."""
    questions = table.lists.get("questions") or _questions(table, meanings)
    if not questions:
        return
    claims = _wordings(table, questions)

    def spread(records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            respondent = {name: cell for name, cell in record.fields.items() if name not in claims}
            respondent.pop(DURATION, None)  # it is the whole survey's, and no one answer's
            for column, claim in claims.items():
                answer = {"question": claim, "answer": record.fields.get(column)}
                yield Record(record.where, respondent | answer)

    table.reshape(spread)
    table.lists["questions"] = questions
    table.columns |= {"claim": "question", "value": "answer"}


def _questions(table: Table, meanings: Meanings) -> list[str]:
    """Choose the questions that take verdicts, and so leave out age, consent and the like."""
    answers = {
        column: {cell.casefold() for cell in table.cells(column) if not is_missing(cell)}
        for column in table.unused()
        if _is_closed_question(table, column)
    }
    scale: set[str] = set()
    for said in answers.values():
        words = {meanings.of(cell) for cell in said if not NUMBER.fullmatch(cell)} - {"yes", "no"}
        if any(map(read_verdict, words)):
            scale |= said
    if scale:
        return [column for column, said in answers.items() if said & scale]
    # Codes are only the options' places, and do not show what a question was about.
    answered = [column for column, said in answers.items() if said]
    if len({frozenset(answers[column]) for column in answered}) > 1:
        raise InputError(
            "its answers are not verdict words, so it is unclear which questions rate a claim. "
            f"List them, as in {table.advice('questions', ','.join(answered[:2]))}, and say what "
            "the answers mean with --label or --scale"
            + "".join(f"\n  {table.shown(column)}" for column in answered[:8])
        )
    return answered


def _is_closed_question(table: Table, column: str) -> bool:
    import_ids = (dig(row.fields.get(column), "ImportId") for row in table.head[:2])
    if import_id := next(filter(None, import_ids), None):
        return bool(QUESTION_ID.fullmatch(str(import_id)))
    # A workbook has no ids, and its author may have renamed the questions.
    is_answered_in_words = any(map(read_verdict, table.cells(column)))
    return bool(QUESTION_ID.fullmatch(column)) or (
        is_answered_in_words and column not in ITS_OWN_COLUMNS
    )


def _wordings(table: Table, questions: list[str]) -> dict[str, str]:
    """Return each question's text, less the stem of a matrix; or its name, if texts repeat."""
    texts = [str(table.head[0].fields.get(column, "")).strip() for column in questions]
    if len(set(texts) - {""}) < len(texts) or any(dig(text, "ImportId") for text in texts):
        return {column: column for column in questions}
    stems, _, rows = zip(*(text.partition(" - ") for text in texts), strict=True)
    is_matrix = len(set(stems)) == 1 and all(rows)
    return dict(zip(questions, rows if is_matrix else texts, strict=True))
