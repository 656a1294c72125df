"""Have an old release of fairseq write a tiny checkpoint here, with its own scores beside it.

Unpack the release's source or wheel, which need not be built, and run:

    PYTHONPATH=$PWD/fairseq-0.9.0 python tests/fairseq_releases/write.py
"""

import dataclasses
import functools
import io
import json
import os
from pathlib import Path

import numpy as np
import sentencepiece
import torch

from staple_core.nmt.fairseq_compat import _hashable_dataclass

np.float, np.int, dataclasses.dataclass = float, int, _hashable_dataclass

import fairseq  # noqa: E402
from fairseq import options, sequence_scorer, tasks, trainer  # noqa: E402
from fairseq.data import LanguagePairDataset  # noqa: E402

PAIRS = [("the cat eats", "o gato come"), ("the dog sleeps", "o cão dorme"), ("cats", "os gatos")]
release = fairseq.__version__
os.chdir(Path(__file__).parent)

if not Path("spm.model").exists():
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(text for pair in PAIRS for text in pair),
        model_writer=model,
        vocab_size=24,
        normalization_rule_name="identity",
    )
    Path("spm.model").write_bytes(model.getvalue())
split = sentencepiece.SentencePieceProcessor("spm.model").encode_as_pieces
for lang, texts in zip(("en", "pt"), zip(*PAIRS, strict=True), strict=True):
    pieces = dict.fromkeys(piece for text in texts for piece in split(text))
    Path(f"dict.{lang}.txt").write_text("".join(f"{piece} 1\n" for piece in pieces), "utf-8")

sizes = {"layers": 1, "embed-dim": 8, "ffn-embed-dim": 8, "attention-heads": 2}
arguments = ". -s en -t pt --arch transformer --optimizer adam --lr 0.05 --cpu"
arguments += " --no-save-optimizer-state"
for stack in ("encoder", "decoder"):
    arguments += "".join(f" --{stack}-{name} {size}" for name, size in sizes.items())
args = options.parse_args_and_arch(options.get_training_parser(), arguments.split())
args.max_tokens = 99
torch.manual_seed(0)
task = tasks.setup_task(args)
model = task.build_model(args)
sides = []
for words, texts in zip((task.src_dict, task.tgt_dict), zip(*PAIRS, strict=True), strict=True):
    encoded = [words.encode_line(" ".join(split(text))).long() for text in texts]
    sides += [encoded, list(map(len, encoded)), words]
data = LanguagePairDataset(*sides)
training = trainer.Trainer(args, task, model, task.build_criterion(args))
for _ in range(5):
    training.train_step([data.collater(list(data))])
if release.startswith("0.9"):  # As torch wrote files at the time.
    torch.save = functools.partial(torch.save, _use_new_zipfile_serialization=False)
training.save_checkpoint(f"{release}.pt", {"train_iterator": {"epoch": 1}, "val_loss": 1.0})

scorer = sequence_scorer.SequenceScorer(task.tgt_dict)
scores = (scorer.generate([model], data.collater([row]))[0][0]["positional_scores"] for row in data)
rows = [[*pair, float(each.sum())] for pair, each in zip(PAIRS, scores, strict=True)]
Path(f"{release}.json").write_text(json.dumps(rows) + "\n")
