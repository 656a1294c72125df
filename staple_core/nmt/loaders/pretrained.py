"""Open a model's parts with transformers, and give its tokenizer the form of ours."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from staple_core.context import Context
from staple_core.errors import StapleError, require
from staple_core.nmt.loaders.folder import first_line, locate, read_config
from staple_core.nmt.loaders.tags import choose_source_tag, choose_tag, tags_for
from staple_core.nmt.ragged import Ints
from staple_core.nmt.tokenizer import Tokenizer, Vocabulary, plain_quotes

_LANGUAGE_TOKEN = re.compile(r"__[a-z]{2,3}__|[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}")
"""As M2M-100, NLLB and mBART write them."""
_PREFIX_TOKEN = re.compile(r"<2[a-z]{2,3}(_\w+)?>")
"""As MADLAD-400 writes them."""
_TASK = re.compile(r"translation_(\w+)_to_(\w+)")


@attrs.frozen(eq=False)
class _Vocabulary(Vocabulary):
    pretrained: Any

    def unknown_pieces(self, text: str) -> list[str]:
        characters = dict.fromkeys(plain_quotes(text))
        return [each for each in characters if self.unknown in self.encode(each)]

    def decode(self, tokens: Ints) -> list[str]:
        sentences = np.split(tokens, np.flatnonzero(tokens == self.end) + 1)[:-1]
        texts = (self.pretrained.decode(each[:-1].tolist()) for each in sentences)
        return [" ".join(text.split()) for text in texts]


@attrs.frozen(eq=False)
class _Tokenizer(Tokenizer):
    source_end: Sequence[int] = ()
    """Ids put after each source's end of sentence, where mBART has its language."""

    def encode_source(self, text: str) -> list[int]:
        return [*super().encode_source(text), *self.source_end]


def from_pretrained(auto_class: str, model: str, **options: Any) -> Any:
    """What one of transformers' `Auto` classes opens, without running code from the model."""
    folder = locate(model)
    with _quiet_transformers() as transformers:
        try:
            opener = getattr(transformers, auto_class)
            return opener.from_pretrained(folder, trust_remote_code=False, **options)
        except Exception as error:  # Each file's reader has its own.
            raise StapleError(f"transformers cannot open {model}: {first_line(error)}") from error


def load_tokenizer(model: str, context: Context) -> Tokenizer:
    """The model's tokenizer, set to the languages of `context`."""
    config = read_config(model)
    pretrained = from_pretrained(
        "AutoTokenizer", model, split_special_tokens=True, clean_up_tokenization_spaces=False
    )
    source_ids = pretrained.get_vocab()
    prefix = ""
    # M2M-100's tokenizer keeps its tags apart from its vocabulary.
    added = [*pretrained.get_added_vocab(), *getattr(pretrained, "lang_token_to_id", ())]
    tags = sorted(set(filter(_LANGUAGE_TOKEN.fullmatch, added)))
    if not tags and config.get("model_type") == "m2m_100":
        raise StapleError(f"{model} is not a whole model: its tokenizer has no language tags")
    if tags:
        tag = choose_tag(model, tags, context.lang, context.target_tag)
        pretrained.tgt_lang = str(tag).strip("_")
        pretrained.src_lang = choose_source_tag(model, tags, context.source_lang).strip("_")
    else:
        prefix = _task_prefix(model, config, source_ids, context)

    unknown = pretrained.unk_token_id
    end = pretrained.sep_token_id if pretrained.eos_token_id is None else pretrained.eos_token_id
    size = config.get("tgt_vocab_size") or config.get("decoder", config)["vocab_size"]
    target_ids = source_ids
    if "tgt_vocab_size" in config:
        target_ids = {pretrained.convert_ids_to_tokens(token): token for token in range(size)}
    words = set(target_ids.values()) - {*pretrained.all_special_ids, *map(source_ids.get, tags)}
    banned = sorted(set(range(size)) - words - {end})

    # What the tokenizer puts around an empty text is what it puts around any.
    source_start, source_end = _around(pretrained("").input_ids, end)
    target_start, target_end = _around(pretrained(text_target="").input_ids, end)
    first = config.get("decoder_start_token_id")
    decoder_start = [pretrained.pad_token_id if first is None else first]
    if target_end and config.get("model_type") != "m2m_100":
        decoder_start = target_end  # mBART moves a closing tag to the front.
    elif target_start != decoder_start:
        decoder_start += target_start + target_end
    source = _Vocabulary(
        lambda text: pretrained.tokenize(prefix + text), source_ids, unknown, end, pretrained
    )
    target = _Vocabulary(pretrained.tokenize, target_ids, unknown, end, pretrained)
    return _Tokenizer(source, target, decoder_start, banned, source_start, source_end)


def _around(tokens: list[int], end: int) -> tuple[list[int], list[int]]:
    at = tokens.index(end) if end in tokens else len(tokens)
    return tokens[:at], tokens[at + 1 :]


def _task_prefix(
    model: str, config: Mapping[str, Any], vocabulary: Mapping[str, int], context: Context
) -> str:
    """The words that tell a model such as T5 to translate. `--target-tag` may give any."""
    if tags := list(filter(_PREFIX_TOKEN.fullmatch, vocabulary)):
        return f"{choose_tag(model, tags, context.lang, context.target_tag)} "
    if context.target_tag is not None:
        return f"{context.target_tag.strip()} ".lstrip()
    tasks = config.get("task_specific_params") or {}
    pairs = [task for task in map(_TASK.fullmatch, tasks) if task and "prefix" in tasks[task[0]]]
    if not pairs:
        return ""
    prefixes = {
        task[2]: str(tasks[task[0]]["prefix"])
        for task in pairs
        if tags_for([task[1]], context.source_lang or "")
    }
    if matches := tags_for(prefixes, context.lang or ""):
        return prefixes[matches[0]]
    known = ", ".join(f"{task[1]} to {task[2]}" for task in pairs)
    raise StapleError(
        f"{model} needs to be told its task, and knows {known}; choose with --lang, or give "
        "other words as in --target-tag 'translate English to Portuguese:'"
    )


@contextlib.contextmanager
def _quiet_transformers() -> Iterator[Any]:
    transformers = require("transformers", "nmt")
    had_bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        if had_bars:
            transformers.logging.enable_progress_bar()
