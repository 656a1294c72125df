"""Plain lines, the same number for each prompt, as OpenNMT and CTranslate2 write them."""

import itertools
import logging
import re
from collections.abc import Iterator, Sequence

from staple_core.errors import excerpt
from staple_core.formats.base import ReadOptions
from staple_core.formats.limits import MAX_CANDIDATES, TOO_MANY_CANDIDATES
from staple_core.formats.source import Source
from staple_core.formats.toolkits.numbered import (
    Numbered,
    Part,
    log_probability,
    note_unknown_scores,
    numbers_in,
    scored,
)
from staple_core.spool import Spool

log = logging.getLogger("staple")


class OpenNmt(Numbered):
    name = "opennmt"
    usual_first_id = 0

    def recognises(self, source: Source) -> bool:
        return _has_scores(source)

    def parts(self, source: Source, options: ReadOptions) -> Iterator[Part]:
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
            if size > MAX_CANDIDATES:
                raise source.error(None, TOO_MANY_CANDIDATES)
            numbered = enumerate(spool, 1)
            for number in range(lines // size):
                rows = [row for row in itertools.islice(numbered, size) if row[1]]
                texts, columns = (
                    _scored(rows, source, options)
                    if has_scores
                    else ([text for _, text in rows], {})
                )
                yield Part(number, number * size + 1, "", texts, columns)


def _scored(
    rows: Sequence[tuple[int, str]], source: Source, options: ReadOptions
) -> tuple[list[str], dict[str, Sequence[float]]]:
    texts, values = [], []
    for line, row in rows:
        text, _, field = row.rpartition("\t")
        texts.append(text.strip())
        values.append(log_probability(numbers_in(field, line, source)[0], line, source))
    return texts, scored(values, texts, options)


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
