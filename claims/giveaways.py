"""Which of a labelled file's public details would tell an agent the verdicts. No Django."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import exp, lgamma
from typing import Any
from urllib.parse import unquote

from claims.formats.addresses import bare_address, page_at
from claims.formats.claim_fields import FACT_CHECK
from claims.formats.verdicts import read_verdict
from claims.text import is_web_address

# A claim's details as JSON: any of tags, sources, media, speaker, place and origin.
Details = Mapping[str, Any]

NAMES = ("speaker", "place", "origin")
# Words that hint at a verdict without being one in the vocabulary.
HINTS = re.compile(
    r"\b(?:true|false|fake|real|hoax(?:es)?|(?:un)?verified|confirmed|debunk\w*|misleading"
    r"|satire|rumou?rs?|[dm]isinformation)\b(?! estate)",
    re.IGNORECASE,
)
# Where claims are made. Any other site that holds nearly all of a file's links is the checker's.
PLATFORMS = re.compile(
    r"(?:^|\.)(?:twitter|x|facebook|fb|instagram|youtube|youtu|tiktok|reddit|t|telegram|weibo"
    r"|whatsapp|threads|bsky|vk|archive|perma)\.\w+$"
)
WORD = re.compile(r"[^\W_]+")
ONE_SITE = 0.8  # of the claims that have a link
# A value tells if guessing by it leaves under this share of the errors of guessing blind,
ERRORS_LEFT = 0.1
# and luck would do as well, with any of its field's values, less often than this.
CHANCE = 0.01
CLASS_COVERED = 0.25  # a field is withheld once its telling values cover this much of a class


@dataclass
class Giveaways:
    """What to withhold, by field: tags, addresses or names."""

    values: dict[str, set[str]] = field(default_factory=dict)

    def withheld_from(self, details: Details) -> dict[str, list[str]]:
        """List, by field, those of one claim's values that are withheld."""
        found = {
            name: [value for value in _values(details, name) if value in withheld]
            for name, withheld in self.values.items()
        }
        return {name: values for name, values in found.items() if values}

    def public(self, details: Details) -> dict[str, Any]:
        """Return one claim's details without the values that are withheld."""
        kept = dict(details)
        for name, withheld in self.withheld_from(details).items():
            if name == "tags":
                kept[name] = [tag for tag in kept[name] if tag not in withheld]
            elif name == "media":
                kept[name] = [link for link in kept[name] if link["url"] not in withheld]
            elif name == "sources":
                kept[name] = _blanked(kept[name], "url", withheld)
            else:
                kept[name] = ""
        if "sources" in kept:
            kept["sources"] = _blanked(kept["sources"], "speaker", self.values.get("speaker", ()))
        return {name: value for name, value in kept.items() if value}

    def notes(self) -> Iterator[str]:
        """What to tell the organiser."""
        for name, values in self.values.items():
            examples = ", ".join(f"“{value[:80]}”" for value in sorted(values)[:3])
            yield f"Withheld from agents, as it could give verdicts away: {name}, as in {examples}."


def find_giveaways(claims: Sequence[Details], verdicts: Sequence[str]) -> Giveaways:
    """Find the details that name a verdict, lead to a fact-check, or follow the verdicts.

    Args:
        claims: Each claim's details, with `review_url` if the address of its fact-check is known.
        verdicts: The class of each claim, or a blank where the file has none.
    """
    found = {
        "tags": {tag for tag in _all_values(claims, "tags") if _names_a_verdict(tag)},
        "sources": _fact_checks(claims, is_labelled=any(verdicts)),
        "media": {url for url in _all_values(claims, "media") if _is_a_fact_check(url)},
    }
    for name in ("tags", "sources", "media", *NAMES):
        withheld = found.setdefault(name, set())
        left = [set(_values(claim, name)) - withheld for claim in claims]
        if name in ("sources", "media"):  # no two addresses are alike, but their sites may be
            readings = [[{_site(url) for url in urls} for urls in left]]
        elif name == "tags":  # in "Made up/health", only a part of the tag tells
            readings = [left, [set(WORD.findall(" ".join(tags))) for tags in left]]
        else:
            readings = [left]
        # What is left would tell by its absence, so all goes but what every claim has.
        if any(_follow_the_verdicts(signs, verdicts) for signs in readings):
            withheld |= set.union(*left) - set.intersection(*left)
    return Giveaways({name: values for name, values in found.items() if values})


