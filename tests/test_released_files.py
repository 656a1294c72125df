"""What each release wrote still opens, and a chain that it fitted gives the answers it gave then.

An archive in released/ has the demo's 25-best lists, a chain with every step of `best` that needs
no model, what that chain selected, and a fine-tuned model's record. Never rewrite one.
"""

import json
import shutil
from pathlib import Path

import pytest

import staple_core as api
from staple_core.formats import finetuned_on

ARCHIVES = sorted(Path(__file__).with_name("released").glob("*.zip"))


def test_this_release_has_an_archive():
    from staple_core.version import VERSION

    assert VERSION in [archive.stem for archive in ARCHIVES]


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.stem)
def test_stored_files_open_and_give_the_same_answers(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    expected = json.loads((tmp_path / "confidences.json").read_text("utf-8"))
    lists, chain = api.read_lists(tmp_path / "lists.jsonl"), api.load_chain(tmp_path / "chain.toml")
    for each in api.select(lists, chain):
        found = dict(zip(each.texts, each["confidence"], strict=True))
        assert found == pytest.approx(expected.pop(each.prompt.id), abs=1e-4)
    assert not expected
    assert finetuned_on.read(tmp_path) == {finetuned_on.hash_of("I have a car.")}
