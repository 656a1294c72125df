#!/bin/sh
# Every timing in the docs, as Markdown tables. It takes about 40 minutes on two cores, which
# should have nothing else to do, and needs the data in ../shared and `make fairseq`.
set -eu
cd "$(dirname "$0")/.."
data=../shared
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
staple generate $data/staple/en_hu/dev.prompts.txt -m $data/models/en-hu-tuned -o "$work/hu.jsonl"
staple generate $data/staple/en_pt/dev.prompts.txt -m $data/models/en-pt-general -o "$work/pt.jsonl"
sh benchmarks/train_tagger.sh "$work/tagger.pt"

python benchmarks/generation.py
python benchmarks/real_sizes.py
python benchmarks/rescoring.py "$work/hu.jsonl"
python benchmarks/selection.py "$work/hu.jsonl"
python benchmarks/tuning.py "$work/hu.jsonl"
python benchmarks/steps.py "$work/hu.jsonl" "$work/pt.jsonl" "$work/tagger.pt"
python benchmarks/best_speed.py "$work/hu.jsonl"
python benchmarks/commands.py
python benchmarks/formats.py
python benchmarks/scale.py
python benchmarks/training.py
