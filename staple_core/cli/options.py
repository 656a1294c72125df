"""Options that several commands share. `staple_core`'s names load on first use, not for --help."""

import dataclasses
import enum
import math
import os
from collections.abc import Iterator, Sequence
from typing import Annotated

import staple_core as api
from staple_core.cli.declare import Argument, Option
from staple_core.errors import StapleError

Prompts = Annotated[
    str,
    Argument(metavar="PROMPTS", help="Sentences, one per line or as `id|sentence`; or a sheet."),
]
Lists = Annotated[
    list[str],
    Argument(
        metavar="LISTS...",
        help="N-best lists or predictions. Several are pooled; NAME=FILE names a source.",
    ),
]
_GOLD = Option("--gold", metavar="GOLD", help="Weighted references to score against.")
RequiredGold = Annotated[str, _GOLD]
OptionalGold = Annotated[str | None, _GOLD]
MetricName = Annotated[str, Option("--metric", metavar="NAME", help="The metric to score by.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object of figures instead.")]
Nbest = Annotated[
    int, Option("--nbest", min=1, max=10_000, metavar="N", help="Hypotheses per prompt.")
]
Plugins = Annotated[
    list[str] | None,
    Option("--plugin", metavar="FILE.py", help="Load a plugin that is not installed."),
]
Encoding = Annotated[
    str, Option("--encoding", metavar="NAME", help="Of input files without a byte-order mark.")
]
InputFormat = Annotated[
    str | None, Option("--from", metavar="FORMAT", help="The input's format, if not recognised.")
]


class Precision(enum.StrEnum):
    auto = "auto"
    int8 = "int8"
    float32 = "float32"


class LogBase(enum.StrEnum):
    e = "e"
    two = "2"


class ScoreKind(enum.StrEnum):
    sum = "sum"
    mean = "mean"


@dataclasses.dataclass
class ModelOptions:
    """Which model to run, and how."""

    models: Annotated[
        list[str] | None,
        Option("-m", "--model", metavar="MODEL", help="A folder or hub name; repeat to ensemble."),
    ] = None
    lang: Annotated[
        str | None, Option("--lang", metavar="CODE", help="The target language's ISO code.")
    ] = None
    target_tag: Annotated[
        str | None,
        Option("--target-tag", metavar="TAG", help="A multilingual model's tag, such as >>pob<<."),
    ] = None
    device: Annotated[
        str, Option("--device", metavar="DEVICE", help="cpu, cuda or cuda:N; auto prefers CUDA.")
    ] = "auto"
    precision: Annotated[
        Precision, Option("--precision", help="auto is int8 on a CPU and float32 on a GPU.")
    ] = Precision.auto
    backend: Annotated[
        str | None, Option("--backend", metavar="NAME", help="What runs the model.")
    ] = None
    threads: Annotated[
        int | None, Option("--threads", min=1, metavar="N", help="Most threads; all by default.")
    ] = None
    plugins: Plugins = None
    encoding: Encoding = "utf-8"

    def context(self) -> "api.Context":
        return api.Context(
            models=self.models or (),
            lang=self.lang and self.lang.lower(),
            target_tag=self.target_tag,
            device=self.device,
            precision=self.precision.value,
            backend=self.backend,
            threads=self.threads,
            encoding=self.encoding,
            registry=api.Registry(self.plugins or ()),
        )


@dataclasses.dataclass
class ChainOptions:
    """Which chain to run, and what its steps may draw on beside the model."""

    steps: Annotated[
        list[str] | None,
        Option("-s", "--step", metavar="STEP", help="name or name:key=value,…; repeat, in order."),
    ] = None
    chain: Annotated[
        str | None,
        Option("-c", "--chain", metavar="CHAIN", help="A chain file, or a name such as paper."),
    ] = None
    without: Annotated[
        list[str] | None, Option("--without", metavar="ID", help="Switch a step off.")
    ] = None
    changes: Annotated[
        list[str] | None, Option("--set", metavar="ID.key=value", help="Change a parameter.")
    ] = None
    reverse_model: Annotated[
        str | None,
        Option("--reverse-model", metavar="MODEL", help="A model of the other direction."),
    ] = None
    train: Annotated[
        list[str] | None,
        Option("--train", metavar="GOLD", help="Gold for language models and rules to learn from."),
    ] = None

    def build(
        self,
        context: "api.Context",
        columns: Sequence[str],
        gold: "api.Gold | None" = None,
        finish: Sequence[str] = (),
    ) -> "tuple[api.Chain, api.Context]":
        """The chain for lists with these columns, and the whole context to run it in.

        The steps of the named chains in `finish` are appended, unless the chain has them.
        """
        import attrs

        from staple_core.pipeline import default_chain

        if self.steps and self.chain:
            raise StapleError("give either steps with -s or a chain with -c; --set changes a chain")
        if not (self.steps or self.chain):
            _need_log_base(columns)
        if self.chain:
            chain = api.load_chain(self.chain, context.registry)
        elif self.steps:
            chain = api.Chain.of(*self.steps, registry=context.registry)
        else:
            chain = default_chain(columns, context)
        if not all(map(_cuts_by_rank, chain.without(*self._off(chain)).links)):
            _need_log_base(columns)
        for name in finish:
            present = {link.step.name for link in chain.links}
            last = api.load_chain(name, context.registry).links
            chain = chain.with_links(
                [*chain.links, *(link for link in last if link.step.name not in present)]
            )
        for change in self.changes or ():
            target, equals, value = change.partition("=")
            step_id, dot, key = target.rpartition(".")
            if not (equals and dot):
                raise StapleError(
                    f"--set takes ID.key=value, as in threshold.delta=3, not {change}"
                )
            chain = chain.set(step_id, **{key: value})
        context = attrs.evolve(
            context,
            reverse_model=self.reverse_model,
            train=self.train or (),
            held_out=gold.prompts if gold else (),
        )
        return chain.without(*self.without or ()), context.over(chain.context)

    def _off(self, chain: "api.Chain") -> list[str]:
        return [link.id for link in chain.links if link.id in (self.without or ())]


