"""What each filter and expansion adds to a tuned cut: the table in docs/filters.md."""

import argparse
import sys
from pathlib import Path

from harness import SHARED, header, row

import staple_core as staple

LANGUAGES = ("hu", "pt", "vi", "ko")
WITH_LISTS = ("hu", "pt")
GENERAL = "general={shared}/tatoeba/en_{lang}.tsv.gz"
UNSEEN = "unseen-ngrams:n=auto,edges=auto,allow=auto"
TAGGED = UNSEEN + ",tagger={tagger},over="
BOTH_TEXTS = "text={shared}/staple/en_{lang}/train.gold.txt.gz+{shared}/tatoeba/en_{lang}.tsv.gz"

# Each row's title, the steps before its last cut, and the languages that there is data for.
ROWS = [
    ("the tuned cut alone", [], LANGUAGES),
    ("`length-norm` (the paper)", ["length-norm"], WITH_LISTS),
    ("`dual-conditional`", ["dual-conditional"], ["hu"]),
    ("`dual-conditional:form=disagreement`", ["dual-conditional:form=disagreement"], ["hu"]),
    ("`dual-conditional:form=sum`", ["dual-conditional:form=sum,weight=auto"], ["hu"]),
    ("`moore-lewis`, untuned", [f"moore-lewis:{GENERAL}"], WITH_LISTS),
    ("`moore-lewis`", [f"moore-lewis:{GENERAL},threshold=auto,min_words=auto"], WITH_LISTS),
    ("`unseen-ngrams`, untuned", ["unseen-ngrams"], WITH_LISTS),
    ("`unseen-ngrams`", [UNSEEN], WITH_LISTS),
    ("`unseen-ngrams`, with Tatoeba too", [f"{UNSEEN},{BOTH_TEXTS}"], WITH_LISTS),
    *(
        (f"`unseen-ngrams:over={over}`", [TAGGED + over], ["pt"])
        for over in ("pos", "morph", "mixed")
    ),
    ("`pronouns`", ["pronouns:penalty=auto"], ["pt", "vi"]),
    ("`pronouns`, `rescore`", ["pronouns", "rescore"], ["pt"]),
    ("`numerals`", ["numerals:penalty=auto"], LANGUAGES),
    ("`numerals`, `rescore`", ["numerals", "rescore"], WITH_LISTS),
]


def column(lang, options):
    """The cell of each row, by its title."""
    data, models = options.shared / f"staple/en_{lang}", options.shared / "models"
    gold = staple.read_gold(data / "dev.gold.txt.gz")
    context = staple.Context(
        models={"hu": models / "en-hu-tuned", "pt": models / "en-pt-general"}.get(lang, ()),
        reverse_model=models / "hu-en-tuned" if lang == "hu" else None,
        lang=lang,
        train=data / "train.gold.txt.gz",
        threads=options.threads,
    )
    lists = staple.read_lists(vars(options).get(lang) or data / "dev.aws.pred.txt")
    lists = list(staple.select(lists, staple.Chain.of(f"top-k:k={options.top}")))
    cut = "threshold:delta=auto" if lang in WITH_LISTS else "top-k:k=auto"
    cells, baseline = {}, None
    for title, steps, languages in ROWS:
        if lang in languages:
            steps = [step.format(lang=lang, **vars(options)) for step in steps]
            tuning = staple.tune(lists, staple.Chain.of(*steps, cut), gold, context)
            scores = list(tuning.per_prompt.values())
            cells[title] = f"{tuning.figures['weighted_macro_f1']:.1f}"
            if baseline is not None:
                change = staple.paired_bootstrap(scores, baseline)
                cells[title] += f" ({change.difference:+z.1f}{'*' * (change.p_value < 0.05)})"
            baseline = baseline or scores
            print(lang, cells[title], tuning.chain, file=sys.stderr, flush=True)
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hu", type=Path, help="en-hu-tuned's lists for en_hu/dev")
    parser.add_argument("pt", type=Path, help="en-pt-general's lists for en_pt/dev")
    parser.add_argument("tagger", type=Path, help="what train_tagger.sh wrote")
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--top", type=int, default=100, help="candidates per prompt to start from")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    options = parser.parse_args()
    columns = [column(lang, options) for lang in options.languages]
    header("before the cut", *options.languages)
    for title, _, _ in ROWS:
        row(title, *(cells.get(title, "") for cells in columns))


if __name__ == "__main__":
    main()
