PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
# The tested release. Installed first, as an open range may pull several GB of CUDA libraries.
TORCH := torch==2.13.0

.PHONY: setup demo test lint fairseq oracles bench

setup: .venv/all.done

demo: .venv/nmt.done
	$(BIN)/staple run examples/demo.prompts.txt -m examples/en-pt-tatoeba --gold examples/demo.gold.txt

test: setup
	$(BIN)/python -m pytest -q

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

fairseq: .venv/fairseq.done

oracles: fairseq
	sh tests/build_lmplz.sh $(BIN)

bench: fairseq
	PATH="$(CURDIR)/$(BIN):$$PATH" sh benchmarks/all.sh

.venv/nmt.done: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) $(TORCH)
	$(PIP) --editable ".[nmt]"
	$(BIN)/python -m compileall -q staple_core plugins
	touch $@

.venv/all.done: .venv/nmt.done
	$(PIP) --editable ".[nmt,lm,tagger,ja,dask,dev]"
	touch $@

.venv/fairseq.done: scripts/install-fairseq.sh | .venv/all.done
	sh scripts/install-fairseq.sh $(BIN)/python
	touch $@
