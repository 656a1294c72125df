"""Every command and step, through the command line and the API, on 10 and on 790 prompts.

The prompts are those of en_pt/train, on which nothing was tuned for speed. The API's times include
reading and writing the same files, in a process that has done its imports and opened its model.
"""

import argparse
import collections
import logging
import os
import shutil
import tempfile
from pathlib import Path

from harness import SHARED, STAPLE, header, row, run, timed

import staple_core as api
from staple_core import training
from staple_core.column_cache import FOLDER

SIZES, NBEST = (10, 790), 100
TUNED = "-s length-norm -s threshold:delta=auto"
STEPS = [
    *("threshold", "top-k", "floor", "length-norm", "expected-f1", "restore-case", "numerals"),
    *("pronouns", "unseen-ngrams", "moore-lewis:general=general.tsv.gz", "consensus", "recombine"),
    *("rewrites", "rescore:rows=all", "prior", "dual-conditional"),
]
CONTEXT = "-m model --reverse-model model --lang pt --train train.txt.gz"


def jobs(context):
    """Each job's title, command line, and the same through the API. Later ones read earlier's."""
    tuned = api.Chain.of(*TUNED.split()[1::2])

    def inputs(chain=tuned):
        return api.read_lists("lists.jsonl"), chain, api.read_gold("gold.txt"), context

    def select(chain):
        api.write_lists(api.select(api.read_lists("lists.jsonl"), chain, context), "out.jsonl")

    def generate():
        api.write_lists(api.generate(api.read_prompts("gold.txt"), context, NBEST), "lists.jsonl")

    def translate():
        api.write_lists(api.run(api.read_prompts("gold.txt"), None, context), "pred.txt")

    def tune_best():
        api.tune(*inputs(api.load_chain("best"))[:3])

    def explain():
        last = collections.deque(api.read_prompts("gold.txt"), 1)[0]
        api.explain(api.read_lists("lists.jsonl"), None, last.id)

    def score():
        api.score({"ours": api.read_lists("pred.txt")}, api.read_gold("gold.txt"))

    experiment = f"lists.jsonl --gold gold.txt {TUNED}"
    sizes = {"valid": 1, "dev": 1, "test": 1}
    yield "generate", f"generate gold.txt -m model --nbest {NBEST} -o lists.jsonl", generate
    yield "run", "run gold.txt -m model -o pred.txt", translate
    yield "score", "score pred.txt --gold gold.txt", score
    yield "tune", f"tune {experiment}", lambda: api.tune(*inputs())
    yield "ablate", f"ablate {experiment}", lambda: api.ablate(*inputs())
    yield "report", f"report {experiment}", lambda: api.report(*inputs())
    yield "explain", "explain lists.jsonl --prompt LAST", explain
    yield (
        "split",
        "split gold.txt -o new --valid 1 --dev 1 --test 1",
        lambda: training.split("gold.txt", "new", **sizes),
    )
    yield "prepare", "prepare gold.txt -o a.tsv", lambda: training.prepare("gold.txt", "a.tsv")
    for step in STEPS:
        command = f"select lists.jsonl -s {step} {CONTEXT} -o out.jsonl"
        title = f"select -s {step.removesuffix(':general=general.tsv.gz')}"
        yield title, command, lambda step=step: select(api.Chain.of(step))
    yield "tune -c best", "tune lists.jsonl --gold gold.txt -c best", tune_best
    yield (
        "train --steps 5",
        "train a.tsv -o new --steps 5",
        lambda: training.train("a.tsv", "new", steps=5),
    )
    yield (
        "finetune --steps 5",
        "finetune gold.txt -m model -o new --steps 5",
        lambda: training.finetune("gold.txt", "model", "new", steps=5),
    )


def prepare_folder(folder, gold, data):
    folder.mkdir()
    with (folder / "gold.txt").open("w", encoding="utf-8") as file:
        for each in gold:
            rows = map("{}|{}\n".format, each.texts, each.weights.values())
            file.writelines([f"{each.prompt.id}|{each.prompt.text}\n", *rows, "\n"])
    (folder / "model").symlink_to(data / "models" / "en-pt-general")
    (folder / "train.txt.gz").symlink_to(data / "staple" / "en_pt" / "dev.gold.txt.gz")
    (folder / "general.tsv.gz").symlink_to(data / "tatoeba" / "en_pt.tsv.gz")


def afresh(work):
    """The seconds of some work that finds neither its output nor any cached column."""
    for leftover in ("new", Path(os.environ["STAPLE_CACHE"], FOLDER)):
        shutil.rmtree(leftover, ignore_errors=True)
    return f"{timed(work)[0]:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    data = parser.parse_args().data.resolve()
    logging.getLogger("staple").setLevel(logging.ERROR)
    gold = list(api.read_gold(data / "staple" / "en_pt" / "train.gold.txt.gz"))
    with tempfile.TemporaryDirectory() as name:
        os.environ["STAPLE_CACHE"] = str(Path(name, "cache"))
        for size in SIZES:
            prepare_folder(Path(name, str(size)), gold[:size], data)
        context = api.Context("model", "model", "pt", train="train.txt.gz")
        header("seconds", *(f"{way}, {size}" for size in SIZES for way in ("command", "API")))
        for title, command, work in jobs(context):
            cells = []
            for size in SIZES:
                os.chdir(Path(name, str(size)))
                words = command.replace("LAST", gold[size - 1].prompt.id).split()
                if size == SIZES[0]:
                    afresh(work)  # Does the imports, and builds what steps keep between runs.
                cells += [afresh(lambda words=words: run(*STAPLE, *words)), afresh(work)]
            row(f"`{title}`", *cells)


if __name__ == "__main__":
    main()
