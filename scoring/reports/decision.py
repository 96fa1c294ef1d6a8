"""A trial's findings in plain words: the page that an editor signs, and its gist."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from claims.formats.verdicts import read_verdict
from scoring.reports.page import render
from scoring.scorecard.board import PROVISIONAL_BELOW
from scoring.scorecard.classes import class_of
from scoring.scorecard.figures import FIGURES
from scoring.trial.findings import MISTAKES

Json = Mapping[str, Any]

CLEAR_GAPS_TOLD = 6
NAMES_TOLD = 4  # in a sentence; the rest are counted


class Answer(NamedTuple):
    question: str
    gist: str
    more: list[str] = []


def decision_page(findings: Json, *, title: str, texts: Mapping[str, str]) -> str:
    """Write the findings as one HTML page that loads nothing else.

    Args:
        findings: What `Trial.findings` returns.
        title: The page's heading.
        texts: The words of the claims that are given as examples, by claim id.
    """
    return render(
        "decision.html",
        title=title,
        texts=texts,
        answers=answers(findings),
        sample=sample_notes(findings),
        headline=FIGURES[findings["about"]["headline"]],
        points=points,
        money=partial(money, currency=findings["currency"]),
        month_name=month_name,
        counts_as=_counts_as,
        rule_in_words=rule_in_words,
        **findings,
    )


def _counts_as(word: str) -> str:
    verdict = read_verdict(word)
    assert verdict
    return class_of(verdict.truthiness)


def decision_text(findings: Json) -> str:
    """For the terminal: what each question came to."""
    lines = [
        f"{n}. {answer.question}\n   {answer.gist}" for n, answer in enumerate(answers(findings), 1)
    ]
    return "\n".join([" ".join(sample_notes(findings)), "", *lines])


def answers(findings: Json) -> list[Answer]:
    found = [ask(findings) for ask in (_best, _mistakes, _costs, _evenness, _automation)]
    if not findings["about"]["judged"]:
        return [Answer(answer.question, "Nothing has been judged yet.") for answer in found]
    return found


def sample_notes(findings: Json) -> list[str]:
    about = findings["about"]
    notes = [f"Judged: {about['judged']:,} of {about['claims']:,} claims."]
    if 0 < about["judged"] < min(PROVISIONAL_BELOW, about["claims"]):
        notes.append(f"That is under {PROVISIONAL_BELOW}, so every figure is provisional.")
    if about["passed_over"]:
        notes.append(
            f"Passed over: {about['passed_over']:,}. They may be the hard ones, so every range is "
            "wider until they are judged, if only as unverifiable."
        )
    if len(about["classes_counted"]) == 1:
        notes.append(
            f"Every judged claim is {about['classes_counted'][0]}, so nothing shows whether a "
            "checker can tell one kind of claim from another."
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
    if findings["checkers"] and len(findings["checkers"]) < findings["checker_count"]:
        notes.append(
            f"This report shows the first {len(findings['checkers'])} of "
            f"{findings['checker_count']:,} checkers."
        )
    return notes


def points(difference: float) -> str:
    """A difference between two figures, in hundredths and with its sign."""
    return f"{100 * difference:+z.1f}".replace("-", "−")


def money(amount: float, *, currency: str) -> str:
    """An amount to the cent, unless that would make it look free."""
    return f"under {currency}0.01" if 0 < amount < 0.005 else f"{currency}{amount:,.2f}"


def month_name(month: str) -> str:
    """Turn "2026-04" into "April 2026"."""
    return f"{date.fromisoformat(f'{month}-01'):%B %Y}"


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
    scores = f"{first['name']} scores {_range(first, 'overall')} on {_headline(findings)}"
    leads = findings["leads"]
    if not leads:
        sentences = [f"There is only one to rank: {scores}."]
    elif all(lead["is_clear"] for lead in leads):
        runner_up, ahead = checkers[leads[0]["over"]]["name"], 100 * leads[0]["value"]
        sentences = [
            f"{first['name']}, clearly. {scores}.",
            f"It leads the next, {runner_up}, by {ahead:.1f} points.",
        ]
    else:
        sentences = ["It is not clear.", *_unclear_leads(findings, first, scores)]
    if not about["constant_verdict"]:
        return Answer(question, " ".join(sentences))
    idle = f"Always saying “{about['constant_verdict']}” scores {about['constant_accuracy']:.0%}"
    if first["overall_low"] > about["constant_accuracy"]:
        return Answer(question, " ".join(sentences), [f"{idle}."])
    sentences.append(f"{idle}, so {first['name']} is not shown to beat never reading a claim.")
    return Answer(question, " ".join(sentences))


def _unclear_leads(findings: Json, first: Json, scores: str) -> list[str]:
    """Who else could be the best, and what would settle it."""
    about, checkers = findings["about"], findings["checkers"]
    unclear = [lead for lead in findings["leads"] if not lead["is_clear"]]
    settled = [lead for lead in unclear if lead["more_verdicts"] is not None]
    too_close = [lead for lead in unclear if lead["more_verdicts"] is None]

    def names(leads: Sequence[Json]) -> list[str]:
        return [checkers[lead["over"]]["name"] for lead in leads]

    # The report may not show every checker that is within reach of the first.
    rivals = _some(names(unclear), of=max(len(unclear), first["rank_worst"] - 1))
    if any(lead["value"] for lead in unclear):
        sentences = [f"{scores}, but its lead over {rivals} could be chance."]
    else:
        sentences = [f"{scores}, level with {rivals}."]
    if about["judged"] == about["claims"]:
        advice = (
            "Every claim is judged, so try them on more claims, or choose on mistakes and cost."
        )
        return [*sentences, advice]
    if about["passed_over"]:
        sentences.append("Judge the claims that were passed over first.")
    if about["judged"] < PROVISIONAL_BELOW:
        return [*sentences, "Too few claims are judged to say how many more would settle it."]
    if settled:
        verdicts = max(lead["more_verdicts"] for lead in settled)
        unjudged = about["claims"] - about["judged"]
        more = f"About {verdicts:,} more verdicts"
        if verdicts == unjudged:
            more = f"Verdicts on all the other {unjudged:,} claims"
        against = f" against {_some(names(settled))}" if too_close else ""
        sentences.append(
            f"{more} would probably settle it{against}, if the lead is as large as it looks."
        )
    if too_close:
        sentences.append(
            f"It is so close to {_some(names(too_close))} that verdicts on all "
            f"{about['claims']:,} claims would probably not settle it: choose between them on "
            "mistakes and cost."
        )
    return sentences


def _mistakes(findings: Json) -> Answer:
    question = "How often does each call a true claim false, and pass a false one?"
    if not findings["checkers"]:
        return Answer(question, "No answer of theirs has been judged.")
    first, *others = findings["checkers"]
    wordings = {
        "false_alarm": ("true", "call{s} {rate} of true claims false"),
        "false_pass": ("false", "let{s} {rate} of false claims through as true"),
    }
    of_first, of_others, unknown = [], [], []
    for figure, (kind, wording) in wordings.items():
        if first[figure] is None:
            unknown.append(kind)
            continue
        of_first.append(wording.format(s="s", rate=_range(first, figure)))
        if rates := sorted(other[figure] for other in others if other[figure] is not None):
            least, most = f"{rates[0]:.0%}", f"{rates[-1]:.0%}"
            rate = least if least == most else f"between {least} and {most}"
            of_others.append(wording.format(s="" if len(others) > 1 else "s", rate=rate))
    sentences = []
    if of_first:
        sentences.append(f"{first['name']} {', and '.join(of_first)}.")
    if of_others:
        subject = "The others" if len(others) > 1 else others[0]["name"]
        sentences.append(f"{subject} {', and '.join(of_others)}.")
    if unknown:
        sentences.append(f"No claim has been judged {_listed(unknown, 'or')}.")
    return Answer(question, " ".join(sentences))


def _costs(findings: Json) -> Answer:
    question, checkers = "What does each cost for its results?", findings["checkers"]
    priced = [checker for checker in checkers if checker.get("cost") is not None]
    unpriced = [checker for checker in checkers if checker not in priced]
    if not priced:
        return Answer(question, "There are no costs to compare.")

    def price(checker: Json) -> str:
        return money(1000 * checker["cost"], currency=findings["currency"])

    cheapest = min(priced, key=lambda checker: checker["cost"])
    gist = f"{priced[0]['name']} costs {price(priced[0])} for 1,000 answers"
    if cheapest is priced[0]:
        gist += ", and none with a price costs less." if len(priced) > 1 else "."
    else:
        gist += f". The cheapest, {cheapest['name']}, costs {price(cheapest)}"
        gist += f" and scores {cheapest['overall']:.0%} against {priced[0]['overall']:.0%}."
    in_the_running = [checker for checker in priced if checker["rank_best"] == 1]
    if len(in_the_running) > 1:
        value = min(in_the_running, key=lambda checker: checker["cost"])
        if value is not cheapest:
            gist += (
                f" Of those that could be the best, {value['name']} costs least: {price(value)}."
            )
        elif value is not priced[0]:
            gist += " It could still be the best."
    if unpriced:
        gist += f" No cost was given for {_some([checker['name'] for checker in unpriced])}."
    return Answer(question, gist)


def _evenness(findings: Json) -> Answer:
    question, gaps = "Is each even-handed, and is it getting worse?", []
    even, thin, left_out = [], [], []
    for column in findings["groups"]:
        clear = _clear_gaps(findings, column)
        gaps += clear
        if not any(any(each) for pair in column["gaps"] for each in pair["figures"].values()):
            thin.append(column["column"])
            continue
        if not clear:
            even.append(column["column"])
        if column["too_few_judged"]:
            names = _some(column["too_few_judged"])
            left_out.append(f"By {column['column']}, too few are judged to compare {names}.")
        if column["group_count"] > len(column["sizes"]) + len(column["too_few_judged"]):
            shown = len(column["sizes"])
            left_out.append(f"Only the {shown} largest groups by {column['column']} are compared.")
    sentences = gaps[:CLEAR_GAPS_TOLD]
    if len(gaps) > len(sentences):
        sentences.append("The report marks more clear gaps.")
    if even:
        sentences.append(f"No gap by {_listed(even, 'or')} is clear, though one may exist.")
    if thin:
        sentences.append(f"No two groups by {_listed(thin, 'or')} have enough judged claims.")
    if not findings["groups"]:
        sentences.append("No groups were compared.")
    return Answer(question, " ".join([*sentences, *left_out, _trend_in_words(findings)]))


def _clear_gaps(findings: Json, column: Json) -> list[str]:
    """One sentence for each checker that has any, on the group that it serves worst.

    Where one group is served badly, the others look well served, which is the same finding.
    """
    sentences = []
    for place, checker in enumerate(findings["checkers"]):
        clear = [
            (figure, found, pair)
            for pair in column["gaps"]
            for figure, each in pair["figures"].items()
            if (found := each[place]) and found["is_clear"]
        ]
        if not clear:
            continue
        worse = [(figure, found, pair) for figure, found, pair in clear if _is_worse(figure, found)]
        figure, found, pair = (worse or clear)[0]
        more = "more" if found["value"] > 0 else "less"
        does = {
            "false_alarm": f"calls true claims false {more} often",
            "false_pass": f"passes false claims {more} often",
        }.get(figure, "does worse" if _is_worse(figure, found) else "does better")
        other = f"where it is {pair['second']}" if pair["second"] else "elsewhere"
        sentences.append(
            f"{checker['name']} {does} where {column['column']} is {pair['first']} than {other}: "
            f"{found['first']:.0%} against {found['second']:.0%}, {_gap(found)}."
        )
    return sentences


def _is_worse(figure: str, gap: Json) -> bool:
    is_higher = bool(gap["value"] > 0)
    return is_higher if figure in MISTAKES else not is_higher


def _trend_in_words(findings: Json) -> str:
    trend = findings["trend"]
    if not trend or not any(trend["changes"]):
        return "There are not enough dated, judged claims to look for a change by month."
    since = month_name(trend["later_from"])
    changes = [
        f"{checker['name']} has been {'worse' if change['value'] < 0 else 'better'} since "
        f"{since}: {change['first']:.0%} against {change['second']:.0%} before, {_gap(change)}."
        for checker, change in zip(findings["checkers"], trend["changes"], strict=True)
        if change and change["is_clear"]
    ]
    return (
        " ".join(changes) or f"No change is clear between the months before {since} and the rest."
    )


def _automation(findings: Json) -> Answer:
    question, found = "Which claims can be left to the machine?", findings["triage"]
    unjudged = findings["about"]["claims"] - findings["about"]["judged"]
    if not unjudged:
        return Answer(question, "Every claim has been judged.")
    if not found:
        return Answer(question, "No rate of error was given. Set one with --max-error.")
    limit, panel = f"{100 * found['max_error']:g}%", found["panel"]
    is_panel = findings["checker_count"] > 1
    machine = "all the checkers together" if is_panel else "the checker"
    if panel["claims"]:
        gist = (
            f"{panel['share']:.0%} of the {unjudged:,} unjudged claims can be left to {machine}, "
            f"with 95% confidence that at most {limit} of those verdicts are wrong."
        )
    else:
        gist = (
            f"The sample cannot support leaving any share to {machine}, with at most {limit} "
            "wrong. Judge more claims, or allow more error."
        )
    if not is_panel:
        return Answer(question, gist)
    alone = zip(findings["checkers"], found["alone"], strict=True)
    able = [(checker, own) for checker, own in alone if own["claims"]]
    able.sort(key=lambda pair: pair[1]["share"], reverse=True)
    if not able:
        return Answer(question, f"{gist} No checker alone could be shown to take on any.")
    (best, own), *others = able
    shares = [f"{best['name']} could take on {own['share']:.0%} of the claims"]
    shares += [f"{checker['name']} {own['share']:.0%}" for checker, own in others]
    gist += f" Alone, {_listed(shares[:NAMES_TOLD])}."
    if len(able) > NAMES_TOLD:
        gist += " The report gives the others' shares."
    elif len(able) < len(findings["checkers"]):
        gist += " No other could be shown to take on any."
    return Answer(question, gist)


def _headline(findings: Json) -> str:
    title = FIGURES[findings["about"]["headline"]].title
    return title[0].lower() + title[1:]


def _range(row: Json, name: str) -> str:
    return f"{row[name]:.0%} ({row[f'{name}_low']:.0%} to {row[f'{name}_high']:.0%})"


def _gap(found: Json) -> str:
    """The size of a clear gap. Its sentence gives the direction."""
    low, high = sorted(100 * abs(found[end]) for end in ("low", "high"))
    return f"a gap of {100 * abs(found['value']):.1f} points ({low:.1f} to {high:.1f})"


def _some(names: Sequence[str], *, of: int = 0) -> str:
    """The names, or the first few and a count of the rest. `of` counts any that are not given."""
    count = max(of, len(names))
    if count == len(names) and count <= NAMES_TOLD:
        return _listed(names)
    told = names[: NAMES_TOLD - 1]
    return _listed([*told, f"{count - len(told):,} more"])


def _listed(words: Iterable[str], last: str = "and") -> str:
    *first, final = list(words) or [""]
    return f"{', '.join(first)} {last} {final}" if first else final
