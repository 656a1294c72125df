import functools
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import attrs
import numpy as np
from numpy.typing import NDArray

from staple_core import Candidates, Column, Context, Step, hookimpl, param
from staple_plugins.filtering import Filter
from staple_plugins.language import choose_language

UNGRADED = 11
"""The grade of a kanji that is taught neither at school nor for names: one past the last."""
_KANJI_BLOCKS = ((0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF))


@attrs.frozen
class KanjiGrade(Filter):
    """Drop Japanese candidates whose kanji are hard: a mean school grade above `limit`.

    Grades are KANJIDIC2's: 1 to 6 in primary school, 8 in secondary school, 9 and 10 for names.
    Any other kanji counts as 11, and a candidate without kanji has 0.
    """

    name = "kanji-grade"
    parameter = "limit"
    limit: float = param(
        6.0,
        help="The highest mean grade to keep; the task's training data averages 3.77.",
        minimum=0,
    )
    lang: str | None = param(None, help="The language's ISO code, if not that of --lang.")

    def load(self, context: Context) -> Self:
        choose_language(self.lang or context.lang, ["ja"])
        return self

    def measure(self, batch: Sequence[Candidates]) -> list[dict[str, Column]]:
        return [{self.column: mean_grades(candidates.texts)} for candidates in batch]


def mean_grades(texts: Sequence[str]) -> Column:
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")
    grades = _grade_by_code_point()[characters]
    rows = np.repeat(np.arange(len(texts)), np.fromiter(map(len, texts), np.intp))[grades > 0]
    totals = np.bincount(rows, grades[grades > 0], len(texts))
    means: Column = totals / np.maximum(np.bincount(rows, minlength=len(texts)), 1)
    return means


@functools.cache
def _grade_by_code_point() -> NDArray[np.uint8]:
    grades = np.zeros(0x110000, np.uint8)
    for first, last in _KANJI_BLOCKS:
        grades[first : last + 1] = UNGRADED
    table = tomllib.loads((Path(__file__).parent / "grades.toml").read_text("utf-8"))
    for grade, kanji in table.items():
        grades[[ord(each) for each in kanji if each != "\n"]] = int(grade)
    return grades


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [KanjiGrade]
