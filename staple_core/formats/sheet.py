"""What spreadsheets mean, whatever file holds them: prompts, gold, answers and verdicts."""

import itertools
import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import BinaryIO, NamedTuple

import attrs

from staple_core.candidates import Candidates
from staple_core.errors import excerpt
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.headings import Layout
from staple_core.formats.limits import MAX_CANDIDATES, TOO_MANY_CANDIDATES
from staple_core.formats.source import Place, Source, one_line, tidy
from staple_core.formats.weights import number_in, read_weights
from staple_core.prompt import Prompt
from staple_core.references import References
from staple_core.spool import Span, Spool

log = logging.getLogger("staple")

YES = ("yes", "y", "true", "1", "ok", "accept", "accepted", "✓", "✔")
NO = ("no", "n", "false", "0", "reject", "rejected", "✗", "✘")
WARNING_HEADING = "model warning"
_PROMPTS_NAMED = 5
_VERDICT_LOOKALIKES = ("ok", "accept", "accepted", "approved", "correct", "valid", "review")

Cells = tuple[Place, list[str]]
Table = tuple[Layout, Iterator[Cells]]
Cell = str | float
_layout_and_prompt = attrgetter("layout", "prompt")


class _Row(NamedTuple):
    place: Place
    prompt: Prompt
    is_continued: bool
    """Whether the row leaves its sentence to the row above."""
    layout: Layout
    cells: list[str]

    @property
    def texts(self) -> list[str]:
        return [text for at in self.layout.translations if (text := one_line(self.cells[at]))]

    def cell(self, column: int | None) -> str:
        return "" if column is None else self.cells[column]

    def verdict(self, source: Source) -> bool | None:
        """None where it is left open. In a sheet with no such column, every row is accepted."""
        word = self.cell(self.layout.verdict).lower().rstrip("\ufe0f")
        if self.layout.verdict is None or word in YES:
            return True
        if word and word not in NO:
            raise source.error(
                self.place, f"unknown verdict {excerpt(word)}; write yes or no, or leave it empty"
            )
        return False if word else None