def _values(details: Details, name: str) -> list[str]:
    if name in ("sources", "media"):
        return [link["url"] for link in details.get(name, ()) if link.get("url")]
    if name == "tags":
        return list(details.get(name, ()))
    return [details[name]] if details.get(name) else []


def _all_values(claims: Iterable[Details], name: str) -> set[str]:
    return {value for claim in claims for value in _values(claim, name)}


def _blanked(sources: Iterable[Details], key: str, withheld: Collection[str]) -> list[Details]:
    """Blank `key` in each source where its value is withheld, then drop empty and repeated ones."""
    blanked = [{**source, key: ""} if source.get(key) in withheld else source for source in sources]
    said = [one for one in blanked if one.get("url") or one.get("quote") or one.get("speaker")]
    return [source for place, source in enumerate(said) if source not in said[:place]]


def _names_a_verdict(words: str) -> bool:
    return bool(read_verdict(words) or HINTS.search(words.replace("_", " ")))


def _site(url: str) -> str:
    return page_at(bare_address(url)).host if is_web_address(url) else ""


def _is_a_fact_check(url: str) -> bool:
    return bool(FACT_CHECK.search(url))


def _fact_checks(claims: Sequence[Details], *, is_labelled: bool) -> set[str]:
    """The sources that are on a checker's site, or whose address has a verdict in it."""
    checkers = {_site(claim.get("review_url") or "") for claim in claims} - {""}
    linked = [sites for claim in claims if (sites := set(map(_site, _values(claim, "sources"))))]
    if is_labelled and not checkers and len(linked) > 1:
        site, count = Counter(site for sites in linked for site in sites).most_common(1)[0]
        if count >= ONE_SITE * len(linked) and not PLATFORMS.search(site):
            checkers.add(site)
    return {
        url
        for url in _all_values(claims, "sources")
        if _site(url) in checkers or _is_a_fact_check(url) or _has_a_verdict(url)
    }


def _has_a_verdict(url: str) -> bool:
    path = unquote(url.split("/", 3)[-1]) if url.count("/") > 2 else ""
    words = (word for word in WORD.findall(path) if len(word) > len("yes"))
    return any(map(_names_a_verdict, words))


def _follow_the_verdicts(signs: Sequence[set[str]], verdicts: Sequence[str]) -> bool:
    """Whether some value, or the lack of any, nearly always comes with one verdict.

    A topic or a speaker may lean one way, which is a fair clue. The test is for a column that was
    filled in from the verdict, so the telling values must cover much of some class.
    """
    labelled = [(own, verdict) for own, verdict in zip(signs, verdicts, strict=True) if verdict]
    totals = Counter(verdict for _, verdict in labelled)
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for own, verdict in labelled:
        for sign in own or [""]:
            tallies[sign][verdict] += 1
    told: Counter[str] = Counter()
    for tally in tallies.values():
        verdict, agreeing = tally.most_common(1)[0]
        size = tally.total()
        usual_errors = size * (1 - totals[verdict] / len(labelled))
        if size - agreeing < ERRORS_LEFT * usual_errors:
            chance = _chance_of(
                agreeing, among=size, in_class=totals[verdict], claims=len(labelled)
            )
            if chance * len(tallies) < CHANCE:
                told[verdict] += agreeing
    return any(count >= CLASS_COVERED * totals[verdict] for verdict, count in told.items())


def _chance_of(agreeing: int, *, among: int, in_class: int, claims: int) -> float:
    """The hypergeometric chance that exactly `agreeing` of `among` random claims are in a class."""

    def log_ways(n: int, k: int) -> float:
        return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)

    ways = log_ways(in_class, agreeing) + log_ways(claims - in_class, among - agreeing)
    return exp(ways - log_ways(claims, among))
