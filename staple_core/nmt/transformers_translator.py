"""Any sequence-to-sequence model of transformers, through its own beam search."""

from collections.abc import Iterator

import torch

from staple_core.context import Context
from staple_core.errors import StapleError, require
from staple_core.nmt.beam_translator import BeamTranslator
from staple_core.nmt.loaders import marian, pretrained
from staple_core.nmt.loaders.folder import read_config

DEFAULT_POSITIONS = 512
"""For a model with relative positions that does not say how long its training texts were."""


class TransformersTranslator(BeamTranslator):
    def __init__(self, model: str, context: Context) -> None:
        config = read_config(model)
        if config.get("model_type") == "marian":
            tokenizer = marian.load_tokenizer(model, context.lang, context.target_tag)
        else:
            tokenizer = pretrained.load_tokenizer(model, context)
        positions = config.get("max_position_embeddings") or config.get("n_positions")
        super().__init__(tokenizer, (positions or DEFAULT_POSITIONS,) * 2, context)
        self._model, report = pretrained.from_pretrained(
            "AutoModelForSeq2SeqLM",
            model,
            dtype=torch.float32,
            weights_only=True,
            output_loading_info=True,
        )
        if missing := sorted(report["missing_keys"]):  # transformers has filled them at random.
            raise StapleError(f"{model} is not a whole model: it lacks {missing[0]}")
        self._model.to(self.device).eval()
        # The model's own settings may hold penalties, or force an end onto cut-off text.
        self._model.generation_config = require("transformers", "nmt").GenerationConfig(
            decoder_start_token_id=tokenizer.decoder_start[0],
            eos_token_id=tokenizer.target.end,
            pad_token_id=tokenizer.banned[0],
            suppress_tokens=list(tokenizer.banned),
        )

    def search(self, source: list[int], beam: int, longest: int) -> Iterator[list[int]]:
        start, end = self.tokenizer.decoder_start, self.tokenizer.target.end
        tokens = torch.tensor([source], device=self.device)
        # Asked for its scores, `generate` would keep every step's logits.
        found = self._model.generate(
            input_ids=tokens,
            attention_mask=torch.ones_like(tokens),
            decoder_input_ids=torch.tensor([start], device=self.device),
            num_beams=beam,
            num_return_sequences=beam,
            length_penalty=0.0,
            min_new_tokens=1,
            max_new_tokens=longest,
        )
        return (row[: row.index(end) + 1] for row in found[:, len(start) :].tolist() if end in row)

    def token_scores(
        self, source: list[int], inputs: torch.Tensor, outputs: torch.Tensor
    ) -> torch.Tensor:
        tokens = torch.tensor([source], device=self.device)
        memory = self._model.get_encoder()(input_ids=tokens)
        memory.last_hidden_state = memory.last_hidden_state.expand(len(inputs), -1, -1)
        logits: torch.Tensor = self._model(
            encoder_outputs=memory, decoder_input_ids=inputs, use_cache=False
        ).logits
        return logits.log_softmax(-1).gather(-1, outputs[..., None])[..., 0]
