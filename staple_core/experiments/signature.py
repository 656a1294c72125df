"""A line that says how a figure was made, so that two figures can be known to be comparable."""

import hashlib
import struct

from staple_core.evaluation import Metric
from staple_core.references import Gold
from staple_core.version import VERSION

NORMALISATION = "nfc+lower+nopunct"


def signature(gold: Gold, metric: Metric, **more: object) -> str:
    """The gold's hash is of its ids, keys and weights: the same for any format or prompt order."""
    digest = hashlib.sha256()
    for references in sorted(gold, key=lambda each: each.prompt.key):
        weights = references.weights
        digest.update("\n".join([references.prompt.key, *weights]).encode())
        digest.update(struct.pack(f"<{len(weights)}d", *weights.values()))
    fields = {
        "metric": metric.name,
        "norm": NORMALISATION,
        "gold": digest.hexdigest()[:10],
        "prompts": len(gold),
        **more,
        "version": VERSION,
    }
    return "|".join(f"{name}:{value}" for name, value in fields.items())
