"""Chains through the command line: declaring, running, tracing, and failing well."""

import json
import os
import subprocess
import sys

import pytest
from max_words_plugin import MAX_WORDS

LINE = {
    "id": "p1",
    "source": "good morning",
    "text": ["bom dia", "boa manhã", "um muito bom dia para si"],
    "logprob": [-1.0, -1.3, -3.0],
    "length": [3, 3, 12],
}


@pytest.fixture(autouse=True)
def _files(tmp_path):
    files = {
        "lists.jsonl": json.dumps(LINE),
        "gold.txt": "p1|good morning\nbom dia|0.75\nolá|0.25\n",
        "ranked.txt": "p1|good morning\nolá\nbom dia\n",
        "other.txt": "p2|good night\nboa noite|1\n",
        "clash.txt": "p1|good night\nboa noite|1\n",
        "broken.jsonl": json.dumps(LINE) + "\n{",
        "plugin.py": MAX_WORDS,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("chain", "rows"),
    [
        ("-s threshold:delta=0.3", [0, 1]),
        ("-s top-k:k=1,by=length", [2]),
        ("-s length-norm -s top-k:k=2", [2, 0]),
        ("-c paper --set threshold.delta=0", [2]),
        ("-c paper --without length-norm", [0, 1]),
        ("-s top-k:k=2 -s top-k:k=2 --set top-k.2.k=1", [0]),
        ("--plugin plugin.py -s max-words:limit=2", [0, 1]),
    ],
)
def test_chains(staple, chain, rows):
    lines = staple("select", "lists.jsonl", *chain.split()).stdout.splitlines()
    assert lines == ["p1|good morning", *(LINE["text"][row] for row in rows), ""]


def test_figures_and_trace(staple):
    figures = staple.json("select", "lists.jsonl", "-s", "top-k:k=2", "--gold", "gold.txt")
    assert figures["weighted_macro_f1"] == pytest.approx(60)
    assert [(step["id"], step["dropped"], step["kept"]) for step in figures["steps"]] == [
        ("top-k", 1, 2)
    ]


def test_pooled_lists_keep_all_columns_and_get_a_default_chain(staple, tmp_path):
    result = staple("select", "lists.jsonl", "aws=ranked.txt", "-o", "out.jsonl")
    line = json.loads((tmp_path / "out.jsonl").read_text("utf-8"))
    assert "default" in result.stderr and line["text"][0] == "bom dia"
    assert line["aws.rank"][0] == 2 and None in line["logprob"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lists.jsonl -s treshold", "did you mean 'threshold'"),
        ("lists.jsonl -s threshold:detla=1", "did you mean 'delta'"),
        ("lists.jsonl -s top-k:k=many", "k must be a whole number"),
        ("lists.jsonl -s top-k:k=0", "at least 1"),
        ("lists.jsonl -s threshold:delta=auto", "staple tune"),
        ("ranked.txt -c paper", "needs the column 'logprob'"),
        ("gold.txt", "gold.txt:2"),
        ("broken.jsonl", "broken.jsonl:2"),
        ("missing.jsonl", "missing.jsonl"),
        ("lists.jsonl --gold other.txt", "no prompt id in common"),
        ("lists.jsonl --gold clash.txt", "two prompts"),
        ("lists.jsonl --frobnicate", "--frobnicate"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_output_alone(staple, tmp_path, arguments, message):
    (tmp_path / "out.txt").write_text("before")
    files = set(tmp_path.iterdir())
    assert message in staple.error("select", *arguments.split(), "-o", "out.txt")
    assert (tmp_path / "out.txt").read_text() == "before" and set(tmp_path.iterdir()) == files


def test_an_input_is_never_overwritten(staple):
    assert "is an input" in staple.error("select", "lists.jsonl", "-o", "./lists.jsonl")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux")
def test_a_full_disk(staple):
    assert "no space left" in staple.error("select", "lists.jsonl", "-o", "/dev/full")


@pytest.mark.parametrize(
    "command", ["--help", "score ranked.txt --gold gold.txt", "select ranked.txt"]
)
def test_light_commands_import_nothing_heavy(tmp_path, command):
    python = [sys.executable, "-X", "importtime", "-m", "staple_core"]
    result = subprocess.run(
        [*python, *command.split()], cwd=tmp_path, capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "click" in imported
    assert not imported & {"torch", "numba", "onnxruntime", "lightgbm", "transformers"}
