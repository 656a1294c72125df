"""BLEU and chrF of each list's first candidate against the most used reference."""

import re
from collections.abc import Iterable, Iterator, Sequence

from staple_core.candidates import Candidates
from staple_core.references import Gold

_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")


class FirstCandidates:
    """Remembers the first candidate of the lists that stream by, and scores them by sacreBLEU."""

    def __init__(self, gold: Gold) -> None:
        self._gold = gold
        self._firsts: dict[str, str] = {}

    def watch(self, lists: Iterable[Candidates]) -> Iterator[Candidates]:
        for candidates in lists:
            if candidates:
                self._firsts.setdefault(candidates.prompt.key, candidates.texts[0])
            yield candidates

    def scores(self, names: Sequence[str] = ("bleu", "chrf")) -> dict[str, tuple[float, str]]:
        """Each figure with sacreBLEU's signature. Case is ignored, as it is in the gold."""
        from sacrebleu.metrics import BLEU, CHRF

        references = [each.best for each in self._gold]
        firsts = [self._firsts.get(prompt.key, "") for prompt in self._gold.prompts]
        # Japanese, Chinese and Thai have no spaces to split at.
        is_unspaced = sum(map(bool, map(_UNSPACED.search, references))) > len(references) / 2
        metrics = {
            "bleu": BLEU(lowercase=True, force=True, tokenize="char" if is_unspaced else "13a"),
            "chrf": CHRF(lowercase=True),
        }
        return {
            name: (metric.corpus_score(firsts, [references]).score, str(metric.get_signature()))
            for name, metric in metrics.items()
            if name in names
        }
