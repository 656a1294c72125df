"""Made-up lists and gold for the experiments' tests, and steps that count their calls."""

import random
from collections import Counter

import attrs

from staple_core import (
    Candidates,
    Cut,
    Gold,
    Prompt,
    References,
    Step,
    hookimpl,
    learned,
    param,
    write_lists,
)

CALLS = Counter()


def corpus(prompts=30, rows=25, seed=0):
    """Lists whose likelier and shorter candidates are more often right, unless they say "bad"."""
    rng = random.Random(seed)
    lists, gold = [], []
    for number in range(prompts):
        prompt = Prompt(f"p{number}", f"Sentence {number}.")
        words = [rng.randint(1, 8) for _ in range(rows)]
        is_bad = [rng.random() < 0.3 for _ in range(rows)]
        texts = [
            " ".join([f"s{number}t{row}", *["bad" if bad else "word"] * count])
            for row, (count, bad) in enumerate(zip(words, is_bad, strict=True))
        ]
        logprob = [-round(1 + 7 * rng.random(), 2) for _ in texts]
        right = [
            text
            for text, value, count, bad in zip(texts, logprob, words, is_bad, strict=True)
            if not bad and -value + count / 3 < rng.gauss(6.5, 1)
        ]
        right += [f"unreachable {number}", f"also unreachable {number}"]
        lists.append(Candidates.of(prompt, texts, logprob=logprob, length=[n + 2 for n in words]))
        gold.append(References.of(prompt, right, [round(rng.random() + 0.1, 3) for _ in right]))
    return lists, Gold(gold)


def write_corpus(folder, lists, gold):
    write_lists(lists, folder / "lists.jsonl")
    blocks = (
        [f"{each.prompt.id}|{each.prompt.text}"]
        + [
            f"{text}|{weight}"
            for text, weight in zip(each.texts, each.weights.values(), strict=True)
        ]
        for each in gold
    )
    (folder / "gold.txt").write_text("\n\n".join(map("\n".join, blocks)), "utf-8")


@attrs.frozen
class MaxWords(Step):
    """Drop long candidates."""

    name = "max-words"
    limit: int = param(12, sweep=range(2, 11))

    def apply(self, candidates):
        CALLS[self.name] += 1
        return candidates.keep([len(text.split()) <= self.limit for text in candidates.texts])


@attrs.frozen
class Badness(Step):
    """A costly measure that lowers the score."""

    name = "badness"
    gives = ("bad", "score")
    weight: float = param(1.0, minimum=0)

    @property
    def measure_settings(self):
        return {}

    def measure(self, batch):
        CALLS[self.name] += sum(map(len, batch))
        return [{"bad": ["bad" in text for text in each.texts]} for each in batch]

    def apply(self, candidates):
        return candidates.with_column("score", candidates.score - self.weight * candidates["bad"])


@attrs.frozen
class AtLeast(Cut):
    """Keep the rows with a column at or above a floor."""

    name = "at-least"
    parameter = "floor"
    keeps = "at least"
    floor: float = param(-3.0)
    by: str = param("score")

    @property
    def needs(self):
        return (self.by,)

    def values(self, candidates):
        return candidates[self.by]


@attrs.frozen
class Parrot(Step):
    """Learns the references by heart: perfect on prompts that it has seen, useless on others."""

    name = "parrot"
    gives = ("score", "by_heart")
    known: tuple[str, ...] = learned()

    def fit(self, lists, gold, context):
        CALLS[self.name] += 1
        return attrs.evolve(self, known=sorted(key for each in gold for key in each.weights))

    def apply(self, candidates):
        known = set(self.known)
        by_heart = [float(key in known) for key in candidates.keys]
        score = candidates.score + [100 * each for each in by_heart]
        return candidates.with_columns({"by_heart": by_heart, "score": score})


@attrs.frozen
class WordFilter(Step):
    """Learns which last words are never right."""

    name = "word-filter"
    banned: tuple[str, ...] = learned()

    def fit(self, lists, gold, context):
        seen = Counter(text.split()[-1] for each in lists for text in each.texts)
        right = {text.split()[-1] for each in gold for text in each.texts}
        CALLS["leaked"] += sum(int(each["by_heart"].sum()) for each in lists if "by_heart" in each)
        return attrs.evolve(self, banned=sorted(seen.keys() - right))

    def apply(self, candidates):
        return candidates.keep([text.split()[-1] not in self.banned for text in candidates.texts])


@hookimpl
def staple_steps():
    return [MaxWords, Badness, AtLeast, Parrot, WordFilter]
