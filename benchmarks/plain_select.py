"""`staple select LISTS -s threshold:delta=DELTA -o OUTPUT`, written in plain Python."""

import json
import math
import sys
import unicodedata

PUNCTUATION = {code: None for code in range(0x20000) if unicodedata.category(chr(code))[0] == "P"}


def main(lists: str, delta: str, output: str) -> None:
    with open(lists, encoding="utf-8") as lines, open(output, "w", encoding="utf-8") as file:
        for line in map(json.loads, lines):
            merged = {}
            for text, logprob in zip(line["text"], line["logprob"], strict=True):
                key = text.strip().lower().translate(PUNCTUATION)
                if key in merged:
                    best, total = merged[key]
                    merged[key] = best, total + math.log1p(math.exp(logprob - total))
                else:
                    merged[key] = text, logprob
            ranked = sorted(merged.values(), key=lambda pair: -pair[1])
            kept = [text for text, logprob in ranked if ranked[0][1] - logprob <= float(delta)]
            print(f"{line['id']}|{line['source']}", *kept, "", sep="\n", file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
