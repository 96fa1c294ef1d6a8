"""A trial's findings in plain words: the page that an editor signs, and its gist."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from scoring.reports.page import render
from scoring.scorecard.board import PROVISIONAL_BELOW
from scoring.scorecard.figures import FIGURES

Json = Mapping[str, Any]

CLEAR_GAPS_TOLD = 6


class Answer(NamedTuple):
    question: str
    gist: str
    more: list[str] = []


def decision_page(findings: Json, *, title: str, texts: Mapping[str, str]) -> str:
    """One page that loads nothing else. `texts` has the words of the examples, by claim id."""
    return render(
        "decision.html",
        title=title,
        texts=texts,
        answers=answers(findings),
        sample=sample_notes(findings),
        headline=FIGURES[findings["about"]["headline"]],
        points=points,
        rule_in_words=rule_in_words,
        **findings,
    )


def decision_text(findings: Json) -> str:
    """For the terminal: what each question came to."""
    lines = [
        f"{n}. {answer.question}\n   {answer.gist}" for n, answer in enumerate(answers(findings), 1)
    ]
    return "\n".join([" ".join(sample_notes(findings)), "", *lines])


def answers(findings: Json) -> list[Answer]:
    return [ask(findings) for ask in (_best, _mistakes, _costs, _evenness, _automation)]


def sample_notes(findings: Json) -> list[str]:
    about = findings["about"]
    notes = [f"Judged: {about['judged']:,} of {about['claims']:,} claims."]
    if about["judged"] < min(PROVISIONAL_BELOW, about["claims"]):
        notes.append(f"That is under {PROVISIONAL_BELOW}, so every figure is provisional.")
    if about["passed_over"]:
        notes.append(
            f"Passed over: {about['passed_over']:,}. They may be the hard ones, so every range is "
            "wider until they are judged, if only as unverifiable."
        )
    if about["classes_left_out"]:
        notes.append(
            f"Too few were judged {_listed(about['classes_left_out'], 'or')} for that verdict to "
            "count in macro F1."
        )
    if about["judged_twice"]:
        notes.append(
            f"Two experts agreed {about['agreement']:.0%} of the time, on the "
            f"{about['judged_twice']:,} claims that more than one judged."
        )
    if findings["checker_count"] > len(findings["checkers"]):
        notes.append(
            f"This report shows the first {len(findings['checkers'])} of "
            f"{findings['checker_count']:,} checkers."
        )
    return notes


def points(difference: float) -> str:
    """A difference between two figures, in hundredths and with its sign."""
    return f"{100 * difference:+z.1f}".replace("-", "−")


def rule_in_words(rule: Mapping[str, float | None]) -> str:
    parts = [
        f"every “{verdict}”"
        if least is None
        else f"“{verdict}” at a confidence of {least:g} or more"
        for verdict, least in rule.items()
    ]
    return _listed(parts)


def _best(findings: Json) -> Answer:
    question, about, checkers = "Which is best?", findings["about"], findings["checkers"]
    first = next((checker for checker in checkers if checker["rank"]), None)
    if first is None:
        return Answer(question, "None can be ranked, as no answer of theirs has been judged.")
    title = FIGURES[about["headline"]].title
    scores = f"{first['name']} scores {_range(first, 'overall')} on {title[0].lower()}{title[1:]}"
    more = []
    if about["constant_verdict"]:
        idle = (
            f"Always saying “{about['constant_verdict']}” scores {about['constant_accuracy']:.0%}."
        )
        if first["overall_low"] <= about["constant_accuracy"]:
            scores += ", which is not clearly better than never reading a claim"
        more.append(idle)
    leads = findings["leads"]
    unclear = [lead for lead in leads if not lead["is_clear"]]
    if not leads:
        return Answer(question, f"There is only one to rank: {scores}.", more)
    if not unclear:
        runner_up = checkers[leads[0]["over"]]["name"]
        gist = (
            f"{first['name']}, clearly. {scores}. It leads the next, {runner_up}, by "
            f"{100 * leads[0]['value']:.1f} points."
        )
        return Answer(question, gist, more)
    rivals = _listed(checkers[lead["over"]]["name"] for lead in unclear)
    gist = f"It is not clear. {scores}, but its lead over {rivals} could be chance."
    settled = [lead for lead in unclear if lead["more_verdicts"] is not None]
    too_close = [checkers[lead["over"]]["name"] for lead in unclear if lead not in settled]
    if settled:
        verdicts = max(lead["more_verdicts"] for lead in settled)
        against = _listed(checkers[lead["over"]]["name"] for lead in settled)
        gist += f" About {verdicts:,} more verdicts would settle it"
        gist += f" against {against}" if too_close else ""
        gist += ", if the lead is as large as it looks."
    if too_close:
        gist += (
            f" It is so close to {_listed(too_close)} that verdicts on all {about['claims']:,} "
            "claims would probably not settle it: choose between them on mistakes and cost."
        )
    return Answer(question, gist, more)


def _mistakes(findings: Json) -> Answer:
    question = "How often does each call a true claim false, and pass a false one?"
    checkers, sentences = findings["checkers"], []
    wordings = {
        "false_alarm": ("true", "calls {} of true claims false"),
        "false_pass": ("false", "lets {} of false claims through as true"),
    }
    told = [
        wording.format(_range(checkers[0], figure))
        for figure, (_, wording) in wordings.items()
        if checkers and checkers[0][figure] is not None
    ]
    if told:
        sentences.append(f"{checkers[0]['name']} {', and '.join(told)}.")
    spans = []
    for figure, (kind, _) in wordings.items():
        rates = sorted(checker[figure] for checker in checkers[1:] if checker[figure] is not None)
        if rates:
            ends = dict.fromkeys(f"{rate:.0%}" for rate in (rates[0], rates[-1]))
            spans.append(f"{' to '.join(ends)} of {kind} claims")
        if checkers and checkers[0][figure] is None:
            sentences.append(f"No claim has been judged {kind} yet.")
    if spans:
        others = "The others do" if len(checkers) > 2 else f"{checkers[1]['name']} does"
        sentences.append(f"{others} so with {', and '.join(spans)}.")
    return Answer(question, " ".join(sentences) or "Nothing has been judged yet.")


def _costs(findings: Json) -> Answer:
    question, checkers = "What does each cost for its results?", findings["checkers"]
    priced = [checker for checker in checkers if checker.get("cost") is not None]
    if not priced:
        return Answer(question, "No costs were given.")

    def price(checker: Json) -> str:
        return f"${1000 * checker['cost']:,.2f}"

    cheapest = min(priced, key=lambda checker: checker["cost"])
    gist = f"{priced[0]['name']} costs {price(priced[0])} for 1,000 claims"
    if cheapest is priced[0]:
        gist += ", and none with a price costs less." if len(priced) > 1 else "."
    else:
        gist += f". The cheapest, {cheapest['name']}, costs {price(cheapest)}"
        gist += f" and scores {cheapest['overall']:.0%} against {priced[0]['overall']:.0%}."
    in_the_running = [checker for checker in priced if checker["rank_best"] == 1]
    if len(in_the_running) > 1:
        value = min(in_the_running, key=lambda checker: checker["cost"])
        gist += f" Of those that could be the best, {value['name']} costs least."
    unpriced = [checker["name"] for checker in checkers if checker not in priced]
    return Answer(
        question, gist, [f"No cost was given for {_listed(unpriced)}."] if unpriced else []
    )


def _evenness(findings: Json) -> Answer:
    question, checkers = "Is each even-handed, and is it getting worse?", findings["checkers"]
    gaps = []
    for column in findings["groups"]:
        for pair in column["gaps"]:
            for place, checker in enumerate(checkers):
                found = [(figure, each[place]) for figure, each in pair["figures"].items()]
                if clear := [(figure, one) for figure, one in found if one and one["is_clear"]]:
                    gaps.append(_gap_in_words(checker["name"], *clear[0], column["column"], pair))
    compared = [column["column"] for column in findings["groups"] if column["gaps"]]
    sentences = gaps[:CLEAR_GAPS_TOLD]
    if len(gaps) > len(sentences):
        sentences.append(f"The report marks {len(gaps) - len(sentences)} more clear gaps.")
    if compared and not gaps:
        sentences.append(f"No gap by {_listed(compared, 'or')} is clear, though one may exist.")
    if thin := [column["column"] for column in findings["groups"] if not column["gaps"]]:
        sentences.append(f"Too few claims are judged to compare by {_listed(thin, 'or')}.")
    if not findings["groups"]:
        sentences.append("No groups were compared.")
    return Answer(question, " ".join([*sentences, _trend_in_words(findings)]))


def _gap_in_words(name: str, figure: str, found: Json, column: str, pair: Json) -> str:
    more = "more" if found["value"] > 0 else "less"
    does = {
        "false_alarm": f"calls true claims false {more} often",
        "false_pass": f"passes false claims {more} often",
    }.get(figure, "does better" if found["value"] > 0 else "does worse")
    other = f"where it is {pair['second']}" if pair["second"] else "elsewhere"
    return (
        f"{name} {does} where {column} is {pair['first']} than {other}: {found['first']:.0%} "
        f"against {found['second']:.0%}, {_gap(found)}."
    )


def _trend_in_words(findings: Json) -> str:
    if not (trend := findings["trend"]):
        return "There are not enough dated, judged claims to look for a change by month."
    changes = [
        f"{checker['name']} has been {'worse' if change['value'] < 0 else 'better'} since "
        f"{trend['later_from']}: {change['first']:.0%} against {change['second']:.0%} before, "
        f"{_gap(change)}."
        for checker, change in zip(findings["checkers"], trend["changes"], strict=True)
        if change and change["is_clear"]
    ]
    return " ".join(changes) or f"None is clearly worse or better since {trend['later_from']}."


def _automation(findings: Json) -> Answer:
    question, found = "Which claims can be left to the machine?", findings["triage"]
    unjudged = findings["about"]["claims"] - findings["about"]["judged"]
    if not unjudged:
        return Answer(question, "Every claim has been judged.")
    if not found:
        return Answer(question, "No rate of error was given. Set one with --max-error.")
    limit, panel = f"{100 * found['max_error']:g}%", found["panel"]
    alone = list(zip(findings["checkers"], found["alone"], strict=True))
    if panel["claims"]:
        gist = (
            f"With all the checkers together, {panel['share']:.0%} of the {unjudged:,} unjudged "
            f"claims can be left to the machine, with at most {limit} of them wrong."
        )
    else:
        gist = (
            f"The sample cannot support leaving any share to the checkers together, with at most "
            f"{limit} wrong. Judge more claims, or allow more error."
        )
    able = sorted((pair for pair in alone if pair[1]["claims"]), key=lambda pair: -pair[1]["share"])
    if able:
        shares = [f"{checker['name']} {own['share']:.0%}" for checker, own in able]
        gist += f" Alone: {_listed(shares)}{'; the others none' if len(able) < len(alone) else ''}."
    elif len(alone) > 1:
        gist += " No checker alone could be shown to take on any."
    return Answer(question, gist)


def _range(row: Json, name: str) -> str:
    return f"{row[name]:.0%} ({row[f'{name}_low']:.0%} to {row[f'{name}_high']:.0%})"


def _gap(found: Json) -> str:
    value, low, high = (points(found[end]) for end in ("value", "low", "high"))
    return f"a gap of {value} points ({low} to {high})"


def _listed(words: Iterable[str], last: str = "and") -> str:
    *first, final = list(words) or [""]
    return f"{', '.join(first)} {last} {final}" if first else final
