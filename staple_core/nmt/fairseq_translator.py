"""Any translation model of fairseq, or an ensemble of them, through fairseq itself."""

import importlib
import math
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from staple_core.context import Context
from staple_core.errors import StapleError
from staple_core.nmt.beam_translator import BeamTranslator
from staple_core.nmt.ensemble import check_ensemble
from staple_core.nmt.fairseq_compat import import_fairseq
from staple_core.nmt.loaders.fairseq_file import FairseqFile, read_checkpoint
from staple_core.nmt.loaders.fairseq_vocabulary import UNKNOWN, load_tokenizer
from staple_core.nmt.loaders.folder import first_line
from staple_core.nmt.tokenizer import Vocabulary


class FairseqTranslator(BeamTranslator):
    def __init__(self, models: Sequence[str], context: Context) -> None:
        files = [read_checkpoint(model) for model in models]
        tokenizers = [load_tokenizer(file, context) for file in files]
        check_ensemble(models, tokenizers)
        tokenizer = tokenizers[0]
        source, self._dictionary = map(_dictionary, (tokenizer.source, tokenizer.target))
        self._models = [_build(file, source, self._dictionary) for file in files]
        sources, targets = zip(*(model.max_positions() for model in self._models), strict=True)
        super().__init__(tokenizer, (int(min(sources)), int(min(targets))), context)
        for model in self._models:
            model.to(self.device).eval()

    def search(self, source: list[int], beam: int, longest: int) -> Iterator[list[int]]:
        banned = (self._dictionary[token] for token in self.tokenizer.banned if token != UNKNOWN)
        generator = importlib.import_module("fairseq.sequence_generator").SequenceGenerator(
            self._models,
            self._dictionary,
            beam_size=beam,
            max_len_b=longest,
            normalize_scores=False,
            unk_penalty=math.inf,
            tokens_to_suppress=banned,
        )
        [found] = generator.generate(self._models, {"net_input": self._net_input(source, 1)})
        # fairseq forces an end onto whatever reaches the limit.
        return (each["tokens"].tolist()[:longest] for each in found)

    def token_scores(
        self, source: list[int], inputs: torch.Tensor, outputs: torch.Tensor
    ) -> torch.Tensor:
        net_input = self._net_input(source, len(inputs)) | {"prev_output_tokens": inputs}
        scores = [
            model.get_normalized_probs(model(**net_input), True).gather(-1, outputs[..., None])
            for model in self._models
        ]
        return torch.cat(scores, -1).logsumexp(-1) - math.log(len(scores))

    def _net_input(self, source: list[int], rows: int) -> dict[str, torch.Tensor]:
        return {
            "src_tokens": torch.tensor([source] * rows, device=self.device),
            "src_lengths": torch.tensor([len(source)] * rows, device=self.device),
        }


def _dictionary(vocabulary: Vocabulary) -> Any:
    dictionary = import_fairseq().data.Dictionary()
    pieces = {token: piece for piece, token in vocabulary.ids.items()}
    for token in range(len(dictionary), max(pieces) + 1):
        dictionary.add_symbol(pieces.get(token, f"<overwritten {token}>"), overwrite=True)
    return dictionary


def _build(file: FairseqFile, source: Any, target: Any) -> Any:
    """As `load_model_ensemble` does, but from a file that was read without running its pickle."""
    fairseq, state = import_fairseq(), dict(file.state)
    try:
        with warnings.catch_warnings(action="ignore"):
            if state.get("cfg") is not None:
                config_type = importlib.import_module("omegaconf").OmegaConf
                state["cfg"] = config_type.create(state["cfg"], flags={"allow_objects": True})
            config = fairseq.checkpoint_utils._upgrade_state_dict(state)["cfg"]
            task = fairseq.tasks.translation.TranslationTask(config.task, source, target)
            model = fairseq.models.build_model(config.model, task, from_checkpoint=True)
            model.load_state_dict(file.tensors, model_cfg=config.model)
    except Exception as error:  # Mostly assertions.
        raise StapleError(f"fairseq cannot open {file.path}: {first_line(error)}") from error
    return model
