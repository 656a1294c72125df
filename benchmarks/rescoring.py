"""Rescoring 1,000-best lists through the Python API, beside CTranslate2's `score_batch` in int8."""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
from ctranslate2_peer import convert, open_model
from harness import SHARED, header, row

import staple_core as api


def compare(job: str, model: Path, sources: list, targets: list, threads: int) -> None:
    ours = api.Context(models=model, threads=threads).forward()
    ours.score(sources[:1], targets[:1])
    with tempfile.TemporaryDirectory() as folder:
        theirs, source, target = open_model(convert(model, Path(folder, "model")), threads)
    start = time.perf_counter()
    our_scores = np.concatenate([scores.logprob for scores in ours.score(sources, targets)])
    middle = time.perf_counter()
    pieces = source.encode(sources, out_type=str)
    results = theirs.score_batch(
        [[*each, "</s>"] for each, group in zip(pieces, targets, strict=True) for _ in group],
        target.encode([text for group in targets for text in group], out_type=str),
        max_batch_size=32,
    )
    their_scores = np.array([sum(result.log_probs) for result in results])
    seconds = middle - start, time.perf_counter() - middle
    times = [f"{each:.1f} s" for each in seconds]
    difference = np.abs(our_scores - their_scores).mean()
    row(job, f"{len(results):,}", *times, f"{seconds[1] / seconds[0]:.1f}x", f"{difference:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path, help="1,000-best lists of en-hu-tuned")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    lists = list(itertools.islice(api.read_lists(options.lists), 20))
    models = options.data / "models"
    header("direction", "candidates", "staple", "CTranslate2", "ratio", "mean difference, nats")
    sources, targets = [each.prompt.text for each in lists], [each.texts for each in lists]
    compare("forward", models / "en-hu-tuned", sources, targets, options.threads)
    sources = [text for each in lists for text in each.texts]
    targets = [[each.prompt.text] for each in lists for _ in each.texts]
    compare("reverse", models / "hu-en-tuned", sources, targets, options.threads)


if __name__ == "__main__":
    main()
