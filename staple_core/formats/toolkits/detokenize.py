"""Turn a toolkit's tokens back into the sentence that a person would type."""

import re
from collections.abc import Callable, Sequence

_ESCAPES = {
    "&apos;": "'",
    "&quot;": '"',
    "&lt;": "<",
    "&gt;": ">",
    "&#124;": "|",
    "&bar;": "|",
    "&#91;": "[",
    "&#93;": "]",
    "&bra;": "[",
    "&ket;": "]",
    "&amp;": "&",
}
_UNSPACED = "[\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f]"
# Each pattern with the characters it needs, as looking for those is far quicker than matching.
_JOINS: tuple[tuple[str, str, str | Callable[[re.Match[str]], str]], ...] = (
    ('"', r'" ([^"\n]*) "', r'"\1"'),
    ("„", r"„ ([^“”„\n]*) ([“”])", r"„\1\2"),
    ("»", r"» (\w[^»«\n]*) «(?![^«\n]*»)", r"»\1«"),
    (" ", r" (?=[.,!?;:%…)\]}»”]+(?![^\s\"'”]))", ""),
    ("([{¿¡«“„$£", r"(?<!\S)(?:[(\[{¿¡«“„$£] )+", lambda match: match[0].replace(" ", "")),
    ("'’", r" (?<=\w )(?=['’](?:s|t|m|d|re|ve|ll)\b|n't\b)", ""),
    ("'’", r"(?i)\b((?:[cdjlmnst]|\w*qu|\w*ll|un|aujourd)['’]) (?=\w)", r"\1"),
    ("'", r"(?<!\S)' ([^'\n]*) '", r"'\1'"),
    (" ", f" (?<={_UNSPACED} )(?={_UNSPACED})", ""),
)


def join_subwords(text: str) -> str:
    """Undo SentencePiece and BPE."""
    if "▁" in text:
        return " ".join(text.replace(" ", "").replace("▁", " ").split())
    return text.replace("@@ ", "").removesuffix("@@")


def tokenisation_sign(text: str) -> int:
    """Above 0 if a sentence ends as tokenised ones do, and below if it ends as typed ones do."""
    if not text.endswith((".", "。", "!", "?")):
        return 0
    # French is typed with a space before ! and ?, but a full stop then outvotes them.
    return (1 if text[-2:-1] == " " else -1) * (3 if text.endswith((".", "。")) else 1)


def detokenize(texts: Sequence[str], is_tokenised: bool = True) -> list[str]:
    """Undo Moses' escapes, and the spaces around marks if the texts are tokenised.

    They are worked on as one string, which is many times faster than one by one.
    """
    joined = "\n".join(texts)
    if "&" in joined:
        for escape, character in _ESCAPES.items():
            joined = joined.replace(escape, character)
    if "@" in joined:
        joined = re.sub(r" ?@([-/,.])@ ?", r"\1", joined)
    for characters, pattern, replacement in _JOINS if is_tokenised else ():
        if any(map(joined.__contains__, characters)):
            joined = re.sub(pattern, replacement, joined)
    return joined.split("\n") if texts else []
