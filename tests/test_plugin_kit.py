"""What a plugin's author does: start a package, test it, build it, install it and use it."""

import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from staple_core import Registry, write_lists
from staple_core.authoring.reference import reference
from staple_core.testing import sample_gold, sample_lists

ROOT = Path(__file__).parent.parent


def run(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build(project, wheels):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", wheels, cwd=project)


def link_requirements(package, site):
    """Put what a package requires into `site` from this environment, so no index is needed."""
    for requirement in map(Requirement, package.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            needed = importlib.metadata.distribution(requirement.name)
            for top in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
                if not (site / top).exists():
                    (site / top).symlink_to(needed.locate_file(top))
            link_requirements(needed, site)


class Fresh:
    """A new environment with staple's wheel and what that requires, and nothing else."""

    def __init__(self, folder):
        self.folder = folder
        venv.create(folder / "env", symlinks=True)
        self.install(ROOT, "--no-deps")
        (site,) = folder.glob("env/lib/*/site-packages")
        (staple,) = site.glob("staple-*.dist-info")
        link_requirements(importlib.metadata.Distribution.at(staple), site)
        write_lists(sample_lists(), folder / "lists.jsonl")
        blocks = (
            [f"{each.prompt.id}|{each.prompt.text}", *each.texts, "\n"] for each in sample_gold()
        )
        (folder / "gold.txt").write_text("".join(map("\n".join, blocks)), "utf-8")

    def install(self, project, *options):
        wheels = self.folder / "wheels" / project.name
        build(project, wheels)
        pip = [sys.executable, "-m", "pip", "--python", self.folder / "env/bin/python"]
        run(*pip, "install", "--no-index", "--no-compile", *options, *wheels.glob("*.whl"))

    def __call__(self, command):
        program, *arguments = command.split()
        return run(self.folder / "env/bin" / program, *arguments, cwd=self.folder)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return Fresh(tmp_path_factory.mktemp("fresh"))


def test_the_example_package_works_where_there_is_no_torch(fresh, examples):
    fresh.install(examples / "staple-length-ratio")
    (site,) = fresh.folder.glob("env/lib/*/site-packages")
    assert not (site / "torch").exists()
    assert (site / "staple_core/py.typed").exists()

    listing = fresh("staple plugins")
    assert re.search(r"step +length-ratio +staple-length-ratio", listing)
    assert "failed to load" not in listing
    assert "How many times off" in fresh("staple plugins length-ratio")
    selected = fresh("staple select lists.jsonl -s length-ratio:factor=1.5")
    assert "Você tem meu livro?" in selected and "Tem livro?" not in selected

    experiment = "lists.jsonl --gold gold.txt -c balanced --folds 4"
    fresh(f"staple tune {experiment} -o chain.toml")
    assert "[step.state]" in (fresh.folder / "chain.toml").read_text()
    scores = [
        json.loads(fresh(f"staple select lists.jsonl --gold gold.txt --json {chain}"))
        for chain in ("-c chain.toml", "-s top-k:k=1")
    ]
    assert scores[0]["weighted_macro_f1"] > scores[1]["weighted_macro_f1"]
    assert "length-ratio" in fresh(f"staple ablate {experiment}")


def test_the_example_package_passes_its_own_tests(examples, tmp_path):
    copy = shutil.copytree(examples / "staple-length-ratio", tmp_path / "copy")
    assert "3 passed" in run(sys.executable, "-m", "pytest", cwd=copy)


def test_a_new_package_passes_its_tests_and_installs(fresh):
    fresh("staple plugins --new few-words")
    assert "2 passed" in run(sys.executable, "-m", "pytest", cwd=fresh.folder / "few-words")
    fresh.install(fresh.folder / "few-words")
    selected = fresh("staple select lists.jsonl -s few-words:extra=0")
    assert "A criança dorme." in selected and "dormindo e dormindo" not in selected


@pytest.mark.parametrize(
    ("name", "message"),
    [("mine", "exists already"), ("top-k", "has a step"), ("a b", "cannot name"), ("core", "part")],
)
def test_a_new_package_overwrites_and_shadows_nothing(staple, tmp_path, name, message):
    (tmp_path / "mine").mkdir()
    assert message in staple.error("plugins", "--new", name)
    assert [path.name for path in tmp_path.rglob("*")] == ["mine"]


def test_the_tutorials_steps_work(tmp_path):
    from staple_core.testing import check_step

    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text("utf-8"), re.S)
    source = "\n".join(block for block in blocks if "check_step" not in block)
    steps = re.findall(r"^class (\w+)\((?:Step|Cut)\)", source, re.M)
    assert len(steps) >= 3
    hook = f"@hookimpl\ndef staple_steps():\n    return [{', '.join(steps)}]\n"
    (tmp_path / "tutorial.py").write_text(f"{source}\n{hook}", "utf-8")
    offers = Registry([tmp_path / "tutorial.py"]).offers("step")
    ours = [offer.value for offer in offers if offer.package.endswith("tutorial.py")]
    assert len(ours) == len(steps)
    for step in ours:
        check_step(step)


def test_the_reference_is_current():
    written = (ROOT / "docs/reference.md").read_text("utf-8")
    assert written == reference(Registry()) + "\n", "staple plugins --reference > docs/reference.md"
