"""Train a new model's SentencePiece models, and write its tokenizer as transformers reads it."""

import collections
import functools
import io
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from staple_core.errors import StapleError, require
from staple_core.nmt.checkpoint import Checkpoint
from staple_core.nmt.tokenizer import plain_quotes
from staple_core.training.bitext import Pair
from staple_core.training.presets import Preset
from staple_core.training.saving import write_json

SAMPLED_PAIRS = 300_000
POSITIONS = 256
END, UNKNOWN, PAD = "</s>", "<unk>", "<pad>"
_LONGER_PIECES = 0.25
"""Where characters alone would fill a vocabulary, it grows to leave this share of it to pieces."""


def write_tokenizer(pairs: Sequence[Pair], preset: Preset, folder: Path, threads: int) -> int:
    """Write the tokenizer's files, and return the number of ids.

    Separate SentencePiece models share one table of ids, as OPUS-MT's do: CTranslate2's converter
    reads no other kind, and takes the last id for padding.
    """
    sources, targets = ([plain_quotes(pair[side]).lower() for pair in pairs] for side in (0, 1))
    if preset.joint:
        models = [_train(sources + targets, preset, threads)] * 2
    else:
        models = [_train(sources, preset, threads), _train(targets, preset, threads)]
    pieces = [END, UNKNOWN]
    for name, model in zip(("source.spm", "target.spm"), models, strict=True):
        (folder / name).write_bytes(model)
        processor = _processor(folder / name)
        pieces += map(processor.id_to_piece, range(len(processor)))
    ids = {piece: number for number, piece in enumerate(dict.fromkeys([*pieces, PAD]))}
    write_json(folder / "vocab.json", ids)
    settings = {"tokenizer_class": "MarianTokenizer", "model_max_length": POSITIONS}
    settings |= {"eos_token": END, "unk_token": UNKNOWN, "pad_token": PAD, "separate_vocabs": False}
    write_json(folder / "tokenizer_config.json", settings)
    return len(ids)


def with_sampling(model: Checkpoint, folder: Path, alpha: float | None) -> Checkpoint:
    """The model with a tokenizer that draws each segmentation at random (Kudo 2018)."""
    if alpha is None:
        return model
    sides = {}
    for side in ("source", "target"):
        encode = _processor(folder / f"{side}.spm").encode_as_pieces
        split = functools.partial(encode, enable_sampling=True, alpha=alpha, nbest_size=-1)
        sides[side] = attrs.evolve(getattr(model.tokenizer, side), split=split)
    return attrs.evolve(model, tokenizer=attrs.evolve(model.tokenizer, **sides))


def _processor(file: Path) -> Any:
    return require("sentencepiece", "nmt").SentencePieceProcessor(model_file=str(file))


def _train(sentences: Sequence[str], preset: Preset, threads: int) -> bytes:
    counts = collections.Counter(itertools.chain.from_iterable(sentences))
    totals = itertools.accumulate(sorted(counts.values(), reverse=True))
    covered = preset.coverage * counts.total()
    characters = sum(total < covered for total in totals)
    model = io.BytesIO()
    try:
        require("sentencepiece", "nmt").SentencePieceTrainer.train(
            sentence_iterator=iter(dict.fromkeys(sentences)),
            model_writer=model,
            model_type="unigram",
            vocab_size=max(preset.pieces, round(characters / (1 - _LONGER_PIECES)) + 10),
            hard_vocab_limit=False,
            character_coverage=preset.coverage,
            normalization_rule_name="nmt_nfkc_cf",  # which lower-cases
            eos_id=0,
            unk_id=1,
            bos_id=-1,
            num_threads=threads,
            minloglevel=2,
        )
    except RuntimeError as error:
        raise StapleError(f"SentencePiece cannot learn from this text: {error}") from None
    return model.getvalue()
