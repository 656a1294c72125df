"""Time reading and writing each format, on STAPLE's Hungarian references as n-best lists."""

import argparse
import json
import tempfile
from pathlib import Path

from harness import SHARED, header, row, timed

import staple_core as api

GOLD = SHARED / "staple" / "en_hu" / "dev.gold.txt.gz"


def toolkit_files(lists):
    """The same lists as each toolkit would write them."""
    rows = [
        (number, text.replace(".", " ."), -0.1 * rank)
        for number, each in enumerate(lists)
        for rank, text in enumerate(each.texts, 1)
    ]
    return {
        "fairseq": [f"H-{n}\t{s}\t{t}\nD-{n}\t{s}\t{t}\nP-{n}\t{s} {s} {s}" for n, t, s in rows],
        "marian": [f"{n} ||| {t} ||| F0= {s} ||| {s}" for n, t, s in rows],
        "moses": [f"{n} ||| {t} ||| lm: {s} tm: {s} {s} w: -5 ||| {s}" for n, t, s in rows],
        "nematus": [f"{n} ||| {t} ||| {-s}" for n, t, s in rows],
        "sockeye": [
            json.dumps({"translations": each.texts, "scores": (-each.score).tolist()})
            for each in lists
        ],
    }


def milliseconds(work, *arguments):
    """The best of three runs."""
    return f"{1000 * min(timed(lambda: work(*arguments))[0] for _ in range(3)):,.0f}"


def read(path):
    for _ in api.read_lists(path):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", nargs="?", default=GOLD)
    gold = parser.parse_args().gold
    lists = [api.Candidates.of(each.prompt, each.texts) for each in api.read_gold(gold)]
    print(f"{len(lists):,} prompts, {sum(map(len, lists)):,} translations")
    header("format", "read, ms", "write, ms")
    row("gold", milliseconds(api.read_gold, gold), "")
    with tempfile.TemporaryDirectory() as folder:
        for extension in "txt", "jsonl", "compact", "csv", "xlsx":
            path = Path(folder, f"lists.{extension}")

            def write(path=path):
                path.unlink(missing_ok=True)
                api.write_lists(lists, path)

            written = milliseconds(write)
            row(f".{extension}", milliseconds(read, path), written)
        for name, lines in toolkit_files(lists).items():
            path = Path(folder, name)
            path.write_text("\n".join(lines), "utf-8")
            row(name, milliseconds(read, path), "")


if __name__ == "__main__":
    main()
