#!/bin/sh
# Builds KenLM's estimator, the oracle for ours, from kenlm's source distribution.
# Usage: tests/build_lmplz.sh [BIN]. BIN holds pip, and gets lmplz; .venv/bin by default.
# Needs cmake, a C++ compiler, zlib and Boost (program-options, system, thread, test).
set -eu
bin=${1:-.venv/bin}
[ -x "$bin/lmplz" ] && exit 0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$bin/pip" download --quiet --no-deps --no-binary kenlm --dest "$work" kenlm==0.3.0
tar -xzf "$work"/kenlm-*.tar.gz -C "$work" --strip-components 1
# Unoptimised: it compiles much faster, and the tests give it little text.
cmake -S "$work" -B "$work/build" -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-w >/dev/null
cmake --build "$work/build" --target lmplz --parallel "${JOBS:-1}" >/dev/null
cp "$work/build/bin/lmplz" "$bin/lmplz"
