"""Every command of docs/experiments.md, on a made-up Marian file."""

import re
import shlex
from pathlib import Path

import attrs
from toy_lists import corpus, write_corpus

from staple_core import Gold, Prompt
from staple_core.cli import app

PAGE = (Path(__file__).parent.parent / "docs" / "experiments.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_page_runs_from_top_to_bottom(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    lists, (first, *others) = corpus()
    gold = Gold([attrs.evolve(first, prompt=Prompt("p0", "I have a cat.")), *others])
    write_corpus(tmp_path, [], gold)
    Path("gold.txt").rename("dev.gold.txt")
    Path("dev.prompts.txt").write_text("".join(f"{p.id}|{p.text}\n" for p in gold.prompts))
    Path("dev.nbest").write_text(
        "".join(
            f"{number} ||| {text} ||| F0= {logprob} ||| {logprob / length:.6f}\n"
            for number, each in enumerate(lists)
            for text, logprob, length in zip(each.texts, each.logprob, each.length, strict=True)
        )
    )
    commands = [shlex.split(line)[1:] for block in blocks("sh") for line in block.splitlines()]
    assert len(commands) > 10
    for arguments in commands:
        assert not app(arguments, standalone_mode=False)
        printed = capfd.readouterr().out
        written = "-o" in arguments and Path(arguments[arguments.index("-o") + 1]).read_text(
            "utf-8"
        )
        assert written or "weighted" in printed, arguments
    [example] = blocks("python")
    names = {}
    exec(example, names)
    assert names["cards"][1].change.difference > 0
