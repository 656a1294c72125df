"""The quality tables of docs/best.md: `best` against its baselines, and its learning curve."""

import argparse
import hashlib
import itertools
import logging
from pathlib import Path

import attrs
import numpy as np
from harness import SHARED, header, row

import staple_core as staple

SIZES = (25, 50, 100, 200)


def was_looked_at(prompt):
    """Whether the prompt is among the 60% whose figures guided the choice of features."""
    return hashlib.md5(prompt.id.encode()).digest()[0] % 5 < 3


def setting(options, lang, with_models=True):
    folder = options.shared / "staple" / f"en_{lang}"
    models = options.pt_models if lang == "pt" else options.shared / "models"
    context = staple.Context(train=folder / "train.gold.txt.gz", threads=options.threads)
    if with_models:
        forward, reverse = models / f"en-{lang}-tuned", models / f"{lang}-en-tuned"
        context = attrs.evolve(context, models=forward, reverse_model=reverse)
    return staple.read_gold(folder / "dev.gold.txt.gz"), context


def compare(title, lists, baseline_lists, baseline, gold, context):
    theirs = staple.tune(baseline_lists, staple.load_chain(baseline), gold).per_prompt
    tuning = staple.tune(lists, staple.load_chain("best"), gold, context)
    before, after = (
        np.array([scores[prompt.id] for prompt in gold.prompts])
        for scores in (theirs, tuning.per_prompt)
    )
    gain, unseen = after - before, [not was_looked_at(prompt) for prompt in gold.prompts]
    margin = 1.96 * gain.std() / np.sqrt(len(gain))
    cells = f"`{baseline}` {before.mean():.1f}", f"{after.mean():.1f}"
    row(title, *cells, f"{gain.mean():+.1f} ± {margin:.1f}", f"{gain[unseen].mean():+.1f}")
    return tuning


def targets(options):
    read, folder = staple.read_lists, options.shared / "staple" / "en_hu"

    def others():
        return {name: read(folder / f"dev.{name}.pred.txt") for name in ("nllb", "aws")}

    header("candidates", "baseline", "`best`", "gain", "gain on the other 40%")
    if "hu" in options.only:
        lists = read(options.lists), read(options.lists)
        tuning = compare("en-hu-tuned", *lists, "paper", *setting(options, "hu"))
        if options.save:
            staple.save_chain(tuning.chain, options.save)
    if "pt" in options.only and options.pt_lists:
        lists = read(options.pt_lists), read(options.pt_lists)
        compare("en-pt-tuned", *lists, "paper", *setting(options, "pt"))
    if "pooled" in options.only:
        lists = staple.pool({"own": read(options.lists), **others()}), read(options.lists)
        compare("en-hu-tuned, NLLB and AWS", *lists, "default", *setting(options, "hu"))
    if "ranked" in options.only:
        lists = staple.pool(others()), staple.pool(others())
        compare("NLLB and AWS", *lists, "default-ranked", *setting(options, "hu", False))


def curve(options):
    """Tune on a few prompts, and score on all the others."""
    gold, context = setting(options, "hu")
    context = attrs.evolve(context, held_out=gold.prompts)
    best, default = staple.load_chain("best"), staple.load_chain("default")
    # The steps that learn nothing from the gold run once.
    learning = [link.id for link in best.links].index("lexicon")
    plain = list(staple.read_lists(options.lists))
    prepared = list(staple.select(plain, best.with_links(best.links[:learning]), context))
    rest = attrs.evolve(best.with_links(best.links[learning:]), fallback=())
    order = np.random.default_rng(0).permutation(len(plain))

    judged = []

    def score(lists, chain, taught):
        known = [lists[at] for at in taught]
        new = [each for at, each in enumerate(lists) if at not in taught]
        known_gold, new_gold = (
            staple.Gold(gold.get(each.prompt) for each in part) for part in (known, new)
        )
        tuned = staple.tune(known, chain, known_gold, context).chain
        if size == SIZES[-1] and chain is rest:
            judged.extend(staple.select(new, tuned.without("expected-f1")))
        return staple.evaluate(staple.select(new, tuned), new_gold)["weighted_macro_f1"]

    header("gold prompts", "tuned threshold", "`best`", "gain")
    for size in SIZES:
        draws = [set(order[draw * size : (draw + 1) * size]) for draw in range(2)]
        simple = np.mean([score(plain, default, taught) for taught in draws])
        ours = np.mean([score(prepared, rest, taught) for taught in draws])
        row(size, f"{simple:.1f}", f"{ours:.1f}", f"{ours - simple:+.1f}")
    calibration(judged, gold)


def calibration(lists, gold):
    confidence = np.concatenate([each["confidence"] for each in lists])
    accepted = np.concatenate([each.weights_in(gold.get(each.prompt)) >= 0 for each in lists])
    header("`confidence`", "mean", "accepted")
    for low, high in itertools.pairwise((0, 0.2, 0.4, 0.6, 0.8, 1)):
        rows = (low < confidence) & (confidence <= high)
        row(f"{low} to {high}", f"{confidence[rows].mean():.2f}", f"{accepted[rows].mean():.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["targets", "curve"])
    parser.add_argument("lists", type=Path, help="1,000-best lists of en-hu-tuned for en_hu/dev")
    parser.add_argument("--pt-lists", type=Path, help="the same of en-pt-tuned for en_pt/dev")
    parser.add_argument("--pt-models", type=Path, help="the folder of en-pt-tuned and pt-en-tuned")
    parser.add_argument("--only", nargs="+", default=["hu", "pt", "pooled", "ranked"])
    parser.add_argument("--save", type=Path, help="where to write the Hungarian chain")
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    logging.getLogger("staple").setLevel(logging.ERROR)
    {"targets": targets, "curve": curve}[options.table](options)


if __name__ == "__main__":
    main()
