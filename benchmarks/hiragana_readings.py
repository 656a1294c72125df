"""How often a word's reading differs from UniDic's, for `hiragana` and for pykakasi alone.

Needs `pip install fugashi unidic-lite`.
"""

import argparse
import gzip
import re
from collections.abc import Iterator
from pathlib import Path

import fugashi
import jaconv
import pykakasi

from staple_plugins.hiragana.readings import readable_words

KANJI = "[一-鿿々]"
CONVENTIONS = re.compile("私|何|日本")
"""UniDic reads these as わたくし, なん and にっぽん wherever they stand."""


def unidic_pieces(tagger, text: str) -> dict[int, tuple[int, str]]:
    """The end and reading of each run of kanji and of each other character, by its start."""
    pieces, place = {}, 0
    for word in tagger(text):
        parts = re.findall(f"{KANJI}+|.", word.surface)
        pattern = "".join("(.+?)" if re.match(KANJI, p) else f"({re.escape(p)})" for p in parts)
        match = re.fullmatch(pattern, jaconv.kata2hira(word.feature.kana or word.surface))
        for part, reading in zip(parts, match.groups() if match else parts, strict=True):
            pieces[place] = (place + len(part), reading)
            place += len(part)
    return pieces


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    with gzip.open(
        parser.parse_args().data / "tatoeba/en_ja.tsv.gz", "rt", encoding="utf-8"
    ) as file:
        texts = list(dict.fromkeys(line.rstrip("\n").split("\t")[1] for line in file))
    # The corrections were written from the sentences at even places.
    texts = [text for text in texts[1::12] if " " not in text]
    tagger, kakasi = fugashi.Tagger(), pykakasi.kakasi()

    def uncorrected(text: str) -> Iterator[tuple[int, int, str]]:
        place = 0
        for piece in kakasi.convert(text):
            if re.match(KANJI, piece["orig"]) and text.startswith(piece["orig"], place):
                yield place, place + len(piece["orig"]), piece["hira"]
            place += len(piece["orig"])

    print(f"| reader, on {len(texts):,} sentences | words read | unlike UniDic |\n|---|--:|--:|")
    for name, read in {"pykakasi": uncorrected, "`hiragana`": readable_words}.items():
        differs = []
        for text in texts:
            pieces = unidic_pieces(tagger, text)
            for start, end, reading in read(text):
                place, theirs = start, ""
                while place < end and place in pieces:
                    place, more = pieces[place]
                    theirs += more
                if not CONVENTIONS.search(text, start, end):
                    differs.append((place, theirs) != (end, reading))
        print(f"| {name} | {len(differs):,} | {sum(differs) / len(differs):.1%} |")


if __name__ == "__main__":
    main()
