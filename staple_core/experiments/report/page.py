"""Gather what the report shows, and fill in its template."""

import base64
import hashlib
import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from staple_core.candidates import Candidates
from staple_core.chain import Chain
from staple_core.context import Context
from staple_core.evaluation import DEFAULT_METRIC, Metric
from staple_core.experiments.ablation import plan_rows, prepared, run_rows
from staple_core.experiments.bench import FOLDS, Bench
from staple_core.experiments.guards import guarded
from staple_core.experiments.judge import Judge
from staple_core.experiments.report import charts
from staple_core.experiments.report.curves import curves
from staple_core.experiments.report.losses import SHOWN, analyse
from staple_core.experiments.runner import gate_of, must_fit
from staple_core.experiments.systems import System
from staple_core.experiments.tables import cell_text, label
from staple_core.experiments.validation import Validation, set_up
from staple_core.references import Gold

log = logging.getLogger("staple")

_FOLDER = Path(__file__).parent
_SCRIPTS = {"ja": re.compile("[\u3040-\u30ff]"), "ko": re.compile("[\uac00-\ud7af]")}


def report(
    lists: Iterable[Candidates],
    chain: Chain | None,
    gold: Gold,
    context: Context | None = None,
    *,
    title: str = "staple report",
    systems: Sequence[System] = (),
    retune: bool = True,
    metric: Metric | str = DEFAULT_METRIC,
    folds: int = FOLDS,
    seed: int = 0,
) -> str:
    """An HTML page on the chain: its funnel, curves, ablation and errors, prompt by prompt.

    The chain keeps its values. What is `auto` is tuned, and with `retune` what learns is fitted
    anew, both by cross-validation. `systems`, from `tune_system`, are plotted against their BLEU.
    """
    import jinja2

    lists, columns, chain, context = set_up(lists, chain, gold, context)
    bench = Bench(Judge(gold, metric, context.registry), context, folds, seed)
    chain = prepared(chain, context, columns, retune)
    bench.read(guarded(lists, gold, context, log.warning))
    validation = Validation(bench, chain.links)
    settled = validation.best().settled
    losses = analyse(bench, validation)
    ablated = chain if retune else chain.with_links(settled)
    gate = gate_of(chain.links)
    others = [link.id for link in chain.links if link.id != gate]
    rows = plan_rows(ablated, context, columns, retune=retune, only=others)
    ablation = run_rows(bench, rows, seed)
    ends = [end for row in ablation.rows if row.change for end in (row.change.low, row.change.high)]

    style, script = ((_FOLDER / name).read_text("utf-8") for name in ("page.css", "page.js"))
    data = {"lang": context.lang or _language_of(gold), "prompts": losses.prompts}
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"number": cell_text, "label": label}
    return environment.from_string((_FOLDER / "page.html").read_text("utf-8")).render(
        title=title,
        gold=gold,
        chain=chain.with_links(settled),
        is_validated=any(link.auto or must_fit(link) for link in chain.links),
        headline=ablation.headline,
        losses=losses,
        curves=[(each, charts.curve_chart(each)) for each in curves(bench, chain.links, settled)],
        ablation=ablation,
        retune=retune,
        gate=gate,
        interval=charts.Axis([0.0, *ends], 4, 196),
        systems=systems,
        systems_chart=systems and charts.systems_chart(systems, ablation.headline),
        frame=charts,
        shown=SHOWN,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" in it, no text can end the element that holds the data.
        data=msgspec.json.encode(data).decode().replace("<", "\\u003c"),
    )


def _language_of(gold: Gold) -> str:
    """Japanese or Korean, whose Chinese characters a browser must be told to draw as such."""
    sample = "".join(references.texts[0] for references in gold if references.texts)
    return next((code for code, script in _SCRIPTS.items() if script.search(sample)), "")
