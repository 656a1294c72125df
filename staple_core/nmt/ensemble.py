"""Check that models can be searched as one."""

import itertools
from collections.abc import Sequence

from staple_core.errors import StapleError
from staple_core.nmt.tokenizer import Tokenizer, Vocabulary

POOL_INSTEAD = "generate with each model, and pool their lists: staple select A.jsonl B.jsonl"
_SAMPLE_PIECES = 2000


def check_ensemble(models: Sequence[str], tokenizers: Sequence[Tokenizer]) -> None:
    """Probabilities can be averaged only if each id means the same to every model."""
    first = tokenizers[0]
    for model, other in zip(models[1:], tokenizers[1:], strict=True):
        if not (
            _is_same(first.source, other.source)
            and _is_same(first.target, other.target)
            and first.decoder_start == other.decoder_start
            and first.encode_source("") == other.encode_source("")
            and first.banned == other.banned
        ):
            raise StapleError(
                f"{models[0]} and {model} have different vocabularies, so they make no ensemble; "
                + POOL_INSTEAD
            )


def _is_same(one: Vocabulary, other: Vocabulary) -> bool:
    # Equal pieces can still be split by other rules, which a text made of them shows.
    sample = "".join(itertools.islice(one.ids, _SAMPLE_PIECES)).replace("▁", " ")
    return one.ids == other.ids and one.split(sample) == other.split(sample)
