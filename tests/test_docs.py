"""The examples of the README and of the core's pages run, and the docs' links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", ["README.md", "docs/chains.md", "docs/generation.md"])
def test_examples_run(page, staple, tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text("utf-8")
    commands = re.findall(r"^    staple (.*)", text.replace("\\\n", " "), re.MULTILINE)
    assert commands
    for command in commands:
        staple(*shlex.split(command))
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, {})
        assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