class Sheet(Format):
    """A table with headings. A subclass turns its file into rows of cells, and back."""

    def tables(self, source: Source) -> Iterator[Table]:
        raise NotImplementedError

    def write_rows(self, headings: list[str], rows: Iterable[list[Cell]], file: BinaryIO) -> None:
        raise NotImplementedError

    def read_prompts(self, source: Source, options: ReadOptions) -> Iterator[Prompt]:
        uses: Counter[tuple[str, str]] = Counter()
        for rows in self._sentences(source):
            source.place, prompt = rows[0].place, rows[0].prompt
            uses[prompt.key, prompt.letters] += 1
            use = uses[prompt.key, prompt.letters]
            if not prompt.text:
                raise source.error(source.place, f"the row of {prompt.id} has no sentence")
            if not rows[0].layout.has_answers:
                # Each row of a repeated sentence has its own translations, so it needs its own id.
                own_id = prompt.id if use == 1 else f"{prompt.id}#{use}"
                given = tuple(text for row in rows for text in row.texts)
                yield attrs.evolve(prompt, id=own_id, given=given)
            elif use == 1:
                # Gold serves as prompts without giving its translations away.
                yield prompt

    def read_lists(self, source: Source, options: ReadOptions) -> Iterator[Candidates]:
        verdicts: Counter[bool | None] = Counter()
        for rows in self._by_prompt(source):
            layout = rows[0].layout
            if layout.has_answers and layout.verdict is None:
                raise source.error(
                    source.place, "the rows have weights, so this is gold; it goes after --gold"
                )
            answers = []
            for row in rows:
                verdict, texts = row.verdict(source), row.texts
                verdicts[verdict] += len(texts)
                if verdict is not False:
                    answers += [(row, text) for text in texts]
            columns = {}
            if layout.confidence is not None:
                columns["confidence"] = [_confidence(row, source) for row, _ in answers]
            yield Candidates.of(rows[0].prompt, [text for _, text in answers], columns)
        if verdicts[False]:
            log.info(f"{source.name}: left out {verdicts[False]:,} answers that are marked no")
        if 0 < verdicts[None] < verdicts.total():
            log.warning(f"{source.name}: kept {verdicts[None]:,} answers that have no verdict yet")

    def read_gold(self, source: Source, options: ReadOptions) -> Iterator[References]:
        left_out: dict[str, list[str]] = {}
        count = 0
        for group in self._by_prompt(source):
            _refuse_misnamed_verdicts(group, source)
            verdicts = [(row, row.verdict(source)) for row in group]
            verdicts = [(row, verdict) for row, verdict in verdicts if row.texts]
            if reason := _reason_to_leave_out([verdict for _, verdict in verdicts]):
                example = f"{excerpt(group[0].prompt.text)} (row {group[0].place})"
                left_out.setdefault(reason, []).append(example)
            else:
                count += 1
                yield _references([row for row, verdict in verdicts if verdict], source)
        for reason, examples in left_out.items():
            shown = ", ".join(examples[:_PROMPTS_NAMED]) + ", …" * (len(examples) > _PROMPTS_NAMED)
            log.warning("%s: left out %d prompts %s: %s", source.name, len(examples), reason, shown)
        if left_out and not count:
            raise source.error(
                None,
                f"there is no gold here, only prompts {' or '.join(left_out)}; a prompt counts "
                "once it has translations, and any verdicts on them are all filled in",
            )

    def read_judged(self, source: Source, options: ReadOptions) -> Iterator[References]:
        for rows in self._by_prompt(source):
            judged = [row for row in rows if row.verdict(source) is not None]
            yield References.of(rows[0].prompt, [text for row in judged for text in row.texts])

    def has_verdicts(self, source: Source) -> bool:
        return any(row.cell(row.layout.verdict) for row in self._rows(source))

    def write_lists(self, lists: Iterable[Candidates], file: BinaryIO) -> None:
        # Which columns there are is known only after the last prompt.
        has_confidence, carried = False, dict[str, None]()
        with Spool(tuple[str, str, list[str], list[float], dict[str, str]]) as spool:
            for each in lists:
                prompt, others = each.prompt, dict(each.prompt.extra)
                if each.flags:
                    others[WARNING_HEADING] = "; ".join(each.flags)
                carried |= dict.fromkeys(others)
                has_confidence |= "confidence" in each
                sure = each["confidence"].round(3).tolist() if "confidence" in each else []
                spool.add((prompt.id, prompt.text, list(each.texts), sure, others))

            def rows() -> Iterator[list[Cell]]:
                for prompt_id, sentence, texts, confidences, others in spool:
                    tail = ["", *(others.get(heading, "") for heading in carried)]
                    for at, text in enumerate(texts or [""]):
                        value = confidences[at] if confidences else math.nan
                        sure: list[Cell] = ["" if math.isnan(value) else value] * has_confidence
                        yield [prompt_id, sentence, text, *sure, *tail]

            own = ["id", "english", "answer", *["confidence"] * has_confidence, "verdict"]
            self.write_rows([*own, *carried], rows(), file)

    def _rows(self, source: Source) -> Iterator[_Row]:
        ids: dict[str, str] = {}
        for layout, rows in self.tables(source):
            above, width, carried = None, len(layout.headings), _carried(layout)
            for place, raw in rows:
                if any(map(str.strip, raw[width:])):
                    raise source.error(
                        place,
                        f"the row has more cells than the {width} columns above it; give every "
                        "column a heading, and put quotes around a cell that holds the separator",
                    )
                cells = [*map(clean, raw[:width]), *[""] * (width - len(raw))]
                if not any(cells) or cells == layout.headings:
                    continue
                text = one_line(cells[layout.prompt])
                prompt_id = "" if layout.id is None else one_line(cells[layout.id])
                if text or (prompt_id and not (above and above.key == prompt_id.lower())):
                    if prompt_id:
                        ids[text] = prompt_id
                    elif layout.has_answers:
                        # A reviewer who adds an answer copies the sentence, but hardly its id.
                        prompt_id = ids.get(text, "")
                    extra = tuple((heading, cells[column]) for column, heading in carried)
                    above = Prompt(prompt_id or Prompt.of(text).id, text, extra=extra)
                    yield _Row(place, above, False, layout, cells)
                elif any(cells[column] for column in layout.translations):
                    if above is None:
                        raise source.error(place, "this translation has no sentence beside it")
                    yield _Row(place, above, True, layout, cells)

    def _sentences(self, source: Source) -> Iterator[list[_Row]]:
        """Each sentence's row, with the rows below it that only add translations."""
        rows: list[_Row] = []
        for row in self._rows(source):
            has_same_id = rows and row.cell(row.layout.id) and row.prompt == rows[0].prompt
            if rows and not (row.is_continued or has_same_id):
                yield rows
                rows = []
            if len(rows) == MAX_CANDIDATES:
                raise source.error(row.place, TOO_MANY_CANDIDATES)
            rows.append(row)
        if rows:
            yield rows

    def _by_prompt(self, source: Source) -> Iterator[list[_Row]]:
        """The rows of each id, wherever sorting has put them."""
        spans: dict[tuple[str, str], list[Span]] = {}
        counts: Counter[tuple[str, str]] = Counter()
        layouts: list[Layout] = []
        with Spool(tuple[int, Prompt, list[tuple[Place, list[str]]]]) as spool:
            for (layout, prompt), run in itertools.groupby(self._rows(source), _layout_and_prompt):
                if not layout.translations:
                    raise source.error(
                        None, "no column holds translations; head one `translation` or `answer`"
                    )
                layouts += [] if layouts and layouts[-1] is layout else [layout]
                key = prompt.key, prompt.letters
                room = MAX_CANDIDATES - counts[key]
                rows = [(row.place, row.cells) for row in itertools.islice(run, room + 1)]
                if len(rows) > room:
                    raise source.error(rows[-1][0], TOO_MANY_CANDIDATES)
                counts[key] += len(rows)
                spans.setdefault(key, []).append(spool.add((len(layouts) - 1, prompt, rows)))
            for parts in spans.values():
                group = [
                    _Row(place, prompt, False, layouts[number], cells)
                    for number, prompt, rows in map(spool.__getitem__, parts)
                    for place, cells in rows
                ]
                source.place = group[0].place
                yield group


