"""M2M-100 and NLLB models in Hugging Face's layout."""

from typing import Any

import attrs

from staple_core.context import Context
from staple_core.errors import StapleError
from staple_core.nmt.checkpoint import Checkpoint
from staple_core.nmt.loaders import marian
from staple_core.nmt.loaders.complete import complete
from staple_core.nmt.loaders.fairseq import position_table
from staple_core.nmt.loaders.folder import locate, read_config
from staple_core.nmt.loaders.pretrained import load_tokenizer

_DEFAULTS: dict[str, Any] = {"activation_function": "relu", "scale_embedding": True}


def accepts(model: str) -> bool:
    config = _DEFAULTS | read_config(model)
    is_known = config["activation_function"] in marian.ACTIVATIONS
    return config.get("model_type") == "m2m_100" and is_known


def load(model: str, context: Context) -> Checkpoint:
    """The weights have Marian's names, but came from fairseq, as did the arithmetic."""
    config = _DEFAULTS | read_config(model)
    try:
        tokenizer = load_tokenizer(model, context)
        architecture = attrs.evolve(marian.architecture_of(config), norm_first=True)
        positions = position_table(config["max_position_embeddings"], architecture.width)
        weights = marian.weights_of(locate(model), config, positions)
        return complete(Checkpoint(architecture, weights, tokenizer))
    except KeyError as error:
        raise StapleError(f"{model} is not a whole M2M-100 model: it lacks {error}") from None
