"""Choose the tag that tells a multilingual model which language to read or write."""

from collections.abc import Collection

from staple_core.errors import StapleError, require

_OPUS_CODES = {"pob": "pt_br"}
"""Codes of OPUS-MT that are not ISO's."""
_MOST_SHOWN = 24


def choose_tag(model: str, tags: Collection[str], lang: str | None, tag: str | None) -> str | None:
    """The one of `tags` that `--target-tag` names or `--lang` means; None if there are none.

    A model given a wrong tag, or none, writes some other language without a sign.
    """
    if not tags:
        if tag:
            raise StapleError(f"{model} has no target tags; leave out --target-tag")
        return None
    matches = _named(tags, tag) if tag else tags_for(tags, lang) if lang else list(tags)
    if len(matches) == 1:
        return matches[0]
    if not (tag or lang):
        problem = f"{model} needs a target language; give --lang, or"
    elif matches:
        problem = f"'{tag or lang}' is ambiguous for {model}; give"
    else:
        problem = f"{model} has no target tag for '{tag or lang}'; give"
    choices = sorted(matches or (tag and tags_for(tags, tag)) or tags)
    more = f" and {len(choices) - _MOST_SHOWN} more" if len(choices) > _MOST_SHOWN else ""
    raise StapleError(
        f"{problem} --target-tag with one of: {' '.join(choices[:_MOST_SHOWN])}{more}"
    )


def choose_source_tag(model: str, tags: Collection[str], lang: str | None) -> str:
    """The one of `tags` for the language that a model reads, given by its code or by a tag."""
    matches = tags_for(tags, lang) if lang else []
    if len(matches) != 1:
        problem = f"has no single tag for '{lang}'" if lang else "must be told what it reads"
        raise StapleError(f"{model} {problem}; give the language with --lang or --target-tag")
    return matches[0]


def tags_for(tags: Collection[str], lang: str) -> list[str]:
    """The tags that fit a code such as `pt`, `por`, `pt-BR` or `zh-Hant` best."""
    if named := _named(tags, lang):
        return named
    language, variety = _parse(lang)
    same = [tag for tag in tags if _parse(tag)[0] == language]
    if variety:
        # NLLB has no Brazilian tag, and beside OPUS-MT's the plain one is Portugal's.
        exact = [tag for tag in same if _parse(tag)[1] == variety]
        return exact or [tag for tag in same if not _parse(tag)[1]] or same
    # >>vie<< rather than >>vie_Hani<<, but neither of >>pob<< and >>por<<.
    return [tag for tag in same if "_" not in _bare(tag)] or same


def _named(tags: Collection[str], name: str) -> list[str]:
    # Some models have both >>pt_BR<< and >>pt_br<<.
    spelled = [tag for tag in tags if tag.strip("<>_") == name.strip("<>_")]
    return spelled or [tag for tag in tags if _bare(tag) == _bare(name)]


def _bare(tag: str) -> str:
    return tag.strip("<>_").removeprefix("2").lower().replace("-", "_")


def _parse(tag: str) -> tuple[str, str]:
    """The shortest ISO code of the language, and any script or region."""
    code, _, variety = _OPUS_CODES.get(_bare(tag), _bare(tag)).partition("_")
    try:
        standard = require("langcodes", "nmt").standardize_tag(code, macro=True)
    except ValueError:
        return code, variety
    return str(standard).partition("-")[0], variety
