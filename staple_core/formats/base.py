"""What a file format can do."""

from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO, ClassVar, Literal

import attrs

from staple_core.candidates import Candidates
from staple_core.errors import StapleError
from staple_core.formats.source import Source
from staple_core.prompt import Prompt
from staple_core.references import References
from staple_core.registry import Registry

UNKNOWN_BASE_COLUMN = "logprob_unknown_base"
"""Stands in for `logprob` in lists that were read with `only_order`."""
UNKNOWN_BASE = (
    "without D- lines, fairseq's scores may be natural logarithms (up to release 0.9) or base 2 "
    "(from 0.10); give --log-base e or --log-base 2"
)


@attrs.frozen
class ReadOptions:
    """What a reader may need to be told."""

    format: str | None = None
    """The format's name, where the content should not decide."""
    encoding: str = "utf-8"
    """The encoding of a file that has no byte-order mark."""
    prompts: Sequence[Prompt] | None = None
    """The prompts that lists were made from, in order: the ids and texts of numbered lists."""
    registry: Registry = attrs.field(factory=Registry, eq=False)
    detokenize: bool = True
    """Whether to undo Moses' tokenisation and escapes in another toolkit's lists."""
    first_id: int | None = None
    """The number that a numbered list gives the first of `prompts`."""
    log_base: Literal["e", "2"] | None = None
    """The base of the logarithms in a fairseq file that has no `D-` lines."""
    only_order: bool = False
    """Whether lists with an unknown log base may be read as rankings, rather than refused."""
    scores: Literal["sum", "mean"] | None = None
    """Whether a file's unlabelled scores are for whole sentences or per token."""
    lines_per_prompt: int | None = None
    """For lists that are plain lines."""


class Format:
    """A file format. Set `name`, and write the methods for what such a file can hold."""

    name: ClassVar[str]
    extensions: ClassVar[Sequence[str]] = ()
    """The extensions of output files that get this format, such as `.jsonl`."""
    priority: ClassVar[int] = 0
    """Formats are asked whether they recognise a file from the highest priority down."""
    default_chain: ClassVar[str | None] = None
    """A named chain for `select` to run on such a file when it is given none."""
    finishing_chain: ClassVar[str | None] = None
    """A named chain that `run` and `select` append when they read or write this format."""
    has_row_per_translation: ClassVar[bool] = False
    """If so, a prompt that `--known` leaves with no translations is not written at all."""

    def recognises(self, source: Source) -> bool:
        """Whether `source.head` or `source.extension` shows the file to be of this format."""
        return False

    def read_lists(self, source: Source, options: ReadOptions) -> Iterator[Candidates]:
        raise source.error(None, f"a {self.name} file holds no candidate translations")

    def read_prompts(self, source: Source, options: ReadOptions) -> Iterator[Prompt]:
        return (candidates.prompt for candidates in self.read_lists(source, options))

    def read_gold(self, source: Source, options: ReadOptions) -> Iterator[References]:
        raise source.error(None, f"this is a {self.name} file, not gold")

    def read_judged(self, source: Source, options: ReadOptions) -> Iterator[References]:
        """The translations that the file accepts or rejects. By default, its gold."""
        return self.read_gold(source, options)

    def write_lists(self, lists: Iterable[Candidates], file: BinaryIO) -> None:
        raise StapleError(f"the format {self.name} can be read but not written")
