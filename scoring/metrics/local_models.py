"""Loading a model of the `ml` extra, from the Hugging Face hub or a folder."""

from typing import Any

from claims.errors import InputError

LONGEST_INPUT = 512  # tokens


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
