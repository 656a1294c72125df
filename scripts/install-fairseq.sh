#!/bin/sh
# Install fairseq for the given Python, leaving its torch and NumPy as they are.
# fairseq 0.12.2 pins an omegaconf whose metadata today's installers refuse, so its
# dependencies are named here instead. It compiles extensions, and so needs a C++ compiler.
set -eu
python=${1:-python}
"$python" -m pip install "hydra-core>=1.3,<1.4" "omegaconf>=2.3,<2.4" bitarray cffi cython regex \
    sacrebleu tqdm
"$python" -m pip install --no-deps fairseq==0.12.2
