"""A library's passages as vectors, for dense search. Needs the `ml` extra."""

import json
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claims.errors import InputError
from claims.formats.outputs import write_text

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
UNDATED = date.max.toordinal()  # and so before no day

_one_at_a_time = Lock()  # a tokenizer cannot be shared between threads


def encode(model: str, texts: Sequence[str], *, queries: bool = False) -> NDArray[np.float32]:
    """Embed texts as unit vectors, with the prompt that the model wants for queries or passages."""
    with _one_at_a_time:
        loaded = _load(model)
        embed = loaded.encode_query if queries else loaded.encode_document
        return embed(list(texts), normalize_embeddings=True, show_progress_bar=False)


@lru_cache(maxsize=2)
def _load(model: str) -> Any:
    try:
        import transformers
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError(
            "Dense and hybrid search need the ml extra: pip install 'factbench[ml]'. "
            "The method bm25 does not."
        ) from None
    transformers.logging.disable_progress_bar()
    try:
        return SentenceTransformer(model)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"The model {model} could not be loaded: {cause}") from None


class Embeddings:
    """Two files in the library's folder: the model's name, and each row's day and vector."""

    def __init__(self, folder: Path) -> None:
        self._about, self._file = folder / "embeddings.json", folder / "embeddings.npy"

    @property
    def model(self) -> str:
        """The name of the model that made the vectors, or "" if there are none."""
        return json.loads(self._about.read_bytes())["model"] if self._about.exists() else ""

    def use(self, model: str) -> None:
        if model != self.model:
            _load(model)  # before the old vectors go
            self._file.unlink(missing_ok=True)
            write_text(self._about, json.dumps({"model": model}))

    def rows(self) -> set[int]:
        return set(self._table()["row"].tolist()) if self._file.exists() else set()

    def update(self, new: dict[int, tuple[str, date | None]], keep: set[int]) -> None:
        """Add the vectors of these rows' texts, and drop those of rows that are not to be kept."""
        vectors = encode(self.model, [text for text, _ in new.values()])
        columns = [("row", "<i8"), ("day", "<i8"), ("vector", "<f4", vectors.shape[1])]
        table = np.empty(len(new), columns)
        table["row"], table["vector"] = list(new), vectors
        table["day"] = [day.toordinal() if day else UNDATED for _, day in new.values()]
        if self._file.exists():
            old = np.load(self._file)
            table = np.concatenate([old[np.isin(old["row"], list(keep))], table])
        draft = self._file.with_suffix(".draft.npy")
        np.save(draft, table)
        draft.replace(self._file)

    def nearest(self, query: str, count: int, before: date | None) -> dict[int, float]:
        """Return the cosine of each of the nearest rows, found by comparing every vector."""
        if not self._file.exists():
            return {}
        table = self._table()
        cosines = table["vector"] @ encode(self.model, [query], queries=True)[0]
        allowed = np.flatnonzero(table["day"] < (before.toordinal() if before else UNDATED + 1))
        best = allowed[np.argsort(-cosines[allowed], kind="stable")[:count]]
        return dict(zip(table["row"][best].tolist(), cosines[best].tolist(), strict=True))

    def _table(self) -> NDArray[Any]:
        return np.load(self._file, mmap_mode="r")
