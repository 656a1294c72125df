"""`select` beside a plain script, and the time of the short commands."""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import SHARED, STAPLE, header, race, row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path, help="1,000-best lists of 500 prompts")
    parser.add_argument("--data", type=Path, default=SHARED)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "ours.txt"), Path(folder, "plain.txt")
        select = [*STAPLE, "select", options.lists, "-s", "threshold:delta=2.65", "-o", outputs[0]]
        script = Path(__file__).with_name("plain_select.py")
        ours, plain = race(
            select, [sys.executable, script, options.lists, 2.65, outputs[1]], repeats=7
        )
        if outputs[0].read_bytes() != outputs[1].read_bytes():
            sys.exit("the two outputs differ")
    header("job", "staple", "plain Python", "ratio")
    ratio = plain.seconds / ours.seconds
    row("`select`", f"{ours.seconds:.2f} s", f"{plain.seconds:.2f} s", f"{ratio:.1f}x")
    data = options.data / "staple" / "en_hu"
    score = ["score", data / "dev.nllb.pred.txt", "--gold", data / "dev.gold.txt.gz"]
    for job, arguments in {"`--help`": ["--help"], "`score`, 500 prompts": score}.items():
        row(job, f"{race([*STAPLE, *arguments], repeats=7)[0].seconds:.2f} s", "", "")


if __name__ == "__main__":
    main()
