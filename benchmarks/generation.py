"""`generate` and `run` beside CTranslate2 in int8, as whole commands."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from ctranslate2_peer import convert
from harness import SHARED, STAPLE, header, race, row, run

import staple_core as api

THRESHOLD = "threshold:delta=2.65"
BEAMS = (10, 15, 20, 25, 30, 40, 50, 75, 100)
JOBS = ("deep", "short", "run", "threads")


class Bench:
    def __init__(self, data: Path, folder: Path, threads: int, model: Path | None = None) -> None:
        self.folder, self.threads = folder, threads
        self.model = model or data / "models" / "en-hu-tuned"
        self.converted = convert(self.model, folder / "converted")
        self.gold = data / "staple" / "en_hu" / "dev.gold.txt.gz"
        # The dev prompts, and then the prompts of other languages, which the model has not seen.
        files = ["en_hu/dev.prompts.txt", "en_ja/train.aws.pred.txt", "en_pt/train.1best.tsv"]
        found = (prompt for file in files for prompt in api.read_prompts(data / "staple" / file))
        self.prompts = list({prompt.id: prompt for prompt in found}.values())
        run(*self.ours(1, "generate"))  # Compiles the kernels, once for an installation.

    def prompt_file(self, count: int) -> Path:
        file = self.folder / f"{count}.txt"
        file.write_text("".join(f"{p.id}|{p.text}\n" for p in self.prompts[:count]), "utf-8")
        return file

    def ours(self, count: int, command: str, *more: object) -> list[object]:
        options = ["-m", self.model, "--threads", self.threads, "-o", self.folder / "ours.jsonl"]
        return [*STAPLE, command, self.prompt_file(count), *options, *more]

    def theirs(self, count: int, nbest: int) -> list[object]:
        script = Path(__file__).with_name("ctranslate2_peer.py")
        files = [self.prompt_file(count), self.converted, self.folder / "theirs.jsonl"]
        return [sys.executable, script, *files, "--nbest", nbest, "--threads", self.threads]

    def f1(self, whose: str) -> float:
        lists = [self.folder / f"{whose}.jsonl", "-s", THRESHOLD, "--gold", self.gold, "--json"]
        return json.loads(run(*STAPLE, "select", *lists).output)["weighted_macro_f1"]

    def contents(self, whose: str) -> tuple[float, float]:
        """The mean number of candidates after merging, and their mean total probability."""
        lists = api.read_lists(self.folder / f"{whose}.jsonl")
        return tuple(np.mean([(len(each), np.exp(each.logprob).sum()) for each in lists], axis=0))

    def generate(self, count: int, nbest: int) -> float:
        commands = self.ours(count, "generate", "--nbest", nbest), self.theirs(count, nbest)
        ours, theirs = race(*commands)
        sizes, masses = zip(self.contents("ours"), self.contents("theirs"), strict=True)
        details = "{:.1f} and {:.1f} candidates; probability {:.3f} and {:.3f}; {:.0f} MB".format(
            *sizes, *masses, ours.megabytes
        )
        report(f"`generate --nbest {nbest}`", count, ours.seconds, theirs.seconds, details)
        return theirs.seconds


def report(job: str, count: int, ours: float, theirs: float, details: str) -> None:
    row(job, f"{count:,}", f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}x", details)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.data, Path(folder), options.threads)
        header("job", "prompts", "staple", "CTranslate2", "ratio", "staple's and CTranslate2's")
        if "deep" in options.jobs:
            theirs = bench.generate(500, 1000)
            full = bench.f1("ours")
            [ours] = race(bench.ours(500, "run", "-s", THRESHOLD), repeats=2)
            details = f"F1 {bench.f1('ours'):.2f} and {bench.f1('theirs'):.2f}; ours from 1,000: "
            report("`run`, against 1,000-best", 500, ours.seconds, theirs, f"{details}{full:.2f}")
        if "short" in options.jobs:
            bench.generate(2000, 50)
            bench.generate(5000, 10)
        if "run" in options.jobs:
            run(*bench.ours(500, "run", "-s", THRESHOLD))
            wanted = bench.f1("ours")
            for beam in BEAMS:
                run(*bench.theirs(500, beam))
                if (reached := bench.f1("theirs")) >= wanted - 0.1:
                    break
            ours, peer = race(bench.ours(3000, "run", "-s", THRESHOLD), bench.theirs(3000, beam))
            details = f"F1 {wanted:.2f} and {reached:.2f}"
            report(f"`run`, against beam {beam}", 3000, ours.seconds, peer.seconds, details)
        if "threads" in options.jobs:
            one, two = race(*(bench.ours(100, "generate", "--threads", n) for n in (1, 2)))
            header("prompts", "one thread", "two threads", "ratio")
            ratio = one.seconds / two.seconds
            row(100, f"{one.seconds:.1f} s", f"{two.seconds:.1f} s", f"{ratio:.2f}x")


if __name__ == "__main__":
    main()
