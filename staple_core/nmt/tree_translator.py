"""Generation and rescoring with our own Transformer: text in, text out, on all cores."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from staple_core.batching import batches, map_in_order
from staple_core.candidates import Candidates
from staple_core.errors import excerpt
from staple_core.nmt.checkpoint import Checkpoint
from staple_core.nmt.hypotheses import to_candidates
from staple_core.nmt.kernels import Kernels
from staple_core.nmt.limits import within
from staple_core.nmt.policy import Policy, policy_for
from staple_core.nmt.ragged import Ragged
from staple_core.nmt.rescoring import score_targets
from staple_core.nmt.search import search
from staple_core.nmt.transformer import Transformer
from staple_core.nmt.tree import Decoder
from staple_core.prompt import Prompt
from staple_core.translator import DEFAULT_NBEST, UNBOUNDED, Bound, Scores, Translator

T = TypeVar("T")
R = TypeVar("R")
_Encoded = tuple[Prompt, list[int]]
_Pair = tuple[list[int], list[list[int]]]

TARGETS_PER_TREE = 2000


class TreeTranslator(Translator):
    """One model, or an ensemble of models with one tokenizer, each with its kernels."""

    def __init__(
        self,
        checkpoints: Sequence[Checkpoint],
        kernels: Sequence[Kernels],
        threads: int,
        reuse_endings: bool = False,
    ) -> None:
        self.tokenizer = checkpoints[0].tokenizer
        self.models = [
            Transformer(checkpoint.architecture, each)
            for checkpoint, each in zip(checkpoints, kernels, strict=True)
        ]
        self._source_limit = min(each.positions("encoder") for each in checkpoints)
        self._target_limit = min(each.positions("decoder") for each in checkpoints)
        # Past four threads, batches shrink rather than memory grow.
        self._batch_prefixes = kernels[0].batch_prefixes * 4 // max(threads, 4)
        self.is_batch_invariant = all(each.is_batch_invariant for each in kernels)
        self._threads = threads
        self._reuse_endings = reuse_endings
        self._idle_decoders: list[Decoder] = []

    def generate(
        self, prompts: Iterable[Prompt], nbest: int = DEFAULT_NBEST, bound: Bound = UNBOUNDED
    ) -> Iterator[Candidates]:
        policy = policy_for(nbest, bound)

        def work(batch: list[_Encoded]) -> list[Candidates]:
            lists = []
            for item, (found, is_full) in zip(batch, self._search(batch, policy), strict=True):
                if is_full and policy.nbest < nbest and len(found) <= bound.top:
                    # So many merged that the top ones are not all there.
                    [(found, _)] = self._search([item], policy_for(nbest, Bound(delta=bound.delta)))
                lists.append(found)
            return lists

        encoded = (
            (prompt, self._encode(prompt.text, f"the prompt {prompt}")) for prompt in prompts
        )
        work_list = batches(
            encoded, self._batch_prefixes, lambda item: policy.expected_prefixes(len(item[1])) + 8
        )
        return itertools.chain.from_iterable(self._map(work, work_list))

    def score(self, sources: Sequence[str], targets: Sequence[Sequence[str]]) -> list[Scores]:
        lengths: list[int] = []

        def pairs() -> Iterator[_Pair]:
            for text, group in zip(sources, targets, strict=True):
                for part in batches(group, TARGETS_PER_TREE):
                    encoded = [self._encode_target(target) for target in part]
                    lengths.extend(map(len, encoded))
                    yield self._encode(text, excerpt(text)), encoded

        def work(batch: list[_Pair]) -> NDArray[np.float64]:
            ragged, groups = Ragged.of([pair[0] for pair in batch]), [pair[1] for pair in batch]
            with self._decoder() as decoder:
                return score_targets(decoder, ragged, groups, self.tokenizer.decoder_start)

        work_list = batches(
            pairs(), self._batch_prefixes // 10, lambda pair: len(pair[0]) + sum(map(len, pair[1]))
        )
        logprobs = np.concatenate([[], *self._map(work, work_list)])
        length = np.array(lengths, np.float64)
        edges = itertools.pairwise(itertools.accumulate(map(len, targets), initial=0))
        return [Scores(logprobs[start:stop], length[start:stop]) for start, stop in edges]

    @contextlib.contextmanager
    def _decoder(self) -> Iterator[Decoder]:
        """A decoder that no other thread is using. Reusing its memory saves 5% of the time."""
        try:
            decoder = self._idle_decoders.pop()
        except IndexError:
            decoder = Decoder(self.models)
        yield decoder
        self._idle_decoders.append(decoder)

    def _search(self, batch: list[_Encoded], policy: Policy) -> list[tuple[Candidates, bool]]:
        """Each prompt's list, and whether it came from as many hypotheses as the policy allows."""
        sources = [tokens for _, tokens in batch]
        room = 2 * sum(policy.expected_prefixes(len(tokens)) for tokens in sources)
        with self._decoder() as decoder:
            decoder.begin(Ragged.of(sources), room)
            found = search(decoder, self.tokenizer, policy, self._target_limit, self._reuse_endings)
        texts = self.tokenizer.target.decode(found.tokens)
        edges = np.searchsorted(found.owners, np.arange(len(batch) + 1)).tolist()
        lists = []
        for (prompt, tokens), (start, stop) in zip(batch, itertools.pairwise(edges), strict=True):
            source = self.tokenizer.source
            unknown = source.unknown_pieces(prompt.text) if source.unknown in tokens else []
            is_blank = len(tokens) == len(self.tokenizer.source_start) + 1
            rows = slice(start, start if is_blank else stop)
            made = to_candidates(
                prompt, texts[rows], found.scores[rows], found.lengths[rows], unknown
            )
            lists.append((made, stop - start == policy.nbest))
        return lists

    def _encode(self, text: str, name: str) -> list[int]:
        return within(self.tokenizer.encode_source(text), self._source_limit, name)

    def _encode_target(self, text: str) -> list[int]:
        tokens = self.tokenizer.target.encode(text)
        limit = self._target_limit + 1 - len(self.tokenizer.decoder_start)
        return tokens if len(tokens) <= limit else within(tokens, limit, excerpt(text))

    def _map(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        if self._threads == 1:
            yield from map(work, items)
        else:
            with ThreadPoolExecutor(self._threads) as pool:
                yield from map_in_order(pool, work, items, ahead=3 * self._threads)
