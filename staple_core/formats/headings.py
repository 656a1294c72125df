"""Find the columns of a sheet by their headings."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from staple_core.formats.source import Place, Source

PROMPT_NAMES = (
    *("english", "en", "eng", "prompt", "sentence", "source", "src"),
    *("original", "phrase", "question", "text"),
)
"""Of several such columns, the one whose name comes first here holds the prompts."""
TRANSLATION_NAMES = ("translation", "answer", "target", "tgt", "reference", "alternative")
LANGUAGE_NAMES = (
    *("hungarian", "magyar", "hu", "japanese", "日本語", "ja", "korean", "한국어", "ko"),
    *("portuguese", "português", "pt", "vietnamese", "tiếng việt", "vi"),
    *("spanish", "french", "german", "italian", "dutch", "polish", "russian", "ukrainian"),
    *("turkish", "chinese", "arabic", "hindi", "greek", "czech", "swedish", "finnish"),
)
COUNT_NAMES = ("count", "frequency")
_OTHER_NAMES = ("id", "weight", "confidence", "verdict")
_NAMES = {*PROMPT_NAMES, *TRANSLATION_NAMES, *LANGUAGE_NAMES, *COUNT_NAMES, *_OTHER_NAMES}
_FILLERS = {"text", "sentence", "phrase", "prompt", "accepted", "correct", "brazilian", "br"}

ROWS_SEARCHED = 30
NO_HEADING = (
    "no column has a heading that names the sentences; put a row of headings above them, "
    "such as `english` and `translation`"
)


class Layout(NamedTuple):
    """What each column of a sheet holds, by its position."""

    headings: Sequence[str]
    prompt: int
    translations: Sequence[int] = ()
    id: int | None = None
    weight: int | None = None
    confidence: int | None = None
    verdict: int | None = None
    has_answers: bool = False
    """Whether the rows are answers or gold, rather than an author's sentences."""

    @property
    def carried(self) -> list[int]:
        """The columns that go through to the output."""
        used = {self.prompt, self.id, *self.translations}
        if self.has_answers:
            used |= {self.weight, self.confidence, self.verdict}
        return [column for column in range(len(self.headings)) if column not in used]


def name_of(heading: str) -> str:
    """The known name that a heading stands for, as `Answer 2` does for `answer`, or nothing."""
    if len(heading) > 60:
        return ""
    words = re.sub(r"\(.*\)|\[.*\]|[\d_:*#%-]", " ", heading.lower()).split()
    words = [word.removesuffix("s") if word[:-1] in _NAMES else word for word in words]
    words = [word for word in words if word not in _FILLERS] or words[-1:]
    if len(words) == 2 and set(words) <= _NAMES:
        if "english" in words and {"source", "original"}.intersection(words):
            return "english"
        if words[0] in (*LANGUAGE_NAMES, *TRANSLATION_NAMES) and words[1] != "id":
            return next((word for word in words if word in TRANSLATION_NAMES), "")
    return " ".join(words) if " ".join(words) in _NAMES else ""


def known_names(cells: Sequence[str]) -> int:
    """How many known headings a row has; 0 unless one of them is for the prompts."""
    names = set(map(name_of, cells[:100])) - {""}
    return len(names) if names.intersection(PROMPT_NAMES) else 0


def find_headings(rows: Sequence[Sequence[str]]) -> int | None:
    """Which of a sheet's first rows holds the headings. Those above it are titles."""
    counts = list(map(known_names, rows))
    return counts.index(max(counts)) if any(counts) else None


def layout_of(headings: Sequence[str], place: Place, source: Source) -> Layout:
    names = list(map(name_of, headings))

    def columns(*wanted: str) -> list[int]:
        return [column for column, name in enumerate(names) if name in wanted]

    def only(name: str) -> int | None:
        found = columns(name)
        # `Sentence` beats `Sentence #`, and `id` beats `prompt id`.
        exact = [column for column in found if headings[column].lower() == name]
        found = exact or found
        if len(found) > 1:
            both = " and ".join(f"'{headings[column]}'" for column in found[:2])
            raise source.error(place, f"the headings {both} name the same thing; rename one")
        return found[0] if found else None

    prompt_name = next(name for name in PROMPT_NAMES if name in names)
    # `reference` may as well be a page number, so it only counts where nothing else does.
    named = columns(*(name for name in TRANSLATION_NAMES if name != "reference"))
    languages = columns(*LANGUAGE_NAMES)
    is_one_language = len({names[column] for column in languages}) == 1
    if is_one_language and {names[column] for column in named} <= {"alternative"}:
        named = sorted(named + languages)
    verdict, weight = only("verdict"), only("weight")
    has_answers = verdict is not None or weight is not None
    if not has_answers:
        weight = next(iter(columns(*COUNT_NAMES)), None)
    return Layout(
        headings,
        only(prompt_name) or 0,
        named or columns("reference"),
        only("id"),
        weight,
        next(iter(columns("confidence")), None),
        verdict,
        has_answers,
    )
