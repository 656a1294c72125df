"""Find rules in sets of accepted translations, and learn in which contexts an edit is safe."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from staple_core import Column, Gold, References
from staple_plugins.rewrites.edits import (
    ENDING,
    FEATURES,
    LONGEST_ENDING,
    Edits,
    Rule,
    Rules,
    code_of,
)
from staple_plugins.wording import Words, differences, most_used, words_of

RuleTable: TypeAlias = list[tuple[str, str, int]]
"""Old words, new words, and the number of prompts that have both. The most found come first."""

RULES_PER_SPAN, RULES_PER_ENDING, INSERTIONS = 12, 4, 20
PARENTS = 6
"""How many references of each prompt are edited to measure precision."""
MAX_PROMPTS = 2500
"""Precision is measured on no more prompts than this, which bounds time and memory."""
FAILURES_KEPT = 0.2


def mine(gold: Gold) -> tuple[RuleTable, Column]:
    """The rules, and the weights that give an edit's log-odds of being accepted."""
    found = [_substitutions(references) for references in gold]
    counts = Counter(pair for pairs in found for pair in pairs)
    table: RuleTable = []
    taken = Counter[Words]()
    for (old, new), prompts in counts.most_common():
        if not old:
            least, room = 2, INSERTIONS
        elif old[0].startswith(ENDING):
            least, room = 3, RULES_PER_ENDING
        else:
            least, room = (1 if new and len(old) + len(new) <= 3 else 2), RULES_PER_SPAN
        if prompts >= least and taken[old] < room and sorted(old) != sorted(new):
            taken[old] += 1
            table.append((" ".join(old), " ".join(new), prompts))
    measured = list(zip(gold, found, strict=True))[:: 1 + len(gold) // MAX_PROMPTS]
    return table, _weights(measured, indexed(table))


def indexed(table: RuleTable) -> Rules:
    rules: dict[Words, list[Rule]] = {}
    for old, new, prompts in table:
        rule = Rule(tuple(new.split()), prompts, code_of(f"{old}\t{new}"))
        rules.setdefault(tuple(old.split()), []).append(rule)
    return rules


def _substitutions(references: References) -> dict[tuple[Words, Words], None]:
    from rapidfuzz.distance import Prefix

    pairs = dict.fromkeys((old, new) for old, new, _, _ in differences(most_used(references)))
    for old, new in list(pairs):
        if len(old) == len(new) == 1:
            shared = Prefix.similarity(old[0], new[0])
            if shared >= 3 and max(len(old[0]), len(new[0])) - shared < LONGEST_ENDING:
                pairs[(ENDING + old[0][shared - 1 :],), (ENDING + new[0][shared - 1 :],)] = None
    return pairs


def _weights(
    prompts: Iterable[tuple[References, dict[tuple[Words, Words], None]]], rules: Rules
) -> Column:
    """Edit some references of each prompt, and see which results are references too."""
    from scipy import sparse

    random = np.random.default_rng(0)
    blocks, labels, counts = [], [], []
    for references, own in prompts:
        sentences = [words_of(text) for text in references.texts]
        usage = np.log(np.array(list(references.weights.values())) + 1e-9)
        drawn = np.argsort(-usage - random.gumbel(size=len(usage)))[:PARENTS]
        edits = Edits([sentences[row] for row in drawn], rules, own)
        accepted = np.fromiter(map(set(sentences).__contains__, edits.results), bool)
        kept = accepted | (random.random(len(accepted)) < FAILURES_KEPT)
        features = edits.features(references.prompt.text, kept)
        starts = np.concatenate([[0], np.count_nonzero(features, axis=1).cumsum()])
        numbers = features[features > 0]
        ones = np.ones(len(numbers), np.float32)
        blocks.append(sparse.csr_matrix((ones, numbers, starts), (len(features), FEATURES)))
        labels.append(accepted[kept])
        counts.append(np.where(accepted[kept], 1, 1 / FAILURES_KEPT) / max(len(drawn), 1))
    weights = np.zeros(FEATURES, np.float16)
    if sum(map(len, labels)):
        matrix = sparse.vstack(blocks, "csr")
        used = np.flatnonzero(np.bincount(matrix.indices))
        weights[used] = _logistic(matrix[:, used], np.concatenate(labels), np.concatenate(counts))
    return weights


def _logistic(matrix: Column, labels: Column, counts: Column) -> Column:
    """Logistic regression with a unit Gaussian prior."""
    from scipy.optimize import minimize
    from scipy.special import expit

    # Rescaling by how common each feature is lets few iterations do.
    scale = 1 / np.sqrt(1 + 0.1 * (matrix.T @ counts.astype(np.float32)).astype(np.float64))

    def loss(scaled: Column) -> tuple[float, Column]:
        weights = scaled * scale
        odds = (matrix @ weights.astype(np.float32)).astype(np.float64)
        errors = (counts * (expit(odds) - labels)).astype(np.float32)
        value = (counts * (np.logaddexp(0, odds) - labels * odds)).sum() + (weights**2).sum() / 2
        return value, (matrix.T @ errors + weights) * scale

    options = {"maxiter": 40, "maxcor": 5}
    result = minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options=options)
    weights: Column = result.x * scale
    return weights
