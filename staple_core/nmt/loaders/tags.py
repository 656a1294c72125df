"""Choose the tag that tells a multilingual model which language to write."""

from collections.abc import Collection

from staple_core.errors import StapleError, require

_OPUS_CODES = {"pob": "pt"}
"""Codes of OPUS-MT that are not ISO's."""


def choose_tag(model: str, tags: Collection[str], lang: str | None, tag: str | None) -> str | None:
    """The one of `tags` that `--target-tag` names or `--lang` means; None if there are none.

    A model given a wrong tag, or none, writes some other language without a sign.
    """
    if not tags:
        if tag:
            raise StapleError(f"{model} has no target tags; leave out --target-tag")
        return None
    wanted = _bare(tag or lang or "")
    matches = [each for each in tags if _bare(each) == wanted]
    if lang and not tag and not matches:
        matches = [each for each in tags if _language(_bare(each)) == _language(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        problem = f"--lang {lang} is ambiguous for {model}"
    elif wanted:
        problem = f"{model} has no target tag for '{tag or lang}'"
    else:
        problem = f"{model} needs a target language"
    choices = " ".join(sorted(matches or tags))
    raise StapleError(f"{problem}; give --target-tag with one of: {choices}")


def _bare(tag: str) -> str:
    return tag.strip("<>_").lower().replace("-", "_")


def _language(code: str) -> str:
    """The shortest ISO code of the language, without script or region."""
    code = code.partition("_")[0]
    try:
        standard = require("langcodes", "nmt").standardize_tag(_OPUS_CODES.get(code, code), True)
    except ValueError:
        return code
    return str(standard).partition("-")[0]
