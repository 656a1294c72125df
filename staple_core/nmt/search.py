"""Best-first search for deep n-best lists, in rounds over a batch of prompts.

A round extends each prompt's most promising prefixes, whatever their lengths. Good hypotheses
therefore finish early and set a floor, and as a prefix's score only falls, all below it are dead.
"""

from typing import NamedTuple

import numpy as np

from staple_core.nmt import views
from staple_core.nmt.compiled import LOWEST
from staple_core.nmt.endings import Endings
from staple_core.nmt.entries import Entries
from staple_core.nmt.frontier import Frontier
from staple_core.nmt.policy import Policy
from staple_core.nmt.ragged import Floats, Ints
from staple_core.nmt.tokenizer import Tokenizer
from staple_core.nmt.tree import Decoder, Nodes, prefix_tree

WINDOW_SLACK = 4.0
"""How much of its lead a token may lose later to a sibling, in nats, before any floor is known."""
PREFIXES_PER_HYPOTHESIS = 80
"""Bounds the memory of a long prompt, whose tree is made narrower instead."""


class Hypotheses(NamedTuple):
    """Each prompt's finished hypotheses, best first."""

    owners: Ints
    scores: Floats
    lengths: Ints
    tokens: Ints
    """All their tokens in a run, each closing with the end of sentence."""


def search(
    decoder: Decoder, tokenizer: Tokenizer, policy: Policy, positions: int, reuse_endings: bool
) -> Hypotheses:
    """The most probable translations of the decoder's sources that fit into `positions` tokens."""
    sources, end, forced = decoder.sources, tokenizer.target.end, len(tokenizer.decoder_start)
    budget = PREFIXES_PER_HYPOTHESIS * max(policy.nbest, 1000) // (2 * sources.lengths + 10)
    max_depths = np.minimum(3 * sources.lengths + 12, positions - 1)
    frontier = Frontier(policy, np.minimum(policy.width, budget), max_depths)
    endings = Endings(len(sources), policy.nbest, tokenizer.target.is_stop)
    banned = np.array([*tokenizer.banned, end], np.int32)

    nodes, _, _ = prefix_tree([[[end]]] * len(sources), tokenizer.decoder_start)
    scores = np.zeros(len(nodes.tokens), np.float32)
    floors = np.where(nodes.depths == forced - 1, LOWEST, 1).astype(np.float32)
    while len(scores):
        first = decoder.count
        rows, tokens, values = _continuations(decoder, nodes, floors, policy, banned)
        new = Entries(
            nodes.owners[rows], rows + first, tokens, scores[rows] + values, tokens == end
        )
        if first == 0:
            new = new.take(~new.finished)  # No translation is empty.
        elif reuse_endings:
            endings.learn(decoder.nodes, new, values)
            endings.finish(decoder.nodes, new)
            endings.finish(decoder.nodes, frontier.entries)
        nodes, scores, floors = frontier.advance(new, decoder.nodes.depths)
    finished = frontier.entries.take(frontier.entries.finished)
    return _read_off(decoder.nodes, finished, policy.nbest, forced, end)


def _continuations(
    decoder: Decoder, nodes: Nodes, floors: Floats, policy: Policy, banned: Ints
) -> tuple[Ints, Ints, Floats]:
    """As `Kernels.pick`, with each row's end of sentence (the last of `banned`) first."""
    kernels, found = decoder.kernels, []
    window, most = policy.window + WINDOW_SLACK, policy.width
    for start, stop, log_probs in decoder.extend(nodes):
        rows, ends = np.arange(stop - start, dtype=np.int32), banned[-1:].repeat(stop - start)
        found.append((rows + start, ends, kernels.look_up(log_probs, rows, ends)))
        rows, tokens, values = kernels.pick(log_probs, floors[start:stop], window, most, banned)
        found.append((rows + start, tokens, values))
    rows, tokens, values = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(rows, kind="stable")
    return rows[order], tokens[order], values[order]


def _read_off(nodes: Nodes, finished: Entries, nbest: int, forced: int, end: int) -> Hypotheses:
    finished = finished.take(np.lexsort((-finished.scores, finished.owners)))
    ranks = np.arange(len(finished.owners)) - np.searchsorted(finished.owners, finished.owners)
    owners, parents, last_tokens, scores, _ = finished.take(ranks < nbest)
    index, counts = views.paths(nodes.parents, parents, nodes.depths[parents])
    table = np.pad(nodes.tokens[index], ((0, 0), (0, 2)))  # [hypotheses, places]
    rows, places = np.arange(len(table)), np.arange(table.shape[1])
    table[rows, counts], table[rows, counts + 1] = last_tokens, end
    stops = counts + 1 + (last_tokens != end)
    tokens = table[(places >= forced) & (places < stops[:, None])]
    return Hypotheses(owners, scores, stops - forced, tokens)
