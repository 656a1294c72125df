"""A row in a table of systems: one system's lists, tuned by themselves, with their BLEU."""

import logging
from collections.abc import Iterable
from typing import Any

import attrs

from staple_core.candidates import Candidates
from staple_core.chain import Chain
from staple_core.context import Context
from staple_core.experiments.bleu import FirstCandidates
from staple_core.experiments.tuning import Tuning, tune
from staple_core.references import Gold

log = logging.getLogger("staple")


@attrs.frozen
class System:
    name: str
    tuning: Tuning
    bleu: float
    """Of the system's own first candidates, before the chain."""
    bleu_signature: str

    def as_json(self) -> dict[str, Any]:
        bleu = {"bleu": self.bleu, "bleu_signature": self.bleu_signature}
        return {"system": self.name, **self.tuning.as_json(), **bleu}


def tune_system(
    name: str,
    lists: Iterable[Candidates],
    chain: Chain | None,
    gold: Gold,
    context: Context | None = None,
    **options: Any,
) -> System:
    """`tune`, with the same options, and the BLEU of the lists."""
    firsts = FirstCandidates(gold)
    log.info(f"Tuning {name} by itself")
    tuning = tune(firsts.watch(lists), chain, gold, context, **options)
    return System(name, tuning, *firsts.scores(["bleu"])["bleu"])
