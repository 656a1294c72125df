"""The dictionaries and SentencePiece models that go with a fairseq checkpoint."""

import re
from collections.abc import Sequence
from pathlib import Path

from staple_core.context import Context
from staple_core.errors import StapleError
from staple_core.formats.source import Source
from staple_core.nmt.loaders.fairseq_file import FairseqFile
from staple_core.nmt.loaders.tags import choose_tag, tags_for
from staple_core.nmt.tokenizer import Tokenizer, Vocabulary, sentencepiece_splitter

_SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")
START, PAD, END, UNKNOWN = range(4)
_FILLER = re.compile(r"madeupword\d+")
_SIDE_NAMES = ({"source", "src"}, {"target", "tgt", "trg"})


def load_tokenizer(file: FairseqFile, context: Context) -> Tokenizer:
    if file.settings["task"] != "translation":
        raise StapleError(
            f"{file.path} was trained for fairseq's task {file.settings['task']}, and only "
            "`translation` is read; for M2M-100, NLLB or mBART, use Hugging Face's copy"
        )
    choose_tag(str(file.path), (), context.lang, context.target_tag)
    dictionaries = _dictionaries(file, context)
    splitters = _splitters(file.path, dictionaries)
    source, target = (
        _vocabulary(file, *side)
        for side in zip(("encoder", "decoder"), dictionaries, splitters, strict=True)
    )
    fillers = [token for piece, token in target.ids.items() if _FILLER.fullmatch(piece)]
    return Tokenizer(source, target, [END], [START, PAD, UNKNOWN, *fillers])


def _sentencepiece_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.model"), *folder.glob("*.spm")])


def _dictionaries(file: FairseqFile, context: Context) -> Sequence[Path]:
    """Those beside the checkpoint, or else those in the folder that it was trained from."""
    data = Path(str(file.settings.get("data")).partition(":")[0])
    for folder in (file.path.parent, data):
        if found := {path.name[5:-4]: path for path in folder.glob("dict.*.txt")}:
            break
    else:
        raise StapleError(f"{file.path} needs its dictionaries, dict.*.txt, in the same folder")
    pair: Sequence[str | None] = [
        file.settings.get("source_lang"),
        file.settings.get("target_lang"),
    ]
    if not all(pair):
        pair = _direction(folder, sorted(found), context)
    for lang in pair:
        if lang not in found:
            raise StapleError(f"{file.path} needs dict.{lang}.txt, which is not in {folder}")
    return [found[str(lang)] for lang in pair]


def _direction(folder: Path, langs: Sequence[str], context: Context) -> list[str]:
    """Unless fairseq was told the languages, it took them from its data and did not save them."""
    for path in folder.glob("train.*-*.*"):
        return [*path.name.split(".")[1].split("-", 1)]
    for wanted, order in ((context.lang, -1), (context.source_lang, 1)):
        if len(langs) == 2 and len(named := tags_for(langs, wanted or "")) == 1:
            return [*named, *(lang for lang in langs if lang not in named)][::order]
    raise StapleError(
        f"cannot tell which dictionary in {folder} is the target's; keep just the model's two "
        "there, and give --lang"
    )


def _splitters(checkpoint: Path, dictionaries: Sequence[Path]) -> Sequence[Path]:
    """One SentencePiece model for both sides, or one with each side's name in its own."""
    found = _sentencepiece_files(checkpoint.parent) or _sentencepiece_files(dictionaries[0].parent)
    if not found:
        raise StapleError(
            f"{checkpoint} needs its SentencePiece model, *.model, in the same folder; "
            "models with other subwords are not read"
        )
    langs = [dictionary.name[5:-4] for dictionary in dictionaries]
    names = {path: set(re.split(r"[._-]", path.stem)) for path in found}
    sides = [
        [path for path in found if names[path] & {lang, *words}]
        for lang, words in zip(langs, _SIDE_NAMES, strict=True)
    ]
    if len(found) == 1 and not any(sides):
        return found * 2
    if any(len(side) != 1 for side in sides):
        raise StapleError(
            f"{found[0].parent} must have one SentencePiece model for both languages, as "
            f"spm.model, or one for each, as spm.{langs[0]}.model and spm.{langs[1]}.model"
        )
    return [side[0] for side in sides]


def _vocabulary(file: FairseqFile, stack: str, dictionary: Path, splitter: Path) -> Vocabulary:
    lines = (line.removesuffix(" #fairseq:overwrite") for _, line in Source(dictionary).raw_lines())
    pieces = [*_SPECIALS, *(line.rpartition(" ")[0] for line in lines if line)]
    embeddings = file.tensors.get(f"{stack}.embed_tokens.weight", pieces)
    if len(embeddings) != len(pieces):
        raise StapleError(
            f"{dictionary} does not belong to {file.path}: it makes {len(pieces):,} tokens, and "
            f"the {stack} has {len(embeddings):,}"
        )
    ids = {piece: token for token, piece in enumerate(pieces)}
    split = sentencepiece_splitter(splitter)
    if all(piece == piece.lower() for piece in pieces):
        # The training text was lower-cased by a script that the checkpoint knows nothing of.
        return Vocabulary(lambda text: split(text.lower()), ids, UNKNOWN, END)
    return Vocabulary(split, ids, UNKNOWN, END)
