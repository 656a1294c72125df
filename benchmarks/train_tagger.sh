#!/bin/sh
# Trains a small Portuguese tagger for Stanza on Universal Dependencies, in a few minutes.
# Usage: benchmarks/train_tagger.sh TAGGER.pt [UD_FOLDER]
set -eu
ud=${2:-../shared/ud}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
gzip -dc "$ud"/pt_bosque-ud-dev.conllu.gz "$ud"/pt_bosque-ud-test.conllu.gz \
    "$ud"/pt_porttinari-ud-test.conllu.gz >"$work/train.conllu"
gzip -dc "$ud"/pt_porttinari-ud-dev.conllu.gz |
    awk -v RS= -v ORS='\n\n' 'NR <= 208' >"$work/dev.conllu"
python -m stanza.models.tagger --no_pretrain --cpu --lang pt --shorthand pt_small \
    --train_file "$work/train.conllu" --eval_file "$work/dev.conllu" \
    --save_dir "$work" --save_name pt.pt --max_steps 600 --eval_interval 200 --batch_size 32 \
    --hidden_dim 64 --num_layers 1 --char_hidden_dim 64 --char_emb_dim 32 --word_emb_dim 48 \
    --transformed_dim 48 --deep_biaff_hidden_dim 64 --composite_deep_biaff_hidden_dim 32 \
    --tag_emb_dim 16 --dropout 0.2 --word_dropout 0.1 --lr 0.01 --augment_nopunct 0.5
mv "$work/pt.pt" "$1"
