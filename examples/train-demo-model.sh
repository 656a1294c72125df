#!/bin/sh
# Train a model for the demo's job, English to Portuguese, in 25 minutes on two cores.
#
#   examples/train-demo-model.sh en_pt.tsv.gz en-pt-mine
#
# The bitext has lines of `English<TAB>Portuguese`, such as Tatoeba's (tatoeba.org contributors,
# CC BY 2.0 FR). Further arguments go to `staple train`. Repeat the command to resume a killed run.
set -eu
bitext=${1:?give a bitext and a new folder}
model=${2:?give a new folder for the model}
shift 2

staple train "$bitext" -o "$model" "$@"
echo "Where is the nearest station?" | staple run - -m "$model"
