"""Each expansion's precision: of the variants made from correct translations, how many are correct.

python benchmarks/expansions.py [--data ../shared] [--split dev] [--wrong N]
"""

import argparse
from pathlib import Path

from staple_core import Candidates, Chain, Context, Gold, Pipeline, key_of, read_gold

STEPS = {
    "pt": ["pronouns", *(f"pronouns:strategies={name}" for name in ("voce", "tu", "voces", "vos"))],
    "vi": [
        "pronouns",
        *(f"pronouns:strategies={name}" for name in ("we", "he", "she", "they", "top-she")),
        *(f"pronouns:strategies=swap-he-{rank}" for rank in (1, 2, 3)),
    ],
}
NUMERALS = ["numerals:to=digits", "numerals:to=words"]
PARENTS = 20
"""Each prompt's most used translations, so that prompts with hundreds do not decide the figure."""


def variants(step: str, lang: str, gold: Gold) -> list[tuple[str, str, str, bool]]:
    """Prompt, parent, variant and whether it is correct, for each parent expanded by itself."""
    lists = []
    for references in gold:
        by_weight = sorted(zip(references.weights.values(), references.texts, strict=True))
        lists += [Candidates.of(references.prompt, [text]) for _, text in by_weight[-PARENTS:]]
    found = []
    for expanded in Pipeline(Chain.of(step), Context(lang=lang), ["score"]).select(lists):
        accepted = gold.get(expanded.prompt).weights
        parent, *added = expanded.texts
        found += [(expanded.prompt.text, parent, text, key_of(text) in accepted) for text in added]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--split", choices=["train", "dev"], default="dev")
    parser.add_argument("--wrong", type=int, default=0, help="Also list this many wrong variants.")
    options = parser.parse_args()
    print("| language | step | prompts | variants | precision |\n|---|---|--:|--:|--:|")
    for lang in ("pt", "vi", "hu", "ko"):
        gold = read_gold(options.data / f"staple/en_{lang}/{options.split}.gold.txt.gz")
        for step in [*STEPS.get(lang, ()), *NUMERALS]:
            found = variants(step, lang, gold)
            precision = f"{sum(row[-1] for row in found) / len(found):.1%}" if found else "–"
            prompts = len({row[0] for row in found})
            print(f"| {lang} | `{step}` | {prompts} | {len(found):,} | {precision} |")
            wrong = {prompt: (parent, text) for prompt, parent, text, right in found if not right}
            for prompt, (parent, text) in list(wrong.items())[: options.wrong]:
                print(f"    {prompt} {parent} → {text}")


if __name__ == "__main__":
    main()
