"""Time and memory of the commands as the number of prompts grows."""

import argparse
import gzip
import itertools
import random
import tempfile
from pathlib import Path

from harness import SHARED, STAPLE, header, row, run


def sentences(data: Path, count: int) -> list[str]:
    """Different English sentences of Tatoeba, in an order that gives every size the same mix."""
    with gzip.open(data / "tatoeba" / "en_hu.tsv.gz", "rt", encoding="utf-8") as pairs:
        unique = dict.fromkeys(line.partition("\t")[0] for line in pairs)
    short = [text for text in unique if len(text.split()) <= 12 and "|" not in text]
    random.Random(0).shuffle(short)
    return list(itertools.islice(itertools.cycle(short), count))


def write_gold(file: Path, texts: list[str], data: Path) -> None:
    """Gold of a real size: the sentences take turns at the references of en_hu/dev."""
    with gzip.open(data / "staple" / "en_hu" / "dev.gold.txt.gz", "rt", encoding="utf-8") as real:
        blocks = [block.partition("\n")[2] for block in real.read().strip().split("\n\n")]
    with file.open("w", encoding="utf-8") as gold:
        for number, (text, block) in enumerate(zip(texts, itertools.cycle(blocks))):
            gold.write(f"p{number}|{text}\n{block}\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--sizes", type=int, nargs="+", default=[500, 5_000, 50_000])
    parser.add_argument("--nbest", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=2, help="for the second table")
    options = parser.parse_args()
    model = ["-m", options.data / "models" / "en-hu-tuned", "--nbest", options.nbest]
    texts = sentences(options.data, max(options.sizes))
    with tempfile.TemporaryDirectory() as folder:
        lists, output = Path(folder, "lists.jsonl"), Path(folder, "output.txt")
        files = {size: Path(folder, f"{size}.txt") for size in options.sizes}
        for size, file in files.items():
            file.write_text("".join(f"p{n}|{texts[n]}\n" for n in range(size)), "utf-8")
        run(*STAPLE, "generate", files[options.sizes[0]], *model, "-o", lists)  # Fills the caches.

        gold, sheet = Path(folder, "gold.txt"), Path(folder, "answers.csv")
        columns = []
        for size, file in files.items():
            write_gold(gold, texts[:size], options.data)
            jobs = {
                "generate": [file, *model, "-o", lists],
                "run": [file, *model, "-o", output],
                "select": [lists, "-o", output],
                "select -o answers.csv": [lists, "-o", sheet],
                "select answers.csv": [sheet],
                "explain": [lists, "--prompt", f"p{size - 1}"],
                "score": [output, "--gold", gold],
                "tune": [lists, "--gold", gold],
                "ablate": [lists, "--gold", gold],
                "report": [lists, "--gold", gold],
                "split": [gold, "--test", 100, "-o", Path(folder, f"parts{size}")],
                "prepare": [gold, "-o", Path(folder, "pairs.tsv")],
            }
            timings = (run(*STAPLE, job.split()[0], *more) for job, more in jobs.items())
            columns.append([f"{t.seconds:.1f} s, {t.megabytes:.0f} MB" for t in timings])
        header("prompts", *(f"{size:,}" for size in files))
        for job, *cells in zip(jobs, *columns, strict=True):
            row(f"`{job}`", *cells)

        size = options.sizes[len(options.sizes) // 2]
        header(f"`generate`, {size:,} prompts", "time")
        outputs = set()
        for flag, count in [("--jobs", 1), ("--jobs", options.jobs), ("--threads", options.jobs)]:
            timing = run(*STAPLE, "generate", files[size], *model, flag, count)
            outputs.add(timing.output)
            row(f"`{flag} {count}`", f"{timing.seconds:.1f} s")
        if len(outputs) > 1:
            raise SystemExit("the outputs differ")


if __name__ == "__main__":
    main()
