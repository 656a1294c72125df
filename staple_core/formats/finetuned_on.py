"""The record, in a fine-tuned model's folder, of the prompts that it was trained on."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from staple_core.errors import StapleError
from staple_core.formats.output import open_output
from staple_core.prompt import Prompt

FILE_NAME = "finetuned_on.json"
FORMAT = 1


class _Record(msgspec.Struct):
    format: int
    prompts: list[str]


def hash_of(prompt: str | Prompt) -> str:
    """What stands for a prompt in the record: equal for two spellings of a sentence."""
    return hashlib.md5(Prompt.of(prompt).letters.encode(), usedforsecurity=False).hexdigest()


def read(model_folder: str | os.PathLike[str]) -> set[str]:
    """The hashes of the prompts that a model was fine-tuned on; none if it has no record."""
    path = Path(model_folder, FILE_NAME)
    if not path.is_file():
        return set()
    try:
        record = msgspec.json.decode(path.read_bytes(), type=_Record)
    except msgspec.DecodeError as error:
        raise StapleError(f"{path}: {error}") from None
    if record.format != FORMAT:
        raise StapleError(f"{path}: format {record.format} needs a newer release of staple")
    return set(record.prompts)


def write(model_folder: str | os.PathLike[str], hashes: Iterable[str]) -> None:
    with open_output(Path(model_folder, FILE_NAME)) as file:
        file.write(msgspec.json.encode(_Record(FORMAT, sorted(set(hashes)))) + b"\n")