def clean(cell: str) -> str:
    # Text that was pasted from a page has no-break spaces, which no learner types.
    return tidy(cell).replace("\xa0", " ").strip()


def _carried(layout: Layout) -> list[tuple[int, str]]:
    """The columns to carry through, under headings that differ from each other."""
    uses: Counter[str] = Counter()
    carried = []
    for column in layout.carried:
        heading = layout.headings[column] or f"column {column + 1}"
        uses[heading] += 1
        carried.append((column, heading if uses[heading] == 1 else f"{heading} {uses[heading]}"))
    return carried


def _refuse_misnamed_verdicts(rows: Sequence[_Row], source: Source) -> None:
    """Under another heading, a rejection would be carried along and its row taken as gold."""
    for row in rows if rows[0].layout.verdict is None else ():
        for heading, value in row.prompt.extra:
            if value.lower() in NO and heading.lower().rstrip("?") in _VERDICT_LOOKALIKES:
                raise source.error(
                    row.place, f"'{heading}' looks like a column of verdicts; head it `verdict`"
                )


def _reason_to_leave_out(verdicts: Sequence[bool | None]) -> str | None:
    if not verdicts:
        return "with no translation"
    if None in verdicts:
        return "that are not reviewed" if set(verdicts) == {None} else "that are partly reviewed"
    return None if any(verdicts) else "with no accepted answer"


def _references(rows: Sequence[_Row], source: Source) -> References:
    texts = [text for row in rows for text in row.texts]
    cells = [row.cell(row.layout.weight) for row in rows for _ in row.texts]
    places = [row.place for row in rows for _ in row.texts]
    weights = read_weights(cells, places, source) if any(cells) else None
    return References.of(rows[0].prompt, texts, weights)


def _confidence(row: _Row, source: Source) -> float:
    cell = row.cell(row.layout.confidence)
    number = number_in(cell or "nan")
    if number is None:
        raise source.error(row.place, f"the confidence {excerpt(cell)} is not a number")
    return number
