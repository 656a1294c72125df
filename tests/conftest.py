import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["STAPLE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and models beside the checkout; tests that use it skip without it."""
    folder = ROOT.parent / "shared"
    if not (folder / "staple").is_dir():
        pytest.skip("needs the STAPLE data")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def demo_model(examples):
    return examples / "en-pt-tatoeba"


class Staple:
    """Runs the real command in a folder."""

    def __init__(self, folder):
        self.folder = folder

    def attempt(self, *arguments, **options):
        command = [sys.executable, "-m", "staple_core", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, encoding="utf-8", **options
        )

    def __call__(self, *arguments, **options):
        result = self.attempt(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def error(self, *arguments, **options):
        """The one line that a failing command ends with."""
        result = self.attempt(*arguments, **options)
        assert result.returncode != 0
        assert "Traceback" not in result.stderr, result.stderr
        last = result.stderr.splitlines()[-1]
        assert last.startswith("error: "), result.stderr
        return last


@pytest.fixture
def staple(tmp_path):
    return Staple(tmp_path)
