"""1,000-best generation beside CTranslate2, fairseq and transformers, with models of real sizes."""

import argparse
import sys
import tempfile
from pathlib import Path

from generation import Bench
from harness import SHARED, header, race, row, run

HERE = Path(__file__).parent
SIZES = {"paper": (16, 0), "opus-mt": (12, 2)}
"""For each size, the prompts of staple and CTranslate2, and those of the slow peers, if any."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    options = parser.parse_args()
    header(
        "model", "peer", "prompts", "staple", "the peer", "ratio", "probability", "staple's memory"
    )
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            small, model = options.data / "models" / "en-hu-tuned", Path(folder, size)
            run(sys.executable, HERE / "padded_models.py", small, size, model)
            bench = Bench(options.data, Path(folder), options.threads, model)
            many, few = SIZES[size]
            peers = [("CTranslate2", many, bench.theirs(many, 1000))]
            for name in ("fairseq", "transformers") if few else ():
                files = [bench.prompt_file(few), model, bench.folder / "theirs.jsonl"]
                settings = ["--nbest", 1000, "--threads", options.threads]
                peers.append(
                    (name, few, [sys.executable, HERE / "peers.py", name, *files, *settings])
                )
            for name, count, command in peers:
                ours, theirs = race(bench.ours(count, "generate"), command)
                times = [f"{timing.seconds:.1f} s" for timing in (ours, theirs)]
                masses = " and ".join(f"{bench.contents(w)[1]:.3f}" for w in ("ours", "theirs"))
                ratio = f"{theirs.seconds / ours.seconds:.1f}x"
                row(size, name, count, *times, ratio, masses, f"{ours.megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
