"""Time tuning the chain `best`, and running it beside CTranslate2's 1,000-best generation alone."""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from generation import Bench
from harness import SHARED, STAPLE, header, row, run

from staple_core.column_cache import FOLDER


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path, help="1,000-best lists of en-hu-tuned for en_hu/dev")
    parser.add_argument("--chain", type=Path, help="`best` as tuned before, to skip the tuning")
    parser.add_argument("--prompts", type=int, default=200)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A cache of its own, so that no score is known beforehand.
        os.environ["STAPLE_CACHE"] = str(folder / "cache")
        bench = Bench(options.data, folder, options.threads)
        chain = options.chain or folder / "chain.toml"
        header("job", "prompts", "staple", "CTranslate2's 1,000-best", "ratio")
        if not options.chain:
            context = ["-m", bench.model, "--reverse-model", bench.model.with_name("hu-en-tuned")]
            context += ["--train", bench.gold.with_name("train.gold.txt.gz")]
            tune = [*STAPLE, "tune", options.lists, "-c", "best", "--gold", bench.gold]
            tuning = run(*tune, *context, "--threads", options.threads, "-o", chain)
            row("`tune -c best`", 500, f"{tuning.seconds:.0f} s", "", "")
            shutil.rmtree(folder / "cache" / FOLDER)
        ours = run(*bench.ours(options.prompts, "run", "-c", chain)).seconds
        theirs = run(*bench.theirs(options.prompts, 1000)).seconds
        row("`run`", options.prompts, f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
