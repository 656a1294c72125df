"""One pass over all translations of some prompts: our training against fairseq-train.

Both have the model's shape, its pieces, dropout 0.1, Adam and the same threads. Only the pass is
timed, not imports or loading. Ours includes tokenising and building the trees; fairseq is given
tokenised text. Needs `make fairseq`.
"""

import argparse
import contextlib
import importlib
import logging
import sys
import tempfile
import time
import warnings
from pathlib import Path
from unittest import mock

from harness import SHARED, header, row

from staple_core import Context, read_gold
from staple_core.nmt.fairseq_compat import import_fairseq
from staple_core.nmt.loaders import marian
from staple_core.nmt.loaders.folder import read_config
from staple_core.training import RECIPES
from staple_core.training.learner import Learner
from staple_core.training.lessons import Lessons
from staple_core.training.loop import batches_for
from staple_core.training.team import Team


@contextlib.contextmanager
def timed(result):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    result.update(wall=time.perf_counter() - wall, cpu=time.process_time() - cpu)


def ours(model, gold, team):
    recipe, result = RECIPES["all"], {}
    learner = Learner(model, recipe.optimisation, team, seed=0)
    passes = Lessons(model, gold, [], recipe).passes()
    learner.update(next(passes)[:1], 1, 0.0)  # loads the compiled loops
    with timed(result):
        for step, batch in enumerate(batches_for(learner, iter(next(passes))), 1):
            learner.update(batch, step, recipe.optimisation.learning_rate)
    return result | {"updates": step}


def fairseq_train(model, config, gold, max_tokens):
    import_fairseq()
    command, result = importlib.import_module("fairseq_cli.train"), {}
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    one_pass = command.train

    def timed_pass(settings, trainer, *arguments):
        with timed(result):
            outcome = one_pass(settings, trainer, *arguments)
        result["updates"] = trainer.get_num_updates()
        return outcome

    with tempfile.TemporaryDirectory() as folder:
        write_data(model.tokenizer, gold, Path(folder))
        flags = (
            "-s src -t tgt --dataset-impl raw --arch transformer --share-all-embeddings "
            f"--optimizer adam --lr 1e-4 --dropout 0.1 --clip-norm 1 --max-tokens {max_tokens} "
            "--max-epoch 1 --disable-validation --no-save --num-workers 0 --cpu --log-format none"
        )
        for stack in ("encoder", "decoder"):
            flags += (
                f" --{stack}-embed-dim {config['d_model']}"
                f" --{stack}-layers {config[f'{stack}_layers']}"
                f" --{stack}-ffn-embed-dim {config[f'{stack}_ffn_dim']}"
                f" --{stack}-attention-heads {config[f'{stack}_attention_heads']}"
            )
        argv = ["fairseq-train", folder, "--save-dir", folder, *flags.split()]
        with mock.patch.object(sys, "argv", argv), mock.patch.object(command, "train", timed_pass):
            command.cli_main()
    return result


def write_data(tokenizer, gold, folder):
    """The same pieces, written as their ids. fairseq adds the end of sentence itself."""
    sides = {
        "src": [tokenizer.encode_source(each.prompt.text) for each in gold for _ in each.texts],
        "tgt": [tokenizer.target.encode(text) for each in gold for text in each.texts],
    }
    words = len(tokenizer.target.ids) - 4  # fairseq adds four special ones
    for side, rows in sides.items():
        lines = [" ".join(map(str, ids[:-1])) + "\n" for ids in rows]
        (folder / f"train.src-tgt.{side}").write_text("".join(lines))
        (folder / f"valid.src-tgt.{side}").write_text(lines[0])
        (folder / f"dict.{side}.txt").write_text("".join(f"{n + 2} 1\n" for n in range(words)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gold", default=SHARED / "staple/en_pt/train.gold.txt.gz")
    parser.add_argument("--model", default=str(SHARED / "models/en-pt-general"))
    parser.add_argument("--prompts", type=int, default=40, help="spread evenly over the gold")
    parser.add_argument("--max-tokens", type=int, default=4000, help="of fairseq's batches")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    context = Context(threads=options.threads, device="cpu")
    gold, model = list(read_gold(options.gold)), marian.load(options.model)
    gold = gold[:: max(len(gold) // options.prompts, 1)][: options.prompts]
    tokens = sum(len(model.tokenizer.target.encode(text)) for each in gold for text in each.texts)
    runs = {"staple": ours(model, gold, Team(context))}
    config = read_config(options.model)
    runs["fairseq-train"] = fairseq_train(model, config, gold, options.max_tokens)
    print(
        f"{len(gold)} prompts, {sum(map(len, gold)):,} translations, {tokens:,} target tokens, "
        f"{context.cores} threads"
    )
    header("trainer", "updates", "seconds", "CPU seconds", "target tokens a second", "speed")
    for name, run in runs.items():
        times = (f"{run[clock]:.1f}" for clock in ("wall", "cpu"))
        speed = runs["fairseq-train"]["wall"] / run["wall"]
        row(name, run["updates"], *times, f"{tokens / run['wall']:,.0f}", f"{speed:.1f}x")


if __name__ == "__main__":
    main()
