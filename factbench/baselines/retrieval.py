"""The baseline that searches an evidence library and reads what it finds with a local model."""

from claims.formats.evidence import Passage
from factbench.client.answers import Answer, Claim, Json
from scoring.evidence.library import Library, analyzer, spaced, titled
from scoring.metrics.local_models import EntailmentModel

PASSAGES = 5
SURE = 0.9
# Entailment models call unrelated texts contradictory, so a passage must be on the subject.
SHARED_TERMS = 1 / 3
LONGEST_QUOTE = 2_000


class RetrievalBaseline:
    def __init__(self, library: Library, model: EntailmentModel) -> None:
        self._library, self._model, self._analyzer = library, model, analyzer()

    def __call__(self, claim: Claim) -> Answer:
        findings = self._read(claim, self._search(claim))
        supporting = [finding for finding in findings if finding["stance"] == "supports"]
        refuting = [finding for finding in findings if finding["stance"] == "refutes"]
        if bool(supporting) == bool(refuting):
            verdict = "unverifiable"
        else:
            verdict = "true" if supporting else "false"
        explanation = (
            f"Passages on the subject: {len(findings)}. Read by {self._model.name} as clear "
            f"support: {len(supporting)}; as clear refutation: {len(refuting)}."
        )
        return Answer(verdict, explanation=explanation, evidence=supporting + refuting or findings)

    def _search(self, claim: Claim) -> list[Passage]:
        wanted = self._terms(claim.text)
        hits = self._library.search(claim.text, top=PASSAGES, before=claim.claimed_on)
        return [
            passage
            for passage, _ in hits
            if len(wanted & self._terms(titled(passage))) >= SHARED_TERMS * len(wanted)
        ]

    def _read(self, claim: Claim, passages: list[Passage]) -> list[Json]:
        readings = self._model.predict([(titled(passage), claim.text) for passage in passages])
        findings = []
        for passage, reading in zip(passages, readings, strict=True):
            if reading.entailment >= SURE:
                findings.append(_finding(passage, "supports", reading.entailment))
            elif reading.contradiction >= SURE:
                findings.append(_finding(passage, "refutes", reading.contradiction))
            else:
                findings.append(_finding(passage, "neutral", reading.neutral))
        return findings

    def _terms(self, text: str) -> set[str]:
        return set(self._analyzer.analyze(spaced(text)))


def _finding(passage: Passage, stance: str, probability: float) -> Json:
    about = {
        "quote": passage.text[:LONGEST_QUOTE],
        "title": passage.title[:LONGEST_QUOTE],
        "url": passage.url,
        "published_on": passage.published_on,
        "passage": passage.id,
        "stance": stance,
        "probability": round(probability, 3),
    }
    return {name: value for name, value in about.items() if value}
