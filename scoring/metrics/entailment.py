"""A small multilingual model of whether one text follows from another. Needs the `ml` extra."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from claims.errors import InputError
from scoring.metrics.local_models import LONGEST_INPUT, load_model

DEFAULT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
_BATCH = 8


class Entailment(NamedTuple):
    """Three probabilities that sum to 1."""

    entailment: float
    neutral: float
    contradiction: float


class EntailmentModel:
    """Loads on first use. A pair is cut to 512 tokens, the longer text first."""

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self.name = name

    def predict(self, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        """For each (premise, hypothesis)."""
        tokenizer, model, outputs = self._loaded
        results = []
        for start in range(0, len(pairs), _BATCH):
            premises, hypotheses = map(list, zip(*pairs[start : start + _BATCH], strict=True))
            inputs = tokenizer(
                premises,
                hypotheses,
                padding=True,
                truncation=True,
                max_length=LONGEST_INPUT,
                return_tensors="pt",
            )
            chances = model(**inputs.to(model.device)).logits.softmax(-1)[:, outputs]
            results += [Entailment(*row) for row in chances.tolist()]
        return results

    @cached_property
    def _loaded(self) -> tuple[Any, Any, list[int]]:
        tokenizer, model = load_model(self.name, "AutoModelForSequenceClassification")
        outputs = {label.lower(): int(place) for place, label in model.config.id2label.items()}
        if outputs.keys() != set(Entailment._fields):
            raise InputError(f"{self.name} is not a three-way entailment model.")
        return tokenizer, model, [outputs[label] for label in Entailment._fields]
