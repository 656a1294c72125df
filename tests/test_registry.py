"""Discovery of installed plugins, through the real command and real package metadata."""

import os
import pickle
import subprocess
import sys

import pytest
from max_words_plugin import MAX_WORDS

from staple_core import Chain, Registry, StapleError

HEAVY = "open('imported', 'w').close()\nprint('chatter')\n"
SELECT = ("select", "pred.txt", "-s")


@pytest.fixture
def install(tmp_path, monkeypatch):
    site = tmp_path / "site"
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("STAPLE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "pred.txt").write_text("p1|Thanks.\nMuito obrigado.\nValeu.\n")
    (tmp_path / "gold.txt").write_text("p1|Thanks.\nValeu.|1\n")

    def install(package, source):
        module = package.replace("-", "_")
        metadata = site / f"{module}-1.0.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n"
        )
        (metadata / "entry_points.txt").write_text(f"[staple]\nplugin = {module}\n")
        (site / f"{module}.py").write_text(source)
        return site / f"{module}.py"

    return install


@pytest.mark.parametrize("cache", ["writable", "unwritable"])
def test_a_heavy_plugin_is_imported_only_by_commands_that_use_it(staple, install, tmp_path, cache):
    install("heavy", HEAVY + MAX_WORDS)
    if cache == "unwritable":
        (tmp_path / "cache").touch()
    for _ in ("before it is indexed", "after"):
        staple("score", "pred.txt", "--gold", "gold.txt")
        staple(*SELECT, "top-k")
        assert not (tmp_path / "imported").exists()
        assert staple(*SELECT, "max-words:limit=1").stdout == "p1|Thanks.\nValeu.\n\n"
        (tmp_path / "imported").unlink()


def test_the_index_spares_the_scan_and_unused_built_in_steps(install):
    code = (
        "import sys, staple_core; staple_core.Registry().step('top-k');"
        "print({'importlib.metadata._adapters', 'staple_plugins.rescore'} & sys.modules.keys())"
    )
    cold, warm = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(2))
    assert b"rescore" in cold
    assert b"rescore" not in warm


def test_the_index_follows_edits_removals_and_damage(staple, install, tmp_path):
    file = install("mine", MAX_WORDS)
    staple(*SELECT, "max-words")
    file.write_text(MAX_WORDS.replace('"max-words"', '"few" + "-words"'))
    staple(*SELECT, "few-words")
    for index in (tmp_path / "cache").glob("plugins-*.json"):
        index.write_text("[1, 2")
    staple(*SELECT, "few-words")
    os.rename(tmp_path / "site/mine-1.0.dist-info", tmp_path / "site/gone")
    assert "unknown step 'few-words'" in staple.error(*SELECT, "few-words")


@pytest.mark.parametrize(
    ("fault", "reason"), [("import no_such_thing", "no_such_thing"), ("exit('bye')", "bye")]
)
def test_a_broken_plugin_breaks_nothing_else(staple, install, fault, reason):
    install("broken-one", f"{fault}\n{MAX_WORDS}\n'top-k'")
    staple("--help")
    staple(*SELECT, "top-k")
    listing = staple("plugins").stdout
    assert "broken-one (broken_one) failed to load" in listing and reason in listing
    assert "broken-one" in staple.error(*SELECT, "max-words")


def test_a_shared_name_is_an_error_only_where_it_is_used(staple, install):
    staple_first = staple(*SELECT, "top-k")
    install("rival", MAX_WORDS.replace("max-words", "top-k"))
    assert staple_first.stdout == staple(*SELECT, "threshold").stdout
    assert "rival and staple both offer a step 'top-k'" in staple.error(*SELECT, "top-k")
    assert "rival and staple both offer" in staple("plugins").stdout


def test_a_step_that_raises_is_named_with_its_package_and_prompt(staple, install):
    install("faulty", MAX_WORDS.replace("self.limit for", "1 / 0 for"))
    message = staple.error(*SELECT, "max-words")
    assert all(part in message for part in ("max-words", "faulty", "p1", "ZeroDivisionError"))


def test_a_single_file_is_loaded_and_described(staple, install, tmp_path):
    (tmp_path / "mine.py").write_text(MAX_WORDS)
    assert "Muito" not in staple(*SELECT, "max-words:limit=1", "--plugin", "mine.py").stdout
    assert "Most words to allow." in staple("plugins", "max-words", "--plugin", "mine.py").stdout
    listed = staple.json("plugins", "--plugin", "mine.py")["plugins"]
    assert {"max-words", "threshold", "paper", "weighted-f1"} <= {each["name"] for each in listed}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("@attrs.frozen", "", "needs @attrs.frozen"),
        ("@hookimpl", "", "no function marked @hookimpl"),
        ("staple_steps", "staple_step", "unknown hook 'staple_step'"),
        ("[MaxWords]", "[MaxWords()]", "returns classes"),
        ('name = "max-words"', "", "needs a name"),
        ("import attrs", "import attrs(", "SyntaxError"),
    ],
)
def test_an_authors_slip_is_named(tmp_path, old, new, message):
    (tmp_path / "mine.py").write_text(MAX_WORDS.replace(old, new))
    with pytest.raises(StapleError, match=f"mine.py: .*{message}"):
        Registry([tmp_path / "mine.py"]).step("max-words")


def test_a_files_steps_reach_another_process(tmp_path):
    (tmp_path / "mine.py").write_text(MAX_WORDS)
    registry = Registry([tmp_path / "mine.py"])
    step = Chain.of("max-words:limit=5", registry=registry)["max-words"].step
    Registry([tmp_path / "mine.py"]).step("max-words")
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)[1])"
    sent = pickle.dumps((registry, step))
    assert b"MaxWords(limit=5)" in subprocess.check_output([sys.executable, "-c", code], input=sent)
