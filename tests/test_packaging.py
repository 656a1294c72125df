"""A wheel, and an install from git, run the main job from outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(origin, tmp_path, demo_model):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    alone = ["--no-deps", "--no-build-isolation"]
    if origin == "wheel":
        subprocess.run([*pip, "wheel", *alone, "--wheel-dir", tmp_path, ROOT], check=True)
        [package] = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    site = tmp_path / "site"
    subprocess.run([*pip, "install", *alone, "--target", site, package], check=True)
    (tmp_path / "prompts.txt").write_text("I have two children.\n")

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, encoding="utf-8")

    where = "import staple_core as a, staple_plugins as b; print(a.__file__, b.__file__)"
    assert python("-c", where).count(str(site)) == 2
    assert "\ntenho dois filhos.\n" in python(
        site / "bin" / "staple", "run", "prompts.txt", "-m", demo_model
    )
