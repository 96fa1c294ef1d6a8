"""The models of the `ml` extra: entailment, and BERTScore (Zhang et al., arXiv:1904.09675)."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from claims.errors import InputError
from scoring.metrics.overlap import variant_for
from scoring.metrics.progress import progress

LONGEST_INPUT = 512  # tokens
DEFAULT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"  # for entailment: small, multilingual
_BATCH = 8
_PADDED = {"padding": True, "truncation": True, "max_length": LONGEST_INPUT, "return_tensors": "pt"}


def load_model(name: str, kind: str, **settings: Any) -> tuple[Any, Any]:
    """A tokenizer, and a model of the given transformers class, on a GPU if there is one."""
    try:
        import torch
        import transformers
    except ImportError:
        raise InputError(
            "BERTScore and the local judge need the ml extra: pip install 'factbench[ml]'"
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = getattr(transformers, kind).from_pretrained(name, **settings)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"The model {name} could not be loaded: {cause}") from None
    # Some weights are stored in half precision, which is slow and coarse on a CPU.
    model = model.float().to("cuda" if torch.cuda.is_available() else "cpu")
    return tokenizer, model.eval().requires_grad_(False)


class Entailment(NamedTuple):
    """Three probabilities that sum to 1."""

    entailment: float
    neutral: float
    contradiction: float


class EntailmentModel:
    """An entailment model, loaded on first use. It cuts a pair to 512 tokens, longer text first."""

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self.name = name

    def predict(self, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        """Say how each pair of a premise and a hypothesis are related."""
        tokenizer, model, outputs = self._loaded
        results = []
        for start in range(0, len(pairs), _BATCH):
            premises, hypotheses = map(list, zip(*pairs[start : start + _BATCH], strict=True))
            inputs = tokenizer(premises, hypotheses, **_PADDED)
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


# The layer whose output the package compares.
LAYERS = {
    "google-bert/bert-base-chinese": 8,
    "google-bert/bert-base-multilingual-cased": 9,
    "google-bert/bert-base-uncased": 9,
    "FacebookAI/roberta-base": 10,
    "FacebookAI/roberta-large": 17,
    "FacebookAI/xlm-roberta-base": 9,
}
_MODELS = {
    "trendfact": "google-bert/bert-base-chinese",
    "standard": "FacebookAI/roberta-large",
    "unicode": "google-bert/bert-base-multilingual-cased",
}


class BertScore(NamedTuple):
    precision: float
    recall: float
    f1: float


def model_for(references: Sequence[str]) -> str:
    """The package's model for the script that most references are in."""
    scripts = Counter(variant_for(text) for text in references if text.strip())
    return _MODELS[max(scripts, key=lambda script: scripts[script], default="standard")]


def bert_scores(
    references: Sequence[str],
    candidates: Sequence[str],
    model_name: str,
    *,
    drop_unknown: bool = False,
) -> list[BertScore]:
    """Score each pair. `drop_unknown` first re-spells the texts as TrendFact's script does."""
    tokenizer, model = _load(model_name)
    pairs = list(zip(references, candidates, strict=True))
    by_length = sorted(range(len(pairs)), key=lambda index: max(map(len, pairs[index])))
    scores: dict[int, BertScore] = {}
    for start in progress(range(0, len(pairs), _BATCH), "BERTScore"):
        batch = by_length[start : start + _BATCH]
        texts = [text.strip() for index in batch for text in pairs[index]]
        if drop_unknown:
            tokens = tokenizer(texts, truncation=True, max_length=LONGEST_INPUT)["input_ids"]
            texts = tokenizer.batch_decode(tokens, skip_special_tokens=True)
        if model.config.model_type == "roberta":
            # As the package does, so that a first word is the same token as anywhere else.
            texts = [f" {text}" if text else "" for text in texts]
        vectors = _embed(tokenizer, model, texts)
        scores.update(zip(batch, map(_greedy_match, vectors[::2], vectors[1::2]), strict=True))
    return [scores[index] for index in range(len(pairs))]


def _load(name: str) -> tuple[Any, Any]:
    """Load a model by its name on the hub, with or without its owner, or from a folder so named."""
    short_names = {known.split("/")[1]: known for known in LAYERS}
    known = short_names.get(name.replace("\\", "/").rstrip("/").rpartition("/")[2])
    if known is None:
        raise InputError(f"BERTScore cannot use {name}; choose from {', '.join(short_names)}.")
    source = known if name in short_names else name
    return load_model(source, "AutoModel", num_hidden_layers=LAYERS[known])


def _embed(tokenizer: Any, model: Any, texts: list[str]) -> list[Any]:
    inputs = tokenizer(texts, **_PADDED)
    states = model(**inputs.to(model.device)).last_hidden_state
    states = states / states.norm(dim=-1, keepdim=True)
    return [row[mask.bool()] for row, mask in zip(states, inputs["attention_mask"], strict=True)]


def _greedy_match(reference: Any, candidate: Any) -> BertScore:
    """Match each token to its nearest. The opening and closing ones are left out of the means."""
    if len(reference) <= 2 or len(candidate) <= 2:
        return BertScore(0.0, 0.0, 0.0)
    similarity = candidate @ reference.T
    precision = min(1.0, float(similarity.amax(dim=1)[1:-1].mean()))
    recall = min(1.0, float(similarity.amax(dim=0)[1:-1].mean()))
    return BertScore(precision, recall, 2 * precision * recall / (precision + recall))
