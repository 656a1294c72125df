"""What a chain did to each candidate of one prompt."""

import difflib
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from staple_core.candidates import Candidates
from staple_core.chain import Chain, Link, spell
from staple_core.context import Context
from staple_core.errors import StapleError, excerpt, unknown
from staple_core.evaluation import DEFAULT_METRIC
from staple_core.experiments.tables import Spelled, Table
from staple_core.pipeline import Pipeline, apply_link, blame, measure_link
from staple_core.pooling import source_names
from staple_core.prompt import Prompt
from staple_core.references import Gold, References, keys_of
from staple_core.step import Cut


@attrs.frozen
class Fate:
    """One candidate, as it was when it was last seen."""

    text: str
    columns: Mapping[str, float | str | None]
    origin: str
    dropped_by: str | None = None
    reason: str | None = None
    weight: float | None = None
    """Its share of the references' weight, from 0 to 1; None if it is not in the gold."""


@attrs.frozen
class Explanation:
    prompt: Prompt
    chain: Chain
    candidates: tuple[Fate, ...]
    """Those that were kept, and then those that were dropped, the latest first."""
    never_generated: Mapping[str, float] | None
    """The references that no step saw, with their shares of the weight. None without gold."""
    flags: tuple[str, ...]
    figures: Mapping[str, float]

    def as_json(self) -> dict[str, Any]:
        missed = self.never_generated
        return {
            "id": self.prompt.id,
            "prompt": self.prompt.text,
            "chain": str(self.chain),
            **self.figures,
            "flags": list(self.flags),
            "candidates": [
                attrs.asdict(fate)
                | {"in_gold": None if missed is None else fate.weight is not None}
                for fate in self.candidates
            ],
            "never_generated": [{"text": t, "weight": w} for t, w in (missed or {}).items()],
        }

    def table(self, columns: Sequence[str] = ()) -> Table:
        """A row per candidate, with all columns or the named ones."""
        names = list(dict.fromkeys(name for fate in self.candidates for name in fate.columns))
        for name in set(columns).difference(names):
            raise unknown("column", name, names)
        names = list(columns or (name for name in names if name not in ("origin", "parent")))
        has_gold = self.never_generated is not None
        rows = [
            [
                fate.text,
                *([_share(fate.weight)] if has_gold else []),
                *(_shown(fate.columns.get(name)) for name in names),
                fate.origin,
                f"dropped by {fate.dropped_by}: {fate.reason}" if fate.dropped_by else "kept",
            ]
            for fate in self.candidates
        ]
        return Table(["candidate", *(["gold %"] if has_gold else []), *names, "from", "fate"], rows)


def explain(
    lists: Iterable[Candidates],
    chain: Chain | None,
    prompt: str,
    gold: Gold | None = None,
    context: Context | None = None,
) -> Explanation:
    """Trace the list of one prompt, which is named by its id or its text, through the chain."""
    current = _find(lists, prompt, gold)
    references = gold.get(current.prompt) if gold is not None else None
    if gold is not None and references is None:
        raise StapleError(f"{current.prompt} is not in {gold.name}")
    pipeline = Pipeline(chain, context, current.columns)
    origins = _origins(current)
    dropped: dict[str, Fate] = {}
    for link in pipeline.links:
        [before] = measure_link(link, [current])
        [current] = apply_link(link, [current])
        kept, known = set(current.keys), set(before.keys)
        rows = [row for row, key in enumerate(before.keys) if key not in kept]
        reasons = _reasons(link, before) if rows else []
        now = {before.keys[row]: _fate(before, row, origins, link.id, reasons[row]) for row in rows}
        dropped = now | {key: fate for key, fate in dropped.items() if key not in now}
        parents = current.columns.get("parent", [None] * len(current))
        for key, parent in zip(current.keys, parents, strict=True):
            if key not in known:
                origins[key] = link.id + (f" on {excerpt(parent)}" if parent else "")
    current = current.with_given()
    origins |= dict.fromkeys(keys_of(current.prompt.given), "given with the prompt")
    fates = {key: _fate(current, row, origins) for row, key in enumerate(current.keys)}
    fates |= {key: fate for key, fate in dropped.items() if key not in fates}
    if references is None:
        return Explanation(
            current.prompt, pipeline.chain, tuple(fates.values()), None, current.flags, {}
        )
    shares = shares_of(references)
    text_of = dict(zip(references.weights, references.texts, strict=True))
    metric = pipeline.context.registry.metric(DEFAULT_METRIC)
    return Explanation(
        current.prompt if current.prompt.text else references.prompt,
        pipeline.chain,
        tuple(attrs.evolve(fate, weight=shares.get(key)) for key, fate in fates.items()),
        {text_of[key]: share for key, share in shares.items() if key not in fates},
        current.flags,
        metric.figures(np.array([metric.counts(current, references)])),
    )


