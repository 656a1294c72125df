"""What the back ends share that run another toolkit's beam search."""

import itertools
import threading
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch

from staple_core.batching import batches
from staple_core.candidates import Candidates
from staple_core.context import Context
from staple_core.errors import StapleError, excerpt
from staple_core.nmt.devices import resolve_device
from staple_core.nmt.hypotheses import to_candidates
from staple_core.nmt.limits import within
from staple_core.nmt.tokenizer import Tokenizer
from staple_core.prompt import Prompt
from staple_core.translator import DEFAULT_NBEST, UNBOUNDED, Bound, Scores, Translator

SMALLEST_BEAM = 4
LOGITS_AT_ONCE = 30_000_000


class BeamTranslator(Translator):
    """Text in and out. A subclass writes `search` and `token_scores`, on token ids."""

    chunk_size = 8
    """A prompt takes seconds, so few are lost when a run is stopped."""

    def __init__(self, tokenizer: Tokenizer, positions: tuple[int, int], context: Context) -> None:
        if context.precision == "int8":
            raise StapleError("--precision int8 is for the native back end; leave it out")
        self.tokenizer = tokenizer
        self.device = resolve_device(context.device)
        self._source_limit = positions[0]
        self._target_limit = positions[1] + 1 - len(tokenizer.decoder_start)
        self._threads = context.cores
        self._lock = threading.Lock()

    def search(self, source: list[int], beam: int, longest: int) -> Iterable[Sequence[int]]:
        """Hypotheses of up to `longest` tokens. Only those that ended by themselves have an end."""
        raise NotImplementedError

    def token_scores(
        self, source: list[int], inputs: torch.Tensor, outputs: torch.Tensor
    ) -> torch.Tensor:
        """The log-probability of each of `outputs` after `inputs` up to it: [targets, length]."""
        raise NotImplementedError

    def generate(
        self, prompts: Iterable[Prompt], nbest: int = DEFAULT_NBEST, bound: Bound = UNBOUNDED
    ) -> Iterator[Candidates]:
        # A narrower beam finds other hypotheses, so `bound` cannot be used.
        return (self._translate(prompt, nbest) for prompt in prompts)

    def score(self, sources: Sequence[str], targets: Sequence[Sequence[str]]) -> list[Scores]:
        scores = []
        for text, group in zip(sources, targets, strict=True):
            source = within(self.tokenizer.encode_source(text), self._source_limit, excerpt(text))
            encoded = [
                within(self.tokenizer.target.encode(each), self._target_limit, excerpt(each))
                for each in group
            ]
            scores.append(self._score(source, encoded))
        return scores

    def _translate(self, prompt: Prompt, nbest: int) -> Candidates:
        tokenizer = self.tokenizer
        source = tokenizer.encode_source(prompt.text)
        within(source, self._source_limit, f"the prompt {prompt}")
        if source == tokenizer.encode_source("") or not prompt.text.strip():
            return to_candidates(prompt, [], [], [])
        longest = min(3 * len(source) + 12, self._target_limit - 1)
        with self._lock, torch.inference_mode():
            torch.set_num_threads(self._threads)
            found = dict.fromkeys(
                map(tuple, self.search(source, max(nbest, SMALLEST_BEAM), longest))
            )
        end, banned = tokenizer.target.end, set(tokenizer.banned)
        whole = [each for each in found if each[1:][-1:] == (end,) and banned.isdisjoint(each)]
        logprob, length = self._score(source, whole)
        best = np.argsort(-logprob, kind="stable")[:nbest]
        tokens = np.fromiter(itertools.chain.from_iterable(whole[row] for row in best), np.int32)
        is_odd = tokenizer.source.unknown in source
        unknown = tokenizer.source.unknown_pieces(prompt.text) if is_odd else []
        texts = tokenizer.target.decode(tokens)
        return to_candidates(prompt, texts, logprob[best], length[best], unknown)

    def _score(self, source: list[int], targets: Sequence[Sequence[int]]) -> Scores:
        length = np.array([len(target) for target in targets], np.float64)
        logprob = np.empty_like(length)
        start = list(self.tokenizer.decoder_start)
        tokens_at_once = LOGITS_AT_ONCE / len(self.tokenizer.target.ids)
        with self._lock, torch.inference_mode():
            torch.set_num_threads(self._threads)
            # Targets of one length need no padding, of which each architecture has its own idea.
            for size in np.unique(length):
                for rows in batches(np.flatnonzero(length == size).tolist(), tokens_at_once / size):
                    table = torch.tensor([[*start, *targets[row]] for row in rows])
                    table = table.to(self.device)
                    scores = self.token_scores(source, table[:, :-1], table[:, 1:])
                    logprob[rows] = scores[:, len(start) - 1 :].cpu().double().sum(1).numpy()
        return Scores(logprob, length)
