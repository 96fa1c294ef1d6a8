"""The answers to a buyer's five questions, as plain JSON that a report puts in words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from scoring.arrays import Flags
from scoring.scorecard.board import Scorecard
from scoring.scorecard.classes import FALSE, NAMES, TRUE
from scoring.scorecard.comparisons import Difference, Pairs
from scoring.scorecard.estimates import Estimator
from scoring.scorecard.figures import FIGURES
from scoring.scorecard.sample import Answers, References
from scoring.scorecard.slices import JUDGED_FOR_A_GROUP, flags_of, gap, members
from scoring.trial.triage import Calls, Triage, own_calls, panel_calls, triage

Json = dict[str, Any]

MOST_CHECKERS = 12  # a report is about the leaders; agents.csv has them all
MOST_TRIAGED = 200
MOST_GROUPS = 8  # of a column, the largest first
MOST_MONTHS = 24  # the latest
EXAMPLES = 3
MISTAKES = {"false_alarm": (TRUE, FALSE), "false_pass": (FALSE, TRUE)}  # the reference, the answer
# Standard errors that a lead must span to be clear at all, and to come out clear 4 times in 5.
CLEAR, LIKELY_CLEAR = 1.96, 2.8


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Checkers' answers, a sample in the four classes, and the scorecard of the two.

    Args:
        names: each agent's name.
        claim_ids: each claim's id, by which the findings' examples name it.
        columns: for each column to split by, each claim's value or list of values.
        months: each claim's month, as "2026-03", or "" if it is unknown.
        max_error: the rate of error that is allowed where no person looks.
        currency: the sign of the money that costs are in.
    """

    answers: Answers
    references: References
    card: Scorecard
    names: Sequence[str]
    claim_ids: Sequence[str]
    columns: Mapping[str, Sequence[str | Sequence[str]]] = field(default_factory=dict)
    months: Sequence[str] = ()
    max_error: float | None = None
    currency: str = "$"

    def findings(self) -> Json:
        """Every list of figures in it has an entry for each of `checkers`, in their order."""
        return {
            "about": asdict(self.card.about),
            "checker_count": len(self.card),
            "checkers": [self._checker(place) for place in range(len(self._rows))],
            "currency": self.currency,
            "leads": self._leads(),
            "groups": [self._groups(name, cells) for name, cells in self.columns.items()],
            "trend": self._trend(),
            "triage": self._triage(),
        }

    @cached_property
    def panel(self) -> Calls:
        return panel_calls(self.answers, self.references)

    @cached_property
    def panel_triage(self) -> Triage:
        return self._left_to(self.panel)

    def automatic_shares(self) -> dict[int, float]:
        """For each of the leading agents, the share of the unjudged claims left to it alone."""
        return {
            agent: self._left_to(own_calls(self.answers, self.references, agent)).share
            for agent in self.card.columns["agent"][:MOST_TRIAGED].tolist()
        }

    def _left_to(self, calls: Calls) -> Triage:
        assert self.max_error is not None
        return triage(calls, self.references, max_error=self.max_error)

    @cached_property
    def _rows(self) -> list[Json]:
        return [row for row in self.card.rows(stop=MOST_CHECKERS) if row["overall"] is not None]

    @cached_property
    def _leaders(self) -> Answers:
        return self.answers.of_agents(np.array([row["agent"] for row in self._rows], dtype=int))

    def _checker(self, place: int) -> Json:
        row, references = self._rows[place], self.references
        own = self._leaders.take(self._leaders.agent == place)
        examples = {}
        for figure, (reference, answer) in MISTAKES.items():
            is_mistake = references.verdict[own.claim] == NAMES.index(reference)
            claims = np.sort(own.claim[is_mistake & (own.verdict == NAMES.index(answer))])
            examples[figure] = {
                "seen": len(claims),
                "of": int(references.judged_by_class[NAMES.index(reference)]),
                "claims": [self.claim_ids[claim] for claim in claims[:EXAMPLES]],
            }
        return row | {"name": self.names[row["agent"]], "examples": examples}

    def _leads(self) -> list[Json]:
        """The lead of the first ranked checker over each of the others."""
        ranked = [place for place, row in enumerate(self._rows) if row["rank"]]
        if len(ranked) < 2:
            return []
        estimator = Estimator(self._leaders, self.references)
        pairs, first = Pairs(estimator, FIGURES[self.card.about.headline]), ranked[0]
        leads = []
        for place in ranked[1:]:
            ahead = self._rows[first]["overall"] - self._rows[place]["overall"]
            lead = pairs.between(first, place, ahead)
            leads.append(
                {
                    "over": place,
                    "value": lead.value,
                    "low": lead.low,
                    "high": lead.high,
                    "is_clear": lead.is_clear,
                    "more_verdicts": verdicts_to_settle(lead, self.references),
                }
            )
        return leads

    def _groups(self, column: str, cells: Sequence[str | Sequence[str]]) -> Json:
        """Each group against the rest. Two groups are one comparison."""
        groups = self._slices(members(cells))
        usable = [name for name, claims in groups.items() if self._is_usable(claims)][:MOST_GROUPS]
        both_usable = len(groups) == 2 and len(usable) == 2
        is_a_pair = both_usable and not np.logical_and(*groups.values()).any()
        compared = usable[:1] if is_a_pair else usable
        compared = [name for name in compared if self._is_usable(~groups[name])]
        figures = self.card.about.headline, *MISTAKES
        count = len(compared) * len(figures) * len(self._rows) * len(self.columns)
        return {
            "column": column,
            "comparisons": count,
            "sizes": [{"name": name, **self._size(groups[name])} for name in usable],
            "group_count": len(groups),
            "too_few_judged": [name for name in groups if not self._is_usable(groups[name])],
            "gaps": [
                {
                    "first": name,
                    "second": usable[1] if is_a_pair else None,
                    "figures": {
                        figure: self._gaps(groups[name], ~groups[name], figure, count)
                        for figure in figures
                    },
                }
                for name in compared
            ],
        }

    def _trend(self) -> Json | None:
        """Each month's headline, and the later months against the earlier."""
        groups = members(self.months)
        months = self._slices({month: groups[month] for month in sorted({*self.months} - {""})})
        months = dict(list(months.items())[-MOST_MONTHS:])
        if len(months) < 2:
            return None
        names, headline = list(months), FIGURES[self.card.about.headline]
        claims_before = np.cumsum([claims.sum() for claims in months.values()])
        split = 1 + int(np.argmin(np.abs(claims_before[:-1] - claims_before[-1] / 2)))
        earlier = np.any([months[name] for name in names[:split]], axis=0)
        later = np.any([months[name] for name in names[split:]], axis=0)
        if not (self._is_usable(earlier) and self._is_usable(later)):
            return None
        by_month = []
        for name, claims in months.items():
            part = self.references.within(claims)
            macro = part.classes_that_count() & self.references.classes_that_count()
            estimate = Estimator(self._leaders, part, macro & (macro.sum() > 1)).estimate(headline)
            low, high = estimate.interval()
            usable = self._is_usable(claims) & ~np.isnan(estimate.value)
            ends = np.column_stack([estimate.value, low, high]).tolist()
            figures = [one if ok else None for one, ok in zip(ends, usable, strict=True)]
            by_month.append({"name": name, "figures": figures, **self._size(claims)})
        changes = self._gaps(later, earlier, headline.name, len(self._rows))
        return {"months": by_month, "later_from": names[split], "changes": changes}

    def _triage(self) -> Json | None:
        if self.max_error is None:
            return None
        alone = []
        for place in range(len(self._rows)):
            calls = own_calls(self._leaders, self.references, place)
            result = self._left_to(calls)
            alone.append(_shares(result) | {"rule": self._rule(place, calls, result.automatic)})
        return {"max_error": self.max_error, "panel": _shares(self.panel_triage), "alone": alone}

    def _rule(self, place: int, calls: Calls, automatic: Flags) -> dict[str, float | None]:
        """Say which of one checker's answers need no review.

        It maps each such verdict to the least stated confidence at which to accept it, or to None
        if it can always be accepted.
        """
        own = self._leaders.take(self._leaders.agent == place)
        own = own.take(self.references.counted[own.claim] & ~self.references.judged[own.claim])
        stated = own.scores.get("confidence", np.full(len(own), np.nan))
        rule: dict[str, float | None] = {}
        for verdict in np.unique(calls.verdict[automatic]).tolist():
            taken, given = automatic[own.claim], own.verdict == verdict
            least = np.nanmin(stated[given & taken], initial=1)
            rule[NAMES[verdict]] = None if taken[given].all() else float(least)
        return rule

    def _gaps(self, first: Flags, second: Flags, figure: str, count: int) -> list[Json | None]:
        found = gap(
            self._leaders,
            self.references,
            first=first,
            second=second,
            figure=figure,
            comparisons=count,
        )
        columns = {name: column.tolist() for name, column in found._asdict().items()}
        columns["is_clear"] = found.is_clear.tolist()
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return [None if math.isnan(row["value"]) else row for row in rows]

    def _slices(self, groups: Mapping[str, list[int]]) -> dict[str, Flags]:
        counted = self.references.counted
        slices = {name: flags_of(places, len(counted)) & counted for name, places in groups.items()}
        return {name: claims for name, claims in slices.items() if claims.any()}

    def _size(self, claims: Flags) -> Json:
        return {"claims": int(claims.sum()), "judged": int(self.references.judged[claims].sum())}

    def _is_usable(self, claims: Flags) -> bool:
        return bool(self.references.judged[claims].sum() >= JUDGED_FOR_A_GROUP)


def verdicts_to_settle(lead: Difference, references: References) -> int | None:
    """About how many more verdicts would make a lead clear, if it is as large as it looks.

    The sample's variance falls as 1/judged − 1/claims. None means that judging all would not do.
    """
    judged, claims = int(references.judged.sum()), int(references.counted.sum())
    if lead.is_clear:
        return 0
    if judged == claims or (lead.value / CLEAR) ** 2 <= lead.claims_variance:
        return None
    room = (lead.value / LIKELY_CLEAR) ** 2 - lead.claims_variance
    per_claim = lead.sample_variance / (1 / judged - 1 / claims)
    needed = 1 / (max(room, 0) / per_claim + 1 / claims)
    more = max(needed - judged, references.passed_over.sum(), 1)
    return min(10 * math.ceil(more / 10), claims - judged)


def _shares(result: Triage) -> Json:
    counts = {"claims": int(result.automatic.sum()), "checked": result.checked}
    return counts | {"share": result.share, "wrong": result.wrong}
