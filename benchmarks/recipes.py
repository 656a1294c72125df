"""Every fine-tuning recipe at one budget, each with early stopping, scored on en_pt/dev.

Checkpoints are chosen on held-out training prompts; the threshold is cross-validated on dev. The
budget is in steps, so the figures do not depend on the machine. It takes about ten core-minutes.
"""

import argparse
import tempfile
import time
from pathlib import Path

from harness import SHARED, header, row

from staple_core import Bound, Chain, Context, generate, read_gold, tune
from staple_core.training import RECIPES, finetune

RATES = (1e-4, 5e-4)
ADAM_STEPS = 2
"""The paper's recipes have smaller batches and a cheaper optimiser: two steps cost one of ours."""
NBEST, BOUND = 200, Bound(delta=4.5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=list(RECIPES))
    parser.add_argument("--gold", type=Path, default=SHARED / "staple/en_pt")
    parser.add_argument("--model", default=SHARED / "models/en-pt-general")
    parser.add_argument("--replay", default=SHARED / "tatoeba/en_pt.tsv.gz")
    parser.add_argument("--steps", type=int, default=32, help="of the default recipe")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    gold = [options.gold / "train.gold.txt.gz", options.gold / "train.1best.tsv"]
    dev = read_gold(options.gold / "dev.gold.txt.gz")
    header("recipe", "learning rate", "best step", "held-out F1", "dev F1", "CPU seconds")
    for name in options.recipes:
        is_ours = name == "weighted"
        for rate in [RECIPES[name].optimisation.learning_rate] if is_ours else RATES:
            with tempfile.TemporaryDirectory() as folder:
                context, began = Context(folder, threads=options.threads), time.process_time()
                progress = finetune(
                    gold,
                    options.model,
                    folder,
                    recipe=name,
                    learning_rate=rate,
                    replay=options.replay if is_ours else (),
                    steps=options.steps * (1 if is_ours else ADAM_STEPS),
                    context=context,
                ).progress
                seconds = time.process_time() - began
                lists = generate(dev.prompts, context, NBEST, BOUND)
                tuning = tune(lists, Chain.of("threshold:delta=auto"), dev, context)
            figures = (progress.best.value, tuning.figures["weighted_macro_f1"])
            steps = f"{progress.best.step} of {progress.step}"
            row(name, f"{rate:g}", steps, *(f"{each:.1f}" for each in figures), round(seconds))


if __name__ == "__main__":
    main()
