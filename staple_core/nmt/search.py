"""Best-first search for deep n-best lists, in rounds over a batch of prompts.

A round extends each prompt's most promising prefixes, whatever their lengths. Good hypotheses
therefore finish early and set a floor, and as a prefix's score only falls, all below it are dead.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from staple_core.nmt import views
from staple_core.nmt.compiled import LOWEST
from staple_core.nmt.frontier import Entries, Frontier, Policy
from staple_core.nmt.ragged import Floats, Ints, Ragged
from staple_core.nmt.tokenizer import Tokenizer
from staple_core.nmt.transformer import Transformer
from staple_core.nmt.tree import Decoder, Nodes, prefix_tree

WINDOW_SLACK = 4.0
"""How much of its lead a token may lose later to a sibling, in nats, before any floor is known."""
SMALLEST_WIDTH = 8
PREFIXES_PER_HYPOTHESIS = 80
"""Bounds the memory of a long prompt, whose tree is made narrower instead."""
STATS = [0, 0]


class Hypotheses(NamedTuple):
    """Each prompt's finished hypotheses, best first."""

    owners: Ints
    scores: Floats
    lengths: Ints
    tokens: Ints
    """All their tokens in a run, each closing with the end of sentence."""


def policy_for(nbest: int, window: float = math.inf) -> Policy:
    return Policy(
        nbest,
        min(window, -LOWEST),
        foresight=0.5,
        waiting=2 * nbest + 16,
        first_round=2,
        growth=0.25,
        largest_round=max(nbest // 4, 4),
    )


def expected_prefixes(policy: Policy, source_length: int) -> int:
    """A rough size of a prompt's tree, to fill batches by."""
    wanted = min(policy.nbest, math.exp(min(policy.window, 20) * 0.9))
    return int((wanted + 2) * (source_length + 2) * 0.6)


def search(
    models: Sequence[Transformer],
    tokenizer: Tokenizer,
    sources: Ragged,
    policy: Policy,
    positions: int,
) -> Hypotheses:
    """The most probable translations of each source that fit into `positions` tokens."""
    end, forced = tokenizer.target.end, len(tokenizer.decoder_start)
    room = sum(expected_prefixes(policy, length) for length in sources.lengths.tolist())
    decoder = Decoder(models, sources, 2 * room)
    budget = PREFIXES_PER_HYPOTHESIS * max(policy.nbest, 1000) // (2 * sources.lengths + 10)
    widths = np.minimum(max(policy.nbest, SMALLEST_WIDTH), budget)
    frontier = Frontier(policy, end, widths, np.minimum(3 * sources.lengths + 12, positions - 1))
    banned = np.array([*tokenizer.banned, end], np.int32)

    nodes, _, _ = prefix_tree([[[end]]] * len(sources), tokenizer.decoder_start)
    scores = np.zeros(len(nodes.tokens), np.float32)
    floors = np.where(nodes.depths == forced - 1, LOWEST, 1).astype(np.float32)
    while len(scores):
        STATS[0] += len(scores)
        STATS[1] += 1
        new = _continuations(decoder, nodes, scores, floors, policy, banned)
        is_empty = (new.tokens == end) & (decoder.nodes.depths[new.parents] < forced)
        nodes, scores, floors = frontier.advance(new.take(~is_empty), decoder.nodes.depths)
    return _read_off(decoder.nodes, frontier.entries, policy.nbest, forced)


def _continuations(
    decoder: Decoder, nodes: Nodes, scores: Floats, floors: Floats, policy: Policy, banned: Ints
) -> Entries:
    """Each node's end of sentence (the last of `banned`), and its other tokens of use."""
    first, kernels, found = decoder.count, decoder.kernels, []
    window, most = policy.window + WINDOW_SLACK, max(policy.nbest, SMALLEST_WIDTH)
    for start, stop, log_probs in decoder.extend(nodes):
        rows, ends = np.arange(stop - start, dtype=np.int32), banned[-1:].repeat(stop - start)
        found.append((rows + start, ends, kernels.look_up(log_probs, rows, ends)))
        rows, tokens, values = kernels.pick(log_probs, floors[start:stop], window, most, banned)
        found.append((rows + start, tokens, values))
    rows, tokens, values = map(np.concatenate, zip(*found, strict=True))
    entries = Entries(nodes.owners[rows], rows + first, tokens, scores[rows] + values)
    return entries.take(np.argsort(rows, kind="stable"))


def _read_off(nodes: Nodes, finished: Entries, nbest: int, forced: int) -> Hypotheses:
    finished = finished.take(np.lexsort((-finished.scores, finished.owners)))
    ranks = np.arange(len(finished.owners)) - np.searchsorted(finished.owners, finished.owners)
    owners, last_nodes, ends, scores = finished.take(ranks < nbest)
    index, counts = views.paths(nodes.parents, last_nodes, nodes.depths[last_nodes])
    table = np.pad(nodes.tokens[index], ((0, 0), (0, 1)))
    table[np.arange(len(table)), counts] = ends
    places = np.arange(table.shape[1])
    tokens = table[(places >= forced) & (places <= counts[:, None])]
    return Hypotheses(owners, scores, counts + 1 - forced, tokens)
