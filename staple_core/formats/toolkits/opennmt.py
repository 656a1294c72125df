"""Plain lines, the same number for each prompt, as OpenNMT and CTranslate2 write them."""

import logging
import re
from collections.abc import Iterator

from staple_core.errors import excerpt
from staple_core.formats.base import ReadOptions
from staple_core.formats.source import Source
from staple_core.formats.spool import Spool
from staple_core.formats.toolkits.numbered import (
    Hypothesis,
    Numbered,
    log_probability,
    note_unknown_scores,
    numbers_in,
    scored,
)

log = logging.getLogger("staple")


class OpenNmt(Numbered):
    name = "opennmt"
    usual_first_id = 0

    def recognises(self, source: Source) -> bool:
        return _has_scores(source)

    def hypotheses(self, source: Source, options: ReadOptions) -> Iterator[Hypothesis]:
        if not (options.prompts or options.lines_per_prompt):
            raise source.error(
                next((at for at, line in enumerate(source.head, 1) if line.strip()), None),
                f"expected `id|prompt`, not {excerpt(source.first_line)}; if these are "
                "translations with no ids, give --prompts or --lines-per-prompt",
            )
        if has_scores := _has_scores(source):
            note_unknown_scores(source, options)
        with Spool(str) as spool:
            lines = filled = same = 0
            prompts = iter(options.prompts or ())
            for lines, text in source.lines():
                spool.add(text)
                filled = lines if text else filled
                same += (prompt := next(prompts, None)) is not None and prompt.text == text
            if same == filled > 1:
                raise source.error(None, "these are the prompts themselves, not translations")
            size, lines = _lines_per_prompt(lines, filled, source, options)
            for line, text in zip(range(1, lines + 1), spool, strict=False):
                columns = {}
                if has_scores and text:
                    text, _, field = text.rpartition("\t")
                    value = log_probability(numbers_in(field, line, source)[0], line, source)
                    columns = scored(value, text, options)
                yield Hypothesis((line - 1) // size, line, text.strip(), columns)


def _has_scores(source: Source) -> bool:
    lines = [line for line in source.head if line.strip()]
    return bool(lines) and all(re.search(r"\t(-\d|0\.0)[\d.e-]*\s*$", line) for line in lines[:3])


def _lines_per_prompt(
    lines: int, filled: int, source: Source, options: ReadOptions
) -> tuple[int, int]:
    """How many lines each prompt has, and how many of all count: the last may be padding."""
    prompts, size = len(options.prompts or ()), options.lines_per_prompt
    unit = prompts * (size or 1) if prompts else size or 1
    used = -(-filled // unit) * unit
    if used > lines or (prompts and size and used != unit):
        each = f"{size:,} lines" if size else "the same number of lines"
        whom = f"each of {prompts:,} prompts" if prompts else "each prompt"
        raise source.error(None, f"its {filled:,} lines do not give {whom} {each}")
    if size is None:
        size = max(1, used // prompts)
        log.info("%s: reading %d lines for each prompt", source.name, size)
    return size, used
