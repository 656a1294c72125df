"""What a run offers its steps: models, language, training gold, device."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import attrs

from staple_core.errors import StapleError
from staple_core.formats.base import ReadOptions
from staple_core.formats.files import read_gold
from staple_core.prompt import Prompt
from staple_core.references import Gold
from staple_core.registry import Registry
from staple_core.translator import Translator

Precision = Literal["auto", "int8", "float32"]
Location = str | os.PathLike[str]

FLAGS = {"models": "-m", "reverse_model": "--reverse-model", "lang": "--lang", "train": "--train"}
"""The flag that gives each thing that a step may need."""


def _names(value: Location | Iterable[Location]) -> tuple[str, ...]:
    return tuple(map(str, [value] if isinstance(value, str | os.PathLike) else value))


def _name(value: Location | None) -> str | None:
    return None if value is None else os.fspath(value)


def _paths(value: Location | Iterable[Location]) -> tuple[Path, ...]:
    return tuple(map(Path, _names(value)))


@attrs.frozen
class Context:
    """The settings of a run. Models and gold are opened on first use, once."""

    models: tuple[str, ...] = attrs.field(default=(), converter=_names)
    """Folders or hub names; several make an ensemble."""
    reverse_model: str | None = attrs.field(default=None, converter=_name)
    lang: str | None = None
    """The ISO code of the target language."""
    target_tag: str | None = None
    source_lang: str | None = "en"
    """The code or tag of the language that is translated from, for models that must be told."""
    train: tuple[Path, ...] = attrs.field(default=(), converter=_paths)
    """Gold files without lists, for language models and rules to learn from."""
    device: str = "auto"
    precision: Precision = "auto"
    backend: str | None = None
    threads: int | None = None
    """None for all cores."""
    encoding: str = "utf-8"
    """The encoding of text files that have no byte-order mark."""
    held_out: tuple[Prompt, ...] = attrs.field(default=(), repr=False)
    """Prompts that the run is scored on, which are removed from `train`."""
    registry: Registry = attrs.field(factory=Registry, eq=False, repr=False)
    _opened: dict[Any, Any] = attrs.field(factory=dict, eq=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker opens its own models.
        return Context, attrs.astuple(self, recurse=False)[:-1]

    def over(self, defaults: "Context") -> "Context":
        """This context, with what it leaves unset taken from `defaults`."""
        unset = {
            field.name: getattr(defaults, field.name)
            for field in attrs.fields(Context)
            if field.eq and getattr(self, field.name) == field.default
        }
        return attrs.evolve(self, **unset)

    @property
    def cores(self) -> int:
        """How many threads heavy work may use."""
        if self.threads:
            return self.threads
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1

    def forward(self) -> Translator:
        """The model that translates prompts."""
        self._need("models")
        return self._open(self.models)

    def reverse(self) -> Translator:
        """The model that translates back, into English."""
        self._need("reverse_model")
        # A tag says more than `lang` does, unless it is an instruction in words, as T5's.
        source = self.lang if " " in (self.target_tag or " ") else self.target_tag
        swapped = attrs.evolve(self, source_lang=source, lang=self.source_lang, target_tag=None)
        return swapped._open((str(self.reverse_model),))

    def train_gold(self) -> Gold:
        """The references in `train`, without the prompts that the run is scored on."""
        self._need("train")
        if self.train not in self._opened:
            options = ReadOptions(encoding=self.encoding, registry=self.registry)
            self._opened[self.train] = Gold(
                references for path in self.train for references in read_gold(path, options)
            )
        gold: Gold = self._opened[self.train]
        return gold.without(self.held_out) if self.held_out else gold

    def _need(self, field: str) -> None:
        if not getattr(self, field):
            raise StapleError(f"this needs {FLAGS[field]}, or `{field}` in the chain's [context]")

    def _open(self, models: tuple[str, ...]) -> Translator:
        languages = (self.source_lang, self.lang, self.target_tag)
        key = (models, languages, self.device, self.precision, self.backend)
        if key not in self._opened:
            backend = self.registry.backend_for(models[0], self.backend)
            self._opened[key] = backend.open(models, self)
        translator: Translator = self._opened[key]
        return translator