@dataclasses.dataclass
class ListOptions:
    """How to read n-best lists."""

    prompts: Annotated[
        str | None,
        Option("--prompts", metavar="PROMPTS", help="The prompts that the lists were made from."),
    ] = None
    input_format: InputFormat = None
    first_id: Annotated[
        int | None,
        Option("--first-id", min=0, metavar="N", help="A numbered list's id for the first prompt."),
    ] = None
    log_base: Annotated[
        LogBase | None, Option("--log-base", help="Of a fairseq file that has no D- lines.")
    ] = None
    scores: Annotated[
        ScoreKind | None,
        Option("--scores", help="What Nematus, Sockeye or OpenNMT wrote: sums, or token means."),
    ] = None
    lines_per_prompt: Annotated[
        int | None,
        Option("--lines-per-prompt", min=1, metavar="N", help="Of plain lists, as from OpenNMT."),
    ] = None
    keep_tokens: Annotated[
        bool, Option("--no-detokenize", help="Keep Moses' tokenisation and escapes.")
    ] = False

    def read_options(self, context: "api.Context") -> "api.ReadOptions":
        prompts = self.prompts and list(api.read_prompts(self.prompts, reading(context)))
        return api.ReadOptions(
            self.input_format,
            context.encoding,
            prompts or None,
            registry=context.registry,
            detokenize=not self.keep_tokens,
            first_id=self.first_id,
            log_base=self.log_base.value if self.log_base else None,
            only_order=True,  # ChainOptions.build refuses the chains that need more
            scores=self.scores.value if self.scores else None,
            lines_per_prompt=self.lines_per_prompt,
        )

    def read(self, arguments: Sequence[str], context: "api.Context") -> "Iterator[api.Candidates]":
        """The lists of one file, or the pool of several."""
        options = self.read_options(context)
        sources = {name: api.read_lists(path, options) for name, path in named(arguments).items()}
        return api.pool(sources) if len(sources) > 1 else next(iter(sources.values()))


@dataclasses.dataclass
class OutputOptions:
    """Where the lists go."""

    output: Annotated[
        str | None,
        Option("-o", "--output", metavar="FILE", help="Its extension picks the format."),
    ] = None
    output_format: Annotated[
        str | None, Option("--to", metavar="FORMAT", help="The output's format.")
    ] = None
    as_json: Json = False
    known: Annotated[
        list[str] | None,
        Option("--known", metavar="FILE", help="Leave out what this gold or review has judged."),
    ] = None

    def finishing_chains(
        self, registry: "api.Registry", inputs: Sequence[str | None], input_format: str | None
    ) -> list[str]:
        """The chains that the formats of the input and the output ask to have appended."""
        from staple_core.formats.files import format_by_extension

        files = [(path, input_format) for path in inputs] + [(self.output, self.output_format)]
        formats = [name or format_by_extension(path or "-", registry) for path, name in files]
        chains = (registry.format(name).finishing_chain for name in formats if name)
        return list(dict.fromkeys(filter(None, chains)))


def _cuts_by_rank(link: "api.Link") -> bool:
    bound = link.step.bound() if isinstance(link.step, api.Cut) else None
    return bound is not None and math.isinf(bound.delta)


def _need_log_base(columns: Sequence[str]) -> None:
    from staple_core.formats.base import UNKNOWN_BASE, UNKNOWN_BASE_COLUMN

    if any(column.endswith(UNKNOWN_BASE_COLUMN) for column in columns):
        raise StapleError(f"this chain depends on the size of the scores: {UNKNOWN_BASE}")


def reading(context: "api.Context", input_format: str | None = None) -> "api.ReadOptions":
    return api.ReadOptions(input_format, context.encoding, registry=context.registry)


def named(arguments: Sequence[str]) -> dict[str, str]:
    """The files of LISTS arguments by source name: NAME=FILE, or else the position from 1."""
    files: dict[str, str] = {}
    for position, argument in enumerate(arguments, 1):
        name, equals, path = argument.partition("=")
        if not (equals and name) or os.sep in name or os.path.exists(argument):
            name, path = str(position), argument
        if name in files:
            raise StapleError(f"two sources are named {name}")
        files[name] = path
    return files


def files_of(context: "api.Context") -> list[str | os.PathLike[str] | None]:
    """The files and folders that a context reads, which no output may overwrite."""
    return [*context.models, context.reverse_model, *context.train, *context.registry.files]
