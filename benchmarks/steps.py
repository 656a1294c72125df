"""Time each filter and expansion on 1,000-best lists, on one thread and with an empty cache.

Steps without a neural model are held against reading the lists; the others, on the first few
prompts, against plain loops over their library.
"""

import argparse
import gzip
import itertools
import os
import tempfile
from pathlib import Path

import numpy as np
from harness import SHARED, header, row, timed

import staple_core as staple

PROMPTS, SPLICED = 500, 32
PLAIN_STEPS = {
    "hu": ["moore-lewis:general={shared}/tatoeba/en_hu.tsv.gz", "unseen-ngrams", "numerals"],
    "pt": ["pronouns", "numerals"],
    "vi": ["pronouns", "numerals"],
    "ko": ["numerals"],
    "ja": ["kanji-grade", "hiragana", "pronouns", "numerals"],
}


def write_spliced_lists(bitext, file):
    """For languages with no model: each of 32 sentences' first half with each one's second."""
    with gzip.open(bitext, "rt", encoding="utf-8") as lines:
        pairs = [line.rstrip("\n").split("\t") for line in lines]
    generator, lists = np.random.default_rng(0), []
    for number in range(PROMPTS):
        chosen = [pairs[line] for line in generator.choice(len(pairs), SPLICED, replace=False)]
        halves = [(text, max(text.find(" ", len(text) // 2), len(text) // 2)) for _, text in chosen]
        texts = [a[:i] + b[j:] for (a, i), (b, j) in itertools.product(halves, halves)][:1000]
        logprob = -np.sort(generator.uniform(1, 12, len(texts)))
        prompt = staple.Prompt(str(number), chosen[0][0])
        lists.append(staple.Candidates.of(prompt, texts, logprob=logprob, length=[9] * len(texts)))
    staple.write_lists(lists, file)


def time_step(step, lists, context, warm_up=()):
    """The seconds to load the step, and to pass the lists through it."""
    loading, pipeline = timed(lambda: staple.Pipeline(staple.Chain.of(step), context))
    loading += timed(lambda: list(pipeline.select(warm_up)))[0]
    return loading, timed(lambda: sum(1 for _ in pipeline.select(lists)))[0]


def plain_steps(options, folder):
    header(
        "step", "lists", "candidates", "reading (s)", "loading (s)", "step (s)", "step / reading"
    )
    for lang, steps in PLAIN_STEPS.items():
        file = vars(options).get(lang) or folder / f"{lang}.jsonl"
        if file.parent == folder:
            write_spliced_lists(options.shared / f"tatoeba/en_{lang}.tsv.gz", file)
        reading, rows = timed(lambda file=file: sum(map(len, staple.read_lists(file))))
        lists = list(staple.read_lists(file))
        train = options.shared / f"staple/en_{lang}/train.gold.txt.gz"
        context = staple.Context(lang=lang, train=train if train.exists() else (), threads=1)
        for step in steps:
            loading, seconds = time_step(step.format(shared=options.shared), lists, context)
            figures = (f"{each:.2f}" for each in (reading, loading, seconds, seconds / reading))
            title = f"{lang}, spliced" if file.parent == folder else lang
            row(f"`{step.partition(':')[0]}`", title, f"{rows:,}", *figures)


def transformers_scorer(model):
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    tokenizer = transformers.MarianTokenizer.from_pretrained(model)
    network = transformers.MarianMTModel.from_pretrained(model).float().eval()

    @torch.inference_mode()
    def score(sources, targets):
        inputs = tokenizer(sources, text_target=targets, return_tensors="pt", padding=True)
        labels = inputs.pop("labels")
        starts = network.prepare_decoder_input_ids_from_labels(labels)
        logprobs = network(**inputs, decoder_input_ids=starts).logits.log_softmax(-1)
        chosen = logprobs.gather(-1, labels[..., None])[..., 0]
        return (chosen * (labels != tokenizer.pad_token_id)).sum(-1)

    return score


def stanza_pipeline(tagger, folder):
    import stanza

    (folder / "resources.json").write_text("{}")
    return stanza.Pipeline(
        "pt",
        dir=str(folder),
        processors="tokenize,pos",
        pos_model_path=str(tagger),
        tokenize_pretokenized=True,
        allow_unknown_language=True,
        download_method=None,
        logging_level="ERROR",
    )


def loop_rate(library, lists, size):
    """Candidates per second, in calls of `size` candidates."""
    calls = [
        (each.prompt.text, list(each.texts[start : start + size]))
        for each in lists
        for start in range(0, len(each), size)
    ]
    calls = calls[:: max(1, len(calls) // 100)]
    library(*calls[0])
    seconds, _ = timed(lambda: [library(*call) for call in calls])
    return sum(len(texts) for _, texts in calls) / seconds


def neural_steps(options, folder):
    models = [options.shared / "models" / name for name in ("en-hu-tuned", "hu-en-tuned")]
    forward, reverse = map(transformers_scorer, models)
    tag = stanza_pipeline(options.tagger, folder)
    (folder / "text.txt").write_text("O gato come o peixe.", "utf-8")
    jobs = [
        ("rescore:rows=all", "", options.hu, 100, lambda p, t: forward([p] * len(t), t)),
        ("dual-conditional", "", options.hu, 100, lambda p, t: reverse(t, [p] * len(t))),
        (
            "unseen-ngrams:over=morph",
            f",tagger={options.tagger},text={folder / 'text.txt'}",
            options.pt,
            1000,
            lambda _, texts: tag([text.split() for text in texts]),
        ),
    ]
    header("step", "candidates/s", "library, one by one", "library, batched")
    for step, more, file, batch, library in jobs:
        first, *lists = itertools.islice(staple.read_lists(file), options.neural_prompts + 1)
        context = staple.Context(*models, threads=1)
        _, seconds = time_step(step + more, lists, context, [first.keep(range(10))])
        ours = sum(map(len, lists)) / seconds
        theirs = (loop_rate(library, lists, size) for size in (1, batch))
        row(f"`{step}`", f"{ours:,.0f}", *(f"{rate:,.0f} ({ours / rate:.1f}x)" for rate in theirs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hu", type=Path, help="en-hu-tuned's 1,000-best lists for en_hu/dev")
    parser.add_argument("pt", type=Path, help="en-pt-general's 1,000-best lists for en_pt/dev")
    parser.add_argument("tagger", type=Path, help="what train_tagger.sh wrote")
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--neural-prompts", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(STAPLE_CACHE=folder, OMP_NUM_THREADS="1")
        plain_steps(options, Path(folder))
        neural_steps(options, Path(folder))


if __name__ == "__main__":
    main()