def shares_of(references: References) -> dict[str, float]:
    """Each reference's share of the weight by its key, the heaviest first."""
    total = references.total or 1.0
    heaviest = sorted(references.weights.items(), key=lambda item: -item[1])
    return {key: weight / total for key, weight in heaviest}


def _find(lists: Iterable[Candidates], wanted: str, gold: Gold | None) -> Candidates:
    sentence, name, seen = Prompt.of(wanted), wanted.strip().lower(), []
    alike = None
    for candidates in lists:
        prompt = candidates.prompt
        if not prompt.text and gold and (references := gold.get(prompt)):
            prompt = references.prompt
        if name == prompt.key or sentence.text == prompt.text != "":
            return candidates
        if alike is None and sentence.letters == prompt.letters != "":
            alike = candidates
        seen.append(prompt.text or prompt.id)
    if alike is not None:
        return alike
    close = difflib.get_close_matches(wanted, seen, n=1, cutoff=0.5)
    hint = f"; did you mean {excerpt(close[0], 200)}?" if close else ""
    raise StapleError(f"no list has the prompt or id {excerpt(wanted)}{hint}")


def _origins(candidates: Candidates) -> dict[str, str]:
    sources = {name: candidates[f"{name}.rank"] for name in source_names(candidates.columns)}
    return {
        key: ", ".join(
            f"source {name} #{ranks[row]:.0f}"
            for name, ranks in sources.items()
            if not math.isnan(ranks[row])
        )
        or f"list #{row + 1}"
        for row, key in enumerate(candidates.keys)
    }


def _reasons(link: Link, candidates: Candidates) -> Sequence[str]:
    """Why each row would be dropped: a cut's value against its limit, or else the step's rule."""
    step = link.step
    if not isinstance(step, Cut):
        rule = (type(step).__doc__ or "by its own rule").strip().partition("\n")[0]
        settings = str(link).partition(":")[2]
        return [f"{rule} ({settings})" if settings else rule] * len(candidates)
    with blame(link, [candidates]):
        values = step.values(candidates)
    side = "above" if step.keeps == "at most" else "below"
    limit = f"{step.parameter}={spell(getattr(step, step.parameter))}"
    return [f"{value:.6g} is {side} {limit}" for value in values]


def _fate(
    candidates: Candidates,
    row: int,
    origins: Mapping[str, str],
    step: str | None = None,
    reason: str | None = None,
) -> Fate:
    columns = {name: _plain(values[row]) for name, values in candidates.columns.items()}
    return Fate(candidates.texts[row], columns, origins[candidates.keys[row]], step, reason)


def _plain(value: Any) -> float | str | None:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return None if value is None else str(value)


def _share(weight: float | None) -> float | str:
    return "no" if weight is None else 100 * weight


def _shown(value: float | str | None) -> object:
    if not isinstance(value, float):
        return value
    return int(value) if value.is_integer() else Spelled(value, ".3f")
