"""Time `tune`, `ablate`, `report` and `score` as whole commands, against one `select`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import SHARED

GOLD = SHARED / "staple" / "en_hu" / "dev.gold.txt.gz"
PAPER = "-s length-norm -s threshold:delta=auto"
JOBS = [
    ("select LISTS -s threshold -o pred.txt", 5),
    ("tune LISTS --gold GOLD -s threshold:delta=auto -o chain.toml", 5),
    ("tune LISTS --gold GOLD -s top-k:k=auto -o chain.toml", 5),
    (f"tune LISTS --gold GOLD {PAPER} -o chain.toml", 3),
    ("tune LISTS --gold GOLD -s length-norm:alpha=auto -s threshold:delta=auto -o chain.toml", 1),
    (f"ablate LISTS --gold GOLD {PAPER}", 3),
    (f"report LISTS --gold GOLD {PAPER} -o report.html", 1),
    ("score pred.txt --gold GOLD", 10),
    ("score pred.txt --gold GOLD --bleu --ceilings", 5),
]


def run(arguments, folder):
    """The seconds and the peak megabytes of one command."""
    # An installed package has its bytecode; this gives a checkout the same.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "staple_core", *arguments],
        cwd=folder,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: staple {' '.join(arguments)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path, help="1,000-best lists of en-hu-tuned for en_hu/dev")
    parser.add_argument("--gold", type=Path, default=GOLD)
    options = parser.parse_args()
    files = {"LISTS": str(options.lists.resolve()), "GOLD": str(options.gold.resolve())}
    print("| command | seconds | against `select` | peak MB |\n|---|--:|--:|--:|")
    select = None
    with tempfile.TemporaryDirectory() as folder:
        for job, repeats in JOBS:
            arguments = [files.get(word, word) for word in job.split()]
            seconds, megabytes = min(run(arguments, folder) for _ in range(repeats))
            select = select or seconds
            shown = job.replace(" LISTS", "").replace(" --gold GOLD", "").partition(" -o ")[0]
            print(f"| `{shown}` | {seconds:.2f} | {seconds / select:.2f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
