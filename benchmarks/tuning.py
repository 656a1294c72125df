"""Time `tune`, `ablate` and `report` on deep lists as whole commands, against one `select`."""

import argparse
from pathlib import Path

from harness import SHARED, STAPLE, header, race, row

PAPER = "-s length-norm -s threshold:delta=auto"
JOBS = [
    "select -s threshold",
    "tune -s top-k:k=auto",
    "tune -s threshold:delta=auto",
    "tune -s length-norm:alpha=auto -s threshold:delta=auto",
    f"ablate {PAPER}",
    f"report {PAPER}",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path, help="1,000-best lists of en-hu-tuned for en_hu/dev")
    parser.add_argument("--gold", type=Path, default=SHARED / "staple/en_hu/dev.gold.txt.gz")
    options = parser.parse_args()
    select, *others = ([*STAPLE, *job.split(), options.lists] for job in JOBS)
    timings = race(select, *([*each, "--gold", options.gold] for each in others), repeats=3)
    header("command", "time", "against `select`", "memory")
    for job, (seconds, megabytes, _) in zip(JOBS, timings, strict=True):
        ratio = seconds / timings[0].seconds
        row(f"`{job}`", f"{seconds:.2f} s", f"{ratio:.1f}", f"{megabytes:.0f} MB")


if __name__ == "__main__":
    main()
